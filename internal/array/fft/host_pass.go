package fft

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// passInGo is a pass as butterflies.cl describes it.
func (s step) passInGo(ctx context.Context, dst, src, stageTable, passTable []float32) error {
	n, stages := s.length, radices(s.length, goRadix)
	twiddles := make([]complex128, n)
	for i := range twiddles {
		twiddles[i] = at(stageTable, i)
	}
	points, results := expr.Slice[complex64](src), expr.Slice[complex64](dst)
	in, out := s.factors()
	inStride, outStride := s.strides()
	lowBits, width := twiddleRow(s.done)
	return parallel.For(ctx, s.lines(), goLines*max(4*grain/goLines/n, 8), func(from, to int) {
		var lines [goLines][]complex128
		for i := range min(goLines, to-from) {
			lines[i] = make([]complex128, n)
		}
		spare := make([]complex128, n)
		for ; from < to; from += goLines {
			block := lines[:min(goLines, to-from)]
			var reads, writes [goLines]int
			for i := range block {
				reads[i], writes[i] = firstPoint(from+i, n, inStride), firstPoint(from+i, n, outStride)
			}
			for first := 0; first < n; first += goPoints {
				for i, line := range block {
					gather(line[first:min(first+goPoints, n)], points[reads[i]+first*inStride:], inStride, in)
				}
			}
			for i, line := range block {
				if k := (from + i) % outStride / s.inner; s.done > 1 {
					low, high := k&(1<<lowBits-1), 1<<lowBits+k>>lowBits
					for r := range line {
						line[r] *= at(passTable, r*width+low) * at(passTable, r*width+high)
					}
				}
				done := 1
				for _, radix := range stages {
					stage(spare, line, twiddles, radix, done)
					line, spare, done = spare, line, done*radix
				}
				block[i] = line
			}
			for first := 0; first < n; first += goPoints {
				for i, line := range block {
					scatter(results[writes[i]+first*outStride:], line[first:min(first+goPoints, n)], outStride, out)
				}
			}
		}
	})
}

func gather(line []complex128, src []complex64, stride int, factors [2]float32) {
	sign := float64(factors[1])
	for r := range line {
		z := src[r*stride]
		line[r] = complex(float64(real(z)), float64(imag(z))*sign)
	}
}

func scatter(dst []complex64, line []complex128, stride int, factors [2]float32) {
	re, im := float64(factors[0]), float64(factors[1])
	for r, z := range line {
		dst[r*stride] = complex(float32(real(z)*re), float32(imag(z)*im))
	}
}

func firstPoint(line, length, stride int) int { return line/stride*stride*length + line%stride }

// stage combines transforms of the length done, radix at a time.
func stage(dst, src, twiddles []complex128, radix, done int) {
	if radix == 4 {
		stageOfFour(dst, src, twiddles, done)
		return
	}
	step, k, to := len(src)/radix, 0, 0
	for j := range step {
		if radix == 2 {
			a, b := src[j], src[j+step]*twiddles[done+k]
			dst[to+k], dst[to+k+done] = a+b, a-b
		} else {
			oddButterfly(dst[to+k:], src[j:], twiddles[k:], radix, done, step)
		}
		if k++; k == done {
			k, to = 0, to+radix*done
		}
	}
}

// stageOfFour does most of the work, and so has a loop of its own.
func stageOfFour(dst, src, twiddles []complex128, done int) {
	step, k, to := len(src)/4, 0, 0
	for j, a := range src[:step] {
		b, c, d := src[j+step], src[j+2*step], src[j+3*step]
		if k > 0 {
			b, c, d = b*twiddles[k+done], c*twiddles[k+2*done], d*twiddles[k+3*done]
		}
		a, b, c, d = a+c, b+d, a-c, complex(imag(b)-imag(d), real(d)-real(b))
		dst[to], dst[to+done], dst[to+2*done], dst[to+3*done] = a+b, c+d, a-b, c-d
		if k, to = k+1, to+1; k == done {
			k, to = 0, to+3*done
		}
	}
}

// circle holds the cosine and the sine of 2π k/radix, by radix and k.
var circle = func() (points [14][13][2]float64) {
	for radix := range points {
		for k := range radix {
			points[radix][k][1], points[radix][k][0] = math.Sincos(2 * math.Pi * float64(k) / float64(radix))
		}
	}
	return points
}()

// oddButterfly is dft_odd of butterflies.cl, with its loads, twiddles and stores.
func oddButterfly(y, x, twiddles []complex128, radix, done, step int) {
	var sums, differences [7]complex128
	y[0] = x[0]
	for r := 1; 2*r < radix; r++ {
		a, b := x[r*step]*twiddles[r*done], x[(radix-r)*step]*twiddles[(radix-r)*done]
		sums[r], differences[r] = a+b, a-b
		y[0] += a + b
	}
	for k := 1; 2*k < radix; k++ {
		even, odd := x[0], complex128(0)
		for r, turn := 1, k; 2*r < radix; r, turn = r+1, turn+k {
			if turn >= radix {
				turn -= radix
			}
			cos, sin := circle[radix][turn][0], circle[radix][turn][1]
			even += complex(real(sums[r])*cos, imag(sums[r])*cos)
			odd += complex(imag(differences[r])*sin, -real(differences[r])*sin)
		}
		y[k*done], y[(radix-k)*done] = even+odd, even-odd
	}
}
