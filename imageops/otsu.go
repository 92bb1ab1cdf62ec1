package imageops

import (
	_ "embed"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/levels"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Otsu returns the stage that makes a mask of the samples above Otsu's threshold, which parts
// them into the two classes that differ most. The level is that of scikit-image's threshold_otsu:
// stored integers have a bin for each level, and floats and computed values 256 bins.
// A constant image gives an empty mask.
func Otsu() Stage { return call(otsuSpec) }

// Triangle is like [Otsu] with scikit-image's threshold_triangle, which suits a few objects
// on a large background.
func Triangle() Stage { return call(triangleSpec) }

var (
	otsuSpec     = registerThreshold("otsu", "a mask of the samples above Otsu's threshold", levels.Otsu)
	triangleSpec = registerThreshold("triangle", "a mask of the samples above the triangle threshold, which suits a few objects on a large background", levels.Triangle)
)

func registerThreshold(name, help string, rule func(levels.Histogram) int) *stage.Spec {
	return stage.Register(&stage.Spec{
		Name: name, Kind: stage.WholeImage, Help: help,
		Measures: func(stage.Call) bool { return true },
		Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
			grey, err := oneChannel(in[0])
			if err != nil {
				return nil, err
			}
			return maskAbove(grey, name, rule), nil
		},
	})
}

// otsuMask returns Otsu's mask of one channel. It is 0 at gaps. A stage that calls it sets Spec.Measures.
func otsuMask(in *graph.Node) *graph.Node { return maskAbove(in, "otsu", levels.Otsu) }

func maskAbove(in *graph.Node, name string, rule func(levels.Histogram) int) *graph.Node {
	isComputed := slices.ContainsFunc(in.Nodes(), func(n *graph.Node) bool { return n.Effect > graph.Selects })
	t := &levels.Threshold{Stage: name, Rule: rule, Type: in.Type, Stored: !in.Type.IsFloat() && !isComputed}
	level := in.Measure(graph.Kernel{Name: "threshold", Params: t}, 1, func(m ...graph.Image) graph.Image {
		return m[0].MapColour(thresholdOp(t))
	})
	mask := in.Then(func(m ...graph.Image) graph.Image { return m[0].MapColour(aboveOp, m[1].Colour...) }, level)
	level.Discrete, mask.Discrete = true, true
	return mask.AsMask()
}

//go:embed otsu.cl
var otsuSource string

var aboveOp = &graph.Op{
	Func: graph.Func{Name: "stage_above", Source: otsuSource},
	Row: func(dst []float32, in [][]float32) {
		for x, v := range in[0][:len(dst)] {
			if dst[x] = 0; v > in[1][x] {
				dst[x] = 1
			}
		}
	},
	Rounding: graph.Rounding{Exact: true, Gain: steep},
}

// thresholdOp is the Go form of the kernel "threshold".
func thresholdOp(t *levels.Threshold) *graph.Op {
	return &graph.Op{
		Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
			var table []float32
			for tally := levels.NewTally(); table == nil; table = tally.EndSweep(t) {
				if err := tally.Add(t, t.Type, in[0].Pix); err != nil {
					return graph.Field{}, err
				}
			}
			t.Note(env.Context, table)
			out := env.NewField(1, 1)
			copy(out.Pix, table)
			return out, nil
		},
		Deep: true, Rounding: graph.Rounding{Exact: true, Gain: steep},
	}
}
