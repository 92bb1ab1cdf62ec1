package region_test

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// balls has three that overlap in a row, one alone, a single pixel and a diagonal hair.
var balls = [][4]float64{{20, 22, 6, 14}, {43, 20, 6, 13}, {62, 30, 6, 11}, {100, 40, 6, 9}}

func depthIn(ball [4]float64, p point, isVolume bool) float64 {
	dz := one(isVolume) * 3 * (float64(p[2]) - ball[2])
	return ball[3] - math.Sqrt(math.Pow(float64(p[0])-ball[0], 2)+math.Pow(float64(p[1])-ball[1], 2)+dz*dz)
}

func touchingBalls(depth int) grid {
	g := drawn(point{120, 60, depth}, func(p point) float64 {
		inBall := slices.ContainsFunc(balls, func(b [4]float64) bool { return depthIn(b, p, depth > 1) >= 0 })
		return one(inBall || p == point{3, 55, 0} || p[2] == 0 && p[1] >= 45 && p[0] == p[1]-20)
	})
	g.spacing = 3
	return g
}

// checkBalls requires a label of its own for the core of each ball, and numbers in the order of first pixels.
func checkBalls(t *testing.T, g grid, labels []float64, count float64) {
	t.Helper()
	var ofBall [4]float64
	highest := 0.0
	for i, label := range labels {
		if label > highest+1 {
			t.Fatalf("label %v comes before %v", label, highest+1)
		}
		highest = max(highest, label)
		for b, ball := range balls {
			if depthIn(ball, g.point(i), g.size[2] > 1) < 5 {
				continue
			}
			if ofBall[b] == 0 && !slices.Contains(ofBall[:], label) {
				ofBall[b] = label
			}
			if label == 0 || label != ofBall[b] {
				t.Fatalf("%v has the label %v, and the balls %v", g.point(i), label, ofBall)
			}
		}
	}
	if highest != count {
		t.Errorf("there are %v objects, and should be %v", highest, count)
	}
}

func depthsToTry() []int {
	if cltest.Full() {
		return []int{1, 13}
	}
	return []int{1}
}

func TestSplitPartsRoundObjectsAndLosesNone(t *testing.T) {
	t.Parallel()
	for _, depth := range depthsToTry() {
		g := touchingBalls(depth)
		results := check(t, parse(t, "split"), map[string]*imageops.Image{
			"balls": g.image(imageops.Uint8), "noise": speckle(g.size, 0.6).image(imageops.Uint8), "full": speckle(g.size, 1).image(imageops.Uint8),
		})
		labels := valuesOf(results["balls"])
		checkBalls(t, g, labels, 6)
		for name, mask := range map[string]grid{"balls": g, "noise": speckle(g.size, 0.6), "full": speckle(g.size, 1)} {
			if !slices.EqualFunc(valuesOf(results[name]), mask.values, func(label, v float64) bool { return (label != 0) == (v != 0) }) {
				t.Errorf("%s: the labels do not cover the mask", name)
			}
		}
	}
}

func TestSplitLeavesOvalsWhole(t *testing.T) {
	t.Parallel()
	const across, side = 6, 70
	ovals := drawn(point{across * side, across * side, 1}, func(p point) float64 {
		n := float64(p[1]/side*across + p[0]/side)
		sin, cos := math.Sincos(n * 0.37)
		x, y := float64(p[0]%side)-34.5-n/40, float64(p[1]%side)-35+n/50
		return one(math.Hypot((x*cos+y*sin)/(15+n/3), (y*cos-x*sin)/12) <= 1)
	})
	expect(t, "the ovals", must(parse(t, "split").OnHost().Apply(t.Context(), ovals.image(imageops.Uint8)))(t), labelled(ovals), 0)
}

func TestVoronoiOtsuFindsBlobs(t *testing.T) {
	t.Parallel()
	for _, depth := range depthsToTry() {
		g, noise := touchingBalls(depth), speckle(point{120, 60, depth}, 0.5)
		blobs := g.like(func(i int) float64 {
			v := 500 + 20*noise.values[i]
			for _, ball := range balls {
				v = max(v, 500+1000*math.Sqrt(max(depthIn(ball, g.point(i), depth > 1)/ball[3], 0)))
			}
			return math.Round(v)
		})
		checkBalls(t, g, valuesOf(check(t, parse(t, "voronoiotsu:2:1"), map[string]*imageops.Image{"": blobs.image(imageops.Uint16)})[""]), 4)
	}
}
