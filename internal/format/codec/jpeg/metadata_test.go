package jpeg

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func metadataOf(t *testing.T, file []byte) codec.Metadata {
	t.Helper()
	page, err := codectest.Page(Open, file)
	codectest.Must(t, err)
	return page.Metadata
}

func TestMetadataIsCarried(t *testing.T) {
	largestExif := append(codectest.Exif(1), make([]byte, maxBody)...)[:maxBody-len(ifd.ExifPrefix)]
	for i, want := range []codec.Metadata{
		{},
		{ICC: drawn(400, 400, 1).Pix, Exif: largestExif, XResolution: 300, YResolution: 150, Unit: codec.Inch},
	} {
		file, warnings := encode(t, drawn(3, 2, 3), codec.Options{Quality: 90, Metadata: want})
		if !reflect.DeepEqual(metadataOf(t, file), want) || len(warnings) > 0 {
			t.Errorf("case %d came back changed, or with the warnings %q", i, warnings)
		}
	}
	file, warnings := encode(t, drawn(3, 2, 3), codec.Options{Quality: 90, Metadata: codec.Metadata{Exif: append(largestExif, 0)}})
	if metadataOf(t, file).Exif != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "Exif") {
		t.Errorf("Exif that is too large was written, or gave the warnings %q", warnings)
	}
}

func TestDensity(t *testing.T) {
	type resolution struct {
		x, y float64
		unit codec.Unit
	}
	for _, c := range [][2]resolution{
		{{40, 40, codec.Centimetre}, {40, 40, codec.Centimetre}},
		{{118.11, 118.11, codec.Centimetre}, {300, 300, codec.Inch}},
		{{127000, 127000, codec.Inch}, {50000, 50000, codec.Centimetre}},
		{{2e6, 1e6, codec.Inch}, {10000, 5000, codec.NoUnit}},
		{{2, 1, codec.NoUnit}, {2, 1, codec.NoUnit}},
		{{2e6, 2e6, codec.Inch}, {}},
		{{math.NaN(), math.Inf(1), codec.Inch}, {}},
	} {
		given := codec.Metadata{XResolution: c[0].x, YResolution: c[0].y, Unit: c[0].unit}
		file, _ := encode(t, drawn(1, 1, 1), codec.Options{Quality: 90, Metadata: given})
		if m := metadataOf(t, file); (resolution{m.XResolution, m.YResolution, m.Unit}) != c[1] {
			t.Errorf("%v came back as %+v, want %v", c[0], m, c[1])
		}
	}
}

func TestProfileParts(t *testing.T) {
	for parts, want := range map[string]string{
		"\x02\x03b \x03\x03c \x01\x03a": "abc",
		"\x01\x03a \x03\x03c":           "",
		"\x01\x02a \x01\x02a":           "",
		"\x01":                          "",
	} {
		file := stock(t, "grey")
		for part := range strings.SplitSeq(parts, " ") {
			file = inserted(file, marked(markerProfile, []byte(profilePrefix+part)...))
		}
		if got := metadataOf(t, file).ICC; string(got) != want {
			t.Errorf("%q gave the profile %q, want %q", parts, got, want)
		}
	}
}

func TestOrientationAfterXMP(t *testing.T) {
	file, _ := encode(t, drawn(3, 2, 3), codec.Options{Quality: 90})
	stored := decoded(t, file)
	want := codectest.Upright(t, stored, 6)
	exif := marked(markerExif, append([]byte(ifd.ExifPrefix), codectest.Exif(6)...)...)
	xmp := marked(markerExif, []byte("http://ns.adobe.com/xap/1.0/\x00<x/>")...)
	codectest.Reads(t, Open, inserted(file, exif), want)
	codectest.Reads(t, Open, inserted(file, xmp, exif), want)
	if got := metadataOf(t, inserted(file, xmp, exif)).Exif; !bytes.Equal(got, codectest.Exif(6)) {
		t.Errorf("got the Exif %q", got)
	}
	broken := inserted(file, marked(markerExif, []byte(ifd.ExifPrefix+"broken")...))
	codectest.Reads(t, Open, broken, stored)
	if got := metadataOf(t, broken).Exif; got != nil {
		t.Errorf("got the broken Exif %q", got)
	}
}

// pictureIndex returns the segment that lists two pictures of the given class.
func pictureIndex(class byte) []byte {
	entry := append([]byte{0, class, 0, 2}, make([]byte, 12)...)
	directory := "MPF\x00MM\x00*\x00\x00\x00\x08\x00\x01" + "\xb0\x02\x00\x07\x00\x00\x00\x20\x00\x00\x00\x1a" + "\x00\x00\x00\x00"
	return marked(markerProfile, slices.Concat([]byte(directory), entry, entry)...)
}

func TestPreviewsAreNoFrames(t *testing.T) {
	file := stock(t, "grey")
	codectest.Reads(t, Open, inserted(file, pictureIndex(1)), decoded(t, file))
	codectest.Refuses(t, Open, inserted(file, pictureIndex(2)), codec.ErrUnsupported, "2 frames")
}
