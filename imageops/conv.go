package imageops

import (
	"errors"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Convolve returns the stage that lays the weights, given row by row, over
// each pixel as they are written (not mirrored) and sums the products. Both
// sides are odd and at most 51. Weights that are a column times a row run as two
// short filters. Its other parameters are "scale" and "offset".
func Convolve(weights [][]float64) Stage {
	return stageOf(stage.NewCall(convSpec).WithMatrix("weights", weights, ""))
}

var convSpec = stage.Register(&stage.Spec{
	Name: "conv", Kind: stage.Window,
	Help: "your own weights: Σ weight × sample × scale + offset",
	Params: []stage.Param{
		{Name: "weights", Type: stage.Weights, Unset: "from file", Help: "spaces between numbers and / between rows: 0 1 0/1 -4 1/0 1 0"},
		factor("scale", 1, "the factor, such as 1/16"),
		level("offset", 0, "added afterwards"),
		{Name: "file", Type: stage.WeightsFile, Unset: "none", Help: "a text file with one row of weights a line"},
	},
	Check: func(c stage.Call) error {
		if c.Has("weights") == c.Has("file") {
			return errors.New(`it needs either weights, as in "conv:0 1 0/1 -4 1/0 1 0", or a file, as in conv:file=weights.txt`)
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		weights := c.Matrix("weights")
		if weights == nil {
			weights = c.Matrix("file")
		}
		sums := convolved(bridged(in[0], max(len(weights), len(weights[0]))/2), weights, c.Number("scale"))
		offset := gainOp(1, c.Level("offset", in[0]))
		// Alpha comes from the input, whatever the kernel made of it.
		out := in[0].Then(func(m ...graph.Image) graph.Image {
			return graph.Image{Colour: m[1].MapColour(offset).Colour, Alpha: m[0].Alpha}
		}, sums)
		out.Span = spanOf(offset, ends(sums.Span))
		return out, nil
	},
})

// convolved puts the scale into the weights. Large sums that are scaled down
// afterwards would count as intermediates, and so loosen every comparison.
func convolved(in *graph.Node, m stage.Matrix, scale float64) *graph.Node {
	width, height := len(m[0]), len(m)
	var flat []float32
	for _, row := range m {
		for _, w := range row {
			flat = append(flat, float32(w*scale))
		}
	}
	filter := []*graph.Op{weightedSum(width, height, flat)}
	kernel := &graph.Kernel{Name: "convolve", Params: graph.Convolution{Width: width, Height: height, Weights: flat}}
	if column, row, ok := separate(m, scale); ok && min(width, height) > 1 {
		filter = []*graph.Op{weightedSum(width, 1, row), weightedSum(1, height, column)}
		kernel = resampling(sliding(in.Width, row), sliding(in.Height, column), false)
	}
	out := in.Then(func(m ...graph.Image) graph.Image {
		sums := m[0]
		for _, op := range filter {
			sums = sums.MapColour(op)
		}
		return sums
	})
	out.Kernel, out.Span = kernel, symmetric(in.Span, sumOfMagnitudes(flat))
	return out.Reaching()
}

// separate writes m × scale as a column times a row, if it is one to within float32's
// precision. Both pass through the largest weight, so nothing is divided by a small one.
func separate(m stage.Matrix, scale float64) (column, row []float32, ok bool) {
	pivotX, pivotY := 0, 0
	for y := range m {
		for x, w := range m[y] {
			if math.Abs(w) > math.Abs(m[pivotY][pivotX]) {
				pivotX, pivotY = x, y
			}
		}
	}
	pivot := m[pivotY][pivotX]
	if pivot == 0 {
		return nil, nil, false
	}
	var misfit, total float64
	for y := range m {
		multiple := m[y][pivotX] / pivot
		column = append(column, float32(multiple))
		for x, w := range m[y] {
			misfit += math.Abs(w - multiple*m[pivotY][x])
			total += math.Abs(w)
		}
	}
	for _, w := range m[pivotY] {
		row = append(row, float32(w*scale))
	}
	return column, row, misfit <= 2e-7*total
}
