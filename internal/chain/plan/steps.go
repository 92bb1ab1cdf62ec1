package plan

import (
	"fmt"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// New plans the request for the target. It compiles none of the passes.
func New(t target.Target, r Request) (*Plan, error) {
	b := builder{planner: newPlanner(t, r), slots: map[*graph.Node]*slot{}}
	b.plan = &Plan{Target: t, Opaque: b.opaque[b.Root]}
	for _, n := range b.nodes {
		if !b.stored[n] {
			continue
		}
		s := &slot{shape: imageops.Shape{Width: n.Width, Height: n.Height, Channels: n.Channels, Depth: b.depth[n]}}
		if n.IsTable() {
			s = &slot{fixed: n.Fixed}
		}
		if b.slots[n] = s; s.fixed != nil {
			continue
		}
		if len(n.In) > 0 {
			if err := b.addSteps(n); err != nil {
				return nil, err
			}
		} else if s.picture, _ = n.Picture.(*imageops.Image); s.picture == nil {
			b.plan.input = s
		}
	}
	b.plan.output = b.slots[b.Root]
	b.plan.footprint = b.plan.measureFootprint()
	return b.plan, nil
}

// builder turns the planner's decisions into steps.
type builder struct {
	*planner
	plan  *Plan
	slots map[*graph.Node]*slot
}

func (b builder) addSteps(n *graph.Node) error {
	if b.alone[n] {
		return b.addOwnKernel(n)
	}
	f := b.fuse(n)
	if _, isRank := n.Kernel.(graph.Rank); isRank && len(f.nodes) == 1 {
		return b.addOwnKernel(n) // there turned out to be nothing to fuse it with
	}
	step := Step{Pass: pass.Fused(b.target, f.kernel, b.slots[n].shape), src: b.slotsOf(f.src), tables: b.slotsOf(f.tables), dst: b.slots[n]}
	for _, part := range f.nodes {
		if part.EndsStage || part == n {
			step.stages = append(step.stages, part.Label)
		}
	}
	b.plan.Steps = append(b.plan.Steps, step)
	return nil
}

func (b builder) slotsOf(nodes []*graph.Node) (slots []*slot) {
	for _, n := range nodes {
		slots = append(slots, b.slots[n])
	}
	return slots
}

func (b builder) addOwnKernel(n *graph.Node) (err error) {
	step := Step{stages: []string{n.Label}, src: b.slotsOf(n.In[:1]), tables: b.slotsOf(n.In[1:]), dst: b.slots[n]}
	in, out := step.src[0].shape, step.dst.shape
	switch k := n.Kernel.(type) {
	case graph.Rank:
		step.Pass, err = pass.Rank(b.target, k, in)
	case graph.Resample:
		turned := &slot{shape: imageops.Shape{Width: out.Height, Height: in.Width, Channels: in.Channels, Depth: imageops.Float32}}
		if n.Selects {
			turned.shape.Depth = in.Depth
		}
		weighted := k.Weighted && n.HasAlpha() && !b.opaque[n]
		first := step
		first.Pass, first.dst = pass.Resample(b.target, k.Y, in, turned.shape, weighted, false), turned
		b.plan.Steps = append(b.plan.Steps, first)
		step.Pass, step.src = pass.Resample(b.target, k.X, turned.shape, out, false, weighted), []*slot{turned}
	case graph.Convolution:
		step.Pass = pass.Convolve(b.target, k, in, out)
	case graph.Warp:
		step.Pass = pass.Warp(b.target, k, in, out)
	case graph.Percentiles:
		step.Pass = pass.Percentiles(b.target, k, in)
	case graph.Histogram:
		step.Pass = pass.Histogram(b.target, k, in)
	case graph.Lookup:
		step.Pass = pass.Lookup(b.target, in, out)
	default:
		err = fmt.Errorf("%s: no pass runs a %T", n.Label, k)
	}
	if n == b.Root && n.IsTable() {
		step.Pass = pass.NewCounter(b.target, n.Kernel, in)
	}
	b.plan.Steps = append(b.plan.Steps, step)
	return err
}
