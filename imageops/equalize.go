package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Equalize returns the stage that flattens the histogram, which the colour channels share.
// Each sample becomes the share of samples at or below its level, leaving out those at the
// lowest. There are 65536 levels: those of 0…1 for fractions, an int16's own, and for any
// other samples equal steps between the percentiles 1 and 99, and growing ones beyond.
func Equalize() Stage { return call(equalizeSpec) }

//go:embed equalize.cl
var equalizeSource string

var equalizeSpec = stage.Register(&stage.Spec{
	Name: "equalize", Aliases: []string{"equalise"}, Kind: stage.WholeImage,
	Help:     "flatten the histogram: each sample becomes the share of samples at or below it",
	Measures: func(stage.Call) bool { return true },
	Build: func(_ stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in := nodes[0]
		h := graph.Histogram{Table: equalizingTable(0), Signed: in.Type == dtype.Int16}
		if in.Units != graph.Fraction && !h.Signed {
			in, h.Table = byPercentiles(in, compandOp, 1, 99), equalizingTable(0.25)
			in.Span = graph.Unbounded
		}
		table := in.Measure(graph.Kernel{Name: "histogram", Params: h}, 1, func(m ...graph.Image) graph.Image {
			return graph.Image{Colour: []*graph.Plane{tableOp(h).Of(m[0].Colour...)}}
		})
		out := in.Alone(graph.Kernel{Name: "lookup", Params: h}, func(m ...graph.Image) graph.Image {
			return m[0].MapColour(lookupOp(h), m[1].Colour[0])
		}, table)
		out.Span = graph.Span{High: 1}
		return asFractions(out), nil
	},
})

var compandOp = levelsOp(graph.Func{Name: "stage_compand", Source: equalizeSource}, func(v, low, high float32) float32 {
	octaves := func(distance float32) float32 { return float32(math.Float32bits(distance)>>8) / (1 << 25) }
	switch {
	case v < low:
		return 0.25 - octaves(low-v)
	case v > high:
		return 0.75 + octaves(v-high)
	}
	return 0.25 + 0.5*min(max(stretch(v, low, high), 0), 1)
})

// equalizingTable returns the function that gives each level's result. An image of one
// level keeps its sample, where 0…1 has all levels but a margin at each end.
func equalizingTable(margin float32) func(counts []int64) []float32 {
	return func(counts []int64) []float32 {
		var total, atLowest, soFar int64
		for _, n := range counts {
			if total += n; atLowest == 0 {
				atLowest = n
			}
		}
		table := make([]float32, len(counts))
		for level, n := range counts {
			soFar += n
			if total == atLowest {
				first, last := margin*float32(len(counts)), (1-margin)*float32(len(counts))-1
				table[level] = min(max((float32(level)-first)/(last-first), 0), 1)
			} else {
				table[level] = float32(float64(max(soFar-atLowest, 0)) / float64(total-atLowest))
			}
		}
		return table
	}
}

// tableOp is the Go form of the kernel "histogram".
func tableOp(h graph.Histogram) *graph.Op {
	return &graph.Op{
		Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
			counts := make([]int64, graph.HistogramLevels)
			for _, plane := range planes {
				for _, v := range plane.Pix {
					if v == v {
						counts[h.Level(v)]++
					}
				}
			}
			table := env.NewField(graph.HistogramLevels, 1)
			copy(table.Pix, h.Table(counts))
			return table, nil
		},
		Deep: true, Rounding: graph.Rounding{Exact: true, Gain: steep},
	}
}

func lookupOp(h graph.Histogram) *graph.Op {
	return &graph.Op{
		Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
			src, table := in[0], in[1].Pix
			return env.Fill(src.Width, src.Height, func(y int, row []float32) {
				for x, v := range src.Row(y) {
					row[x] = table[h.Level(v)]
				}
			})
		},
		Local:    true,
		Rounding: graph.Rounding{Exact: true, Gain: steep},
	}
}
