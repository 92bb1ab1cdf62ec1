package imageops

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Shift returns the stage that moves the image dx pixels to the right and dy down. A move by
// whole pixels is exact. It takes the filter and the fill of [Rotate].
func Shift(dx, dy float64) Stage { return call(shiftSpec).With("dx", dx).With("dy", dy) }

// Warp returns the stage that maps the image by a matrix of 2 × 3 (affine) or 3 × 3 (perspective).
// As in OpenCV, it takes the column (x, y, 1) of the input to the result, and whole numbers
// are the centres of pixels. The result has the input's size, unless "width" or "height" is set.
// It takes the filter and the fill of [Rotate].
func Warp(matrix [][]float64) Stage {
	return stageOf(stage.NewCall(warpSpec).WithMatrix("matrix", matrix, ""))
}

var placeFilterParam = stage.Param{Name: "filter", Type: stage.Choice, Choices: []string{"bilinear", "nearest"}, Help: "how a place between pixels is read"}

var shiftSpec = stage.Register(&stage.Spec{
	Name: "shift", Kind: stage.Gather, NeedsFractions: fillNeedsWhite,
	Help: "move by pixels or fractions of one; whole pixels are exact",
	Params: []stage.Param{
		{Name: "dx", Min: -maxSide, Max: maxSide, Help: "to the right"},
		{Name: "dy", Min: -maxSide, Max: maxSide, Help: "down"},
		placeFilterParam, fillParam,
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		return mapped(c, in[0], matrix{{1, 0, -c.Number("dx")}, {0, 1, -c.Number("dy")}, {0, 0, 1}}, in[0].Width, in[0].Height)
	},
})

var warpSpec = stage.Register(&stage.Spec{
	Name: "warp", Kind: stage.Gather, NeedsFractions: fillNeedsWhite,
	Help: "an affine or perspective map, by OpenCV's forward matrix",
	Params: []stage.Param{
		{Name: "matrix", Type: stage.Transform, Unset: "required", Help: "from the input's pixels to the result's, written as for conv: 1 0.2 0/0 1 0"},
		{Name: "width", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "the input's", Help: "of the result"},
		{Name: "height", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "the input's", Help: "of the result"},
		placeFilterParam, fillParam,
	},
	Check: func(c stage.Call) error {
		if !c.Has("matrix") {
			return errors.New(`it needs a matrix, as in "warp:1 0.2 0/0 1 0"`)
		}
		_, err := inverted(c.Matrix("matrix"))
		return err
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		back, err := inverted(c.Matrix("matrix"))
		if err != nil {
			return nil, err
		}
		return mapped(c, in[0], back, cmp.Or(c.Int("width"), in[0].Width), cmp.Or(c.Int("height"), in[0].Height))
	},
})

// A matrix maps the column (x, y, 1) to a multiple of another.
type matrix [3][3]float64

// inverted divides the cofactors by the determinant, unless that is lost in their rounding.
func inverted(rows stage.Matrix) (inverse matrix, err error) {
	m := matrix{2: {0, 0, 1}}
	for i, row := range rows {
		m[i] = [3]float64(row)
	}
	products := func(i, j int) (float64, float64) {
		return m[(i+1)%3][(j+1)%3] * m[(i+2)%3][(j+2)%3], m[(i+1)%3][(j+2)%3] * m[(i+2)%3][(j+1)%3]
	}
	var determinant, terms float64
	for j := range 3 {
		a, b := products(0, j)
		determinant, terms = determinant+m[0][j]*(a-b), terms+math.Abs(m[0][j])*(math.Abs(a)+math.Abs(b))
	}
	if !(math.Abs(determinant) > 1e-12*terms) {
		return inverse, fmt.Errorf("the matrix %v cannot be inverted: it flattens the picture", rows)
	}
	for k := range 9 {
		a, b := products(k/3, k%3)
		inverse[k%3][k/3] = (a - b) / determinant
	}
	return inverse, nil
}

// mapped returns the image whose pixels are read where the matrix says.
func mapped(c stage.Call, in *graph.Node, back matrix, width, height int) (*graph.Node, error) {
	w, err := fixedPoint(back, in, width, height)
	if err = cmp.Or(err, checkGrowth(in, width, height), checkFill(c, in)); err != nil {
		return nil, err
	}
	isWhole := !w.Perspective && (w.Origin[0]|w.Origin[1]|w.StepX[0]|w.StepX[1]|w.StepY[0]|w.StepY[1])%graph.WarpOne == 0
	if isWhole && w.StepX == [3]int64{graph.WarpOne} && w.StepY == [3]int64{1: graph.WarpOne} {
		return framed(c, in, image.Pt(int(w.Origin[0]>>32), int(w.Origin[1]>>32)), width, height)
	}
	w.Nearest, w.Fill = isWhole || c.Text("filter") == "nearest", fillOf(c, in)
	out := warpedAmongData(c, in, w, width, height, true)
	if !w.Perspective {
		out.Spacing /= math.Hypot(float64(w.StepX[0]), float64(w.StepX[1])) / graph.WarpOne
	}
	return out, nil
}

// maxPerspectiveSide keeps the rounding of a matrix below a thousandth of a pixel.
const maxPerspectiveSide = 1 << 16

// fixedPoint scales a matrix to integers, whose sums over the whole result fit 64 bits.
func fixedPoint(m matrix, in *graph.Node, width, height int) (w graph.Warp, err error) {
	const overhang = 256 // the most pixels that a work-group computes past an edge
	var peak float64
	for _, row := range m {
		peak = max(peak, math.Abs(row[0])*float64(width+overhang)+math.Abs(row[1])*float64(height+overhang)+math.Abs(row[2]))
	}
	w.Perspective = m[2][0] != 0 || m[2][1] != 0
	scale, rows := graph.WarpOne/m[2][2], 2
	switch {
	case w.Perspective && max(width, height, in.Width, in.Height) > maxPerspectiveSide:
		return w, fmt.Errorf("%w: past the limit of %d pixels a side for a map in perspective", ErrShape, maxPerspectiveSide)
	case w.Perspective:
		scale, rows = (1<<61)/peak, 3
	case !(peak/math.Abs(m[2][2]) < 1<<30):
		return w, fmt.Errorf("%w: the matrix reads places past the limit of 2³⁰ pixels", ErrShape)
	}
	for i, row := range m[:rows] {
		w.StepX[i], w.StepY[i], w.Origin[i] = int64(math.Round(row[0]*scale)), int64(math.Round(row[1]*scale)), int64(math.Round(row[2]*scale))
	}
	return w, nil
}
