package imageops

import (
	"errors"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/objects"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Select returns the stage that keeps the objects of at least minPixels pixels, and numbers them
// from 1 in the order of their first pixels. With("max", n) also drops those of more than n, and
// WithChoice("edge", "drop") those that touch the image's edge, or any face of a volume.
func Select(minPixels int) Stage { return call(selectSpec).With("min", float64(minPixels)) }

var selectSpec = stage.Register(&stage.Spec{
	Name: "select", Kind: stage.Objects, TakesLabels: true,
	Help: "keep the objects of some sizes, and number them again",
	Params: []stage.Param{
		{Name: "min", Type: stage.Integer, Max: mostPixels, Help: "the fewest pixels of an object that is kept"},
		{Name: "max", Type: stage.Integer, Max: mostPixels, Unset: "no limit", Help: "the most pixels of an object that is kept"},
		{Name: "edge", Type: stage.Choice, Choices: []string{"keep", "drop"}, Help: "what becomes of objects that touch the image's edge"},
	},
	Check: func(c stage.Call) error {
		if c.Has("max") && c.Number("max") < c.Number("min") {
			return errors.New("max must not be below min")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		labels, err := labelsOf(in[0])
		if err != nil {
			return nil, err
		}
		s := objects.Selection{Min: c.Int("min"), Max: mostPixels, DropEdge: c.Text("edge") == "drop"}
		if c.Has("max") {
			s.Max = c.Int("max")
		}
		return selected(labels, s), nil
	},
})

// mostPixels is the size of the largest image.
const mostPixels = 1 << 36

// renumbered returns labels numbered from 1, in the order of their first pixels.
func renumbered(labels *graph.Node) *graph.Node {
	return selected(labels, objects.Selection{Max: mostPixels})
}

func selected(labels *graph.Node, s objects.Selection) *graph.Node {
	op := &graph.Op{Deep: true, Rounding: graph.Rounding{Exact: true}, Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
		src, out := in[0], env.Like(in[0])
		return out, s.Apply(env.Context, dtype.Cast[uint32](out.Pix), objects.Labels{Width: src.Width, Height: src.Height, Pix: dtype.Cast[uint32](src.Pix)})
	}}
	out := labels.Alone(graph.Kernel{Name: "select", Params: s}, func(m ...graph.Image) graph.Image { return m[0].MapColour(op) }).AsLabels()
	out.Reach, out.Discrete = graph.Everywhere, true
	return out
}
