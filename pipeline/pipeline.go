package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Pipeline is a chain of stages with a border rule and an output depth. It
// never changes: the With methods return copies.
type Pipeline struct {
	chain   stage.Chain
	border  imageops.Border
	depth   *imageops.Depth // nil keeps the input's
	unfused bool
	// levels holds the numbers of the graph's first tables, if they are fixed.
	levels [][]float32
	// endsAtTable cuts the graph at the next table, in order to measure it.
	endsAtTable bool
}

// New returns the pipeline of the stages, or the first bad parameter among them
// as a [cl.ErrArgument]. With no stages it only converts to the output's depth.
func New(stages ...imageops.Stage) (*Pipeline, error) {
	p := &Pipeline{chain: chainOf(stages)}
	if err := p.chain.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", cl.ErrArgument, err)
	}
	return p, nil
}

func chainOf(stages []imageops.Stage) stage.Chain {
	chain := make(stage.Chain, len(stages))
	for i, s := range stages {
		chain[i] = stage.CallOf(s)
	}
	return chain
}

// String returns the chain as [Parse] reads it, without parameters that have
// their defaults.
func (p *Pipeline) String() string { return p.chain.String() }

// WithBorder returns the pipeline with another border rule than clamp.
func (p *Pipeline) WithBorder(rule imageops.Border) *Pipeline {
	changed := *p
	changed.border = rule
	return &changed
}

// WithDepth returns the pipeline with an output depth in place of the input's.
func (p *Pipeline) WithDepth(depth imageops.Depth) *Pipeline {
	changed := *p
	changed.depth = &depth
	return &changed
}

// Unfused returns the pipeline that stores the result of every stage. It gives
// the same picture more slowly, which shows what fusion is worth.
func (p *Pipeline) Unfused() *Pipeline {
	changed := *p
	changed.unfused = true
	return &changed
}

// Step is a stage of a pipeline, and the pipeline that ends with it.
type Step struct {
	Stage    string // the stage's name
	Pipeline *Pipeline
}

// Steps returns a step for each stage outside brackets, with presets expanded.
func (p *Pipeline) Steps() []Step {
	chain := p.chain.Expanded()
	steps := make([]Step, len(chain))
	for i, c := range chain {
		prefix := *p
		prefix.chain = chain[:i+1]
		steps[i] = Step{Stage: c.Spec().Name, Pipeline: &prefix}
	}
	return steps
}

// Output returns the shape of the result for an input of the given shape. The
// error wraps [imageops.ErrShape] if the chain cannot take that input, as when
// a second picture has another size.
func (p *Pipeline) Output(in imageops.Shape) (imageops.Shape, error) {
	root, err := p.graph(in)
	if err != nil {
		return imageops.Shape{}, err
	}
	return p.shapeOf(root, in), nil
}

func (p *Pipeline) shapeOf(root *graph.Node, in imageops.Shape) imageops.Shape {
	return imageops.Shape{Width: root.Width, Height: root.Height, Channels: root.Channels, Depth: p.depthFor(in)}
}

func (p *Pipeline) depthFor(in imageops.Shape) imageops.Depth { return *cmp.Or(p.depth, &in.Depth) }

func (p *Pipeline) rule() border.Rule { return border.Rule(p.border) }

// check reports a bad setting.
func (p *Pipeline) check() error {
	switch {
	case p == nil:
		return fmt.Errorf("%w: the pipeline is nil", cl.ErrArgument)
	case !border.ForImages.Has(int(p.border)):
		return fmt.Errorf("%w: %v is not a border rule", cl.ErrArgument, p.border)
	case p.depth != nil && p.depth.Size() == 0:
		return fmt.Errorf("%w: %v is not a depth", imageops.ErrShape, *p.depth)
	}
	return nil
}

// graph returns what the chain computes from an input of the given shape.
func (p *Pipeline) graph(in imageops.Shape) (*graph.Node, error) {
	if err := cmp.Or(p.check(), in.Check()); err != nil {
		return nil, err
	}
	input := &graph.Node{Label: "input", Width: in.Width, Height: in.Height, Channels: in.Channels, Peak: 1}
	if in.Depth == imageops.Float32 {
		input.Peak = math.Inf(1)
	}
	root, err := p.chain.Build(input)
	if err != nil {
		return nil, err
	}
	for i, table := range root.Tables() {
		if i < len(p.levels) {
			table.Fix(p.levels[i])
		} else if p.endsAtTable {
			return table, nil
		}
	}
	return root, nil
}

// hostGraph is graph, for a chain that has a Go form.
func (p *Pipeline) hostGraph(in imageops.Shape) (*graph.Node, error) {
	root, err := p.graph(in)
	if err != nil {
		return nil, err
	}
	return root, p.chain.Walk(func(c stage.Call, _, _ int) error {
		if c.Spec().DeviceOnly {
			return fmt.Errorf("the stage %s has no Go form: %w", c.Spec().Name, errors.ErrUnsupported)
		}
		return nil
	})
}
