package imageio_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestFormatsDoWhatTheyClaim(t *testing.T) {
	for _, format := range append([]imageio.Format{0, imageio.HEIF}, formats...) {
		for _, shape := range codectest.Shapes(3, 2, imageops.Uint8, imageops.Uint16, imageops.Float32) {
			var file bytes.Buffer
			var warnings string
			err := imageio.Encode(t.Context(), &file, codectest.Noise(shape), format, imageio.WithWarnings(func(s string) { warnings += s }))
			if (err == nil) != (format.Keeps(shape.Depth) || format.CanWrite() && shape.Depth != imageops.Float32) {
				t.Errorf("%v as %v: got %v, which is not what the format claims", shape, format, err)
			}
			if err != nil {
				continue
			}
			got, err := imageio.Decode(t.Context(), &file)
			codectest.Must(t, err)
			if (got.Depth == shape.Depth) != format.Keeps(shape.Depth) ||
				(got.Depth < shape.Depth) != strings.Contains(warnings, "rounded") ||
				(shape.HasAlpha() && !got.HasAlpha() && format != imageio.NPY) && !strings.Contains(warnings, "transparency") {
				t.Errorf("%v as %v comes back as %v, with the warnings %q", shape, format, got.Shape, warnings)
			}
		}
	}
	wantError(t, imageio.Encode(t.Context(), io.Discard, small, imageio.AVIF), imageio.ErrUnsupported, "AVIF", "only read")
}

func TestSaveGoesByTheExtension(t *testing.T) {
	for name, signature := range map[string]string{"a.PBM": "P4", "a.pgm": "P5", "a.ppm": "P6", "a.pnm": "P6", "a.pam": "P7"} {
		path := filepath.Join(t.TempDir(), name)
		codectest.Must(t, imageio.Save(t.Context(), path, small))
		if file, err := os.ReadFile(path); !bytes.HasPrefix(file, []byte(signature)) {
			t.Errorf("%s begins with %.2q (%v), want %q", name, file, err, signature)
		}
	}
}

func TestMaxPixelsHoldsForEveryFormat(t *testing.T) {
	pixels := int64(small.Width * small.Height)
	for format, file := range smallFiles(t) {
		if _, err := imageio.NewReader(bytes.NewReader(file), imageio.WithMaxPixels(pixels)); err != nil {
			t.Errorf("%v at the limit: %v", format, err)
		}
		_, err := imageio.NewReader(bytes.NewReader(file), imageio.WithMaxPixels(pixels-1))
		wantError(t, err, imageio.ErrLimit, "limit of 44 pixels")
	}
}

func TestAGigapixelIsRefusedByItsHeader(t *testing.T) {
	const width, height = 40000, 25000
	for _, file := range []string{
		"\x89PNG\r\n\x1a\n" + pngChunk("IHDR", "\x00\x00\x9c\x40\x00\x00\x61\xa8\x08\x00\x00\x00\x00"),
		"\xff\xd8\xff\xc0\x00\x0b\x08\x61\xa8\x9c\x40\x01\x01\x11\x00",
		string(greyTIFF(width, height, 1, nil)),
		string(codectest.WebP(codectest.Canvas(0, width, height), codectest.Lossless(small))),
		"BM" + strings.Repeat("\x00", 12) + "\x0c\x00\x00\x00\x40\x9c\xa8\x61\x01\x00\x18\x00",
		"GIF89a\x40\x9c\xa8\x61\x00\x00\x00",
		"P6 40000 25000 255\n",
		"Pf 40000 25000 -1\n",
		"\x93NUMPY\x01\x00\x40\x00" + fmt.Sprintf("%-64s", "{'descr':'|u1','fortran_order':False,'shape':(25000,40000)}"),
	} {
		_, err := imageio.NewReader(strings.NewReader(file))
		wantError(t, err, imageio.ErrLimit, "limit", "40000×25000")
	}
}

func TestOthersReadWhatIsWritten(t *testing.T) {
	references := startReferences(t)
	for _, extension := range strings.Fields("png jpg tif bmp gif pbm pgm ppm pfm npy") {
		for _, shape := range codectest.Shapes(37, 21, imageops.Uint8, imageops.Uint16) {
			t.Run(fmt.Sprint(extension, " ", shape), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "out."+extension)
				codectest.Must(t, imageio.Save(t.Context(), path, codectest.Noise(shape)))
				img, err := imageio.Load(t.Context(), path)
				codectest.Must(t, err)
				references.agree(t, path, 0, img, 0)
			})
		}
	}
}

func TestWebPFromLibwebpIsExact(t *testing.T) {
	if _, err := exec.LookPath("cwebp"); err != nil {
		testenv.MissingPeer(t, err)
	}
	references, folder := startReferences(t), t.TempDir()
	source := filepath.Join(folder, "in.png")
	for _, shape := range append(codectest.Shapes(37, 22, imageops.Uint8), codectest.Shapes(2, 1, imageops.Uint8)...) {
		codectest.Must(t, imageio.Save(t.Context(), source, codectest.Noise(shape)))
		for i, flags := range []string{"-q 0", "-q 100 -alpha_method 0", "-q 20 -nostrong", "-q 5 -f 100 -alpha_filter best -alpha_q 30", "-lossless"} {
			path := filepath.Join(folder, fmt.Sprint(shape.Width, shape.Channels, i, ".webp"))
			codectest.Must(t, exec.Command("cwebp", append(strings.Fields(flags), source, "-o", path)...).Run())
			img, err := imageio.Load(t.Context(), path)
			codectest.Must(t, err)
			references.agree(t, path, 0, img, 0)
		}
	}
}
