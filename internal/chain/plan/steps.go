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
	b := builder{planner: newPlanner(t, r), slots: map[*graph.Node]*Slot{}}
	b.plan = &Plan{Target: t, Opaque: b.opaque[b.Root]}
	for _, n := range b.nodes {
		if !b.stored[n] {
			continue
		}
		s := &Slot{Shape: imageops.Shape{Width: n.Width, Height: n.Height, Channels: n.Channels, Depth: b.depth[n]}}
		if n.IsTable() {
			s = &Slot{Fixed: n.Fixed}
		}
		if b.slots[n] = s; s.Fixed != nil {
			continue
		}
		if len(n.In) > 0 {
			if err := b.addSteps(n); err != nil {
				return nil, err
			}
		} else if s.Picture, _ = n.Picture.(*imageops.Image); s.Picture == nil {
			b.plan.Input = s
		}
	}
	b.plan.Output = b.slots[b.Root]
	return b.plan, nil
}

// builder turns the planner's decisions into steps.
type builder struct {
	*planner
	plan  *Plan
	slots map[*graph.Node]*Slot
}

func (b builder) addSteps(n *graph.Node) error {
	if b.alone[n] {
		return b.addOwnKernel(n)
	}
	f := b.fuse(n)
	if _, isRank := n.Kernel.(graph.Rank); isRank && len(f.nodes) == 1 {
		return b.addOwnKernel(n) // there turned out to be nothing to fuse it with
	}
	step := Step{Pass: pass.Fused(b.target, f.kernel, b.slots[n].Shape), Src: b.slotsOf(f.src), Tables: b.slotsOf(f.tables), Dst: b.slots[n]}
	for _, part := range f.nodes {
		if part.EndsStage || part == n {
			step.Stages = append(step.Stages, part.Label)
		}
	}
	b.plan.Steps = append(b.plan.Steps, step)
	return nil
}

func (b builder) slotsOf(nodes []*graph.Node) (slots []*Slot) {
	for _, n := range nodes {
		slots = append(slots, b.slots[n])
	}
	return slots
}

func (b builder) addOwnKernel(n *graph.Node) (err error) {
	step := Step{Stages: []string{n.Label}, Src: b.slotsOf(n.In[:1]), Tables: b.slotsOf(n.In[1:]), Dst: b.slots[n]}
	in, out := step.Src[0].Shape, step.Dst.Shape
	switch k := n.Kernel.(type) {
	case graph.Rank:
		step.Pass, err = pass.Rank(b.target, k, in)
	case graph.Resample:
		turned := &Slot{Shape: imageops.Shape{Width: out.Height, Height: in.Width, Channels: in.Channels, Depth: imageops.Float32}}
		if n.Selects {
			turned.Shape.Depth = in.Depth
		}
		weighted := k.Weighted && n.HasAlpha() && !b.opaque[n]
		first := step
		first.Pass, first.Dst = pass.Resample(b.target, k.Y, in, turned.Shape, weighted, false), turned
		b.plan.Steps = append(b.plan.Steps, first)
		step.Pass, step.Src = pass.Resample(b.target, k.X, turned.Shape, out, false, weighted), []*Slot{turned}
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
