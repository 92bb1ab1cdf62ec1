package arrays

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Matrices says where a batch of matrices lies in a slice, as kernels.Matrices does in a buffer.
type Matrices[T Float] struct {
	Values                               []T
	Offset, Stride, RowStride, ColStride int
}

func (s Matrices[T]) transposed() Matrices[T] {
	s.RowStride, s.ColStride = s.ColStride, s.RowStride
	return s
}

// from returns the matrix that begins at row r and column c of matrix i.
func (s Matrices[T]) from(i, r, c int) Matrices[T] {
	s.Offset += i*s.Stride + r*s.RowStride + c*s.ColStride
	return s
}

// row is the matrix as [matmulLines].
func (s Matrices[T]) row(out []float64, r, first int) {
	at := s.from(0, r, first).Offset
	for i := range out {
		out[i] = float64(s.Values[at+i*s.ColStride])
	}
}

// MatmulBatch sets dst to count products, of m × k by k × n each. It sums in float64 and
// rounds once, and its result does not depend on the number of cores.
func MatmulBatch[T Float](ctx context.Context, dst []T, a, b Matrices[T], count, m, k, n int) error {
	if m == 1 { // a row and a column are stored alike
		a, b, m, n = b.transposed(), a.transposed(), n, m
	}
	rows := matmulSide
	byColumns := n == 1 && a.RowStride == 1 && m >= 8
	if byColumns {
		rows = matmulSide * matmulSide
	}
	return inBlocks(ctx, dst, count, m, k, n, rows, func(block *matmulBlock, p matmulPart) {
		a, b := a.from(p.matrix, p.top, p.first), b.from(p.matrix, p.first, p.left)
		switch {
		case byColumns:
			addColumns(block.sums[:p.rows], a, b, p.terms)
		case n == 1 && a.ColStride == 1 && b.RowStride == 1:
			dotRows(block.sums[:p.rows], a, b.Values[b.Offset:][:p.terms])
		case p.rows*p.cols <= 16:
			dotElements(block.sums[:p.rows*p.cols], a, b, p.cols, p.terms)
		default:
			block.multiply(a.row, b.transposed().row, matmulPart{rows: p.rows, cols: p.cols, terms: p.terms})
		}
	})
}

// A matmulPart is some terms of a block of one product.
type matmulPart struct{ matrix, top, left, first, rows, cols, terms int }

// inBlocks has add put each part's sums into a block's, row after row, and stores them.
func inBlocks[T Float](ctx context.Context, dst []T, count, m, k, n, rows int, add func(*matmulBlock, matmulPart)) error {
	if len(dst) == 0 {
		return ctx.Err()
	}
	const longest, enough = 1024, 64 // terms that are added one after another; pieces of work for the cores
	down, across := arith.CeilDiv(m, rows), arith.CeilDiv(n, matmulSide)
	blocks := count * down * across
	// With few blocks, the sums are cut into slices too.
	depth := max(arith.CeilDiv(k, arith.CeilDiv(enough, blocks)), 1024)
	slices := max(arith.CeilDiv(k, depth), 1)
	var parts []float64
	if slices > 1 {
		parts = make([]float64, slices*len(dst))
	}
	grain := 1 << 16 / (min(m, rows)*min(n, matmulSide)*min(k, depth) + 16)
	err := parallel.For(ctx, slices*blocks, grain, func(from, to int) {
		block := matmulBlocks.Get().(*matmulBlock)
		defer matmulBlocks.Put(block)
		for i := from; i < to; i++ {
			slice, p := i/blocks, matmulPart{matrix: i % blocks / (down * across), top: i / across % down * rows, left: i % across * matmulSide}
			p.rows, p.cols = min(rows, m-p.top), min(matmulSide, n-p.left)
			clear(block.sums[:p.rows*p.cols])
			end := min((slice+1)*depth, k)
			for p.first = slice * depth; p.first < end && ctx.Err() == nil; p.first += longest {
				p.terms = min(longest, end-p.first)
				add(block, p)
			}
			for r := range p.rows {
				at, sums := (p.matrix*m+p.top+r)*n+p.left, block.sums[r*p.cols:][:p.cols]
				if slices > 1 {
					copy(parts[slice*len(dst)+at:], sums)
					continue
				}
				for c, sum := range sums {
					dst[at+c] = T(sum)
				}
			}
		}
	})
	if err != nil || slices == 1 {
		return err
	}
	return parallel.For(ctx, len(dst), 1024, func(from, to int) {
		for i := from; i < to; i++ {
			var sum float64
			for at := i; at < len(parts); at += len(dst) {
				sum += parts[at]
			}
			dst[i] = T(sum)
		}
	})
}

// dotRows adds a matrix by a vector, four rows at a time so that the additions overlap.
func dotRows[T Float](sums []float64, a Matrices[T], v []T) {
	row := func(r int) []T { return a.Values[a.Offset+min(r, len(sums)-1)*a.RowStride:] }
	for r := 0; r < len(sums); r += 4 {
		r0, r1, r2, r3 := row(r)[:len(v)], row(r + 1)[:len(v)], row(r + 2)[:len(v)], row(r + 3)[:len(v)]
		var s0, s1, s2, s3 float64
		for t, x := range v {
			y0, y1, y2, y3 := r0[t], r1[t], r2[t], r3[t]
			s0 += float64(y0) * float64(x)
			s1 += float64(y1) * float64(x)
			s2 += float64(y2) * float64(x)
			s3 += float64(y3) * float64(x)
		}
		four := [...]float64{s0, s1, s2, s3}
		for i := range min(4, len(sums)-r) {
			sums[r+i] += four[i]
		}
	}
}

// addColumns is dotRows for a matrix whose columns are contiguous.
func addColumns[T Float](sums []float64, a, b Matrices[T], terms int) {
	column := func(t int) ([]T, float64) {
		return a.Values[a.Offset+t*a.ColStride:][:len(sums)], float64(b.Values[b.Offset+t*b.RowStride])
	}
	for t := 0; t+1 < terms; t += 2 {
		c0, x0 := column(t)
		c1, x1 := column(t + 1)
		for i := range sums {
			sums[i] += float64(c0[i])*x0 + float64(c1[i])*x1
		}
	}
	if terms%2 == 1 {
		last, x := column(terms - 1)
		for i := range sums {
			sums[i] += float64(last[i]) * x
		}
	}
}

// dotElements adds a product that is too small to repay a copy of its factors.
func dotElements[T Float](sums []float64, a, b Matrices[T], cols, terms int) {
	for r := range len(sums) / cols {
		for c := range cols {
			i, j, sum := a.Offset+r*a.RowStride, b.Offset+c*b.ColStride, 0.0
			for range terms {
				sum += float64(a.Values[i]) * float64(b.Values[j])
				i, j = i+a.ColStride, j+b.RowStride
			}
			sums[r*cols+c] += sum
		}
	}
}
