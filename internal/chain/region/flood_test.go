package region_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

func watershedFrom(t *testing.T, seeds grid) *pipeline.Pipeline {
	return must(pipeline.New(imageops.Watershed(imageops.Picture("seeds", seeds.image(imageops.Uint32)))))(t)
}

// meyer is the classic flood: the highest waiting pixel passes its label to its unlabelled neighbours.
func meyer(g, seeds grid) grid {
	out := seeds.like(func(i int) float64 { return seeds.values[i] * one(g.values[i] != 0) })
	for waiting := where(out, true); len(waiting) > 0; {
		highest := 0
		for k, i := range waiting {
			if g.values[i] > g.values[waiting[highest]] {
				highest = k
			}
		}
		i := waiting[highest]
		waiting = slices.Delete(waiting, highest, highest+1)
		for _, j := range g.around(i, 1, false) {
			if g.values[j] != 0 && out.values[j] == 0 {
				out.values[j], waiting = out.values[i], append(waiting, j)
			}
		}
	}
	return out
}

func TestWatershedWithoutTiesIsTheClassicFlood(t *testing.T) {
	t.Parallel()
	for _, size := range []point{{131, 70, 1}, {1, 300, 1}, {21, 18, 19}} {
		mask, sparse := speckle(size, 0.8), speckle(size, 0.03)
		order := rand.New(rand.NewPCG(3, 4)).Perm(len(mask.values))
		values := mask.like(func(i int) float64 { return mask.values[i] * (float64(order[i]) - 100.5) })
		seeds := sparse.like(func(i int) float64 { return sparse.values[i] * float64(1<<31+i) })
		got := check(t, watershedFrom(t, seeds), map[string]*imageops.Image{"": values.image(imageops.Float32)})[""]
		expect(t, "the flood", got, meyer(values, seeds), 0)
	}
}

func TestLevelGroundGoesToTheNearestSeed(t *testing.T) {
	t.Parallel()
	flat := speckle(point{150, 40, 1}, 1)
	seeds := drawn(flat.size, func(p point) float64 { return 7*one(p == point{10, 20, 0}) + 3*one(p == point{131, 20, 0}) })
	got := check(t, watershedFrom(t, seeds), map[string]*imageops.Image{"": flat.image(imageops.Uint8)})[""]
	expect(t, "the flood", got, drawn(flat.size, func(p point) float64 { return 3 + 4*one(p[0] <= 70) }), 0)
}

// The path is longer than the device follows, so the host ends the work.
func TestWatershedAlongASpiral(t *testing.T) {
	t.Parallel()
	path := spiral(301)
	seeds := drawn(path.size, func(p point) float64 { return one(p == point{}) + 2*one(p == point{150, 150, 0}) })
	counts := map[float64]float64{}
	for _, label := range valuesOf(check(t, watershedFrom(t, seeds), map[string]*imageops.Image{"": path.image(imageops.Uint8)})[""]) {
		counts[label]++
	}
	if length := float64(len(where(path, true))); counts[1]+counts[2] != length || math.Abs(counts[1]-counts[2]) > 1 {
		t.Errorf("a path of %v pixels is parted into %v", length, counts)
	}
}
