package plan

import (
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// New plans the request for the target. It compiles none of the passes.
func New(t target.Target, r Request) (*Plan, error) {
	t.Border = r.Root.Border
	b := builder{planner: newPlanner(t, r), slots: map[*graph.Node]*Slot{}}
	b.plan = &Plan{Target: t, Opaque: b.opaque[b.Root]}
	for _, n := range b.nodes {
		if !b.stored[n] {
			continue
		}
		s := &Slot{Shape: build.ShapeOf(n.Value, b.depth[n])}
		if n.Kind == graph.Table {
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
	if worksAsStored(n) && len(f.nodes) == 1 && (n.View == nil || b.depth[n] == b.depth[n.In[0]]) {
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

// addOwnKernel asks the node's kernel for its passes.
func (b builder) addOwnKernel(n *graph.Node) error {
	step := Step{Stages: []string{n.Label}}
	work := pass.Work{Target: b.targetFor(n), Out: b.slots[n].Shape, Opaque: b.opaque[n], Tally: n == b.Root && n.Kind == graph.Table}
	for _, in := range n.In {
		if s := b.slots[in]; in.Kind == graph.Table {
			step.Tables = append(step.Tables, s)
		} else {
			step.Src, work.In = append(step.Src, s), append(work.In, s.Shape)
		}
	}
	parts, err := pass.For(n.Kernel, work)
	for i, part := range parts {
		step.Pass, step.Scratch, step.Dst = part.Pass, part.Scratch, &Slot{Shape: part.Out}
		if i == len(parts)-1 {
			step.Dst = b.slots[n]
		}
		b.plan.Steps = append(b.plan.Steps, step)
		step.Src = []*Slot{step.Dst}
	}
	return err
}
