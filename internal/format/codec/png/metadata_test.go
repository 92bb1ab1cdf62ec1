package png

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

var someMetadata = codec.Metadata{
	ICC: []byte("a profile\x00\x00 of sorts"), Exif: codectest.Exif(1),
	XResolution: 118.11, YResolution: 50, Unit: codec.Centimetre,
}

func hasMetadata(t *testing.T, file []byte, want codec.Metadata) {
	t.Helper()
	page, err := codectest.Page(Open, file)
	codectest.Must(t, err)
	if !reflect.DeepEqual(page.Metadata, want) {
		t.Errorf("got %+v, want %+v", page.Metadata, want)
	}
	codectest.Reads(t, Open, file, codectest.Row[uint8](t, 1, 'a'))
}

func TestMetadataRoundTrips(t *testing.T) {
	resolution := func(x, y float64, unit codec.Unit) codec.Metadata {
		return codec.Metadata{XResolution: x, YResolution: y, Unit: unit}
	}
	for _, c := range [][2]codec.Metadata{
		{},
		{someMetadata, someMetadata},
		{resolution(300, 72, codec.Inch), resolution(118.11, 28.35, codec.Centimetre)},
		{resolution(2, 1, codec.NoUnit), resolution(2, 1, codec.NoUnit)},
		{resolution(0.5, 0.125, codec.NoUnit), resolution(1e6, 25e4, codec.NoUnit)},
		{resolution(1e12, 1, codec.Inch)},
		{resolution(math.NaN(), 1, codec.NoUnit)},
	} {
		hasMetadata(t, encodeWith(t, codectest.Row[uint8](t, 1, 'a'), codec.Options{Metadata: c[0]}), c[1])
	}
}

func TestBrokenMetadataIsIgnored(t *testing.T) {
	profile := func(deflated []byte) []byte { return rawChunk("iCCP", append([]byte("name\x00\x00"), deflated...)...) }
	wrongSum := rawChunk("eXIf", codectest.Exif(6)...)
	wrongSum[len(wrongSum)-1]++
	for name, broken := range map[string][]byte{
		"checksum":        wrongSum,
		"empty profile":   rawChunk("iCCP"),
		"cut profile":     profile(zipped([]byte("a profile"))[:9]),
		"endless profile": profile(zipped(make([]byte, maxMetadataBytes+1))),
		"Exif":            rawChunk("eXIf", 'M', 'M'),
		"short pHYs":      rawChunk("pHYs", 1),
		"pHYs of 0":       rawChunk("pHYs", 0, 0, 0, 0, 0, 0, 0, 0, 1),
	} {
		t.Run(name, func(t *testing.T) {
			var want codec.Metadata
			if strings.HasSuffix(name, "profile") { // srgb must not take such a picture for one without
				want.ProfileFault = "its chunk is broken or too large"
			}
			hasMetadata(t, build(header(1, 1, 8, typeGrey), broken, data("a")), want)
		})
	}
}
