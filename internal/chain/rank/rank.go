// Package rank is the Go form of the rank filters: the median, the smallest
// (erode) and the largest (dilate) of the values in a window of odd size.
//
// Results are exact. NaN of either sign counts as the largest value, above
// +Inf. A median of 3 × 3 sorts columns, and larger ones sort tiles as
// rankcl/ordinal.cl does. Erode and dilate combine runs that double in length,
// or the chords of a disc.
package rank

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Filter sets each dst[(z*height+y)*width+x] to the median, smallest or largest of the
// values of src in the window around (x, y, z). The two must not overlap. They hold
// floats, unless order says that their bits are those of an int32 or a uint32.
func Filter(ctx context.Context, dst, src []float32, order Order, width, height int, w Window, rule border.Rule) error {
	if err := w.Check(rule); err != nil {
		return err
	}
	if width < 1 || height < 1 || len(src)/width < height || len(src)%(width*height) != 0 || len(dst) != len(src) {
		return fmt.Errorf("%v: planes of %d and %d samples do not fit %d×%d", w.Op, len(dst), len(src), width, height)
	}
	in := source{src, order, box{width, height, len(src) / (width * height)}, rule}
	var window box
	window.width, window.height, window.depth = w.Extent()
	block := w.block()
	across, down := arith.CeilDiv(width, block.width), arith.CeilDiv(height, block.height)
	tilesPerPiece := max(1<<16/(block.width*block.height*block.depth), 1) // which share their scratch memory
	return parallel.For(ctx, across*down*arith.CeilDiv(in.depth, block.depth), tilesPerPiece, func(from, to int) {
		var (
			t      tile
			sorter ordinals
			round  chords
		)
		for i := from; i < to; i++ {
			x, y, z := i%across*block.width, i/across%down*block.height, i/across/down*block.depth
			out := box{min(block.width, width-x), min(block.height, height-y), min(block.depth, in.depth-z)}
			if w.IsRound() {
				round.extreme(ctx, &t, in, x, y, z, out, w)
			} else {
				t.load(in, x, y, z, out, window)
				t.filter(&sorter, w.Op, window)
			}
			for row := range out.height * out.depth {
				dy, dz := row%out.height, row/out.height
				results := dst[((z+dz)*height+y+dy)*width+x:][:out.width]
				for col, key := range t.row(dz*t.height + dy)[:out.width] {
					results[col] = order.Value(key)
				}
			}
		}
	})
}

type box struct{ width, height, depth int }

// block returns the results that one core makes at a time. With its surroundings, a
// median's block has under 2¹⁶ samples, so that a place in it fits a uint16.
func (w Window) block() box {
	const side, largestCube = 96, 40
	switch {
	case w.Footprint == Cube:
		n := min(2*w.Size+10, largestCube) - w.Size + 1
		return box{n, n, n}
	case w.Op == Median:
		return box{side, side, 1}
	default:
		return box{max(side, 2*w.Size), max(side, 2*w.Size), 1}
	}
}

// source is an image as the border rule extends it.
type source struct {
	values []float32
	order  Order
	box
	rule border.Rule
}

// read fills keys from (x, y, z) rightwards.
func (s source) read(keys []uint32, x, y, z int) {
	y, z = s.rule.Index(y, s.height), s.rule.Index(z, s.depth)
	for i := range keys {
		var value float32
		if col := s.rule.Index(x+i, s.width); col|y|z >= 0 {
			value = s.values[(z*s.height+y)*s.width+col]
		}
		keys[i] = s.order.Key(value)
	}
}

// A tile is a block of the extended image, as keys. A filter leaves each
// window's result in the place of that window's first corner.
type tile struct {
	keys []uint32 // keys[(z*height+y)*width+x]
	box
}

// load takes what the windows of a block at (x, y, z) read.
func (t *tile) load(in source, x, y, z int, block, window box) {
	t.box = box{block.width + window.width - 1, block.height + window.height - 1, block.depth + window.depth - 1}
	t.keys = resize(t.keys, t.width*t.height*t.depth)
	for row := range t.height * t.depth {
		in.read(t.row(row), x-window.width/2, y-window.height/2+row%t.height, z-window.depth/2+row/t.height)
	}
}

func (t *tile) filter(sorter *ordinals, op Op, window box) {
	switch {
	case op != Median || window.width == 1:
		t.extreme(window, op == Dilate)
	case window == box{3, 3, 1}:
		t.median3()
	default:
		sorter.median(t, window)
	}
}

// row returns row y, counting on through the slices.
func (t *tile) row(y int) []uint32 { return t.keys[y*t.width:][:t.width] }

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
