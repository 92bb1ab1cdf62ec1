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
func (w *Warp) Linear(x, y int) [3]int64 {
	return [3]int64{w.sum(0, x, y), w.sum(1, x, y), w.sum(2, x, y)}
}

func (w *Warp) sum(i, x, y int) int64 { return w.Origin[i] + int64(x)*w.StepX[i] + int64(y)*w.StepY[i] }

// At returns the position in the input of output pixel (x, y), rounded down to a multiple of 1 ÷ [WarpOne].
func (w *Warp) At(x, y int) (u, v int64) {
	if u, v = w.sum(0, x, y), w.sum(1, x, y); !w.Perspective {
		return u, v
	}
	divisor := w.sum(2, x, y)
	if divisor < 0 {
		u, v, divisor = -u, -v, -divisor
	}
	return quotient(u, divisor), quotient(v, divisor)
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
