package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Luminance returns the stage 0.299 R + 0.587 G + 0.114 B, which leaves one
// channel, plus alpha or a fourth band. Grey passes unchanged. WithChoice("weights", "709") gives
// 0.2126 R + 0.7152 G + 0.0722 B.
func Luminance() Stage { return call(lumSpec) }

//go:embed lum.cl
var lumSource string

var lumSpec = stage.Register(&stage.Spec{
	Name: "lum", Aliases: []string{"luminance", "gray", "grey"}, Kind: stage.Point,
	Help: "colour to grey: 0.299 R + 0.587 G + 0.114 B",
	Params: []stage.Param{{
		Name: "weights", Type: stage.Choice, Choices: []string{"601", "709"},
		Help: "the ITU-R standard; 709 is 0.2126 R + 0.7152 G + 0.0722 B",
	}},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		if in[0].Channels < 3 {
			return in[0], nil
		}
		w := []float32{0.299, 0.587, 0.114}
		if c.Text("weights") == "709" {
			w = []float32{0.2126, 0.7152, 0.0722}
		}
		op := &graph.Op{
			Func: graph.Func{Name: "stage_lum", Source: lumSource},
			Args: w,
			Row: func(dst []float32, rgb [][]float32) {
				for x := range dst {
					dst[x] = w[0]*rgb[0][x] + w[1]*rgb[1][x] + w[2]*rgb[2][x]
				}
			},
		}
		out := in[0].Then(func(m ...graph.Image) graph.Image {
			rgb, band := m[0].Visible()
			return graph.Image{Colour: append([]*graph.Plane{op.Of(rgb...)}, band...), Alpha: m[0].Alpha}
		}).As(graph.Averages)
		out.Channels -= 2
		return out, nil
	},
})
