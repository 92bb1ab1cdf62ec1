package imageio_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// These are faults that people have met in other libraries. Those that belong to
// one format's inner workings are tested with its codec.

func pngChunk(name, data string) string {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), name+data...)
	return string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])))
}

func jpegAPP1(data string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(2+len(data))), data...)
}

// greyTIFF returns a file of one uncompressed strip.
func greyTIFF(width, height, orientation uint16, pixels []byte) []byte {
	const pixelsAt = 8 + 2 + 7*12 + 4
	file := []byte("II*\x00\x08\x00\x00\x00\x07\x00")
	for _, field := range [7][2]uint16{{256, width}, {257, height}, {258, 8}, {262, 1}, {273, pixelsAt}, {274, orientation}, {279, uint16(len(pixels))}} {
		file, _ = binary.Append(file, binary.LittleEndian, [6]uint16{field[0], 3, 1, 0, field[1], 0})
	}
	return slices.Concat(file, make([]byte, 4), pixels)
}

func TestOrientationIsAppliedOnceAndItsTagReset(t *testing.T) {
	stored := codectest.Rows[uint8](t, 2, 1, 0, 50, 100, 150, 200, 250)
	upright := []int{150, 0, 200, 50, 250, 100}
	var rgb []byte
	for _, grey := range stored.Pix {
		rgb = append(rgb, grey, grey, grey)
	}
	exif := codectest.Exif(6)
	jpeg, png := encode(t, stored, imageio.JPEG, imageio.WithQuality(100)), encode(t, stored, imageio.PNG)
	const afterIHDR = 33
	for name, file := range map[string][]byte{
		"JPEG":            slices.Concat(jpeg[:2], jpegAPP1(ifd.ExifPrefix+string(exif)), jpeg[2:]),
		"JPEG, XMP first": slices.Concat(jpeg[:2], jpegAPP1("http://ns.adobe.com/xap/1.0/\x00<x/>"), jpegAPP1(ifd.ExifPrefix+string(exif)), jpeg[2:]),
		"PNG":             slices.Concat(png[:afterIHDR], []byte(pngChunk("eXIf", string(exif))), png[afterIHDR:]),
		"TIFF":            greyTIFF(3, 2, 6, stored.Pix),
		"WebP":            codectest.WebP(codectest.Canvas(8, 3, 2), codectest.Lossless(codectest.Rows(t, 2, 3, rgb...)), codectest.Chunk("EXIF", exif)),
	} {
		t.Run(name, func(t *testing.T) {
			reader, img := readAll(t, file)
			if img.Width != 2 || img.Height != 3 {
				t.Fatalf("got %v, want 2×3", img.Shape)
			}
			for i, want := range upright {
				if got := int(img.Pix[i*img.Channels]); got < want-2 || got > want+2 { // JPEG rounds
					t.Fatalf("got %v, want %v", img.Pix, upright)
				}
			}
			for _, format := range []imageio.Format{imageio.PNG, imageio.JPEG, imageio.TIFF} {
				again, _ := readAll(t, encode(t, img, format, imageio.WithMetadata(reader.Metadata())))
				if tag := ifd.ExifOrientation(again.Metadata().Exif); again.Shape() != img.Shape || tag > 1 {
					t.Errorf("saved as %v, it is %v with the orientation %d", format, again.Shape(), tag)
				}
			}
		})
	}
}

func readAll(t *testing.T, file []byte) (*imageio.Reader, *imageops.Image) {
	t.Helper()
	reader, err := imageio.NewReader(bytes.NewReader(file))
	codectest.Must(t, err)
	img, err := reader.Decode(t.Context())
	codectest.Must(t, err)
	return reader, img
}

func TestLossyWebPNamedJPEGHasTheFullRange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "download.jpg")
	codectest.Must(t, os.WriteFile(path, codectest.WebP(codectest.Chunk("VP8 ", []byte(codectest.BlackAndWhiteVP8))), 0o644))
	img, err := imageio.Load(t.Context(), path)
	codectest.Must(t, err)
	row := append(make([]byte, 16*3), bytes.Repeat([]byte{255}, 16*3)...)
	codectest.Equal(t, img, codectest.Rows(t, 16, 3, bytes.Repeat(row, 16)...))
}

func TestAPhotosProfileReachesTheOutput(t *testing.T) {
	profile := codectest.Noise(imageops.Shape{Width: 560, Height: 1, Channels: 1, Depth: imageops.Uint8}).Pix
	copy(profile, "\x00\x00\x02\x30ADBE\x02\x10\x00\x00mntrRGB XYZ ")
	copy(profile[36:], "acsp")
	reader, img := readAll(t, codectest.WebP(codectest.Canvas(0x20, small.Width, small.Height), codectest.Chunk("ICCP", profile), codectest.Lossless(small)))
	for _, format := range []imageio.Format{imageio.JPEG, imageio.PNG, imageio.TIFF} { // each is read for the next
		reader, img = readAll(t, encode(t, img, format, imageio.WithMetadata(reader.Metadata())))
		if got := reader.Metadata().ICC; !bytes.Equal(got, profile) {
			t.Fatalf("%v has a profile of %d bytes, which is not the photo's", format, len(got))
		}
	}
	var warnings string
	encode(t, img, imageio.BMP, imageio.WithMetadata(reader.Metadata()), imageio.WithWarnings(func(s string) { warnings += s }))
	if !strings.Contains(warnings, "profile") {
		t.Errorf("BMP loses the profile with the warnings %q", warnings)
	}
}

func TestTransparencyGoesOnWhiteWithAWarning(t *testing.T) {
	for _, format := range []imageio.Format{imageio.JPEG, imageio.PNM} {
		warnings := 0
		_, img := readAll(t, encode(t, codectest.Row[uint8](t, 4, 255, 0, 0, 0), format, imageio.WithExtension("ppm"), imageio.WithWarnings(func(string) { warnings++ })))
		if !bytes.Equal(img.Pix, []byte{255, 255, 255}) || warnings != 1 {
			t.Errorf("%v: got %v and %d warnings, want white and one", format, img.Pix, warnings)
		}
	}
}

func TestAStackIsNeverCutToOnePage(t *testing.T) {
	_, err := imageio.Decode(t.Context(), bytes.NewReader(bytes.Repeat(encode(t, small, imageio.PNM), 3)))
	wantError(t, err, imageio.ErrUnsupported, "3 pages")
}
