package imageio_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

var (
	formats = []imageio.Format{imageio.PNG, imageio.JPEG, imageio.TIFF, imageio.BMP, imageio.GIF, imageio.PNM, imageio.PFM, imageio.NPY}
	small   = codectest.Noise(imageops.Shape{Width: 9, Height: 5, Channels: 3, Depth: imageops.Uint8})
	large   = codectest.Noise(imageops.Shape{Width: 1200, Height: 900, Channels: 3, Depth: imageops.Uint8})
)

func encode(t *testing.T, img image.Image, format imageio.Format, options ...imageio.WriteOption) []byte {
	t.Helper()
	var out bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &out, img, format, options...))
	return out.Bytes()
}

// smallFiles returns the small picture in every format.
func smallFiles(t *testing.T) map[imageio.Format][]byte {
	files := map[imageio.Format][]byte{imageio.WebP: codectest.WebP(codectest.Lossless(small))}
	for _, format := range formats {
		files[format] = encode(t, small, format)
	}
	return files
}

func wantError(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got the error %v, want %v", err, kind)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q lacks %q", err, word)
		}
	}
}

func TestSaveAndLoadKeepEverySample(t *testing.T) {
	for _, shape := range codectest.Shapes(13, 7, imageops.Uint8, imageops.Uint16, imageops.Float32) {
		for name, format := range map[string]imageio.Format{"a.png": imageio.PNG, "a.TIF": imageio.TIFF, "a.pam": imageio.PNM, "a.npy": imageio.NPY} {
			img, path := codectest.Noise(shape), filepath.Join(t.TempDir(), name)
			err := imageio.Save(t.Context(), path, img)
			if shape.Depth == imageops.Float32 && !format.Keeps(shape.Depth) {
				wantError(t, err, imageio.ErrUnsupported, path, "float", "TIFF")
				wantError(t, err, errors.ErrUnsupported)
				continue
			}
			codectest.Must(t, err)
			got, err := imageio.Load(t.Context(), path, imageio.WithAlpha(true)) // .npy cannot say so
			codectest.Must(t, err)
			codectest.Equal(t, got, img)
		}
	}
}

func TestReadsByContentFromAnyReader(t *testing.T) {
	for format, file := range smallFiles(t) {
		path := filepath.Join(t.TempDir(), "misnamed.tga")
		codectest.Must(t, os.WriteFile(path, file, 0o644))
		want, err := imageio.Load(t.Context(), path)
		codectest.Must(t, err)
		advanced := bytes.NewReader(append([]byte("x"), file...))
		_, _ = advanced.ReadByte()
		for _, r := range []io.Reader{advanced, iotest.OneByteReader(bytes.NewReader(file)), iotest.DataErrReader(bytes.NewReader(file))} {
			reader, err := imageio.NewReader(r)
			codectest.Must(t, err)
			if reader.Format() != format || reader.Shape() != want.Shape || want.Bounds() != small.Bounds() {
				t.Errorf("the header says %v %v, want %v %v", reader.Format(), reader.Shape(), format, small.Shape)
			}
			got, err := reader.Decode(t.Context())
			codectest.Must(t, err)
			codectest.Equal(t, got, want)
		}
	}
}

func TestShapeIsUprightBeforeDecoding(t *testing.T) {
	file := encode(t, large, imageio.JPEG)
	exif := append([]byte("Exif\x00\x00"), codectest.Exif(6)...)
	turned := bytes.Join([][]byte{file[:2], {0xff, 0xe1, 0, byte(2 + len(exif))}, exif, file[2:]}, nil)
	upright := imageops.Shape{Width: 900, Height: 1200, Channels: 3, Depth: imageops.Uint8}
	if img, err := imageio.Decode(t.Context(), bytes.NewReader(turned)); err != nil || img.Shape != upright {
		t.Fatalf("decoding does not give %v (%v)", upright, err)
	}
	for _, c := range []struct {
		file []byte
		want imageops.Shape
	}{{turned, upright}, {encode(t, large, imageio.PNG), large.Shape}, {encode(t, large, imageio.TIFF), large.Shape}} {
		reader, err := imageio.NewReader(bytes.NewBuffer(c.file))
		codectest.Must(t, err)
		if reader.Shape() != c.want {
			t.Errorf("%v: got %v, want %v", reader.Format(), reader.Shape(), c.want)
		}
	}
}

func TestEveryTruncationIsCorrupt(t *testing.T) {
	for format, file := range smallFiles(t) {
		if format == imageio.JPEG { // which is whole without its end marker
			file = file[:len(file)-2]
		}
		for n := range file {
			for _, r := range []io.Reader{bytes.NewReader(file[:n]), bytes.NewBuffer(file[:n])} {
				if _, err := imageio.Decode(t.Context(), r); !errors.Is(err, imageio.ErrCorrupt) {
					t.Fatalf("%d of %d bytes of %v: got %v, want ErrCorrupt", n, len(file), format, err)
				}
			}
		}
	}
}

func TestLoadNamesTheFileAndTheCause(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "photo.jpg")
	_, err := imageio.Load(t.Context(), path)
	wantError(t, err, fs.ErrNotExist, path)
	if _, err := imageio.Load(t.Context(), folder); err == nil || codectest.Typed(err) || strings.Count(err.Error(), folder) != 1 {
		t.Errorf("a folder: got %v, want the file system's error", err)
	}
	for content, want := range map[string]struct {
		kind  error
		cause string
	}{
		"":                         {imageio.ErrCorrupt, "empty"},
		"\x89PNG\n\x1a\n\x00\x00":  {imageio.ErrCorrupt, "text mode"},
		"\x00\x00\x00\x1cftypavis": {imageio.ErrUnsupported, "animated AVIF"},
		"%PDF-1.7":                 {imageio.ErrUnsupported, "PDF"},
		"<html>":                   {imageio.ErrUnsupported, "no known image format"},
		"\xff\xd8\xff\xc0\x00\x0b\x08\xff\xff\xff\xff\x01\x01\x11\x00": {imageio.ErrLimit, "limit"},
	} {
		codectest.Must(t, os.WriteFile(path, []byte(content), 0o644))
		_, err := imageio.Load(t.Context(), path)
		wantError(t, err, want.kind, path, want.cause)
	}
}

func TestAFailedReadIsNotACorruptFile(t *testing.T) {
	errCable := errors.New("the cable came out")
	for format, file := range smallFiles(t) {
		for _, n := range []int{0, 20, len(file) - 20} {
			_, err := imageio.Decode(t.Context(), io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(errCable)))
			if !errors.Is(err, errCable) || codectest.Typed(err) {
				t.Errorf("%v after %d bytes: got %v, want the reader's error alone", format, n, err)
			}
		}
	}
}

// A hookedFile calls its hook before each read or write.
type hookedFile struct {
	*bytes.Reader
	hook func() error
}

func (f *hookedFile) ReadAt(p []byte, offset int64) (int, error) {
	_ = f.hook()
	return f.Reader.ReadAt(p, offset)
}

func (f *hookedFile) Write(p []byte) (int, error) { return len(p), f.hook() }

func TestStopsHalfway(t *testing.T) {
	errFull := errors.New("the disk is full")
	for _, format := range formats {
		large := large
		if format == imageio.GIF { // grey needs no dithering, which is slow on noise
			large = codectest.Noise(imageops.Shape{Width: 300, Height: 300, Channels: 1, Depth: imageops.Uint8})
		}
		ctx, cancel := context.WithCancel(t.Context())
		file := &hookedFile{bytes.NewReader(encode(t, large, format)), func() error { return nil }}
		reader, err := imageio.NewReader(file)
		codectest.Must(t, err)
		file.hook = func() error { cancel(); return nil }
		_, err = reader.Decode(ctx)
		wantError(t, err, context.Canceled)

		ctx, cancel = context.WithCancel(t.Context())
		wantError(t, imageio.Encode(ctx, file, large, format), context.Canceled)
		cancel()

		file.hook = func() error { return errFull }
		wantError(t, imageio.Encode(t.Context(), file, large, format), errFull)
	}
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.jpg")
	codectest.Must(t, os.WriteFile(path, []byte("old"), 0o644))
	wantError(t, imageio.Save(t.Context(), path, nil), imageops.ErrShape, path)
	wantError(t, imageio.Save(t.Context(), path, codectest.Row[float32](t, 1, 0.5)), imageio.ErrUnsupported, path, "TIFF")
	wantError(t, imageio.Save(t.Context(), path, image.NewGray(image.Rect(0, 0, 1, 65536))), imageio.ErrLimit, path, "65535")
	ctx, cancel := context.WithCancel(t.Context())
	wantError(t, imageio.Save(ctx, path, image.NewNRGBA(small.Bounds()), imageio.WithWarnings(func(string) { cancel() })), context.Canceled, path)
	cancel()
	entries, _ := os.ReadDir(filepath.Dir(path))
	if got, err := os.ReadFile(path); string(got) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q (%v), and the folder %v", got, err, entries)
	}
}

func TestUnknownCompressionIsRefused(t *testing.T) {
	err := imageio.Encode(t.Context(), io.Discard, small, imageio.PNG, imageio.WithCompression(9))
	if err == nil || !strings.Contains(err.Error(), "Fast or Best") {
		t.Errorf("got %v", err)
	}
}

func TestQuality(t *testing.T) {
	usual := encode(t, small, imageio.JPEG, imageio.WriteOption{}, imageio.WithWarnings(nil))
	if !bytes.Equal(usual, encode(t, small, imageio.JPEG, imageio.WithQuality(90))) {
		t.Error("the default quality is not 90")
	}
	if low := encode(t, small, imageio.JPEG, imageio.WithQuality(10)); len(low) >= len(usual) {
		t.Errorf("quality 10 takes %d bytes, and 90 takes %d", len(low), len(usual))
	}
	for _, quality := range []int{0, 101} {
		if err := imageio.Encode(t.Context(), io.Discard, small, imageio.JPEG, imageio.WithQuality(quality)); err == nil || !strings.Contains(err.Error(), "1 to 100") {
			t.Errorf("quality %d: got %v", quality, err)
		}
	}
}

func TestFormatNames(t *testing.T) {
	for _, format := range formats {
		if got, err := imageio.ParseFormat(format.String()); got != format {
			t.Errorf("%v parses as %v (%v)", format, got, err)
		}
		if got, err := imageio.FormatOf("a" + format.Extension()); got != format || !slices.Contains(imageio.Extensions(), format.Extension()) {
			t.Errorf("%v has the extension %q, which stands for %v (%v)", format, format.Extension(), got, err)
		}
	}
	if got, err := imageio.FormatOf("scans.png/A.JPG"); got != imageio.JPEG {
		t.Errorf("got %v (%v), want JPEG", got, err)
	}
	for _, path := range []string{"png", "a.png/b", "a.avif", "a."} {
		_, err := imageio.FormatOf(path)
		wantError(t, err, imageio.ErrUnsupported, path, "PNG")
	}
	for _, format := range []imageio.Format{-1, 0, 99} {
		wantError(t, imageio.Encode(t.Context(), io.Discard, small, format), imageio.ErrUnsupported, "Format(")
	}
}
