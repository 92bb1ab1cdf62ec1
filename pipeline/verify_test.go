package pipeline_test

import (
	"errors"
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/pipeline"
)

// withSample returns a copy of img with one stored sample replaced.
func withSample(img *imageops.Image, x, y, c int, value float64) *imageops.Image {
	return draw(img.Shape, func(atX, atY, atC int) float64 {
		if atX == x && atY == y && atC == c {
			return value / topLevel[img.Depth]
		}
		return stored(img, atX, atY, atC) / topLevel[img.Depth]
	})
}

// isMismatch fails the test on any other error.
func isMismatch(t *testing.T, err error) bool {
	t.Helper()
	_, is := errors.AsType[*pipeline.MismatchError](err)
	if err != nil && !is {
		t.Fatal(err)
	}
	return is
}

func TestVerifyAllowsTheContractAndNoMore(t *testing.T) {
	const binomial = "conv:1 4 6 4 1/4 16 24 16 4/6 24 36 24 6/4 16 24 16 4/1 4 6 4 1:1/256"
	for _, c := range []struct {
		chain           string
		channels        int
		depth           imageops.Depth
		allowed, caught float64
	}{
		{"gauss", 3, u8, 1, 2},
		{"gauss", 4, u16, 1, 2},
		{"gauss", 1, f32, 0.8e-5, 2e-5},
		{"gauss,sobel,lum", 4, u16, 1, 2},
		{"gauss,sobel,lum,median", 3, u8, 1, 2},
		{"sharpen,mix(box)", 3, u16, 1, 2},
		{"resize:scale=1.5", 3, u16, 1, 2},
		{"resize:scale=1.5", 4, u16, 1, 2},
		{"rotate:10", 2, f32, 0.8e-5, 2e-5},
		// A scale is part of the weights: the unscaled sum is no intermediate.
		{binomial, 1, f32, 0.8e-5, 2e-5},
		{"gauss," + binomial, 1, u16, 1, 2},
		{"conv:-100 300 -100:1/500:0.4", 1, u16, 1, 2},
		// Floats are judged by the largest magnitude on the way.
		{"gain:20,gain:1/20", 1, f32, 15e-5, 25e-5},
		// On identical input, a stage that magnifies gets no more room.
		{"gamma:3", 1, u16, 1, 2},
		{"normalize", 3, u16, 1, 2},
		{"median,gain:1000:-500", 1, u16, 1, 2},
		{"median", 1, u8, 0, 1},
		{"erode,dilate:5", 4, u16, 0, 1},
		{"median", 1, f32, 0, 1e-7},
		{"scatter", 3, u8, 0, 1},
		{"rotate,resize:scale=2:filter=nearest", 3, u16, 0, 1},
	} {
		p, in := chainOf(t, c.chain), opaqueNoise(shapeOf(12, 10, c.channels, c.depth), 3)
		out := onHost(t, p, in)
		for x := range 8 {
			for _, sign := range []float64{-1, 1} {
				right := stored(out, x, 4, 0)
				if wrong := right + sign*c.caught; c.depth != f32 && (wrong < 0 || wrong > topLevel[c.depth]) {
					continue
				}
				if isMismatch(t, p.Verify(t.Context(), in, withSample(out, x, 4, 0, right+sign*c.allowed))) {
					t.Errorf("%s of %v: off by %v is refused", c.chain, in.Shape, sign*c.allowed)
				}
				if !isMismatch(t, p.Verify(t.Context(), in, withSample(out, x, 4, 0, right+sign*c.caught))) {
					t.Errorf("%s of %v: off by %v passes", c.chain, in.Shape, sign*c.caught)
				}
			}
		}
	}
}

func TestVerifyLocatesTheFirstMismatch(t *testing.T) {
	p, in := chainOf(t, "median"), draw(shapeOf(6, 5, 4, u8), func(_, _, _ int) float64 { return 0.2 })
	err := p.Verify(t.Context(), in, withSample(withSample(in, 4, 2, 3, 60), 1, 3, 0, 0))
	want := pipeline.MismatchError{Count: 2, X: 4, Y: 2, Channel: 3, Got: 60, Want: 51}
	if got, ok := errors.AsType[*pipeline.MismatchError](err); !ok || *got != want {
		t.Errorf("got %v, want %v", err, &want)
	}
}

func TestVerifyCatchesAWrongBorder(t *testing.T) {
	in := noise(shapeOf(12, 10, 3, u8), 1)
	for _, chain := range []string{"gauss", "median:5", "gauss,sobel,threshold", "gauss,equalize", "gauss,normalize", "box:5,div(gauss)"} {
		for _, right := range borders {
			for _, used := range borders {
				p := chainOf(t, chain)
				if caught := isMismatch(t, p.WithBorder(right).Verify(t.Context(), in, onHost(t, p.WithBorder(used), in))); caught != (used != right) {
					t.Errorf("%s with %v for %v: caught is %v", chain, used, right, caught)
				}
			}
		}
	}
}

func TestVerifyAllowsAFlipOnlyNearTheLevel(t *testing.T) {
	for _, c := range []struct {
		chain    string
		distance float64
		allowed  bool
	}{
		{"gauss,threshold", 0.8e-5, true},
		{"gauss,threshold", -0.8e-5, true},
		{"gauss,threshold,invert,dilate", 0.8e-5, true},
		{"gauss,threshold", 1.3e-5, false},
		{"gauss,threshold", -1.3e-5, false},
		{"gauss,threshold", 0.3, false},
		{"threshold", 1e-6, false},
		{"median,threshold", -1e-6, false},
	} {
		// One far sample of 1 sets the magnitude.
		in := withSample(draw(shapeOf(20, 1, 1, f32), func(_, _, _ int) float64 { return 0.5 + c.distance }), 19, 0, 0, 1)
		p := chainOf(t, c.chain).WithDepth(u8)
		out := onHost(t, p, in)
		if caught := isMismatch(t, p.Verify(t.Context(), in, withSample(out, 3, 0, 0, 255-stored(out, 3, 0, 0)))); caught == c.allowed {
			t.Errorf("%s, %v from the level: caught is %v", c.chain, c.distance, caught)
		}
	}
}

func TestVerifyTellsNaNFromNumbers(t *testing.T) {
	in := withSample(withSample(noise(shapeOf(30, 1, 1, f32), 1), 0, 0, 0, math.NaN()), 10, 0, 0, math.Inf(1))
	for _, chain := range []string{"box", "box,gain:100"} {
		p := chainOf(t, chain)
		out := onHost(t, p, in)
		if err := p.Verify(t.Context(), in, out); err != nil {
			t.Errorf("%s: %v", chain, err)
		}
		for x, wrong := range map[int]float64{0: 0.5, 10: math.NaN(), 11: 1e30, 20: math.NaN(), 21: math.Inf(1), 22: stored(out, 22, 0, 0) * 1.01} {
			if !isMismatch(t, p.Verify(t.Context(), in, withSample(out, x, 0, 0, wrong))) {
				t.Errorf("%s: %v passes for %v", chain, wrong, dtype.Cast[float32](out.Pix)[x])
			}
		}
	}
}

func TestVerifyRefusesAnotherShape(t *testing.T) {
	in := noise(shapeOf(4, 4, 3, u8), 1)
	for _, out := range []*imageops.Image{nil, in, noise(shapeOf(4, 4, 1, u16), 1), noise(shapeOf(2, 8, 1, u8), 1)} {
		if err := chainOf(t, "lum").Verify(t.Context(), in, out); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("got %v, want ErrShape", err)
		}
	}
}
