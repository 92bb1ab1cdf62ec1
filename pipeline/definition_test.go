package pipeline_test

import (
	"fmt"
	"hash/crc32"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/pipeline"
)

var (
	lopsided  = [][]float64{{1, -2, 3, 0, 1}, {0, 1, 5, -1, 2}, {-4, 0, 1, 2, 0}}
	separable = [][]float64{{1, -2, 4}, {2, -4, 8}, {-1, 2, -4}, {0, 0, 0}, {3, -6, 12}}
)

var definitions = append([]defined{
	defInvert, defGain(-1.5, 0.25), defChain(defGain(3, -1), defClamp), defChain(defGain(2, -0.5), defGamma(2.2)),
	defGamma(0.4), defThreshold(0.4), defLum(601), defLum(709), defSaturate(0), defSaturate(1.75), defChain(defGain(1, -0.5), defAbs),
	defGauss(0.4), defGauss(1.1), defGaussTo(2, 1), defGaussTo(1, 0), defGauss(4), defBox(1), defBox(3), defBox(21),
	defSharpen(0.8, 1.5), defSobel("mag", 1, 0), defSobel("x", 0.125, 0.5), defSobel("y", -0.25, 0.25),
	defConv(lopsided, 0.125, 0.25), defConv(separable, 0.03125, 0.5), defConv(lopsided[:1], 0.5, 0), defConv([][]float64{{1}, {0}, {-2}}, 1, 1),
	defRank("median", 1), defRank("median", 3), defRank("median", 5), defRank("median", 15),
	defRank("erode", 3), defRank("erode", 21), defRank("dilate", 5), defScatter(2, 0), defScatter(30, 4000000000),
	defNormalize(0, 100), defNormalize(10, 85), defLevels(0.25, 0.75), defEqualize, defChain(defGain(2, -0.5), defEqualize),
	defResize(2.5, "nearest"), defResize(0.6, "nearest"), defResize(1.7, "bilinear"), defResize(0.3, "bilinear"),
	defResizeTo(9, 3, "bilinear"), defResizeTo(9, 11, "lanczos"), defResize(0.45, "lanczos"),
	defRotate(23, "bilinear", "expand"), defRotate(-200, "bilinear", "keep"), defRotate(71, "nearest", "expand"),
	defRotate(90, "bilinear", "expand"), defRotate(-90, "bilinear", "keep"), defRotate(540, "bilinear", "expand"),

	// Nothing is clamped or rounded on the way, and each stage extends its own input.
	defChain(defGain(8, -3), defBox(3), defGain(0.125, 0.375)),
	defChain(defGauss(1), defSobel("mag", 1, 0), defLum(601), defRank("median", 3)),
	defChain(defInvert, defRank("erode", 3), defInvert, defBox(5), defScatter(3, 1)),

	// A bracket starts from the original input, at any depth, and grey spreads over colour.
	defChain(defInvert, defBranch("mul")),
	defChain(defLum(601), defBranch("add", defGauss(0.7))),
	defChain(defBox(3), defBranch("sub", defLum(709), defBranch("max", defInvert))),
	defChain(defBranch("min", defScatter(1, 5)), defBranch("mix:0.25", defRank("dilate", 3))),
	defBranch("div", defThreshold(0.5)), defChain(defGauss(1), defBranch("sub", defThis, defBox(5), defBranch("mul", defThis))),
	defChain(defBranch("sub", defFile(4, u16)), defBranch("div", defFile(1, f32), defGain(1, 1))),
	defFlat(defGain(1, 1)), defFlat(defFile(1, u16), defGain(1, 1)),
	defChain(defResize(2, "bilinear"), defBranch("mul", defResize(2, "nearest"))),
}, geometryDefinitions...)

func TestGoFormFollowsTheDefinitions(t *testing.T) {
	for _, d := range definitions {
		t.Run(d.text, func(t *testing.T) {
			for i, size := range []image.Point{{1, 1}, {2, 3}, {9, 6}} {
				for k := range len(borders) * 4 {
					border, channels := borders[k/4], 1+k%4
					in := noise(shapeOf(size.X, size.Y, channels, depths[(i+k)%3]), uint64(k))
					if strings.Contains(d.text, "lanczos") {
						in = withoutFaintAlpha(in)
					}
					want := d.of(in, border)
					for _, depth := range depths {
						got := onHost(t, parse(t, d.text, size.X, size.Y).WithBorder(border).WithDepth(depth), in)
						if err := nearGrid(got, want); err != nil {
							t.Fatalf("%v to %v, border %v: %v", in.Shape, depth, border, err)
						}
					}
				}
			}
		})
	}
}

// withoutFaintAlpha keeps Lanczos' negative lobes from taking alpha to almost 0,
// where dividing by it magnifies rounding.
func withoutFaintAlpha(img *imageops.Image) *imageops.Image {
	g := gridOf(img)
	return draw(img.Shape, func(x, y, c int) float64 {
		if g.isAlpha(c) {
			return 0.5 + g.at(x, y, c)/2
		}
		return g.at(x, y, c)
	})
}

// nearGrid is stricter than the contract: a level must be the nearest one, but
// for float32's rounding.
func nearGrid(got *imageops.Image, want grid) error {
	if got.Width != want.width || got.Height != want.height || got.Channels != want.channels {
		return fmt.Errorf("the result is %v, want %d×%d with %d channels", got.Shape, want.width, want.height, want.channels)
	}
	for i, v := range gridOf(got).values {
		w := want.values[i]
		allowed := 2e-6 * max(1, math.Abs(w))
		if got.Depth != f32 {
			w, allowed = min(max(w, 0), 1), allowed+0.5/topLevel[got.Depth]
		}
		if !(math.Abs(v-w) <= allowed) {
			return fmt.Errorf("channel %d at (%d, %d) is %v, want %v", i%got.Channels, i/got.Channels%got.Width, i/got.Channels/got.Width, v, w)
		}
	}
	return nil
}

func TestEveryStageHasADefinition(t *testing.T) {
	// These have tests of their own, here, in internal/chain/region or in internal/testing/judge.
	names := strings.Fields("open close tophat otsu triangle select label fillholes maxima outline distance expand watershed split voronoiotsu bilateral canny clahe sauvola srgb")
	for _, d := range definitions {
		names = append(names, strings.FieldsFunc(d.text, func(r rune) bool { return strings.ContainsRune(",:()", r) })...)
	}
	for _, info := range imageops.Catalog() {
		if info.Chain == "" && !slices.Contains(names, info.Name) {
			t.Errorf("no test compares %s with its definition", info.Name)
		}
	}
}

func TestPresetsAreTheirChains(t *testing.T) {
	in := noise(shapeOf(20, 15, 3, u8), 1)
	for _, info := range imageops.Catalog() {
		if info.Chain != "" && !slices.Equal(onHost(t, chainOf(t, info.Name), in).Pix, onHost(t, chainOf(t, info.Chain), in).Pix) {
			t.Errorf("%s differs from %s", info.Name, info.Chain)
		}
	}
}

// chainOf parses a chain that names no file.
func chainOf(t fataler, chain string) *pipeline.Pipeline {
	t.Helper()
	return must(pipeline.Parse(chain))(t)
}

func TestWorkedByHand(t *testing.T) {
	const shiftRight, shiftLeft = "conv:1 0 0 0 0", "conv:0 0 0 0 1"
	abcd, block := []byte{1, 2, 3, 4}, []byte{1, 2, 3, 4, 5, 6}
	for _, c := range []struct {
		chain     string
		border    imageops.Border
		width     int
		in        []byte
		wantWidth int
		want      []byte
	}{
		{shiftRight, clamp, 4, abcd, 4, []byte{1, 1, 1, 2}},
		{shiftLeft, clamp, 4, abcd, 4, []byte{3, 4, 4, 4}},
		{shiftRight, mirror, 4, abcd, 4, []byte{2, 1, 1, 2}},
		{shiftLeft, mirror, 4, abcd, 4, []byte{3, 4, 4, 3}},
		{shiftRight, reflect101, 4, abcd, 4, []byte{3, 2, 1, 2}},
		{shiftLeft, reflect101, 4, abcd, 4, []byte{3, 4, 3, 2}},
		{shiftRight, wrap, 4, abcd, 4, []byte{3, 4, 1, 2}},
		{shiftLeft, wrap, 4, abcd, 4, []byte{3, 4, 1, 2}},
		{shiftRight, zero, 4, abcd, 4, []byte{0, 0, 1, 2}},
		{shiftLeft, zero, 4, abcd, 4, []byte{3, 4, 0, 0}},
		// Weights are not mirrored, so a dot shows them turned half round.
		{"conv:1 2 3/4 5 6/7 8 9", zero, 3, []byte{0, 0, 0, 0, 1, 0, 0, 0, 0}, 3, []byte{9, 8, 7, 6, 5, 4, 3, 2, 1}},
		{"conv:1 2 3/2 4 6/5 10 15", zero, 3, []byte{0, 0, 0, 0, 1, 0, 0, 0, 0}, 3, []byte{15, 10, 5, 6, 4, 2, 3, 2, 1}},
		{"sobel:dir=x", clamp, 4, []byte{0, 10, 30, 20}, 4, []byte{40, 120, 40, 0}},
		{"sobel:dir=y", clamp, 1, []byte{0, 10, 30, 20}, 1, []byte{40, 120, 40, 0}},

		{"rotate", clamp, 3, block, 2, []byte{3, 6, 2, 5, 1, 4}},
		{"rotate:-270", zero, 3, block, 2, []byte{3, 6, 2, 5, 1, 4}},
		{"rotate:180", clamp, 3, block, 3, []byte{6, 5, 4, 3, 2, 1}},
		{"rotate:-90", clamp, 3, block, 2, []byte{4, 1, 5, 2, 6, 3}},
		{"rotate:720", clamp, 3, block, 3, block},
		// The centres are half a pixel apart, and the turn still blends nothing.
		{"rotate:size=keep", zero, 3, []byte{10, 20, 30, 40, 50, 60}, 3, []byte{30, 60, 0, 20, 50, 0}},

		{"resize:4:1:nearest", clamp, 2, []byte{10, 90}, 4, []byte{10, 10, 90, 90}},
		{"resize:2:1:nearest", clamp, 6, block, 2, []byte{2, 5}},
		{"resize:4:1:bilinear", clamp, 2, []byte{10, 90}, 4, []byte{10, 30, 70, 90}},
		// Halving widens the triangle to the weights 1 3 3 1.
		{"resize:2:1:bilinear", clamp, 4, []byte{0, 80, 160, 240}, 2, []byte{50, 190}},
		{"resize:scale=1", clamp, 3, block, 3, block},
		{"resize:height=2:filter=nearest", clamp, 2, []byte{1, 2}, 4, []byte{1, 1, 2, 2, 1, 1, 2, 2}},
		{"resize:4:filter=nearest", clamp, 2, []byte{1, 2}, 4, []byte{1, 1, 2, 2, 1, 1, 2, 2}},

		{"normalize", clamp, 4, []byte{50, 60, 80, 100}, 4, []byte{0, 51, 153, 255}},
		{"normalize:25:75", clamp, 5, []byte{255, 50, 70, 100, 0}, 5, []byte{255, 0, 102, 255, 0}},
		{"normalize:from=50/255:to=100/255", clamp, 3, []byte{40, 60, 110}, 3, []byte{0, 51, 255}},
		{"normalize", clamp, 2, []byte{77, 77}, 2, []byte{77, 77}},
		{"equalize", clamp, 7, []byte{9, 9, 10, 50, 50, 50, 200}, 7, []byte{0, 0, 51, 204, 204, 204, 255}},
		{"equalize", clamp, 2, []byte{77, 77}, 2, []byte{77, 77}},
		{"div()", clamp, 2, []byte{0, 9}, 2, []byte{0, 255}},
	} {
		in := must(imageops.FromSamples(c.in, c.width, len(c.in)/c.width, 1))(t)
		if got := onHost(t, chainOf(t, c.chain).WithBorder(c.border), in); got.Width != c.wantWidth || !slices.Equal(got.Pix, c.want) {
			t.Errorf("%s, border %v, of %v: got %v, %d wide; want %v, %d wide", c.chain, c.border, c.in, got.Pix, got.Width, c.want, c.wantWidth)
		}
	}
}

func TestNaNInTheGoForm(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	in := must(imageops.FromSamples([]float32{1, nan, 3, inf, 2}, 5, 1, 1))(t)
	for chain, want := range map[string]string{
		"dilate":    "[NaN NaN NaN +Inf +Inf]",
		"median":    "[1 3 +Inf 3 2]",
		"erode":     "[1 1 3 2 2]",
		"clamp":     "[1 0 1 1 1]",
		"threshold": "[1 0 1 1 1]",
		"normalize": "[0 NaN 1 +Inf 0.5]",
	} {
		if got := fmt.Sprint(dtype.Cast[float32](onHost(t, chainOf(t, chain), in).Pix)); got != want {
			t.Errorf("%s: got %s, want %s", chain, got, want)
		}
	}
}

func TestShrinkingDoesNotAlias(t *testing.T) {
	stripes := draw(shapeOf(200, 200, 1, f32), func(x, y, _ int) float64 { return float64(x%2+y%2) / 2 })
	for filter, aliases := range map[string]bool{"lanczos": false, "bilinear": false, "nearest": true} {
		values := gridOf(onHost(t, chainOf(t, "resize:37:23:"+filter).WithBorder(wrap), stripes)).values
		if ripple := slices.Max(values) - slices.Min(values); ripple > 0.05 != aliases {
			t.Errorf("%s: the finest stripes leave a ripple of %v", filter, ripple)
		}
	}
}

// A seed is a promise of the same picture in every version.
func TestScatterNeverChanges(t *testing.T) {
	places := draw(shapeOf(16, 16, 1, u8), func(x, y, _ int) float64 { return float64(16*y+x) / 255 })
	eachForm(t, func(t *testing.T, apply form) {
		for chain, want := range map[string]uint32{"scatter": 0xce503078, "scatter:2:4000000000": 0x5bff968f} {
			if got := crc32.ChecksumIEEE(apply(t, chainOf(t, chain), places).Pix); got != want {
				t.Errorf("%s: the checksum is %#x, want %#x", chain, got, want)
			}
		}
	})
}

func TestScatterReachesEveryOffsetEvenly(t *testing.T) {
	const side, radius = 100, 2
	places := draw(shapeOf(side, side, 3, f32), func(x, y, c int) float64 { return float64([]int{x, y, 0}[c]) })
	moved := onHost(t, chainOf(t, "scatter:2").WithBorder(wrap), places)
	counts := map[image.Point]int{}
	for i := range side * side {
		from := image.Pt(int(stored(moved, i%side, i/side, 0)), int(stored(moved, i%side, i/side, 1)))
		counts[from.Sub(image.Pt(i%side, i/side)).Mod(image.Rect(-side/2, -side/2, side/2, side/2))]++
	}
	for offset, n := range counts {
		// 400 are expected, with a standard deviation of 20.
		if !offset.In(image.Rect(-radius, -radius, radius+1, radius+1)) || n < 320 || n > 480 || len(counts) != 25 {
			t.Errorf("the offset %v, one of %d, is taken %d times", offset, len(counts), n)
		}
	}
}

// ramp returns a grey image with each level once, in order.
func ramp(depth imageops.Depth) *imageops.Image {
	top := topLevel[depth]
	return draw(shapeOf(256, int(top+1)/256, 1, depth), func(x, y, _ int) float64 { return float64(256*y+x) / top })
}

func TestEveryLevelLoadsAsTheNearestFloat(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		for _, depth := range []imageops.Depth{u8, u16} {
			for k, got := range dtype.Cast[float32](apply(t, must(pipeline.New())(t).WithDepth(f32), ramp(depth)).Pix) {
				if want := float32(float64(k) / topLevel[depth]); got != want {
					t.Fatalf("the %v level %d loads as %v, want %v", depth, k, got, want)
				}
			}
		}
	})
}

func TestThresholdKeepsTheLevelItNames(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		for k := 1; k <= 65535; k += 217 {
			in := must(imageops.FromSamples([]uint16{uint16(k - 1), uint16(k)}, 2, 1, 1))(t)
			got := dtype.Cast[uint16](apply(t, chainOf(t, fmt.Sprintf("threshold:at=%d/65535", k)), in).Pix)
			if got[0] != 0 || got[1] != 65535 {
				t.Fatalf("at %d/65535, the levels %d and %[1]d become %[3]v", k, k-1, got)
			}
		}
	})
}
