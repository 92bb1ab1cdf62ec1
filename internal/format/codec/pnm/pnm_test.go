package pnm

import (
	"bytes"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func examples(t testing.TB) map[string]*imageops.Image {
	return map[string]*imageops.Image{
		"P1 3 2 10 1\n#c\n010":                                           codectest.Rows[uint8](t, 2, 1, 0, 255, 0, 255, 0, 255),
		"P2\r\n# a comment\r\n3 1\r\n15\r\n0 7 15":                       codectest.Row[uint8](t, 1, 0, 119, 255),
		"P3 1 1 65535 1 2#c\n 65535\n":                                   codectest.Row[uint16](t, 3, 1, 2, 65535),
		"P4 9 1\n\xa0\xff":                                               codectest.Row[uint8](t, 1, 0, 255, 0, 255, 255, 255, 255, 255, 0),
		"P5 3 1 255\n\n #":                                               codectest.Row[uint8](t, 1, '\n', ' ', '#'),
		"P5 2 1 4095\n\x0f\xff\x00\x01":                                  codectest.Row[uint16](t, 1, 4095, 1),
		"P6 1#c\n1 100 \x00\x32\x64":                                     codectest.Row[uint8](t, 3, 0, 128, 255),
		"Pf\n1 2\n-1.0\n\x00\x00\x80\x3f\x00\x00\x00\xc0":                codectest.Rows[float32](t, 2, 1, -2, 1),
		"PF\n1 1\n2.5\n\x3f\x80\x00\x00\x40\x00\x00\x00\x40\x40\x00\x00": codectest.Row[float32](t, 3, 1, 2, 3),
		"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE\nENDHDR\n\x01\x00": codectest.Row[uint8](t, 1, 255, 0),
		"P7\n#c\nDEPTH 2\nMAXVAL 1023\nHEIGHT 1\nWIDTH 1\nENDHDR\n\x03\xff\x03\xff":          codectest.Row[uint16](t, 2, 1023, 65535),
	}
}

func TestReadsEachKind(t *testing.T) {
	for file, want := range examples(t) {
		codectest.Reads(t, Open, []byte(file), want)
		whole := len(file)
		if file[1] == plainGrey || file[1] == plainRGB { // nothing shows that the last number is cut
			whole = bytes.LastIndexByte([]byte(file), ' ') + 2
		}
		codectest.RefusesEveryCut(t, Open, []byte(file[:whole]))
	}
}

func TestRefusals(t *testing.T) {
	for kind, causes := range map[error]map[string]string{
		codec.ErrCorrupt: {
			"P5 1 1 0\n.": "maxval is 0", "P5 1 1 65536\n..": "maxval is 65536", "P5 1 1 9\nA": "sample is 65", "P2 1 1 255 256": "sample is 256",
			"P5 -1 1 255\n.": `width is "-1"`, "P5 0 1 255\n": "0×1", "P1 1 1 2": "not 0 or 1", "Pf 1 1 0\n....": "scale",
			"P7\nSIZE 1\n": `"SIZE"`, "P3 20000 20000 255 1": "truncated",
		},
		codec.ErrUnsupported: {
			"P7\nTUPLTYPE CMYK\nENDHDR\n": "CMYK", "P7\nDEPTH 5\nMAXVAL 1\nENDHDR\n": "5 channels", "P7 332\n": "XV",
		},
		codec.ErrLimit: {"P5 40000 25000 255\n": "limit", "PF 18446744073709551617 1 1\n": "limit"},
	} {
		for file, cause := range causes {
			codectest.Refuses(t, Open, []byte(file), kind, cause)
		}
	}
}

func TestRoundTrips(t *testing.T) {
	for _, shape := range codectest.Shapes(5, 3, imageops.Uint8, imageops.Uint16, imageops.Float32) {
		img := codectest.Noise(shape)
		if shape.Depth != imageops.Float32 {
			codectest.Reads(t, Open, codectest.Writes(t, Encode, img, codec.Options{}), img)
		} else if !shape.HasAlpha() {
			codectest.Reads(t, Open, codectest.Writes(t, EncodeFloat, img, codec.Options{}), img)
		}
	}
}

func TestExtensionsKeepTheirPromise(t *testing.T) {
	grey, red := codectest.Row[uint8](t, 1, 127, 128), codectest.Row[uint8](t, 4, 255, 0, 0, 255, 0, 0, 0, 0)
	for _, c := range []struct {
		extension string
		img       *imageops.Image
		want      string
		warnings  []string
	}{
		{".pbm", grey, "P4\n2 1\n\x80", []string{"black and white"}},
		{".pbm", codectest.Row[uint16](t, 1, 65535, 0), "P4\n2 1\n\x40", nil},
		{".pgm", red, "P5\n2 1\n255\n\x4c\xff", []string{"PGM has no transparency", "no colour"}},
		{".pgm", codectest.Row[uint8](t, 4, 9, 9, 9, 255), "P5\n1 1\n255\n\x09", nil},
		{".ppm", grey, "P6\n2 1\n255\n\x7f\x7f\x7f\x80\x80\x80", nil},
		{".pnm", red, "P6\n2 1\n255\n\xff\x00\x00\xff\xff\xff", []string{"transparency"}},
		{".pam", grey, "P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE GRAYSCALE\nENDHDR\n\x7f\x80", nil},
	} {
		if got := codectest.Writes(t, Encode, c.img, codec.Options{Extension: c.extension}, c.warnings...); string(got) != c.want {
			t.Errorf("%v as %s: got %q, want %q", c.img.Shape, c.extension, got, c.want)
		}
	}
	codectest.Reads(t, Open, codectest.Writes(t, EncodeFloat, red, codec.Options{}, "PFM has no transparency"), codectest.Row[float32](t, 3, 1, 0, 0, 1, 1, 1))
}

func FuzzOpen(f *testing.F) {
	for file := range examples(f) {
		f.Add([]byte(file))
	}
	codectest.Fuzz(f, Open)
}
