package profile

import (
	"bytes"
	"math"
	"testing"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func srgbLevel(light float64) float64 { return 255 * (1.055*math.Pow(light, 1/2.4) - 0.055) }

// shown returns the sRGB levels of a colour, as another reader of profiles has them.
func shown(t *testing.T, profile []byte, color ...float64) (levels [3]float64) {
	t.Helper()
	parsed, err := icc.DecodeProfile(bytes.NewReader(profile))
	codectest.Must(t, err)
	transform, err := parsed.CreateTransformerToSRGB(icc.RelativeColorimetricRenderingIntent, false, len(color), true, false, true)
	codectest.Must(t, err)
	in, out := make([]float64, 4), make([]float64, 4)
	copy(in, color)
	transform.TransformGeneral(out, in)
	return [3]float64{255 * out[0], 255 * out[1], 255 * out[2]}
}

func near(got, want [3]float64) bool {
	return max(math.Abs(got[0]-want[0]), math.Abs(got[1]-want[1]), math.Abs(got[2]-want[2])) <= 1
}

type chunks = map[string][]byte

var (
	linear     = words("", 100000)
	adobeChunk = words("", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
)

func TestProfileShowsWhatTheChunksSay(t *testing.T) {
	for name, c := range map[string]struct {
		chunks chunks
		want   [3]float64 // for 0.6, 0.4 and 0.2
	}{
		"linear":     {chunks{"gAMA": linear}, [3]float64{srgbLevel(0.6), srgbLevel(0.4), srgbLevel(0.2)}},
		"Adobe RGB":  {chunks{"gAMA": words("", 45471), "cHRM": adobeChunk}, [3]float64{170, 102, 44}},
		"Display P3": {chunks{"cICP": {12, 13, 0, 1}, "gAMA": linear}, [3]float64{162, 99, 39}},
	} {
		made, err := ForChunks(c.chunks, nil, RGB)
		codectest.Must(t, err)
		if got := shown(t, made, 0.6, 0.4, 0.2); !near(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	embedded := AdobeRGB()
	for name, c := range map[string]struct {
		chunks         chunks
		embedded, want []byte
		fails          bool
	}{
		"the usual gamma":     {chunks: chunks{"gAMA": words("", 45455)}},
		"sRGB before gAMA":    {chunks: chunks{"sRGB": {0}, "gAMA": linear}},
		"iCCP before gAMA":    {chunks{"gAMA": linear}, embedded, embedded, false},
		"cICP before iCCP":    {chunks{"cICP": {1, 13, 0, 1}}, embedded, nil, false},
		"iCCP in place of PQ": {chunks{"cICP": {9, 16, 0, 1}}, embedded, embedded, true},
		"a gamma of 0":        {chunks: chunks{"gAMA": words("", 0)}, fails: true},
		"no primaries":        {chunks: chunks{"cHRM": make([]byte, 32)}, fails: true},
	} {
		if got, err := ForChunks(c.chunks, c.embedded, RGB); !bytes.Equal(got, c.want) || (err != nil) != c.fails {
			t.Errorf("%s: got %d bytes and %v", name, len(got), err)
		}
	}
}

func TestRecastKeepsTheCurve(t *testing.T) {
	grey, err := Recast(build(RGB, adobePrimaries, powerTag(1)))
	codectest.Must(t, err)
	colored, err := Recast(grey)
	codectest.Must(t, err)
	want := [3]float64{srgbLevel(0.5), srgbLevel(0.5), srgbLevel(0.5)}
	if a, b := shown(t, grey, 0.5), shown(t, colored, 0.5, 0.5, 0.5); !near(a, want) || !near(b, want) {
		t.Errorf("got %v and %v, want %v", a, b, want)
	}
	if got, err := Recast(build(RGB, adobePrimaries, tableTag(srgbCurve))); got != nil || err != nil {
		t.Errorf("sRGB's curve gave %d bytes and %v", len(got), err)
	}
}

func TestPress(t *testing.T) {
	m := codec.Metadata{ICC: codectest.PressProfile()}
	press, warnings := TakePress(&m)
	if press == nil || warnings != nil || m.ICC != nil {
		t.Fatalf("got the warnings %q, and %d bytes of profile are left", warnings, len(m.ICC))
	}
	for _, inks := range [][]byte{{0, 0, 0, 0}, {255, 0, 0, 0}, {0, 255, 0, 0}, {0, 0, 255, 0}, {0, 0, 0, 255}, {9, 200, 77, 130}, {201, 31, 150, 22}, {100, 110, 90, 250}} {
		narrow, wide, want := make([]byte, 3), make([]uint16, 3), [3]float64{}
		Convert(press, narrow, inks)
		Convert(press, wide, []uint16{257 * uint16(inks[0]), 257 * uint16(inks[1]), 257 * uint16(inks[2]), 257 * uint16(inks[3])})
		for i := range want {
			want[i] = srgbLevel(codectest.PressLight(float64(inks[i])/255, float64(inks[3])/255))
		}
		if !near([3]float64{float64(narrow[0]), float64(narrow[1]), float64(narrow[2])}, want) ||
			!near([3]float64{float64(wide[0]) / 257, float64(wide[1]) / 257, float64(wide[2]) / 257}, want) {
			t.Errorf("%v gave %v and %v, want %v", inks, narrow, wide, want)
		}
	}
}

func TestBrokenPressIsAWarning(t *testing.T) {
	whole := codectest.PressProfile()
	spoilt := func(at int, with string) []byte {
		profile := bytes.Clone(whole)
		copy(profile[at:], with)
		return profile
	}
	for i, broken := range [][]byte{whole[:10], whole[:200], spoilt(36, "none"), spoilt(128, "\xff\xff\xff\xff"), spoilt(132, "none"), spoilt(154, "\xff"), spoilt(144, "mAB ")} {
		if press, warnings := TakePress(&codec.Metadata{ICC: broken}); press != nil || len(warnings) != 1 {
			t.Errorf("case %d gave the warnings %q", i, warnings)
		}
	}
}

func FuzzProfile(f *testing.F) {
	press := codectest.PressProfile()
	// A table of the newer kind: curves, at 32, on both sides of a grid, at 80.
	curves := bytes.Repeat(words("curv", 0, 0), 4)
	modular := append(append(words("mAB ", 0, 0x04030000, 32, 0, 0, 80, 32), curves...), words("", 0x02020202, 0, 0, 0, 0x01000000)...)
	modular = append(modular, bytes.Repeat([]byte{99}, 48)...)
	f.Add(append(append(bytes.Clone(press[:140]), words("", len(modular))...), modular...))
	f.Add(press)
	f.Add(AdobeRGB())
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := newPress(data); (p == nil) == (err == nil) {
			t.Fatalf("got both or neither of a press and the error %v", err)
		}
		if c, err := ToSRGB(string(data), len(data)%2 == 1); (c == nil) == (err == nil) {
			t.Fatalf("got both or neither of a conversion and the error %v", err)
		}
		recast, _ := Recast(data)
		made, _ := ForChunks(chunks{"gAMA": data[:min(4, len(data))], "cHRM": data[:min(32, len(data))]}, nil, RGB)
		for _, profile := range [][]byte{recast, made} {
			if _, err := readTags(profile); profile != nil && err != nil {
				t.Fatal(err)
			}
		}
	})
}
