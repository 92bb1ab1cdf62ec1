package fft

import (
	"context"
	"maps"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// The Go form computes in float64 within a step, and rounds what the step writes.
const (
	goRadix  = 4
	goLength = 8192 // of a pass
	goLines  = 8    // are gathered together, since they may share cache lines
	goPoints = 8    // of each at a time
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
