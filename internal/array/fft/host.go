package fft

import (
	"context"
	"maps"
	"math"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// The Go form computes in float64 within a step, and rounds what the step writes.
const (
	goRadix  = 4
	goLength = 8192 // of a pass
	goLines  = 8    // are gathered together, since they may share cache lines
)

// InGo does the job on all cores. dst and src must not overlap.
func (t *Tables) InGo(ctx context.Context, dst, src []float32, job Job) error {
	steps := plan(job, func(length int, _ bool) bool { return length <= goLength })
	t.mu.Lock()
	err := t.inGo.load(ctx, steps, goRadix, func(floats []float32) ([]float32, error) { return floats, nil }, func([]float32) {})
	tables := maps.Clone(t.inGo.values)
	t.mu.Unlock()
	if err != nil {
		return err
	}
	var scratch [2][]float32
	for i, floats := range scratchSizes(steps) {
		if floats > 16<<20 { // asking the system takes longer than a short transform does
			if err := hostmem.Check(4 * float64(floats)); err != nil {
				return err
			}
		}
		scratch[i] = make([]float32, floats)
	}
	for i, s := range steps {
		out := dst
		if i < len(steps)-1 {
			out = scratch[i%2]
		}
		if s.action == transform {
			err = s.passInGo(ctx, out, src, tables[table{stageTwiddles, s.length, goRadix}], tables[s.table])
		} else {
			err = s.elementsInGo(ctx, out, src, tables[s.table])
		}
		if err != nil {
			return err
		}
		src = out
	}
	return nil
}

// scratchSizes returns the floats of the two arrays that take turns as the output of every step but the last.
func scratchSizes(steps []step) (floats [2]int) {
	for i, s := range steps[:len(steps)-1] {
		floats[i%2] = max(floats[i%2], s.floats())
	}
	return floats
}

func at(floats []float32, i int) complex128 {
	return complex(float64(floats[2*i]), float64(floats[2*i+1]))
}

func scaled(z complex128, by [2]float32) complex128 {
	return complex(real(z)*float64(by[0]), imag(z)*float64(by[1]))
}

func set(floats []float32, i int, z complex128) {
	floats[2*i], floats[2*i+1] = float32(real(z)), float32(imag(z))
}

func conj(z complex128) complex128 { return complex(real(z), -imag(z)) }

// elementsInGo is elements.cl.
func (s step) elementsInGo(ctx context.Context, dst, src, table []float32) error {
	in, out := s.factors()
	return parallel.For(ctx, s.outer*s.to*s.inner, grain, func(from, to int) {
		for e := from; e < to; e++ {
			row := e / s.inner
			k, first := row%s.to, row/s.to*s.from*s.inner+e%s.inner
			term := func(k int) complex128 { return at(src, first+k*s.inner) }
			var z complex128
			switch s.action {
			case widen:
				z = complex(float64(src[e]), 0)
			case narrow:
				dst[e] = src[2*e]
				continue
			case mirror:
				if z = term(min(k, s.to-k)); k == 0 || 2*k == s.to {
					z = complex(real(z), 0)
				} else if 2*k > s.to {
					z = conj(z)
				}
			case unpack:
				a, b := term(k%s.from), conj(term((s.from-k)%s.from))
				z = b + at(table, k)*(a-b)
			case pack:
				a, b := term(k), conj(term(s.to-k))
				if k == 0 {
					a, b = complex(real(a), 0), complex(real(b), 0)
				}
				z = b + conj(at(table, k))*(a-b)
			default:
				if k < s.from {
					if z = scaled(term(k), in); table != nil {
						z *= at(table, k)
					}
				}
			}
			set(dst, e, scaled(z, out))
		}
	})
}

// passInGo is a pass as butterflies.cl describes it.
func (s step) passInGo(ctx context.Context, dst, src, stageTable, passTable []float32) error {
	n, stages := s.length, radices(s.length, goRadix)
	twiddles := make([]complex128, n)
	for i := range twiddles {
		twiddles[i] = at(stageTable, i)
	}
	in, out := s.factors()
	inStride, outStride := s.strides()
	lowBits, width := twiddleRow(s.done)
	return parallel.For(ctx, s.lines(), goLines*max(4*grain/goLines/n, 4), func(from, to int) {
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
			for r := range n {
				for i, line := range block {
					line[r] = scaled(at(src, reads[i]+r*inStride), in)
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
			for r := range n {
				for i, line := range block {
					set(dst, writes[i]+r*outStride, scaled(line[r], out))
				}
			}
		}
	})
}

func firstPoint(line, length, stride int) int { return line/stride*stride*length + line%stride }

// stage combines transforms of the length done, radix at a time.
func stage(dst, src, twiddles []complex128, radix, done int) {
	step := len(src) / radix
	for j := 0; j < step; j += done {
		x, y := src[j:], dst[j*radix:]
		switch radix {
		case 2:
			for k, w := range twiddles[done : 2*done] {
				a, b := x[k], x[k+step]*w
				y[k], y[k+done] = a+b, a-b
			}
		case 4:
			for k, w := range twiddles[done : 2*done] {
				a, b, c, d := x[k], x[k+step]*w, x[k+2*step]*twiddles[k+2*done], x[k+3*step]*twiddles[k+3*done]
				a, b, c, d = a+c, b+d, a-c, complex(imag(b)-imag(d), real(d)-real(b))
				y[k], y[k+done], y[k+2*done], y[k+3*done] = a+b, c+d, a-b, c-d
			}
		default:
			for k := range done {
				oddButterfly(y[k:], x[k:], twiddles[k:], radix, done, step)
			}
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
