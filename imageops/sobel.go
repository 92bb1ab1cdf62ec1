package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Sobel returns the gradient's magnitude √(gx² + gy²) in each colour channel,
// with the kernels [−1 0 1] × [1 2 1], not normalised: a step from 0 to 1 gives 4.
// Its parameters are "scale", "offset" and the choice "dir" (mag, x or y).
func Sobel() Stage { return call(sobelSpec) }

//go:embed sobel.cl
var sobelSource string

var sobelSpec = stage.Register(&stage.Spec{
	Name: "sobel", Kind: stage.Window,
	Help: "edges: √(gx² + gy²) × scale + offset, with the kernels [−1 0 1] × [1 2 1]",
	Params: []stage.Param{
		factor("scale", 1, "the factor; a step from 0 to 1 gives 4 × scale"),
		{
			Name: "dir", Type: stage.Choice, Choices: []string{"mag", "x", "y"},
			Help: "the magnitude, or the signed slope rightwards or downwards",
		},
		level("offset", 0, "added afterwards; 0.5 shows a signed slope"),
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		dir := c.Text("dir")
		gradient := &graph.Op{
			Func:   graph.Func{Name: "stage_sobel_" + dir, Source: sobelSource},
			Window: true, RadiusX: 1, RadiusY: 1,
			Row: func(dst []float32, rows [][]float32) { sobelRow(dst, rows, dir) },
			Rounding: graph.Rounding{
				Gain:   sobelGain,
				Spread: weightedSum(3, 3, []float32{math.Sqrt2, 2, math.Sqrt2, 2, 0, 2, math.Sqrt2, 2, math.Sqrt2}),
			},
		}
		scale := gainOp(c.Float("scale"), c.Level("offset", in[0]))
		out := bridged(in[0], 1).Then(func(m ...graph.Image) graph.Image { return m[0].MapColour(gradient).MapColour(scale) })
		out.Reaching().Span = spanOf(scale, ends(symmetric(in[0].Span, sobelGain)))
		return out, nil
	},
})

// sobelGain bounds the magnitude where samples lie within ±1.
const sobelGain = 8 * math.Sqrt2

func sobelRow(dst []float32, rows [][]float32, dir string) {
	above, here, below := rows[0], rows[1], rows[2]
	wantX, wantY := dir == "x", dir == "y"
	for x := range dst {
		falling, rising := below[x+2]-above[x], above[x+2]-below[x]
		gx := falling + rising + 2*(here[x+2]-here[x])
		gy := falling - rising + 2*(below[x+1]-above[x+1])
		switch {
		case wantX:
			dst[x] = gx
		case wantY:
			dst[x] = gy
		default:
			dst[x] = float32(math.Sqrt(float64(gx*gx + gy*gy)))
		}
	}
}
