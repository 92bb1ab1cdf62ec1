package bench

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/nd"
)

// ndCases are the rows of bench/nd.py. bench/nd_peer.py makes the same data: change both or neither.
func ndCases() (cases []Case) {
	type row struct {
		name    string
		problem func(*ndData) ndProblem
	}
	fused := []row{{"standardise", (*ndData).standardise}, {"softmax", (*ndData).softmax}, {"formula", (*ndData).formula}}
	for _, r := range fused {
		cases = append(cases, Case{Name: "nd/first/" + r.name, Kind: ND, firstOf: "nd/" + r.name})
	}
	for _, r := range slices.Concat(fused, []row{
		{"sum/columns", func(d *ndData) ndProblem { return d.sum(0) }},
		{"sum/rows", func(d *ndData) ndProblem { return d.sum(1) }},
		{"normal", (*ndData).normal},
		{"top10", (*ndData).top10},
		{"matvec/square", func(d *ndData) ndProblem { return d.matvec(d.dim, d.dim) }},
		{"matvec/tall", func(d *ndData) ndProblem { return d.matvec(max(50000*d.dim*d.dim>>24, 1), 384) }},
		{"fft/rows", func(d *ndData) ndProblem { return d.fft(max(d.dim*d.dim/4096, 1), 1024, false) }},
		{"fft/square", func(d *ndData) ndProblem { return d.fft(max(d.dim/2, 1), max(d.dim/2, 1), true) }},
		{"kmeans", (*ndData).kmeans},
	}) {
		cases = append(cases, Case{Name: "nd/" + r.name, Kind: ND, problem: r.problem})
	}
	for _, r := range fused {
		cases = append(cases, Case{Name: "nd/host/" + r.name, Kind: ND, problem: r.problem, onHost: true})
	}
	return cases
}

// ndData makes the inputs of a problem, and keeps the first error.
type ndData struct {
	ctx context.Context
	on  *nd.Device
	dim int
	err error
}

// The usual check of an [ndProblem].
const (
	ndSamples   = 256
	ndTolerance = 1e-5
)

func (d *ndData) floats(n int, seed uint32, fill generator[float32]) []float32 {
	values, err := generate(d.ctx, n, seed, fill)
	d.err = cmp.Or(d.err, err)
	return values
}

// square returns a matrix of floats in [0, 1), in Go and on the device.
func (d *ndData) square(seed uint32) ([]float32, nd.Array[float32]) {
	values := d.floats(d.dim*d.dim, seed, uniform[float32])
	return values, nd.From(d.on, values, d.dim, d.dim)
}

// onSquare returns a problem that reads so many matrices, and has a result of that length.
func (d *ndData) onSquare(inputs, length int, build func() nd.AnyArray, want func(place int) float64) ndProblem {
	return ndProblem{shape: []int{d.dim, d.dim}, bytes: 4 * (inputs*d.dim*d.dim + length), build: build,
		want: want, length: length, samples: ndSamples, tolerance: ndTolerance}
}

// total adds f of n values that lie step apart.
func total(values []float32, n, step int, f func(float64) float64) (sum float64) {
	for i := range n {
		sum += f(float64(values[i*step]))
	}
	return sum
}

func identity(v float64) float64 { return v }

func (d *ndData) sum(axis int) ndProblem {
	values, x := d.square(1)
	strides := [2]int{d.dim, 1}
	return d.onSquare(1, d.dim, func() nd.AnyArray { return x.Sum(axis) },
		func(i int) float64 { return total(values[i*strides[1-axis]:], d.dim, strides[axis], identity) })
}

func (d *ndData) normal() ndProblem {
	random := nd.NewRandom(d.on, 1)
	return d.onSquare(0, d.dim*d.dim, func() nd.AnyArray { return nd.Normal[float32](random, d.dim, d.dim) }, nil)
}

func (d *ndData) standardise() ndProblem {
	values, x := d.square(1)
	return d.onSquare(1, len(values), func() nd.AnyArray { return x.Sub(x.Mean(0)).Div(x.Std(0)) }, func(i int) float64 {
		column, n := values[i%d.dim:], float64(d.dim)
		mean := total(column, d.dim, d.dim, identity) / n
		return (float64(values[i]) - mean) / math.Sqrt(total(column, d.dim, d.dim, func(v float64) float64 { return (v - mean) * (v - mean) })/n)
	})
}

func (d *ndData) softmax() ndProblem {
	values, x := d.square(1)
	return d.onSquare(1, len(values), func() nd.AnyArray {
		e := x.Sub(x.Max(1, nd.KeepDims)).Exp()
		return e.Div(e.Sum(1, nd.KeepDims))
	}, func(i int) float64 {
		return math.Exp(float64(values[i])) / total(values[i-i%d.dim:], d.dim, 1, math.Exp)
	})
}

func (d *ndData) formula() ndProblem {
	xs, x := d.square(1)
	ys, y := d.square(2)
	return d.onSquare(2, 1, func() nd.AnyArray { return x.Neg().Mul(x).Exp().Mul(y.Sin()).Add(x.Mul(2).Mul(y)).Sum() }, func(int) (sum float64) {
		parts := make([]float64, arith.CeilDiv(len(xs), grain))
		_ = parallel.For(d.ctx, len(xs), grain, func(from, to int) { // the caller sees that the context has ended
			part := 0.0
			for i := from; i < to; i++ {
				x, y := float64(xs[i]), float64(ys[i])
				part += math.Exp(-x*x)*math.Sin(y) + 2*x*y
			}
			parts[from/grain] = part
		})
		for _, part := range parts {
			sum += part
		}
		return sum
	})
}

func (d *ndData) top10() ndProblem {
	values, x := d.square(1)
	k := min(10, d.dim)
	p := d.onSquare(1, d.dim*k, func() nd.AnyArray {
		largest, _ := x.TopK(k)
		return largest
	}, func(i int) float64 {
		return float64(slices.Sorted(slices.Values(values[i/k*d.dim:][:d.dim]))[d.dim-1-i%k])
	})
	p.tolerance = 0
	return p
}

func (d *ndData) matvec(rows, cols int) ndProblem {
	matrix, vector := d.floats(rows*cols, 1, signed[float32]), d.floats(cols, 2, signed[float32])
	m, v := nd.From(d.on, matrix, rows, cols), nd.From(d.on, vector)
	return ndProblem{shape: []int{rows, cols}, bytes: 4 * (rows*cols + cols + rows), matrix: matrix, vector: vector,
		length: rows, samples: ndSamples, tolerance: ndTolerance,
		build: func() nd.AnyArray { return nd.Matmul(m, v) },
		want: func(row int) (sum float64) {
			for j, v := range vector {
				sum += float64(matrix[row*cols+j]) * float64(v)
			}
			return sum
		}}
}

// fft transforms the rows, and the columns too if the matrix is square and both is set.
func (d *ndData) fft(rows, cols int, both bool) ndProblem {
	values := expr.Slice[complex64](d.floats(2*rows*cols, 1, signed[float32]))
	z, roots := nd.From(d.on, values, rows, cols), make([]complex128, cols)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(cols))
	}
	term := func(row, k int) (sum complex128) {
		turn := 0
		for _, v := range values[row*cols:][:cols] {
			sum += complex128(v) * roots[turn]
			if turn += k; turn >= cols {
				turn -= cols
			}
		}
		return sum
	}
	axes, samples := []int{1}, ndSamples
	if both {
		axes, samples = []int{1, 0}, 16 // each reads the whole input
	}
	return ndProblem{shape: []int{rows, cols}, bytes: 16 * len(values), length: 2 * len(values), samples: samples, tolerance: 2e-6,
		build: func() nd.AnyArray { return nd.FFT(z, axes...) },
		want: func(i int) float64 {
			row, k := i/2/cols, i/2%cols
			sum := term(row, k)
			if both {
				sum = 0
				for r := range rows {
					sum += term(r, k) * roots[r*row%rows]
				}
			}
			return [2]float64{real(sum), imag(sum)}[i%2]
		}}
}

// kmeans is one step of Lloyd's algorithm. The points lie in clusters about the centres, so
// that no rounding decides which centre is the nearest.
func (d *ndData) kmeans() ndProblem {
	const k, features = 64, 32
	n := max(d.dim*d.dim/256, 2048)
	points, centres := d.floats(n*features, 1, signed[float32]), d.floats(k*features, 2, signed[float32])
	for i := range centres {
		centres[i] *= 2
	}
	for i := range points {
		points[i] += centres[int(word(3, i/features)%k)*features+i%features]
	}
	x, c := nd.From(d.on, points, n, features), nd.From(d.on, centres, k, features)
	means := sync.OnceValue(func() []float64 { return lloyd(d.ctx, points, centres, features) })
	return ndProblem{shape: []int{n, features}, bytes: 4 * len(points), length: len(centres), samples: len(centres), tolerance: ndTolerance,
		want: func(i int) float64 { return means()[i] },
		build: func() nd.AnyArray {
			nearest := c.Square().Sum(1).Add(nd.Matmul(x, c.Mul(-2).T())).ArgMin(1)
			sums := nd.Zeros[float32](d.on, k, features).ScatterAdd(0, nearest, x)
			counts := nd.Zeros[float32](d.on, k).ScatterAdd(0, nearest, 1)
			return sums.Div(counts.NewAxis(1))
		}}
}

// lloyd returns the mean of the points that are nearest to each centre.
func lloyd(ctx context.Context, points, centres []float32, features int) []float64 {
	nearest := make([]int, len(points)/features)
	_ = parallel.For(ctx, len(nearest), 1024, func(from, to int) { // the caller sees that the context has ended
		for i := from; i < to; i++ {
			least := math.Inf(1)
			for first := 0; first < len(centres); first += features {
				distance := 0.0
				for j, v := range points[i*features:][:features] {
					apart := float64(v) - float64(centres[first+j])
					distance += apart * apart
				}
				if distance < least {
					least, nearest[i] = distance, first
				}
			}
		}
	})
	sums, counts := make([]float64, len(centres)), make([]float64, len(centres))
	for i, v := range points {
		at := nearest[i/features] + i%features
		sums[at], counts[at] = sums[at]+float64(v), counts[at]+1
	}
	for i := range sums {
		sums[i] /= counts[i]
	}
	return sums
}
