package describe

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec"
)

func TestScale(t *testing.T) {
	ome := func(sizes string) string {
		return `<OME><Image><Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="1" SizeT="1" ` + sizes + `/></Image></OME>`
	}
	for _, c := range []struct {
		text       string
		resolution float64
		unit       codec.Unit
		want       Scale
	}{
		{"", 0, codec.NoUnit, Scale{1, 1, 0, ""}},
		{"", 72, codec.Inch, Scale{1, 1, 0, ""}},
		{"", 37.8, codec.Centimetre, Scale{1, 1, 0, ""}},
		{"", 1, codec.Inch, Scale{1, 1, 0, ""}},
		{"", 200, codec.Inch, Scale{0.005, 0.005, 0, "inch"}},
		{"ImageJ=1\nunit=inch\n", 72, codec.Inch, Scale{1, 1, 0, ""}},
		{"ImageJ=1\nunit=\\u00B5m\nspacing=-2\n", 4, codec.NoUnit, Scale{0.25, 0.25, 2, "um"}},
		{"ImageJ=1\nunit=micron\n", 4, codec.NoUnit, Scale{0.25, 0.25, 1, "um"}},
		{"ImageJ=1\nunit=nm\nzunit=micron\nspacing=0.5\n", 0.01, codec.NoUnit, Scale{100, 100, 500, "nm"}},
		{"ImageJ=1\nunit=um\nyunit=sec\n", 4, codec.NoUnit, Scale{1, 1, 0, ""}},
		{"ImageJ=1\nunit=pixel\nspacing=3\n", 1, codec.NoUnit, Scale{1, 1, 3, ""}},
		{ome(`PhysicalSizeX="0.5" PhysicalSizeY="250" PhysicalSizeYUnit="nm" PhysicalSizeZ="2"`), 72, codec.Inch, Scale{0.5, 0.25, 2, "um"}},
		{ome(`PhysicalSizeX="NaN"`), 0, codec.NoUnit, Scale{1, 1, 0, ""}},
		{"Aperio Image Library\n9x9|MPP = 0.5", 20000, codec.Centimetre, Scale{0.5, 0.5, 0, "um"}},
	} {
		got := ReadStack(c.text, 2).Scale(0, c.resolution, c.resolution, c.unit)
		if !(math.Abs(got.X-c.want.X)+math.Abs(got.Y-c.want.Y)+math.Abs(got.Z-c.want.Z) < 1e-9) || got.Unit != c.want.Unit {
			t.Errorf("%q at %g: got %v, want %v", c.text, c.resolution, got, c.want)
		}
	}
}

func TestVolumes(t *testing.T) {
	image := `<Image><Pixels DimensionOrder="XYCZT" SizeZ="3" SizeC="1" SizeT="1"/></Image>`
	for text, want := range map[string][][]int{
		"":                                 {{0, 1, 2, 3, 4, 5}},
		"ImageJ=1\nimages=6\n":             {{0, 1, 2, 3, 4, 5}},
		"ImageJ=1\nchannels=2\nslices=3\n": {{0, 2, 4}, {1, 3, 5}},
		"ImageJ=1\nchannels=2\nframes=3\n": {{0}, {1}, {2}, {3}, {4}, {5}},
		`{"shape": [2, 3, 9, 9]}`:          {{0, 1, 2}, {3, 4, 5}},
		"<OME>" + image + image + "</OME>": {{0, 1, 2}, {3, 4, 5}},
	} {
		if got := ReadStack(text, 6).Volumes(); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
