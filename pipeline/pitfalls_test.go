package pipeline_test

import (
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// These are faults that other libraries have shipped.

func flat(shape imageops.Shape, value float64) *imageops.Image {
	return draw(shape, func(_, _, _ int) float64 { return value })
}

// expectStored requires every stored sample to be within slack of want's.
func expectStored(t *testing.T, name string, got *imageops.Image, slack float64, want func(x, y, c int) float64) {
	t.Helper()
	for i := range got.Width * got.Height * got.Channels {
		x, y, c := i/got.Channels%got.Width, i/got.Channels/got.Width, i%got.Channels
		if v := stored(got, x, y, c); !(math.Abs(v-want(x, y, c)) <= slack) {
			t.Errorf("%s: channel %d at (%d, %d) is %v, want %v", name, c, x, y, v, want(x, y, c))
			return
		}
	}
}

func everywhere(value float64) func(x, y, c int) float64 {
	return func(_, _, _ int) float64 { return value }
}

func TestBlursKeepAFlatImage(t *testing.T) {
	check := func(t *testing.T, apply form, chains ...string) {
		for _, chain := range chains {
			expectStored(t, chain, apply(t, chainOf(t, chain).WithBorder(clamp), flat(shapeOf(70, 33, 3, u8), 200.0/255)), 0, everywhere(200))
			expectStored(t, chain, apply(t, chainOf(t, chain).WithBorder(clamp), flat(shapeOf(70, 33, 1, u16), 1)), 0, everywhere(65535))
		}
	}
	many := []string{"gauss:0.3", "gauss:2.7", "gauss:100", "box", "box:51", "sharpen", "resize:scale=0.3", "rotate:17"}
	check(t, onHost, many...)
	eachForm(t, func(t *testing.T, apply form) {
		check(t, apply, "gauss:0.8", "gauss:1", "gauss:50:3") // one window, so one program
		if cltest.Full() {
			check(t, apply, "gauss:100", "box:51")
		}
	})
}

// Windows this long are summed in stretches, so that no launch outlasts a GPU's watchdog.
func TestShrinkingAVeryLongSide(t *testing.T) {
	ramp := draw(shapeOf(1, 1<<20, 1, f32), func(_, y, _ int) float64 { return float64(y) / (1 << 20) })
	expectStored(t, "a ramp's mean", onHost(t, chainOf(t, "resize:1:1:bilinear").WithBorder(clamp), ramp), 5e-5, everywhere(0.5))
	eachForm(t, func(t *testing.T, apply form) {
		for _, sides := range [][4]int{{2, 40000, 3, 18}, {40000, 2, 18, 3}} {
			in, resize := draw(shapeOf(sides[0], sides[1], 4, u8), func(x, y, c int) float64 { return float64(((x+y)/3000+x%2+c)%5+1) / 5 }), defResizeTo(sides[2], sides[3], "bilinear")
			want := resize.of(in, clamp)
			expectStored(t, resize.text, apply(t, chainOf(t, resize.text).WithBorder(clamp), in), 0.55, func(x, y, c int) float64 { return 255 * want.at(x, y, c) })
		}
	})
}

func TestNoStripesAtTileEdges(t *testing.T) {
	t.Parallel()
	in := noise(shapeOf(301, 201, 3, u8), 1)
	want := defGauss(0.8).of(in, clamp)
	eachForm(t, func(t *testing.T, apply form) {
		expectStored(t, "gauss:0.8", apply(t, chainOf(t, "gauss:0.8"), in), 0.501, func(x, y, c int) float64 { return 255 * want.at(x, y, c) })
	})
}

func TestSobelOfAStepNeverWraps(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		for side := range 2 {
			step := draw(shapeOf(40, 5, 1, u8), func(x, _, _ int) float64 { return float64(x/20 ^ side) })
			for depth, peak := range map[imageops.Depth]float64{f32: 4, u8: 255} {
				expectStored(t, depth.String(), apply(t, chainOf(t, "sobel").WithDepth(depth), step), 4e-5, func(x, _, _ int) float64 {
					if x == 19 || x == 20 {
						return peak
					}
					return 0
				})
			}
		}
	})
}

func TestSobelOfAFlatImageIsItsOffset(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		expectStored(t, "sobel", apply(t, chainOf(t, "sobel:dir=x:offset=0.5"), flat(shapeOf(37, 9, 1, f32), 0.7)), 0, everywhere(0.5))
	})
}

func TestMedianKeepsTheCorners(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		expectStored(t, "median", apply(t, chainOf(t, "median:5"), flat(shapeOf(37, 9, 1, f32), 0.8)), 0, everywhere(float64(float32(0.8))))
	})
}

func TestBoxKeepsARunOfOnes(t *testing.T) {
	run := draw(shapeOf(60, 4, 1, u8), func(x, _, _ int) float64 { return float64(x/20%2) / 255 })
	eachForm(t, func(t *testing.T, apply form) {
		expectStored(t, "box", apply(t, chainOf(t, "box"), run), 0, func(x, _, _ int) float64 { return float64(x / 20 % 2) })
	})
}

func TestHiddenColourDoesNotBleed(t *testing.T) {
	in := draw(shapeOf(40, 6, 4, u8), func(x, _, c int) float64 {
		if x < 20 || c == 0 {
			return 1 // white on the left, and transparent red on the right
		}
		return 0
	})
	alpha := defGauss(1).of(in, clamp)
	eachForm(t, func(t *testing.T, apply form) {
		expectStored(t, "gauss", apply(t, chainOf(t, "gauss"), in), 0.501, func(x, y, c int) float64 {
			switch {
			case c == 3:
				return 255 * alpha.at(x, y, c)
			case x < 23:
				return 255
			default:
				return 0
			}
		})
	})
}

func TestTwelveBitLevelsSurvive(t *testing.T) {
	// A blur leaves a slope as it is, away from its ends.
	slope := draw(shapeOf(4096, 2, 1, u16), func(x, _, _ int) float64 { return float64(x) / 65535 })
	eachForm(t, func(t *testing.T, apply form) {
		out := apply(t, chainOf(t, "gauss:0.8"), slope)
		if out.Shape != slope.Shape {
			t.Fatalf("the result is %v", out.Shape)
		}
		expectStored(t, "gauss", out, 0, func(x, _, _ int) float64 { return float64(x) })
	})
}
