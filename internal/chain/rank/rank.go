// Package rank is the Go form of the rank filters: the median, the smallest
// (erode) and the largest (dilate) of the values in an odd square.
//
// Results are exact. NaN of either sign counts as the largest value, above
// +Inf. A median of 3 sorts columns, and larger ones sort tiles as
// rankcl/ordinal.cl does. Erode and dilate combine runs that double in length.
package rank

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Op says which of a window's values a filter keeps.
type Op int

// The filters.
const (
	Median Op = iota // the middle value
	Erode            // the smallest
	Dilate           // the largest
)

// String returns the name of the filter's stage.
func (op Op) String() string {
	if op < Median || op > Dilate {
		return fmt.Sprintf("Op(%d)", int(op))
	}
	return [...]string{"median", "erode", "dilate"}[op]
}

// MaxSize is the side of the largest window.
const MaxSize = 51

// Check returns an error unless op, size and rule describe a filter.
func Check(op Op, size int, rule border.Rule) error {
	switch {
	case op < Median || op > Dilate:
		return fmt.Errorf("unknown rank filter %v", op)
	case size < 1 || size > MaxSize || size%2 == 0:
		return fmt.Errorf("%v: the size is %d, but must be odd and from 1 to %d", op, size, MaxSize)
	case !slices.Contains(border.ForImages, rule):
		return fmt.Errorf("%v: unknown border %v", op, rule)
	}
	return nil
}

// tileSide is the side of the block of results that one core makes at a time.
// With the largest window its input has under 2¹⁶ samples, so that a place in
// it fits a uint16.
const tileSide = 96

// Filter sets each dst[y*width+x] to the median, smallest or largest of the
// size × size values of src around (x, y). The two must not overlap. They hold
// floats, unless order says that their bits are those of an int32 or a uint32.
func Filter(ctx context.Context, dst, src []float32, order Order, width, height int, op Op, size int, rule border.Rule) error {
	if err := Check(op, size, rule); err != nil {
		return err
	}
	if width < 1 || height < 1 || len(src)/width != height || len(src)%width != 0 || len(dst) != len(src) {
		return fmt.Errorf("%v: planes of %d and %d samples do not fit %d×%d", op, len(dst), len(src), width, height)
	}
	const tilesPerPiece = 8 // which share their scratch memory
	across, down := (width+tileSide-1)/tileSide, (height+tileSide-1)/tileSide
	return parallel.For(ctx, across*down, tilesPerPiece, func(from, to int) {
		var (
			t      tile
			sorter ordinals
		)
		for i := from; i < to; i++ {
			x, y := i%across*tileSide, i/across*tileSide
			w, h := min(tileSide, width-x), min(tileSide, height-y)
			t.load(src, order, width, height, x-size/2, y-size/2, w+size-1, h+size-1, rule)
			switch {
			case op != Median || size == 1:
				t.extreme(size, op == Dilate)
			case size == 3:
				t.median3()
			default:
				sorter.median(&t, size)
			}
			for row := range h {
				out := dst[(y+row)*width+x:][:w]
				for col, key := range t.keys[row*t.width:][:w] {
					out[col] = order.Value(key)
				}
			}
		}
	})
}

// A tile is a block of the extended image, as keys. A filter leaves each
// window's result in the place of that window's top left corner.
type tile struct {
	keys          []uint32 // keys[y*width+x]
	width, height int
}

func (t *tile) load(src []float32, order Order, srcWidth, srcHeight, left, top, width, height int, rule border.Rule) {
	t.keys, t.width, t.height = resize(t.keys, width*height), width, height
	for y := range height {
		row := rule.Index(top+y, srcHeight)
		for x := range width {
			var value float32
			if col := rule.Index(left+x, srcWidth); row >= 0 && col >= 0 {
				value = src[row*srcWidth+col]
			}
			t.keys[y*width+x] = order.Key(value)
		}
	}
}

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
