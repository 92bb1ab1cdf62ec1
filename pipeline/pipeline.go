package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/host"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Pipeline is a chain of stages with a border rule and an output depth. It
// never changes: the With methods return copies.
type Pipeline struct {
	chain   stage.Chain
	border  *imageops.Border // nil is clamp, but leaves a turn's corners blank
	depth   *imageops.Depth  // nil keeps the result's own
	units   imageops.Units   // of a float input
	profile imageops.Profile // of the input
	surveys *sync.Map        // the units that each second picture's values show
	unfused bool
	labels  bool // the result is taken as labels
	// levels holds the numbers of the graph's first tables, if they are fixed.
	levels [][]float32
	tables []string // the kinds of all its tables, which depend on the type of the samples
	// endsAtTable cuts the graph at the next table, in order to measure it.
	endsAtTable bool
}

// New returns the pipeline of the stages, or the first bad parameter among them
// as a [cl.ErrArgument]. With no stages it only converts to the output's depth.
func New(stages ...imageops.Stage) (*Pipeline, error) {
	p := newPipeline(chainOf(stages))
	if err := p.chain.Check(); err != nil {
		return nil, fmt.Errorf("%w: %w", cl.ErrArgument, err)
	}
	return p, nil
}

func newPipeline(chain stage.Chain) *Pipeline { return &Pipeline{chain: chain, surveys: new(sync.Map)} }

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

// WithBorder returns the pipeline with a border rule. Without one, windows clamp and the
// corners of a turn are blank.
func (p *Pipeline) WithBorder(rule imageops.Border) *Pipeline {
	changed := *p
	changed.border = &rule
	return &changed
}

// WithDepth returns the pipeline with an output depth in place of the result's own.
// Between signed or 32-bit integers and any other integers, samples keep their stored values.
// Apply refuses data that the depth would flatten, with [imageops.ErrRange].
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
	chains, names := p.chain.Prefixes()
	steps := make([]Step, len(chains))
	for i, chain := range chains {
		prefix := *p
		prefix.chain = chain
		steps[i] = Step{Stage: names[i], Pipeline: &prefix}
	}
	return steps
}

// Output returns the shape of the result for an input of the given shape. The
// error wraps [imageops.ErrShape] if the chain cannot take that input, as when
// a second picture has another size, and [imageops.ErrRange] if a level lies so far
// outside the samples' range that the result would be blank.
func (p *Pipeline) Output(in imageops.Shape) (imageops.Shape, error) {
	g, err := p.graph(in)
	if err != nil {
		return imageops.Shape{}, err
	}
	return g.Output, nil
}

// check reports a bad setting.
// TimeOnHost returns about how long one core takes over an image of that shape in plain Go,
// within a factor of five or so. It runs nothing, and tells whether a device is worth opening.
func (p *Pipeline) TimeOnHost(in imageops.Shape) (time.Duration, error) {
	g, err := p.hostGraph(in)
	if err != nil {
		return 0, err
	}
	return time.Duration(min(host.Nanoseconds(g.Root), math.MaxInt64/2)), nil
}

func (p *Pipeline) check() error {
	switch {
	case p == nil:
		return fmt.Errorf("%w: the pipeline is nil", cl.ErrArgument)
	case p.border != nil && !border.ForImages.Has(int(*p.border)):
		return fmt.Errorf("%w: %v is not a border rule", cl.ErrArgument, *p.border)
	case p.units < 0 || p.units > imageops.Counts:
		return fmt.Errorf("%w: unknown %v", cl.ErrArgument, p.units)
	case p.depth != nil && p.depth.Size() == 0:
		return fmt.Errorf("%w: %v is not a depth", imageops.ErrShape, *p.depth)
	}
	return nil
}

// graph returns what the chain computes from an input of the given shape.
func (p *Pipeline) graph(in imageops.Shape) (*build.Graph, error) {
	return p.graphWith(in, func(name string, picture *imageops.Image) (imageops.Units, error) {
		if picture == nil {
			return cmp.Or(p.units, imageops.Fraction), nil // without samples; the shapes do not depend on it
		}
		return p.unitsOfPicture(name, picture)
	})
}

func (p *Pipeline) graphWith(in imageops.Shape, decide func(string, *imageops.Image) (imageops.Units, error)) (*build.Graph, error) {
	if err := cmp.Or(p.check(), in.Check()); err != nil {
		return nil, err
	}
	r := build.Request{Input: in, BorderGiven: p.border != nil, Labels: p.labels, Decide: decide, ToSRGB: p.toSRGB}
	if p.border != nil {
		r.Border = border.ForImages[*p.border]
	}
	if p.depth != nil {
		r.Depth = *p.depth
	}
	g, err := build.New(p.chain, r)
	if err != nil || p.levels == nil && !p.endsAtTable {
		return g, err
	}
	tables := g.Root.Tables()
	// A step has only the first few.
	if len(tables) > len(p.tables) || !slices.Equal(kindsOf(tables), p.tables[:len(tables)]) {
		return nil, fmt.Errorf("%w: levels that were measured on other types of sample do not suit %v", imageops.ErrShape, in)
	}
	for i, numbers := range p.levels[:min(len(p.levels), len(tables))] {
		tables[i].Fix(numbers)
	}
	if p.endsAtTable {
		g.Root = tables[len(p.levels)]
	}
	return g, nil
}

// hostGraph is graph, for a chain that has a Go form.
func (p *Pipeline) hostGraph(in imageops.Shape) (*build.Graph, error) {
	g, err := p.graph(in)
	if err != nil {
		return nil, err
	}
	return g, p.chain.Walk(func(c stage.Call, _, _ int) error {
		if c.Spec().DeviceOnly {
			return fmt.Errorf("the stage %s has no Go form: %w", c.Spec().Name, errors.ErrUnsupported)
		}
		return nil
	})
}
