package arrays

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Matmul sets dst, m × n, to the product of a, m × k, and b, k × n. It sums in
// float64 and rounds once.
func Matmul[T Float](ctx context.Context, dst, a, b []T, m, k, n int) error {
	return MatmulBatch(ctx, dst, Matrices[T]{Values: a, RowStride: k, ColStride: 1}, Matrices[T]{Values: b, RowStride: n, ColStride: 1}, 1, m, k, n)
}

// MatmulHalf is [Matmul] for factors that hold the bits of IEEE half floats.
func MatmulHalf[H ~uint16](ctx context.Context, dst []float32, a, b []H, m, k, n int) error {
	inA, inB := matmulHalves(a), matmulHalves(b)
	rows := func(out []float64, r, first int) { inA(out, r*k+first, 1) }
	cols := func(out []float64, c, first int) { inB(out, first*n+c, n) }
	return inBlocks(ctx, dst, 1, m, k, n, matmulSide, func(block *matmulBlock, p matmulPart) { block.multiply(rows, cols, p) })
}

// A matmulFactor fills out with a matrix's elements first, first+stride and so on.
type matmulFactor func(out []float64, first, stride int)

func matmulFloats[T Float](values []T) matmulFactor {
	return func(out []float64, first, stride int) {
		for i := range out {
			out[i] = float64(values[first+i*stride])
		}
	}
}

func matmulHalves[H ~uint16](values []H) matmulFactor {
	return func(out []float64, first, stride int) {
		for i := range out {
			out[i] = float64(float16.Frombits(uint16(values[first+i*stride])).Float32())
		}
	}
}

// A block of the product is matmulSide square, and takes its terms matmulDepth at a time.
const (
	matmulSide  = 64
	matmulDepth = 128
)

// matmulBlock holds a block's sums, and the parts of the rows of a and of the
// columns of b that are being added to them. All of it fits the second cache.
type matmulBlock struct {
	rows, cols [matmulSide][matmulDepth]float64
	sums       [matmulSide * matmulSide]float64
}

var matmulBlocks = sync.Pool{New: func() any { return new(matmulBlock) }}

// matmulLines fills out with terms of a row of a, or of a column of b, from first on.
type matmulLines func(out []float64, line, first int)

// multiply adds a part's products to the sums.
func (b *matmulBlock) multiply(rows, cols matmulLines, p matmulPart) {
	for done := 0; done < p.terms; done += matmulDepth {
		depth := min(matmulDepth, p.terms-done)
		for r := range p.rows {
			rows(b.rows[r][:depth], p.top+r, p.first+done)
		}
		for c := range p.cols {
			cols(b.cols[c][:depth], p.left+c, p.first+done)
		}
		for r := 0; r < p.rows; r += 2 {
			for c := 0; c < p.cols; c += 2 {
				// At an edge this also makes sums of a stale row or column, which are dropped.
				s00, s01, s10, s11 := b.square(r, c, depth)
				at, right := r*p.cols+c, c+1 < p.cols
				b.sums[at] += s00
				if right {
					b.sums[at+1] += s01
				}
				if r+1 < p.rows {
					b.sums[at+p.cols] += s10
					if right {
						b.sums[at+p.cols+1] += s11
					}
				}
			}
		}
	}
}

// square makes 2 × 2 sums at once, which halves the loads and lets the additions overlap.
func (b *matmulBlock) square(r, c, depth int) (s00, s01, s10, s11 float64) {
	row0, row1, col0, col1 := b.rows[r][:depth], b.rows[r+1][:depth], b.cols[c][:depth], b.cols[c+1][:depth]
	for t := range row0 {
		s00 += row0[t] * col0[t]
		s01 += row0[t] * col1[t]
		s10 += row1[t] * col0[t]
		s11 += row1[t] * col1[t]
	}
	return s00, s01, s10, s11
}

// CheckMatmul returns an error if an element of got is further from the true
// product than 1e-5 of the sum of its terms' magnitudes or, in float64, further
// than rounding can explain. It checks a small product whole, and a large one at
// the crossings of some rows and columns, the outermost among them.
func CheckMatmul[T Float](ctx context.Context, got, a, b []T, m, k, n int) error {
	return checkMatmul(ctx, got, matmulFloats(a), matmulFloats(b), m, k, n)
}

// CheckMatmulHalf is [CheckMatmul] for [MatmulHalf].
func CheckMatmulHalf[H ~uint16](ctx context.Context, got []float32, a, b []H, m, k, n int) error {
	return checkMatmul(ctx, got, matmulHalves(a), matmulHalves(b), m, k, n)
}

// matmulCheckedTerms is about the most terms that a check adds up.
const matmulCheckedTerms = 1 << 27

func checkMatmul[T Float](ctx context.Context, got []T, a, b matmulFactor, m, k, n int) error {
	if len(got) != m*n {
		return fmt.Errorf("the result has %d elements, and should have %d × %d", len(got), m, n)
	}
	if len(got) == 0 {
		return ctx.Err()
	}
	elements := max(matmulCheckedTerms/max(k, 16), 16)
	rows := matmulSample(m, max(int(math.Sqrt(float64(elements))), elements/n))
	cols := matmulSample(n, elements/len(rows))

	const depth = 1024
	sums, magnitudes := make([]float64, len(rows)*len(cols)), make([]float64, len(rows)*len(cols))
	columns := make([]float64, len(cols)*min(k, depth))
	for first := 0; first < k; first += depth {
		count := min(depth, k-first)
		for j, c := range cols {
			b(columns[j*count:][:count], first*n+c, n)
		}
		err := parallel.For(ctx, len(rows), 16, func(from, to int) {
			row := make([]float64, count)
			for i := from; i < to; i++ {
				a(row, rows[i]*k+first, 1)
				for j := range cols {
					var sum, magnitude float64
					for t, v := range columns[j*count:][:count] {
						sum += row[t] * v
						magnitude += math.Abs(row[t] * v)
					}
					sums[i*len(cols)+j] += sum
					magnitudes[i*len(cols)+j] += magnitude
				}
			}
		})
		if err != nil {
			return err
		}
	}

	tolerance, tiny, largest := 1e-5, 0x1p-126, float64(math.MaxFloat32)
	if dtype.Of[T]() == dtype.Float64 {
		tolerance, tiny, largest = min(tolerance, float64(k+1)*0x1p-51), 0x1p-1022, math.MaxFloat64
	}
	finite := func(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
	for i, want := range sums {
		r, c := rows[i/len(cols)], cols[i%len(cols)]
		v := float64(got[r*n+c])
		allowed := tolerance*magnitudes[i] + float64(k)*tiny // a device may flush a tiny term to zero
		switch {
		case v == want, math.IsNaN(v) && math.IsNaN(want):
		case finite(want) && math.Abs(v-want) <= allowed:
		case finite(want) && !finite(v) && magnitudes[i]+allowed > largest: // a partial sum may overflow
		default:
			return fmt.Errorf("the element in row %d, column %d is %v, and should be %v ± %.2g", r, c, got[r*n+c], want, allowed)
		}
	}
	return ctx.Err()
}

// matmulSample returns up to count of the indices below n, in order: one from each
// of as many equal stretches, with the first and the last index among them.
func matmulSample(n, count int) []int {
	indices := make([]int, min(n, max(count, 2)))
	random := rand.New(rand.NewPCG(uint64(n), 0))
	for i := range indices {
		from, to := i*n/len(indices), (i+1)*n/len(indices)
		indices[i] = from + random.IntN(to-from)
	}
	indices[0], indices[len(indices)-1] = 0, n-1
	return indices
}
