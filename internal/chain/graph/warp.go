package graph

import "math/bits"

// WarpOne is the number 1 in a [Warp]'s fixed-point coordinates. Integers
// place a pixel identically on every device, however large the image.
const WarpOne = 1 << 32

// WarpFar is the farthest that a place in perspective can be, in pixels. The horizon is there too.
const WarpFar = 1 << 24

// Warp reads output pixel (x, y) at Origin + x × StepX + y × StepY of the
// input, where whole numbers are the centres of pixels.
type Warp struct {
	Origin, StepX, StepY [3]int64
	// Perspective divides the first two numbers of that sum by the third, and not by [WarpOne].
	Perspective bool
	// Nearest takes the nearest pixel; otherwise four are blended, weighted by alpha.
	Nearest bool
	// Fill, if set, has each channel's value outside the input, in place of the border rule.
	Fill []float32
}

// Linear returns Origin + x × StepX + y × StepY.
func (w *Warp) Linear(x, y int) (sum [3]int64) {
	for i := range sum {
		sum[i] = w.Origin[i] + int64(x)*w.StepX[i] + int64(y)*w.StepY[i]
	}
	return sum
}

// At returns the position in the input of output pixel (x, y), rounded down to a multiple of 1 ÷ [WarpOne].
func (w *Warp) At(x, y int) (u, v int64) {
	sum := w.Linear(x, y)
	switch {
	case !w.Perspective:
		return sum[0], sum[1]
	case sum[2] < 0:
		return quotient(-sum[0], -sum[2]), quotient(-sum[1], -sum[2])
	}
	return quotient(sum[0], sum[2]), quotient(sum[1], sum[2])
}

func quotient(n, d int64) int64 {
	size := max(n, -n)
	if size/WarpFar >= d {
		if n < 0 {
			return -WarpFar * WarpOne
		}
		return WarpFar * WarpOne
	}
	q, rest := bits.Div64(uint64(size)>>32, uint64(size)<<32, uint64(d))
	if n < 0 {
		return -int64(q + min(rest, 1))
	}
	return int64(q)
}
