package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Distance returns the stage that gives each pixel's exact Euclidean distance to the nearest
// sample that is 0, in pixels and as floats. It is +Inf if the image has no such sample.
func Distance() Stage { return call(distanceSpec) }

// Expand returns the stage that gives each pixel within a distance of any label the nearest one.
// So labels grow, and never merge.
func Expand(distance float64) Stage { return call(expandSpec).With("distance", distance) }

var distanceSpec = registerObjects(stage.Spec{
	Name: "distance", Help: "each pixel's Euclidean distance to the background, in pixels, as floats",
}, func(_ stage.Call, in *graph.Node) (*graph.Node, error) { return distances(in) })

var expandSpec = registerObjects(stage.Spec{
	Name: "expand", Help: "grow labels into the background, without merging them",
	Params: []stage.Param{{Name: "distance", Max: 1 << 21, Default: 1, Help: "how far, in pixels"}},
}, func(c stage.Call, in *graph.Node) (*graph.Node, error) {
	labels, err := labelsOf(in)
	if err != nil {
		return nil, err
	}
	d := region.Distance{Size: sizeOf(in), Spacing: in.Spacing, Expands: true, Limit: c.Number("distance")}
	return exactly("distance", d, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		out := env.Like(src[0])
		copy(out.Pix, src[0].Pix)
		unlabelled, err := foreground(env, labels, src[0], true)
		if err != nil {
			return out, err
		}
		return out, d.Transform(env.Context, wordsOf(unlabelled), wordsOf(out))
	}, labels).AsLabels(), d.Check()
})

func distances(in *graph.Node) (*graph.Node, error) {
	d := region.Distance{Size: sizeOf(in), Spacing: in.Spacing, Gap: gapOf(in)}
	return exactly("distance", d, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		out, err := foreground(env, in, src[0], false)
		if err != nil {
			return out, err
		}
		return out, d.Transform(env.Context, wordsOf(out), nil)
	}, in).AsNumbers(graph.Span{High: math.Inf(1)}), d.Check()
}
