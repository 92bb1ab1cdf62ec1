package imageops

import (
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Watershed returns the stage that parts the foreground among seeds, from its highest values
// down. The seeds are the labels or the mask that the chain makes, as in [Mul]. They spread across
// pixels' sides, and on level ground a pixel goes to the nearest. What no seed reaches is 0.
func Watershed(seeds ...Stage) Stage { return branch(watershedSpec, seeds) }

var watershedSpec = stage.Register(&stage.Spec{
	Name: "watershed", Kind: stage.Branch, TakesLabels: true,
	Help: "part the foreground among the bracketed labels, from its highest values down",
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
		values, err := oneChannel(in[0])
		if err != nil {
			return nil, err
		}
		seeds, err := labelsOf(in[1])
		if err != nil {
			return nil, err
		}
		return flooded(asSamples(values), seeds, false), checkPair(values, seeds)
	},
})

func flooded(values, seeds *graph.Node, corners bool) *graph.Node {
	f := region.Flood{Size: sizeOf(values), Spacing: values.Spacing, Corners: corners, Gap: gapOf(values)}
	return exactly("flood", f, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		out := env.Like(src[1])
		copy(out.Pix, src[1].Pix)
		floors := make([]uint32, len(out.Pix))
		for i, v := range src[0].Pix {
			floors[i] = f.Floor(v)
		}
		return out, f.Run(env.Context, wordsOf(out), floors)
	}, values, seeds).AsLabels()
}
