// Package build turns a chain into the typed graph for one shape of input: it makes the
// leaves, has the stages add their nodes, and ends with the conversion to the output's depth.
package build

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Request is all that a graph depends on, besides its chain.
type Request struct {
	Input       imageops.Shape
	Depth       imageops.Depth // of the output; 0 for the result's own
	Border      border.Rule
	BorderGiven bool
	// Decide tells the units of floats, where they matter: those of a second picture, or if
	// picture is nil those of the input. If Decide is nil, they are fractions.
	Decide func(name string, picture *imageops.Image) (imageops.Units, error)
}

// Graph is what a chain computes.
type Graph struct {
	Root   *graph.Node // the output
	Result *graph.Node // the last stage's, before it is converted to the output's depth
	Output imageops.Shape
	Effect graph.Effect // the furthest that any stage goes
	// Pictures holds the second pictures.
	Pictures []*imageops.Image
}

// New builds the graph of a checked chain.
func New(chain stage.Chain, r Request) (*Graph, error) {
	g, err := newGraph(chain, r, graph.Scope{Gap: graph.NaNGap})
	if err != nil || !g.needsBits(r.Input) {
		return g, err
	}
	noData, _ := r.Input.NoData.Value()
	return newGraph(chain, r, graph.Scope{Bits: dtype.ForImages[r.Input.Depth], Gap: uint32(int64(noData))})
}

// needsBits reports whether the graph only copies 32-bit integers, which floats would round.
func (g *Graph) needsBits(in imageops.Shape) bool {
	isWide := func(d imageops.Depth) bool { return d == imageops.Int32 || d == imageops.Uint32 }
	differs := func(p *imageops.Image) bool { return p.Depth != in.Depth || p.NoData != in.NoData }
	noData, _ := in.NoData.Value()
	return g.Effect <= graph.Selects && isWide(in.Depth) && isWide(g.Output.Depth) && !slices.ContainsFunc(g.Pictures, differs) &&
		(in.Depth == g.Output.Depth || holds(dtype.Int32, noData) && holds(dtype.Uint32, noData))
}

func newGraph(chain stage.Chain, r Request, scope graph.Scope) (*Graph, error) {
	g, noData := &Graph{}, r.Input.NoData
	scope.Border, scope.BorderGiven = r.Border, r.BorderGiven
	scope.Picture = func(name string, picture image.Image, units graph.Units) *graph.Node {
		img := picture.(*imageops.Image)
		g.Pictures, noData = append(g.Pictures, img), cmp.Or(noData, img.NoData)
		return leaf(&graph.Node{Scope: &scope, Label: name, Picture: img, Units: units}, img.Shape)
	}
	scope.Decide = func(leaf *graph.Node) (graph.Units, error) {
		if r.Decide == nil {
			return graph.Fraction, nil
		}
		picture, _ := leaf.Picture.(*imageops.Image)
		units, err := r.Decide(leaf.Label, picture)
		return graph.Units(units), err
	}
	var err error
	if g.Result, err = chain.Build(leaf(&graph.Node{Scope: &scope, Label: "input"}, r.Input)); err != nil {
		return nil, err
	}
	for _, n := range g.Result.Nodes() {
		g.Effect = max(g.Effect, n.Effect)
	}
	g.Output = ShapeOf(g.Result.Value, cmp.Or(r.Depth, imageops.Depth(g.Result.Type.Depth())))
	return g, g.finish(noData)
}

// leaf completes the node of a stored image.
func leaf(n *graph.Node, s imageops.Shape) *graph.Node {
	element := dtype.ForImages[s.Depth]
	n.Value = graph.Value{Type: element, Width: s.Width, Height: s.Height, Slices: 1, Channels: s.Channels, Alpha: s.HasAlpha()}
	least, most := element.Range()
	n.Leaf, n.Span = n, graph.Span{Low: least, High: most / float64(element.FullScale())}
	if element.IsCounts() {
		n.Units = graph.Counts
	} else if !element.IsFloat() {
		n.Units = graph.Fraction
	}
	if noData, has := s.NoData.Value(); has && holds(element, noData) {
		marked := n.MarkGaps(noData)
		marked.Label = cmp.Or(marked.Label, "no-data")
		return marked
	}
	return n
}

// ShapeOf returns the shape of an image that stores a value at some depth.
func ShapeOf(v graph.Value, depth imageops.Depth) imageops.Shape {
	return imageops.Shape{Width: v.Width, Height: v.Height, Channels: v.Channels, Depth: depth, NoAlpha: v.Channels%2 == 0 && !v.Alpha}
}

// finish sets the root: the result in the output's units, with its gaps marked.
func (g *Graph) finish(noData imageops.NoData) error {
	n, as := g.Result, dtype.ForImages[g.Output.Depth]
	switch {
	case n.Bits != 0 && n.Bits != as:
		n = n.OtherSign()
	case !n.Type.IsFloat() && !as.IsFloat() && n.Type.IsCounts() != as.IsCounts():
		n = n.Scaled(n.Type.FullScale() / as.FullScale()) // the stored values stay
	}
	if value, has := noData.Value(); has && n.Gaps {
		if n.Bits == 0 {
			value = nearestMark(as, value)
			n = n.StoreGaps(as, value)
		}
		g.Output.NoData = imageops.NoDataValue(value)
	}
	for last := n; last.Label == ""; last = last.In[0] {
		last.Label = "convert"
	}
	g.Root = n

	s := n.Span
	if isBlank := s.Low == s.High || as.FullScale() > 1 && (s.Low >= 1 || s.High <= 0); isBlank && n.Suspect != "" {
		return fmt.Errorf("%w: the output would be blank, whatever the input: %s", imageops.ErrRange, n.Suspect)
	}
	return nil
}

// holds reports whether a type has that value.
func holds(t dtype.Type, v float64) bool {
	least, most := t.Range()
	return t.IsFloat() || v >= least && v <= most && v == float64(int64(v))
}

// nearestMark returns the no-data value of an output: the input's, as far as a plane of
// floats and the output's type can hold it, and otherwise the type's least.
func nearestMark(as dtype.Type, noData float64) float64 {
	least, most := as.Range()
	switch {
	case !holds(as, noData):
		return least
	case as.IsFloat():
		return noData
	}
	return min(float64(float32(noData)), most)
}
