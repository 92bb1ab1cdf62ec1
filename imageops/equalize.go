package imageops

import (
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Equalize returns the stage that flattens the histogram. Colour samples are
// clamped and rounded to 16 bits; each becomes the share of samples at or below
// its level, leaving out those at the lowest. The colour channels share one histogram.
func Equalize() Stage { return call(equalizeSpec) }

var equalizeSpec = stage.Register(&stage.Spec{
	Name: "equalize", Aliases: []string{"equalise"}, Kind: stage.WholeImage,
	Help:     "flatten the histogram: each sample becomes the share of samples at or below it",
	Measures: func(stage.Call) bool { return true },
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
		table := in[0].Alone(graph.Histogram{Table: equalizingTable}, func(m ...graph.Image) graph.Image {
			return graph.Image{Colour: []*graph.Plane{equalizingTableOp.Of(m[0].Colour...)}}
		})
		table.Channels = 1
		return in[0].Alone(graph.Lookup{}, func(m ...graph.Image) graph.Image {
			return m[0].MapColour(lookupOp, m[1].Colour[0])
		}, table), nil
	},
})

// equalizingTable gives each level's result. An image of one level keeps it.
func equalizingTable(counts []int64) []float32 {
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
			table[level] = float32(level) / float32(len(counts)-1)
		} else {
			table[level] = float32(float64(max(soFar-atLowest, 0)) / float64(total-atLowest))
		}
	}
	return table
}

var equalizingTableOp = &graph.Op{
	Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
		counts := make([]int64, graph.HistogramLevels)
		for _, plane := range planes {
			for _, v := range plane.Pix {
				counts[dtype.Round16(v)]++
			}
		}
		table := env.NewField(graph.HistogramLevels, 1)
		copy(table.Pix, equalizingTable(counts))
		return table, nil
	},
	Rounding: graph.Rounding{Exact: true, Gain: steep},
}

var lookupOp = &graph.Op{
	Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
		src, table := in[0], in[1].Pix
		return env.Fill(src.Width, src.Height, func(y int, row []float32) {
			for x, v := range src.Row(y) {
				row[x] = table[dtype.Round16(v)]
			}
		})
	},
	Local:    true,
	Rounding: graph.Rounding{Exact: true, Gain: steep},
}
