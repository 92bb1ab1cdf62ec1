package levels

import (
	"math"
	"slices"
)

// This file has the rules that pick a threshold's bin. Near its best, a rule's score is so flat
// that rounding decides. So each rounds where scikit-image 0.26 does, whose counts are float32
// for Otsu's rule. The conversions keep a compiler from fusing a product into a sum.

// Otsu picks the bin that parts the samples with the greatest variance between the two classes.
func Otsu(h Histogram) int {
	if h.Centres == nil {
		return otsu(h.Counts, func(bin int) float64 { return float64(h.First + bin) })
	}
	// A power of two changes no rounding, and keeps the squares of any range within a float32.
	_, exponent := math.Frexp(float64(max(-h.Centres[0], h.Centres[len(h.Centres)-1])))
	return otsu(h.Counts, func(bin int) float32 { return float32(math.Ldexp(float64(h.Centres[bin]), -exponent)) })
}

func otsu[T float32 | float64](counts []int64, centre func(bin int) T) int {
	type class struct {
		weight float32
		sum    T
	}
	with := func(c class, bin int) class {
		n := float32(counts[bin])
		return class{c.weight + n, c.sum + T(T(n)*centre(bin))} //nolint:unconvert // it rounds the product
	}
	above := []class{{}} // for each bin that has samples, from the last down
	for bin := len(counts) - 1; bin > 0; bin-- {
		if counts[bin] > 0 {
			above = append(above, with(above[len(above)-1], bin))
		}
	}
	best, bestScore, below := 0, T(0), class{}
	for bin, n := range counts[:len(counts)-1] {
		if n == 0 {
			continue
		}
		rest := above[len(above)-1]
		below, above = with(below, bin), above[:len(above)-1]
		gap := below.sum/T(below.weight) - rest.sum/T(rest.weight)
		if score := T(below.weight*rest.weight) * (gap * gap); score > bestScore {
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
