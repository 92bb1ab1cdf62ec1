package imageops

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Sobel returns the gradient's magnitude √(gx² + gy²) in each colour channel,
// with the kernels [−1 0 1] × [1 2 1], not normalised: a step from 0 to 1 gives 4.
// Its parameters are "scale", "offset" and the choice "dir" (mag, x, y or z).
// In a volume the slope along z counts too, and a step still gives 4.
func Sobel() Stage { return call(sobelSpec) }

//go:embed sobel.cl
var sobelSource string

var sobelSpec = stage.Register(&stage.Spec{
	Name: "sobel", Kind: stage.Window,
	Help: "edges: √(gx² + gy²) × scale + offset, with the kernels [−1 0 1] × [1 2 1]",
	Params: []stage.Param{
		factor("scale", 1, "the factor; a step from 0 to 1 gives 4 × scale"),
		{
			Name: "dir", Type: stage.Choice, Choices: []string{"mag", "x", "y", "z"},
			Help: "the magnitude, or the signed slope rightwards, downwards or towards later slices",
		},
		level("offset", 0, "added afterwards; 0.5 shows a signed slope"),
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		dir, scale := c.Text("dir"), gainOp(c.Float("scale"), c.Level("offset", in[0]))
		src, gain := bridged(in[0], 1), sobelGain
		var out *graph.Node
		switch {
		case src.IsVolume():
			out, gain = sobelOfVolume(src, dir, scale), sobelGain+8/src.Spacing
		case dir == "z":
			return nil, fmt.Errorf("%w: dir=z needs a volume", ErrShape)
		default:
			gradient := sobelOp(dir)
			// Sums lose the low bits of large samples, and would spread a NaN from the window's centre.
			if dir == "mag" && !src.Gaps && src.Span.Peak() <= 1<<16 {
				gradient.Running = "stage_sobel_running"
			}
			out = src.Then(func(m ...graph.Image) graph.Image {
				slopes := m[0].MapColour(gradient)
				if slices.Equal(scale.Args, []float32{1, 0}) {
					return slopes
				}
				return slopes.MapColour(scale)
			})
		}
		out.Reaching().Span = spanOf(scale, ends(symmetric(in[0].Span, gain)))
		return out, nil
	},
})

func sobelOp(dir string) *graph.Op {
	return &graph.Op{
		Func:   graph.Func{Name: "stage_sobel_" + dir, Source: sobelSource},
		Window: true, RadiusX: 1, RadiusY: 1,
		Row: func(dst []float32, rows [][]float32) { sobelRow(dst, rows, dir) },
		Rounding: graph.Rounding{
			Gain:   sobelGain,
			Spread: weightedSum(3, 3, []float32{math.Sqrt2, 2, math.Sqrt2, 2, 0, 2, math.Sqrt2, 2, math.Sqrt2}),
		},
	}
}

// sobelOfVolume smooths each slope along both other axes. It filters along z first, and
// then within the slices, where all else fuses. Alpha comes from the input.
func sobelOfVolume(in *graph.Node, dir string, scale *graph.Op) *graph.Node {
	rise := float32(1 / in.Spacing)
	smooth := weightedSum(1, 3, []float32{0.25, 0.5, 0.25})
	flat, across, down := sobelOp(strings.Replace(dir, "z", "mag", 1)), weightedSum(3, 1, []float32{1, 2, 1}), smooth
	var parts []*graph.Node
	if dir != "z" {
		parts = append(parts, in.AlongZ(smooth))
	}
	if dir == "z" || dir == "mag" {
		parts = append(parts, in.AlongZ(weightedSum(1, 3, []float32{-rise, 0, rise})))
	}
	return in.Then(func(m ...graph.Image) graph.Image {
		out := graph.Image{Alpha: m[0].Alpha}
		for c := range m[0].Colour {
			slope, alongZ := flat.Of(m[1].Colour[c]), down.Of(across.Of(m[len(m)-1].Colour[c]))
			switch dir {
			case "z":
				slope = alongZ
			case "mag":
				slope = lengthOp.Of(slope, alongZ)
			}
			out.Colour = append(out.Colour, scale.Of(slope))
		}
		return out
	}, parts...)
}

var lengthOp = &graph.Op{
	Func: graph.Func{Name: "stage_length", Source: sobelSource},
	Row:  eachPair(func(a, b float32) float32 { return float32(math.Sqrt(float64(a*a + b*b))) }),
}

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
