package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/codectest"
	"github.com/clkit-go/clkit/internal/codec/ifd"
)

func marked(marker byte, body ...byte) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(2+len(body))), body...)
}

// inserted returns file with segments put right after its start.
func inserted(file []byte, segments ...[]byte) []byte {
	return slices.Concat(file[:2], slices.Concat(segments...), file[2:])
}

// frame returns a frame header with one component for each of the sampling factors.
func frameHeader(marker, bits byte, width, height uint16, factors ...byte) []byte {
	body := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16([]byte{bits}, height), width)
	body = append(body, byte(len(factors)))
	for i, factor := range factors {
		body = append(body, byte(i+1), factor, 0)
	}
	return marked(marker, body...)
}

// scan returns a scan header for these components, and a byte of coded pixels.
func scanHeader(components ...byte) []byte {
	body := []byte{byte(len(components))}
	for _, id := range components {
		body = append(body, id, 0)
	}
	return append(marked(markerScan, append(body, 0, 63, 0)...), 0)
}

// skeleton returns a file that has its segments in order, but no real pixels.
func skeleton(segments ...[]byte) []byte {
	return slices.Concat([]byte{0xff, markerStart}, marked(markerHuffman), slices.Concat(segments...), []byte{0xff, markerEnd})
}

func encode(t testing.TB, img *imageops.Image, quality int) (file []byte, warnings []string) {
	t.Helper()
	var out bytes.Buffer
	codectest.Must(t, Encode(t.Context(), &out, img, codec.Options{Quality: quality, Warn: func(s string) { warnings = append(warnings, s) }}))
	return out.Bytes(), warnings
}

// At quality 100, a picture of one grey pixel comes back exactly.
func TestWhatJPEGCannotHold(t *testing.T) {
	for name, c := range map[string]struct {
		img, want *imageops.Image
		warnings  []string
	}{
		"transparent":   {codectest.Row[uint8](t, 4, 200, 0, 0, 0), codectest.Row[uint8](t, 3, 255, 255, 255), []string{"white"}},
		"faint grey":    {codectest.Row[uint8](t, 2, 0, 51), codectest.Row[uint8](t, 1, 204), []string{"white"}},
		"opaque":        {codectest.Row[uint8](t, 4, 9, 9, 9, 255), codectest.Row[uint8](t, 3, 9, 9, 9), nil},
		"rounded down":  {codectest.Row[uint16](t, 1, 257*200+128), codectest.Row[uint8](t, 1, 200), []string{"rounded"}},
		"rounded up":    {codectest.Row[uint16](t, 3, 129, 129, 129), codectest.Row[uint8](t, 3, 1, 1, 1), []string{"rounded"}},
		"deep and thin": {codectest.Row[uint16](t, 4, 0, 0, 0, 13107), codectest.Row[uint8](t, 3, 204, 204, 204), []string{"rounded", "white"}},
	} {
		t.Run(name, func(t *testing.T) {
			file, warnings := encode(t, c.img, 100)
			codectest.Reads(t, Open, file, c.want)
			if !slices.EqualFunc(warnings, c.warnings, strings.Contains) {
				t.Errorf("got the warnings %q, want ones with %q", warnings, c.warnings)
			}
		})
	}
}

func TestSideLimit(t *testing.T) {
	var out bytes.Buffer
	err := Encode(t.Context(), &out, codectest.Row(t, 1, make([]byte, 65536)...), codec.Options{Quality: 90})
	if !errors.Is(err, codec.ErrLimit) || !strings.Contains(err.Error(), "65535") || out.Len() > 0 {
		t.Errorf("got %v after %d bytes, want the limit and no output", err, out.Len())
	}
}

func TestOrientationAfterXMP(t *testing.T) {
	file, _ := encode(t, codectest.Noise(imageops.Shape{Width: 3, Height: 2, Channels: 3, Depth: imageops.Uint8}), 90)
	stored, err := codectest.Decode(t, Open, file)
	codectest.Must(t, err)
	want := codectest.Upright(t, stored, 6)
	exif := marked(markerExif, append([]byte(ifd.ExifPrefix), codectest.Exif(6)...)...)
	xmp := marked(markerExif, []byte("http://ns.adobe.com/xap/1.0/\x00<x/>")...)
	codectest.Reads(t, Open, inserted(file, exif), want)
	codectest.Reads(t, Open, inserted(file, xmp, exif), want)
	codectest.Reads(t, Open, inserted(file, marked(markerExif, []byte(ifd.ExifPrefix+"broken")...)), stored)
}

// pictureIndex returns the segment that lists two pictures of the given class.
func pictureIndex(class byte) []byte {
	entry := append([]byte{0, class, 0, 2}, make([]byte, 12)...)
	directory := "MPF\x00MM\x00*\x00\x00\x00\x08\x00\x01" + "\xb0\x02\x00\x07\x00\x00\x00\x20\x00\x00\x00\x1a" + "\x00\x00\x00\x00"
	return marked(markerProfile, slices.Concat([]byte(directory), entry, entry)...)
}

func TestPreviewsAreNoFrames(t *testing.T) {
	img := codectest.Row[uint8](t, 1, 77)
	file, _ := encode(t, img, 100)
	codectest.Reads(t, Open, inserted(file, pictureIndex(1)), img)
	codectest.Refuses(t, Open, inserted(file, pictureIndex(2)), codec.ErrUnsupported, "2 frames")
}

func TestRefusals(t *testing.T) {
	subsampled := frameHeader(markerProgressive, 8, 8, 8, 0x22, 0x11, 0x11)
	for cause, file := range map[string][]byte{
		"12-bit":       skeleton(frameHeader(0xc1, 12, 8, 8, 0x11), scanHeader(1)),
		"lossless":     skeleton(frameHeader(0xc3, 8, 8, 8, 0x11), scanHeader(1)),
		"hierarchical": skeleton(frameHeader(0xc5, 8, 8, 8, 0x11), scanHeader(1)),
		"arithmetic":   skeleton(frameHeader(0xc9, 8, 8, 8, 0x11), scanHeader(1)),
		"2 components": skeleton(frameHeader(0xc0, 8, 8, 8, 0x11, 0x11), scanHeader(1, 2)),
		"DNL":          skeleton(frameHeader(0xc0, 8, 8, 0, 0x11), scanHeader(1)),
	} {
		codectest.Refuses(t, Open, file, codec.ErrUnsupported, cause)
	}
	codectest.Refuses(t, Open, skeleton(), codec.ErrCorrupt, "no picture")
	codectest.Refuses(t, Open, skeleton(subsampled, scanHeader(1)), codec.ErrCorrupt, "JPEG")
	codectest.Refuses(t, Open, skeleton(frameHeader(0xc2, 8, 30000, 30000, 0x11), scanHeader(1)), codec.ErrCorrupt, "cannot hold")
	codectest.Refuses(t, Open, skeleton(frameHeader(0xc0, 8, 40000, 40000, 0x11), scanHeader(1)), codec.ErrLimit, "limit")
}

func FuzzOpen(f *testing.F) {
	grey, _ := encode(f, codectest.Row[uint8](f, 1, 1, 2, 3), 90)
	colour, _ := encode(f, codectest.Noise(imageops.Shape{Width: 17, Height: 3, Channels: 3, Depth: imageops.Uint8}), 10)
	exif := marked(markerExif, append([]byte(ifd.ExifPrefix), codectest.Exif(6)...)...)
	codectest.Fuzz(f, Open, inserted(grey, exif, pictureIndex(1)), colour)
}
