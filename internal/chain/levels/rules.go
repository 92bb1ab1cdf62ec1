package levels

import (
	"math"
	"slices"
)

// This file has the rules that pick a threshold's bin. Near its best, a rule's score is so flat
// that float32 would pick another. So each works in float64, in scikit-image's order of operations.
// The conversions keep a compiler from fusing a product into a sum.

// Otsu picks the bin that parts the samples with the greatest variance between the two classes.
func Otsu(h Histogram) int {
	type class struct{ weight, sum float64 }
	with := func(c class, bin int) class {
		n, centre := float64(h.Counts[bin]), float64(h.First+bin)
		if h.Centres != nil {
			centre = float64(h.Centres[bin])
		}
		return class{c.weight + n, c.sum + float64(n*centre)}
	}
	above := []class{{}} // for each bin that has samples, from the last down
	for bin := len(h.Counts) - 1; bin > 0; bin-- {
		if h.Counts[bin] > 0 {
			above = append(above, with(above[len(above)-1], bin))
		}
	}
	best, bestScore, below := 0, 0.0, class{}
	for bin, n := range h.Counts[:len(h.Counts)-1] {
		if n == 0 {
			continue
		}
		rest := above[len(above)-1]
		below, above = with(below, bin), above[:len(above)-1]
		gap := below.sum/below.weight - rest.sum/rest.weight
		if score := below.weight * rest.weight * (gap * gap); score > bestScore {
			best, bestScore = bin, score
		}
	}
	return best
}

// Triangle picks the bin that lies furthest beneath the line from the peak to the end of the
// longer tail (Zack, Rogers and Latt, 1977).
func Triangle(h Histogram) int {
	peak := slices.Index(h.Counts, slices.Max(h.Counts))
	end, inwards, length := 0, 1, peak
	if last := len(h.Counts) - 1; peak < last-peak {
		end, inwards, length = last, -1, last-peak
	}
	rise, run := float64(h.Counts[peak]), float64(length)
	norm := math.Sqrt(float64(rise*rise) + float64(run*run))
	best, bestDistance := end, math.Inf(-1)
	for i := range length {
		bin := end + i*inwards
		if distance := float64(rise/norm*float64(i)) - float64(run/norm*float64(h.Counts[bin])); distance > bestDistance {
			best, bestDistance = bin, distance
		}
	}
	return best
}
