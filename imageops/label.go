package imageops

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Label returns the stage that numbers the connected objects of a mask from 1, in the order
// of their first pixels. Any sample that is not 0 is foreground. Pixels that touch at a corner
// are connected, unless WithChoice("touch", "side") is given. The result is [Shape.Labels].
func Label() Stage { return call(labelSpec) }

// FillHoles returns the stage that makes a mask of the foreground, and of all the background
// from which no path along pixels' sides leads to an edge.
func FillHoles() Stage { return call(fillHolesSpec) }

var labelSpec = registerObjects(stage.Spec{
	Name: "label", Help: "number the connected objects of a mask from 1, in the order of their first pixels",
	Params: []stage.Param{{Name: "touch", Type: stage.Choice, Choices: []string{"corner", "side"}, Help: "the least contact that connects two pixels"}},
}, func(c stage.Call, in *graph.Node) (*graph.Node, error) {
	return components(in, region.Numbered, c.Text("touch") == "corner"), nil
})

var fillHolesSpec = registerObjects(stage.Spec{
	Name: "fillholes", Help: "a mask of the objects, with the background that they enclose",
}, func(_ stage.Call, in *graph.Node) (*graph.Node, error) {
	return components(in, region.Filled, false), nil
})

// components returns the labels or the mask that a goal makes of the components of in.
func components(in *graph.Node, goal region.Goal, corners bool) *graph.Node {
	c := region.Components{Goal: goal, Corners: corners, Gap: gapOf(in)}
	out := exactly("components", c, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		return findComponents(env, c, in, src[0])
	}, in)
	if goal == region.Numbered {
		return out.AsLabels()
	}
	return out.AsMask()
}

// findComponents is the Go form of the kernel "components", on a plane of in.
func findComponents(env graph.Env, c region.Components, in *graph.Node, plane graph.Field) (graph.Field, error) {
	out, err := foreground(env, in, plane, c.Goal == region.Filled)
	if err == nil {
		err = c.Label(env.Context, wordsOf(out), sizeOf(in))
	}
	if err != nil || c.Goal == region.Numbered {
		return out, err
	}
	kept := c.Kept(wordsOf(out), sizeOf(in), func(i int) bool { return plane.Pix[i] == 1 })
	for i, label := range wordsOf(out) {
		out.Pix[i] = oneIf(kept[label])
	}
	return out, nil
}

func init() { stage.LabelsOf = labelsOf }

// labelsOf returns an image where labels are needed. A mask with one value besides 0 is
// labelled, and any other integers are the labels. Unless the graph tells which, the samples do.
func labelsOf(in *graph.Node) (*graph.Node, error) {
	in, err := oneChannel(in)
	switch {
	case err != nil || in.Kind == graph.Labels:
		return in, err
	case in.IsMask:
		return components(in, region.Numbered, true), nil
	}
	stored := region.Stored{Type: in.Type}
	switch {
	case slices.ContainsFunc(in.Nodes(), func(n *graph.Node) bool { return n.Effect > graph.Selects }):
		stored.Type = dtype.Float32
		fallthrough
	case in.Type.IsFloat():
		stored.Gap = gapOf(in)
	case len(in.In) > 0:
		in = in.GapsAsZero()
		in.Storage, stored.Rounded = in.Type, in.Type.Size() == 4
	}
	out := exactly("stored labels", stored, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		return storedLabels(env, in, stored, src[0])
	}, in)
	if planes := out.Planes; isWideLeaf(in) {
		out.Planes = func(m ...graph.Image) graph.Image { return planes(graph.Image{Colour: []*graph.Plane{m[0].Bits}}) }
	}
	return out.AsLabels(), nil
}

// isWideLeaf reports whether n is a stored image of integers that floats would round.
func isWideLeaf(n *graph.Node) bool { return len(n.In) == 0 && !n.Type.IsFloat() && n.Type.Size() == 4 }

// storedLabels is the Go form of the kernel "stored labels".
func storedLabels(env graph.Env, in *graph.Node, stored region.Stored, plane graph.Field) (out graph.Field, err error) {
	switch {
	case stored.Type.IsFloat():
		if out, err = foreground(env, in, plane, false); err != nil {
			return out, err
		}
	case isWideLeaf(in):
		out = env.Like(plane)
		copy(out.Pix, plane.Pix)
	default:
		out = env.Like(plane)
		_, most := stored.Type.Range()
		labels, scale, bits := wordsOf(out), float64(stored.Type.FullScale()), uint32(math.MaxUint32)>>(32-8*stored.Type.Size())
		for i, v := range plane.Pix {
			labels[i] = uint32(int64(min(math.Round(float64(v)*scale), most))) & bits
		}
	}
	var negated, greatest uint32
	for _, label := range wordsOf(out) {
		negated, greatest = max(negated, -label), max(greatest, label)
	}
	if isMask, err := stored.IsMask(-negated, greatest); err != nil || !isMask {
		return out, err
	}
	return out, region.Components{Corners: true}.Label(env.Context, wordsOf(out), sizeOf(in))
}

// within returns the labels that lie on the foreground of a mask.
func within(labels, mask *graph.Node) (*graph.Node, error) {
	mask, err := oneChannel(mask)
	if err != nil {
		return nil, err
	}
	return exactly("mask labels", gapOf(mask), 0, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		out, err := foreground(env, mask, src[1], false)
		for i, bits := range wordsOf(out) {
			if bits != 0 {
				out.Pix[i] = src[0].Pix[i]
			}
		}
		return out, err
	}, labels, mask).AsLabels(), nil
}
