package terrain

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
)

func TestCropIsPartOfTheMap(t *testing.T) {
	whole := onHost(t, describe(t, 7, WithPin(1, 1, 3)))
	for _, size := range [][2]int{{2, 2}, {128, 129}, {67, 4}} {
		same(t, "crop", onHost(t, describe(t, 7, WithPin(1, 1, 3), WithCrop(size[0], size[1]))), whole.at)
	}
}

func TestWrappedMapMeetsItself(t *testing.T) {
	for _, n := range []int{1, 2, 6} {
		side := 1 << n
		g := onHost(t, describe(t, n, WithWrap(), WithPin(1, side, 4), WithPinRadius(side, 1, -4, float64(side/2))))
		same(t, "wrap", g, func(x, y int) float32 { return g.at(x%side, y%side) })
		if g.at(1, 0) != 4 || g.at(0, 1) != -4 {
			t.Errorf("n = %d: the pins are at %v and %v", n, g.at(1, 0), g.at(0, 1))
		}
	}
	// A pin by the rim is the same hill as one inland.
	flat := []Option{WithWrap(), WithAmplitude(0)}
	inland := onHost(t, describe(t, 6, append(flat, WithPin(33, 30, 1))...))
	same(t, "pin", onHost(t, describe(t, 6, append(flat, WithPin(1, 62, 1))...)), func(x, y int) float32 { return inland.at((x+32)%64, (y+32)%64) })
}

func TestTilesAreWindowsOnOneWorld(t *testing.T) {
	for _, feature := range []int{4, 32, 1 << 12} {
		world := []Option{WithSeed(9), WithFeatureSize(feature), WithPinRadius(-33, 31, 5, 20), WithPinRadius(-70, 3, -5, 9)}
		large := describe(t, 7, append(world, WithCrop(97, 97), WithTile(-1, 0))...)
		want := onHost(t, large)
		for _, step := range []int{32, 3} {
			for i := range 9 {
				across, down := i%3*(96/step-1)/2, i/3*(96/step-1)/2
				land := describe(t, 5, append(world, WithCrop(step+1, step+1), WithTile(across-96/step, down))...)
				same(t, "tile", onHost(t, land), func(x, y int) float32 { return want.at(across*step+x, down*step+y) })
				if land.bounds != large.bounds {
					t.Fatalf("one tile's bounds are %v, and another's %v", land.bounds, large.bounds)
				}
			}
		}
	}
}

func TestSeamsAreLikeTheInside(t *testing.T) {
	// Column 64 of a window twice as wide is the seam between tiles of 65 points.
	// Columns 32 and 96 are the nearest in kind inside them.
	g := onHost(t, describe(t, 12, WithCrop(129, 4097), WithFeatureSize(64)))
	if ratio := 2 * bend(g, 1, 64, 65) / (bend(g, 1, 32, 33) + bend(g, 1, 96, 97)); ratio < 0.8 || ratio > 1.25 {
		t.Errorf("the land bends %v × as much across a seam", ratio)
	}
}

func TestFarTilesDiffer(t *testing.T) {
	near, far := onHost(t, describe(t, 8, WithTile(0, 0))), onHost(t, describe(t, 8, WithTile(1<<24, 0)))
	if near.at(0, 0) == far.at(0, 0) {
		t.Error("the world repeats after 2³² points")
	}
}

func TestBoundsHold(t *testing.T) {
	check := func(land *Terrain) (used float32) {
		heights := onHost(t, land).heights
		low, high := land.Bounds()
		if !(slices.Min(heights) >= low && slices.Max(heights) <= high) {
			t.Fatalf("heights from %v to %v are outside %v…%v", slices.Min(heights), slices.Max(heights), low, high)
		}
		return slices.Max(heights) / high
	}
	for _, v := range variants {
		check(describe(t, v.n, v.options...))
	}
	// Many small squares come close to the worst case.
	for _, algorithm := range []Option{{}, WithAlgorithm(TriangleEdge)} {
		if used := check(describe(t, 10, algorithm, WithFeatureSize(2), WithRoughness(1))); used < 0.75 {
			t.Errorf("the highest point reaches only %v of the bound", used)
		}
	}
}

func TestPinIsASmoothHill(t *testing.T) {
	const x0, y0, radius = 101, 77, 32
	plain, pinned := onHost(t, describe(t, 8)), onHost(t, describe(t, 8, WithPin(x0, y0, 3.3)))
	if got := pinned.at(x0, y0); got != 3.3 {
		t.Errorf("the pin is at %v", got)
	}
	for i, h := range pinned.heights {
		distance := math.Hypot(float64(i%257-x0), float64(i/257-y0)) / radius
		want := float64(3.3-plain.at(x0, y0)) * math.Pow(max(1-distance*distance, 0), 2)
		if got := float64(h - plain.heights[i]); math.Abs(got-want) > 1e-5 || distance >= 1 && got != 0 {
			t.Fatalf("%v radii from the pin the land rises by %v, want %v", distance, got, want)
		}
	}
}

func TestOverlappingPins(t *testing.T) {
	pins := map[[2]int]float64{{101, 101}: 2, {131, 111}: -1, {99, 133}: 2.1, {0, 256}: 1}
	var options []Option
	for at, height := range pins {
		options = append(options, WithPinRadius(at[0], at[1], height, 90))
	}
	g := onHost(t, describe(t, 8, options...))
	for at, height := range pins {
		if got := g.at(at[0], at[1]); got != float32(height) {
			t.Errorf("the pin at %v is at %v, want %v", at, got, height)
		}
	}
	// A drop of 3 over 30 points needs steps of 0.1. A needle would need far more.
	for y := range 256 {
		for x := range 256 {
			if step := math.Hypot(float64(g.at(x+1, y)-g.at(x, y)), float64(g.at(x, y+1)-g.at(x, y))); step > 0.3 {
				t.Fatalf("a step of %v at %d,%d", step, x, y)
			}
		}
	}
}

func TestBadParameters(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []variant{
		{"n must", 0, nil},
		{"n must", 16, nil},
		{"unknown algorithm", 4, []Option{WithAlgorithm(2)}},
		{"roughness", 4, []Option{WithRoughness(nan)}},
		{"roughness", 4, []Option{WithRoughness(1.01)}},
		{"amplitude", 4, []Option{WithAmplitude(-1)}},
		{"amplitude", 4, []Option{WithAmplitude(inf)}},
		{"amplitude", 4, []Option{WithAmplitude(1e-30)}},
		{"a corner", 4, []Option{WithCorners(0, 0, 0, nan)}},
		{"must be equal", 4, []Option{WithCorners(0, 0, 0, 1), WithWrap()}},
		{"no corners", 4, []Option{WithCorners(0, 0, 0, 0), WithTile(0, 0)}},
		{"cannot be a tile", 4, []Option{WithWrap(), WithTile(0, 0)}},
		{"cannot crop", 4, []Option{WithCrop(18, 1)}},
		{"cannot crop", 4, []Option{WithCrop(1, 0)}},
		{"would not wrap", 4, []Option{WithCrop(15, 16), WithWrap()}},
		{"at least 2 × 2", 4, []Option{WithCrop(1, 9), WithTile(1, 1)}},
		{"power of two", 4, []Option{WithFeatureSize(24)}},
		{"power of two", 4, []Option{WithFeatureSize(0)}},
		{"outside the map", 4, []Option{WithPin(17, 0, 1)}},
		{"outside the map", 4, []Option{WithPin(0, -1, 1)}},
		{"outside the map", 4, []Option{WithPin(0, 9, 1), WithCrop(17, 9)}},
		{"height", 4, []Option{WithPin(0, 0, inf)}},
		{"radius", 4, []Option{WithPinRadius(0, 0, 1, 0)}},
		{"radius", 4, []Option{WithPinRadius(0, 0, 1, nan)}},
		{"radius must be from 1 to 8", 4, []Option{WithPinRadius(0, 0, 1, 9), WithWrap()}},
		{"both", 4, []Option{WithPin(0, 3, 1), WithPin(16, 3, 2), WithWrap()}},
		{"past the limit", 4, slices.Repeat([]Option{WithPin(0, 0, 1)}, maxPins+1)},
	} {
		if _, err := New(c.n, c.options...); !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), c.name) {
			t.Errorf("got %v, want an error with %q", err, c.name)
		}
	}
}
