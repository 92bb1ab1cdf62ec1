package rank

import (
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/border"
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

// Footprint is the shape of a window. Only a cube and a ball reach across slices.
type Footprint int

// The footprints. The median takes a square or a cube. Erode and dilate take all but
// the cube, which for them is a square and then a column along z.
const (
	Square Footprint = iota
	Column
	Disc // x² + y² ≤ r², with r = (size − 1) ÷ 2
	Cube
	Ball // x² + y² + z² ≤ r²
)

// The largest sizes.
const (
	MaxSize       = 301 // of erode and dilate
	MaxMedian     = 51
	MaxCubeMedian = 21
)

// Window describes a filter.
type Window struct {
	Op        Op
	Size      int
	Footprint Footprint
}

// Extent returns the sides of the box around the window.
func (w Window) Extent() (width, height, depth int) {
	switch w.Footprint {
	case Column:
		return 1, w.Size, 1
	case Cube, Ball:
		return w.Size, w.Size, w.Size
	default:
		return w.Size, w.Size, 1
	}
}

// IsRound reports whether the window is a disc or a ball.
func (w Window) IsRound() bool { return w.Footprint == Disc || w.Footprint == Ball }

// Check returns an error unless the window and the rule describe a filter.
func (w Window) Check(rule border.Rule) error {
	largest, footprints := MaxSize, []Footprint{Square, Column, Disc, Ball}
	if w.Op == Median {
		if largest, footprints = MaxMedian, []Footprint{Square, Cube}; w.Footprint == Cube {
			largest = MaxCubeMedian
		}
	}
	switch {
	case w.Op < Median || w.Op > Dilate:
		return fmt.Errorf("unknown rank filter %v", w.Op)
	case !slices.Contains(footprints, w.Footprint):
		return fmt.Errorf("%v does not take the footprint %d", w.Op, w.Footprint)
	case w.Size < 1 || w.Size > largest || w.Size%2 == 0:
		return fmt.Errorf("%v: the size is %d, but must be odd and from 1 to %d", w.Op, w.Size, largest)
	case !slices.Contains(border.ForImages, rule):
		return fmt.Errorf("%v: unknown border %v", w.Op, rule)
	}
	return nil
}

// HalfChord returns the largest x with x² + y² ≤ radiusSquared. y must lie within the disc.
func HalfChord(radiusSquared, y int) int { return int(math.Sqrt(float64(radiusSquared - y*y))) }
