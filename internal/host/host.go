// Package host runs a chain in plain Go, on all cores: a plane at a time, in
// float32, with nothing fused. Devices' results are judged against it.
package host

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/border"
	"github.com/clkit-go/clkit/internal/graph"
	"github.com/clkit-go/clkit/internal/parallel"
)

// Run computes root into out. Its one leaf without a picture stands for input.
func Run(ctx context.Context, root *graph.Node, out, input *imageops.Image, rule border.Rule) error {
	p, m := lower(root, input), newMachine(ctx, rule)
	return evaluate(p, evaluator[graph.Field]{
		load:    m.load,
		apply:   m.apply,
		release: m.release,
		result:  func(channel int, f graph.Field) error { return storeChannel(ctx, out, channel, f) },
	})
}

// program is a chain as one graph of planes.
type program struct {
	outputs []*graph.Plane
	leaves  map[*graph.Plane]channel
}

// channel is one channel of a stored image.
type channel struct {
	image *imageops.Image
	index int
}

func lower(root *graph.Node, input *imageops.Image) program {
	p := program{leaves: map[*graph.Plane]channel{}}
	images := map[*graph.Node]graph.Image{}
	for _, node := range root.Nodes() {
		if len(node.In) > 0 {
			var in []graph.Image
			for _, from := range node.In {
				in = append(in, images[from])
			}
			images[node] = node.Planes(in...)
			continue
		}
		stored := input
		if picture, ok := node.Picture.(*imageops.Image); ok {
			stored = picture
		}
		planes := make([]*graph.Plane, node.Channels)
		for c := range planes {
			planes[c] = &graph.Plane{}
			p.leaves[planes[c]] = channel{stored, c}
		}
		images[node] = graph.ImageOf(planes)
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
	order := graph.Sorted(func(p *graph.Plane) []*graph.Plane { return p.In }, p.outputs...)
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
	spare [][]float32
}

func newMachine(ctx context.Context, rule border.Rule) *machine {
	m := &machine{}
	m.env = graph.Env{Context: ctx, Border: rule, NewField: m.newField}
	return m
}

func (m *machine) newField(width, height int) graph.Field {
	for i, pix := range m.spare {
		if len(pix) == width*height {
			m.spare = append(m.spare[:i], m.spare[i+1:]...)
			return graph.Field{Width: width, Height: height, Pix: pix}
		}
	}
	m.spare = nil // the size has changed, and these would only hold memory
	return graph.Field{Width: width, Height: height, Pix: make([]float32, width*height)}
}

func (m *machine) release(f graph.Field) { m.spare = append(m.spare, f.Pix) }

func (m *machine) apply(op *graph.Op, in ...graph.Field) (graph.Field, error) {
	if op.Whole != nil {
		return op.Whole(m.env, in...)
	}
	out := m.newField(in[0].Width, in[0].Height)
	return out, parallel.For(m.env.Context, out.Height, graph.RowsPerTask(out.Width), func(from, to int) {
		rowsAt := pointRows(in)
		if op.Window {
			rowsAt = windowRows(in[0], op.RadiusX, op.RadiusY, m.env.Border)
		}
		for y := from; y < to; y++ {
			op.Row(out.Row(y), rowsAt(y))
		}
	})
}
