// Package host runs a chain in plain Go, on all cores: a plane at a time, in
// float32, in strips where the stages allow. Devices' results are judged against it.
package host

import (
	"context"
	"image"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Run computes root into out. Its one leaf without a picture stands for input.
func Run(ctx context.Context, root *graph.Node, out, input *imageops.Image) error {
	p := lower(root, input)
	if s, suit := stripsFor(p, out.Shape); suit && !out.IsVolume() {
		if err := checkMemory(p, s.share(), 0); err != nil {
			return err
		}
		return s.run(ctx, p, out)
	}
	if err := checkMemory(p, 1, 0); err != nil {
		return err
	}
	m := newMachine(ctx, root.Scope)
	return evaluate(p, m.evaluator(m.load, func(channel int, f graph.Field) error {
		return m.store(out, channel, allRows(out), f.Pix)
	}))
}

// program is a chain as one graph of planes.
type program struct {
	*graph.Scope
	outputs []*graph.Plane
	leaves  map[*graph.Plane]channel
	samples map[*graph.Plane]int // about how many each plane has
}

// order returns the planes, each after its inputs.
func (p program) order() []*graph.Plane {
	return graph.Sorted(func(p *graph.Plane) []*graph.Plane { return p.In }, p.outputs...)
}

// noteSize records the size of the planes that a node has just added.
func (p program) noteSize(planes []*graph.Plane, node *graph.Node) {
	for _, plane := range planes {
		if _, known := p.samples[plane]; known {
			continue
		}
		if p.samples[plane] = node.Width * node.Height * node.Slices; node.Kind == graph.Table {
			p.samples[plane] = 0
		}
		p.noteSize(plane.In, node)
	}
}

// channel is one channel of a stored image.
type channel struct {
	image *imageops.Image
	index int
	bits  bool // 32-bit integers are not converted
	// view shows a part of the image of that size, and nothing outside it.
	view graph.View
	size image.Point
}

func lower(root *graph.Node, input *imageops.Image) program {
	p := program{Scope: root.Scope, leaves: map[*graph.Plane]channel{}, samples: map[*graph.Plane]int{}}
	images := map[*graph.Node]graph.Image{}
	for _, node := range root.Nodes() {
		leaf, view := node, graph.From(image.Point{})
		// A stored image is cropped and flipped as it is loaded.
		if len(node.In) == 1 && len(node.In[0].In) == 0 && node.View != nil && node.View.Shows(node.Bounds()).In(node.In[0].Bounds()) {
			leaf, view = node.In[0], *node.View
		} else if len(node.In) > 0 {
			var in []graph.Image
			for _, from := range node.In {
				in = append(in, images[from])
			}
			images[node] = node.Planes(in...)
			p.noteSize(images[node].Planes(), node)
			continue
		}
		stored := input
		if picture, ok := leaf.Picture.(*imageops.Image); ok {
			stored = picture
		}
		planes := make([]*graph.Plane, node.Channels)
		for c := range planes {
			planes[c] = &graph.Plane{}
			p.leaves[planes[c]] = channel{stored, c, node.Bits != 0, view, node.Bounds().Max}
		}
		m := graph.ImageOf(planes, node.Alpha)
		if stored.Depth == imageops.Int32 || stored.Depth == imageops.Uint32 {
			m.Bits = &graph.Plane{}
			p.leaves[m.Bits], planes = channel{stored, 0, true, view, node.Bounds().Max}, append(planes[:len(planes):len(planes)], m.Bits)
		}
		images[node] = m
		p.noteSize(planes, node)
	}
	p.outputs = images[root].Planes()
	return p
}

// evaluator says how to compute planes as values of type V.
type evaluator[V any] struct {
	load    func(channel) (V, error)
	apply   func(op *graph.Op, in ...V) (V, error)
	result  func(channel int, v V) error
	release func(V)
}

// evaluate computes each plane once, depth first, and releases it after its
// last use. Few planes are then alive at a time, however long the chain.
func evaluate[V any](p program, e evaluator[V]) error {
	order := p.order()
	uses := map[*graph.Plane]int{}
	for _, plane := range order {
		for _, in := range plane.In {
			uses[in]++
		}
	}
	values := map[*graph.Plane]V{}
	releaseIfDone := func(plane *graph.Plane) {
		if uses[plane] == 0 {
			e.release(values[plane])
			delete(values, plane)
		}
	}
	for _, plane := range order {
		var err error
		if plane.Op == nil {
			values[plane], err = e.load(p.leaves[plane])
		} else {
			in := make([]V, len(plane.In))
			for i, from := range plane.In {
				in[i] = values[from]
			}
			values[plane], err = e.apply(plane.Op, in...)
		}
		for c, output := range p.outputs {
			if output == plane && err == nil {
				err = e.result(c, values[plane])
			}
		}
		if err != nil {
			return err
		}
		for _, from := range plane.In {
			uses[from]--
			releaseIfDone(from)
		}
		releaseIfDone(plane)
	}
	return nil
}

// machine applies ops to fields, and reuses the memory of released ones.
type machine struct {
	env   graph.Env
	bits  bool // as for a channel, of the output
	spare [][]float32
}

func newMachine(ctx context.Context, scope *graph.Scope) *machine {
	m := &machine{bits: scope.Bits != 0}
	m.env = graph.Env{Context: ctx, Border: scope.Border, NewField: m.newField}
	return m
}

func (m *machine) newField(width, height int) graph.Field {
	for i, pix := range m.spare {
		if n := width * height; n <= cap(pix) && cap(pix) <= 2*n {
			m.spare = append(m.spare[:i], m.spare[i+1:]...)
			return graph.Field{Width: width, Height: height, Pix: pix[:width*height]}
		}
	}
	m.spare = nil // the size has changed, and these would only hold memory
	return graph.Field{Width: width, Height: height, Pix: make([]float32, width*height)}
}

func (m *machine) evaluator(load func(channel) (graph.Field, error), result func(int, graph.Field) error) evaluator[graph.Field] {
	return evaluator[graph.Field]{load: load, apply: m.apply, result: result, release: m.release}
}

func (m *machine) release(f graph.Field) { m.spare = append(m.spare, f.Pix) }

func (m *machine) apply(op *graph.Op, in ...graph.Field) (graph.Field, error) {
	switch {
	case op.Whole == nil:
		return m.byRows(op, in)
	case op.Deep || len(in) == 0 || in[0].Slices() == 1:
		return op.Whole(m.env, in...)
	}
	return m.bySlices(op, in)
}

// byRows applies a point or window op.
func (m *machine) byRows(op *graph.Op, in []graph.Field) (graph.Field, error) {
	result := m.env.Like(in[0])
	out, src := result, in[0]
	if op.Deep {
		src.Width, src.Height = src.Width*src.Height, src.Slices()
		out.Width = src.Width
	}
	return result, m.env.Rows(out.Width, len(out.Pix)/out.Width, func(from, to int) {
		rowsAt := pointRows(in)
		if op.Window {
			rowsAt = windowRows(src, op.RadiusX, op.RadiusY, m.env.Border)
		}
		for y := from; y < to; y++ {
			op.Row(out.Row(y), rowsAt(y))
		}
	})
}

// bySlices applies a whole op to each slice of a volume. A table serves them all.
func (m *machine) bySlices(op *graph.Op, in []graph.Field) (out graph.Field, err error) {
	count := in[0].Slices()
	for z := range count {
		parts := slices.Clone(in)
		for i, f := range in {
			if f.Slices() == count {
				parts[i] = f.Slice(z)
			}
		}
		slice, err := op.Whole(m.env, parts...)
		if err != nil {
			return out, err
		}
		if z == 0 {
			out = m.newField(slice.Width, slice.Height*count)
			out.Height = slice.Height
		}
		copy(out.Slice(z).Pix, slice.Pix)
		m.release(slice)
	}
	return out, nil
}
