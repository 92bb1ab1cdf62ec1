// Package build turns a chain into the typed graph for one shape of input: it makes the
// leaves, has the stages add their nodes, and ends with the conversion to the output's depth.
package build

import (
	"cmp"
	"fmt"
	"image"
	"math"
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
	// Labels takes the chain's result as labels, as a stage that needs them would.
	Labels bool
	// Decide tells the units of floats, where they matter: those of a second picture, or if
	// picture is nil those of the input. If Decide is nil, they are fractions.
	Decide func(name string, picture *imageops.Image) (imageops.Units, error)
	// ToSRGB is [graph.Scope.ToSRGB]. A chain with srgb or over needs it.
	ToSRGB func(leaf *graph.Node, isGrey bool) (*graph.Conversion, error)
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
	r.Depth = g.Output.Depth
	scope := graph.Scope{Bits: dtype.ForImages[r.Depth]}
	if noData := g.Result.NoData; noData != nil {
		scope.NoData = new(heldMark(scope.Bits, *noData))
		scope.Gap = math.Float32bits(graph.BitsOf(*scope.NoData))
	}
	return newGraph(chain, r, scope)
}

// needsBits reports whether the graph only copies integers, some of 32 bits, which floats would round.
func (g *Graph) needsBits(in imageops.Shape) bool {
	isWide := func(d imageops.Depth) bool { return d == imageops.Int32 || d == imageops.Uint32 }
	return g.Effect <= graph.Selects && g.Result.Bits == 0 && isWide(g.Output.Depth) &&
		(isWide(in.Depth) || slices.ContainsFunc(g.Pictures, func(p *imageops.Image) bool { return isWide(p.Depth) }))
}

func newGraph(chain stage.Chain, r Request, scope graph.Scope) (*Graph, error) {
	g := &Graph{}
	scope.Border, scope.BorderGiven, scope.ToSRGB = r.Border, r.BorderGiven, r.ToSRGB
	scope.Picture = func(name string, picture image.Image, units graph.Units) *graph.Node {
		img := picture.(*imageops.Image)
		g.Pictures = append(g.Pictures, img)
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
	if r.Labels {
		if g.Result, err = stage.LabelsOf(g.Result); err != nil {
			return nil, fmt.Errorf("the objects to measure: %w", err)
		}
		g.Result.Label = cmp.Or(g.Result.Label, "label")
	}
	for _, n := range g.Result.Nodes() {
		g.Effect = max(g.Effect, n.Effect)
	}
	g.Output = ShapeOf(g.Result.Value, cmp.Or(r.Depth, imageops.Depth(g.Result.Type.Depth())))
	return g, g.finish(r.Input)
}

// leaf completes the node of a stored image.
func leaf(n *graph.Node, s imageops.Shape) *graph.Node {
	element := dtype.ForImages[s.Depth]
	n.Value = graph.Value{Type: element, Width: s.Width, Height: s.Height, Slices: max(s.Slices, 1), Spacing: cmp.Or(s.Spacing, 1), Channels: s.Channels, Alpha: s.HasAlpha()}
	if n.Reduced = graph.Reduction(s.Reduced); s.Labels && n.Bits == 0 {
		return n.AsLabels()
	}
	least, most := element.Range()
	n.Leaf, n.Span = n, graph.Span{Low: least, High: most / float64(element.FullScale())}
	if element.IsCounts() {
		n.Units = graph.Counts
	} else if !element.IsFloat() {
		n.Units = graph.Fraction
	}
	noData, has := s.NoData.Value()
	if has = has && holds(element, noData); has {
		n.NoData = cmp.Or(n.NoData, &noData)
	}
	label := "convert"
	switch {
	case n.Bits != 0:
		n = n.AsBits(noData, has)
	case has:
		n, label = n.MarkGaps(noData), "no-data"
	}
	for _, made := range n.Nodes()[1:] {
		made.Label = cmp.Or(made.Label, label)
	}
	return n
}

// ShapeOf returns the shape of an image that stores a value at some depth.
func ShapeOf(v graph.Value, depth imageops.Depth) imageops.Shape {
	s := imageops.Shape{Width: v.Width, Height: v.Height, Channels: v.Channels, Depth: depth, NoAlpha: v.Channels%2 == 0 && !v.Alpha}
	if s.Labels = v.Kind == graph.Labels && depth == imageops.Uint32; v.Spacing != 1 {
		s.Spacing = v.Spacing
	}
	return s.WithSlices(v.Slices)
}

// finish sets the root: the result in the output's units, with its gaps marked.
func (g *Graph) finish(in imageops.Shape) error {
	n, as := g.Result, dtype.ForImages[g.Output.Depth]
	if n.Kind == graph.Labels && as != dtype.Uint32 {
		n = n.LabelsAs(as, true)
	} else if !n.Type.IsFloat() && !as.IsFloat() && n.Type.IsCounts() != as.IsCounts() {
		by := n.Type.FullScale() / as.FullScale() // the stored values stay
		alphaBy := by
		// But in 16 bits, signed or not, opaque is the highest level.
		if n.Type == dtype.Int16 && as == dtype.Uint16 {
			alphaBy = 1.0 / math.MaxInt16
		} else if n.Type == dtype.Uint16 && as == dtype.Int16 {
			alphaBy = math.MaxInt16
		}
		n = n.Scaled(by, alphaBy)
	}
	if n.Gaps {
		mark := heldMark(as, *n.NoData)
		if scale := float64(as.FullScale()); g.Result.IsMask && scale > 1 && (mark == 0 || mark == scale) {
			mark = (scale + 1) / 2 // a mask needs both of those
		}
		if slices.ContainsFunc(g.Result.Nodes(), isDistance) && g.Result.Span.Low >= 0 && mark >= 0 && holds(as, -1) {
			mark = -1 // which is no distance
		}
		if n.Bits == 0 {
			if _, most := as.Range(); !as.IsFloat() {
				mark = min(float64(float32(mark)), most) // it passes through a plane of floats
			}
			// Where samples are only copied, one that equals the mark is a border's zero, and no data.
			differs := func(p *imageops.Image) bool { return p.NoData != in.NoData }
			n = n.StoreGaps(as, mark, g.Effect <= graph.Selects && g.Result.Type == as && !slices.ContainsFunc(g.Pictures, differs))
		}
		g.Output.NoData = imageops.NoDataValue(mark)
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

// heldMark returns the no-data value of an output: the input's if its type can hold that,
// and otherwise the type's least.
func heldMark(as dtype.Type, noData float64) float64 {
	if least, _ := as.Range(); !holds(as, noData) {
		return least
	}
	return noData
}
