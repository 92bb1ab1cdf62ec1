package region_test

import (
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageops"
)

// nearest returns the first of the sites that are nearest to pixel i, or -1.
func nearest(g grid, i int, sites []int) (best int, distance float64) {
	best, distance = -1, math.Inf(1)
	for _, j := range sites {
		if d := g.apart(i, j); d < distance*(1-1e-12) {
			best, distance = j, d
		}
	}
	return best, distance
}

func where(g grid, isSet bool) (found []int) {
	for i, v := range g.values {
		if v != 0 == isSet {
			found = append(found, i)
		}
	}
	return found
}

func TestDistances(t *testing.T) {
	t.Parallel()
	checkAgainst(t, "distance", imageops.Uint8, masks(), 2e-7, func(g grid) grid {
		sites := where(g, false)
		return g.like(func(i int) float64 {
			if g.values[i] == 0 {
				return 0
			}
			_, distance := nearest(g, i, sites)
			return distance
		})
	})
}

func TestExpand(t *testing.T) {
	t.Parallel()
	inputs := map[string]grid{}
	for name, g := range masks() {
		if len(where(g, false)) > 1 && len(where(g, false)) < 1000 && g.spacing != 0.3 { // at which rounding breaks the ties
			inputs[name] = g.like(func(i int) float64 { return (1 - g.values[i]) * float64(1<<31+i) })
		}
	}
	for chain, limit := range map[string]float64{"expand:5": 5, "expand:2.3": 2.3, "expand:1000": 1000} {
		checkAgainst(t, chain, imageops.Uint32, inputs, 0, func(g grid) grid {
			sites := where(g, true)
			return g.like(func(i int) float64 {
				best, distance := nearest(g, i, sites)
				return one(distance <= limit) * g.values[best]
			})
		})
	}
}
