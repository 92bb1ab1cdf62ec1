package fft

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// A table names constants that a step reads. They are computed in float64 and rounded once,
// so no device's sine has a part in the result. The zero value is no table.
type table struct {
	kind tableKind
	n, m int
}

type tableKind int

const (
	// For the stages of a pass of length n, with radices up to m: a stage that combines
	// transforms of the length done has root(r × k, done × radix) at r × done + k.
	stageTwiddles tableKind = iota + 1
	// For a pass of length n after passes of m in all: root(r × k, n × m) is the product of
	// two entries of row r, one for the low bits of k and one for the rest. See [twiddleRow].
	passTwiddles
	chirp         // exp(−πi k²/n)
	chirpSpectrum // the transform of its conjugate, for k from 1 − n to n − 1, wrapped around the length m
	pairWeights   // (1 − i root(k, n))/2, for k up to n/2
)

// grain is the number of elements that a core takes at a time.
const grain = 1 << 14

// twiddleRow returns how many low bits of k index the first part of a row of [passTwiddles], and the row's length.
func twiddleRow(done int) (lowBits, width int) {
	lowBits = max(bits.Len(uint(done))/2, 4)
	return lowBits, 1<<lowBits + arith.CeilDiv(done, 1<<lowBits)
}

// root returns exp(−2πi k/n), exactly at the quarter turns.
func root(k, n int) complex128 {
	quarters, rest := 4*(k%n)/n, 4*(k%n)%n
	sin, cos := math.Sincos(math.Pi / 2 * float64(rest) / float64(n))
	return complex(cos, -sin) * [...]complex128{1, -1i, -1, 1i}[quarters]
}

func chirpAt(k, n int) complex128 {
	high, low := bits.Mul64(uint64(k), uint64(k))
	return root(int(bits.Rem64(high, low, uint64(2*n))), 2*n)
}

func (t table) compute(ctx context.Context) ([]float32, error) {
	switch t.kind {
	case stageTwiddles:
		stages := radices(t.n, t.m)
		return tabulate(ctx, t.n, func(i int) complex128 {
			done, stage := 1, 0
			for ; done*stages[stage] <= i; stage++ {
				done *= stages[stage]
			}
			return root(i/done*(i%done), done*stages[stage])
		})
	case passTwiddles:
		lowBits, width := twiddleRow(t.m)
		return tabulate(ctx, t.n*width, func(i int) complex128 {
			k := i % width
			if high := k - 1<<lowBits; high >= 0 {
				k = high << lowBits
			}
			return root(i/width*k, t.n*t.m)
		})
	case chirp:
		return tabulate(ctx, t.n, func(k int) complex128 { return chirpAt(k, t.n) })
	case chirpSpectrum:
		wrapped, err := tabulate(ctx, t.m, func(k int) complex128 {
			if k = min(k, t.m-k); k >= t.n {
				return 0
			}
			return conj(chirpAt(k, t.n))
		})
		if err != nil {
			return nil, err
		}
		spectrum := make([]float32, len(wrapped))
		return spectrum, new(Tables).InGo(ctx, spectrum, wrapped, Job{Shape: []int{t.m}, Axes: []int{0}})
	default:
		return tabulate(ctx, t.n/2+1, func(k int) complex128 { return (1 - 1i*root(k, t.n)) / 2 })
	}
}

func tabulate(ctx context.Context, n int, at func(i int) complex128) ([]float32, error) {
	floats := make([]float32, 2*n)
	return floats, parallel.For(ctx, n, grain, func(from, to int) {
		for i := from; i < to; i++ {
			z := at(i)
			floats[2*i], floats[2*i+1] = float32(real(z)), float32(imag(z))
		}
	})
}

// keptBytes is how large the tables of earlier jobs may grow before they are dropped.
const keptBytes = 32 << 20

// A cache holds tables in Go's memory or in a device's.
type cache[T any] struct {
	values map[table]T
	bytes  map[table]int
}

// load makes sure of the tables that the steps read, where passes have radices up to most.
func (c *cache[T]) load(ctx context.Context, steps []step, most int, keep func([]float32) (T, error), drop func(T)) error {
	var needed []table
	for _, s := range steps {
		if s.table.kind != 0 {
			needed = append(needed, s.table)
		}
		if s.action == transform {
			needed = append(needed, table{stageTwiddles, s.length, most})
		}
	}
	if c.values == nil {
		c.values, c.bytes = map[table]T{}, map[table]int{}
	}
	others := 0
	for t, bytes := range c.bytes {
		if slices.Contains(needed, t) {
			continue
		}
		if others+bytes <= keptBytes {
			others += bytes
			continue
		}
		drop(c.values[t])
		delete(c.values, t)
		delete(c.bytes, t)
	}
	for _, t := range needed {
		if c.bytes[t] > 0 {
			continue
		}
		floats, err := t.compute(ctx)
		if err != nil {
			return err
		}
		value, err := keep(floats)
		if err != nil {
			return err
		}
		c.values[t], c.bytes[t] = value, len(dtype.Bytes(floats))
	}
	return nil
}
