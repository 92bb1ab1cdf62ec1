package private_test

import (
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/private"
)

func TestText(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"GPSLatitude=10", "lat: -33.9 lon: 18.4", "taken at 48.8584, 2.2945", "-33.92490,18.42410", "48.85 N, 2.29 E", `48°51'30"N`,
			"+48.858+002.294/", "geo:1.5,2", "Serial Number ABC", "serial: X1", "camera serial 12345", "S/N=7", `{"serial": "a"}`,
		},
		false: {
			"", "A lake at dawn", "serial sections 1 to 20", "late 1990s", "Steps: 20, CFG scale: 7.5, Seed: 1234", "turned by 45°",
			"weights 0.1234, 0.2345, 0.3456", "version 1.2345", "no GPS was used",
		},
	} {
		for _, text := range texts {
			warned := false
			if got := private.Text("it", text, func(string) { warned = true }); got != want || warned != want {
				t.Errorf("%q: private is %v, and warned %v", text, got, warned)
			}
		}
	}
}

func TestLabel(t *testing.T) {
	for name, want := range map[string]bool{"exif:GPSLatitude": true, "CameraPosition": true, "Lat": true, "Composition": false, "Template": false, "Title": false} {
		if private.Label(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestWithoutFields(t *testing.T) {
	for text, want := range map[string]string{
		`<Detector ID="0" SerialNumber="7" Gain="2"/><Plane PositionX="1"/>`: `<Detector ID="0" Gain="2"/><Plane PositionX="1"/>`,
		"<A>\n <Item name=\"EXIF_GPSLatitude\">(10) (0)</Item>\n</A>":        "<A>\n</A>",
		"<Key>Serial No</Key><Value>7</Value>":                               "<Key>Serial No</Key><Value></Value>",
		`{"shape": [2, 3], "gps": [1.5, 2], "serial": "a\"b"}`:               `{"shape": [2, 3], "gps": null, "serial": null}`,
		"ImageJ=1.53\nCamera Serial = 7\nunit=mm\n":                          "ImageJ=1.53\nunit=mm\n",
		"Aperio|ScanScope ID = 7|MPP = 0.5":                                  "Aperio|MPP = 0.5",
		"serial sections of a kidney":                                        "serial sections of a kidney",
	} {
		if got := private.WithoutFields(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
