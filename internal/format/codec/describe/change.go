package describe

import (
	"math"
	"strconv"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Change is what was done to a page.
type Change struct {
	From, To imageops.Shape
	// StepX and StepY are the ways (right, down) through the old page, in its
	// pixels, that match one pixel to the right and one pixel down in the new one.
	StepX, StepY [2]float64
	Origin       [2]float64 // the place of the new page's top left corner in the old one
	Levels       Levels
}

// Levels says what became of the meaning of samples, apart from their depth.
type Levels int

// The effects on levels, from the least to the greatest.
const (
	Kept     Levels = iota // samples were moved, selected or averaged
	Overshot               // they mean the same, but may pass the old extremes
	Remapped               // they mean something else
)

func (c Change) aligned() bool   { return c.StepX[1] == 0 && c.StepY[0] == 0 }
func (c Change) exchanged() bool { return c.StepX[0] == 0 && c.StepY[1] == 0 }
func (c Change) upright() bool   { return c.aligned() && c.StepX[0] > 0 && c.StepY[1] > 0 }

// InPerspective reports whether the change has no steps, since they vary over the page. They are then all NaN.
func (c Change) InPerspective() bool {
	return math.IsNaN(c.StepX[0]) && math.IsNaN(c.StepX[1]) && math.IsNaN(c.StepY[0]) && math.IsNaN(c.StepY[1])
}

// NoResolution says why [Change.Resolution] can give none.
const NoResolution = "there is none after a shear, a perspective, or an oblique turn of pixels that are not square"

// Moves reports whether a pixel lies elsewhere after the change.
func (c Change) Moves() bool {
	return c.StepX != [2]float64{1, 0} || c.StepY != [2]float64{0, 1} || c.Origin != [2]float64{}
}

// Resolution returns the pixels in a unit after the change, given those before.
// They are zeros after an oblique turn of pixels that are not square, since the
// rows and columns are then not at right angles in the scene.
func (c Change) Resolution(x, y float64) (float64, float64) {
	switch {
	case c.aligned():
		return x / math.Abs(c.StepX[0]), y / math.Abs(c.StepY[1])
	case c.exchanged():
		return y / math.Abs(c.StepX[1]), x / math.Abs(c.StepY[0])
	}
	width, height := math.Hypot(c.StepX[0]/x, c.StepX[1]/y), math.Hypot(c.StepY[0]/x, c.StepY[1]/y)
	cosine := (c.StepX[0]*c.StepY[0]/(x*x) + c.StepX[1]*c.StepY[1]/(y*y)) / (width * height)
	const square = 0.01 // a resize in proportion rounds one side to whole pixels
	if math.Abs(cosine) <= square {
		return tidy(1 / width), tidy(1 / height)
	}
	return 0, 0
}

// tidy rounds away the error of a turn's fixed-point steps, so that 300 stays 300.
func tidy(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 8, 64), 64)
	return v
}

// Gain returns the factor by which the change of depth multiplies stored values.
// To and from signed and 32-bit integers, they stay as they are.
func (c Change) Gain() float64 {
	if c.From.Depth == c.To.Depth || dtype.ForImages[c.From.Depth].IsCounts() || dtype.ForImages[c.To.Depth].IsCounts() {
		return 1
	}
	return White(c.To.Depth) / White(c.From.Depth)
}

// Bias returns what ImageJ adds to a depth's samples as it opens them. Its display
// ranges and its calibration are of the sum.
func Bias(depth imageops.Depth) float64 {
	if depth == imageops.Int16 {
		return 1 << 15
	}
	return 0
}

// Displayed returns an end of ImageJ's display range after the change of depth.
func (c Change) Displayed(v float64) float64 {
	return (v-Bias(c.From.Depth))*c.Gain() + Bias(c.To.Depth)
}

// White returns the stored value that means 1 at a depth.
func White(depth imageops.Depth) float64 {
	if depth == imageops.Float32 {
		return 1
	}
	return math.Ldexp(1, 8*depth.Size()) - 1
}

// Measured reports whether a resolution says how large the picture is. Cameras
// and editors write 72 or 96 dpi, or 1:1 with no unit, when they do not know.
func Measured(x, y float64, unit codec.Unit, description string) bool {
	switch {
	case !(x > 0 && y > 0):
		return false
	case x != y || NamesUnit(description):
		return true
	case unit == codec.Centimetre:
		x *= 2.54
	}
	const slack = 0.05 // PNG counts whole pixels in a metre
	return unit != codec.NoUnit && math.Abs(x-72) > slack && math.Abs(x-96) > slack
}
