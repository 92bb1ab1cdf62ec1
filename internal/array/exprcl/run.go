// Package exprcl runs a fused kernel on an OpenCL device.
//
// The schedules, the operations and the reductions are written in the .cl files, of which
// vectors.cl is the one to read first. Only the lines that name a kernel's own loads and
// steps are generated. Lengths, offsets, strides and constants are arguments.
package exprcl

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A Runner launches kernels in a queue, for one goroutine at a time.
type Runner struct {
	q        *cl.Queue
	info     cl.Info
	programs map[key]*cl.Program // which spares a repeated kernel the making of its source
}

// A key tells programs apart.
type key struct {
	form
	steps string
}

// NewRunner returns a runner for a queue.
func NewRunner(q *cl.Queue) *Runner {
	return &Runner{q: q, info: q.Device().Info(), programs: map[key]*cl.Program{}}
}

// Source returns the generated part of a kernel's program.
func (r *Runner) Source(ctx context.Context, k *expr.Kernel) string {
	p := newPlan(k, r.info, schedule.For(ctx, r.q.Device()), launch.LimitsOf(r.info))
	return p.declarations() + p.functions()
}

// Run enqueues a kernel. It waits only for one with checked steps.
func (r *Runner) Run(ctx context.Context, k *expr.Kernel) (err error) {
	var fault *cl.Buffer[int32]
	if isChecked(k) {
		if fault, err = cl.Get[int32](ctx, r.q.Device().Pool(), r.q, 1); err != nil {
			return err
		}
		defer fault.Close()
		if _, err := fault.Fill(r.q, 0); err != nil {
			return err
		}
	}
	settings := schedule.For(ctx, r.q.Device())
	_, err = launch.Fit(launch.LimitsOf(r.info), func(limits launch.Limits) (none struct{}, _ error) {
		return none, r.enqueue(ctx, newPlan(k, r.info, settings, limits), settings, fault)
	})
	if err != nil || fault == nil {
		return err
	}
	step := make([]int32, 1) // from 1
	if err := fault.Download(ctx, r.q, step); err != nil || step[0] == 0 {
		return err
	}
	return k.Overflow(int(step[0]) - 1)
}

func isChecked(k *expr.Kernel) bool {
	return slices.ContainsFunc(k.Steps, func(s expr.Step) bool { return s.Checked })
}

func (r *Runner) enqueue(ctx context.Context, p *plan, settings schedule.Settings, fault *cl.Buffer[int32]) error {
	program, err := r.build(ctx, p)
	if err != nil {
		return err
	}
	args := p.arguments()
	if fault != nil {
		args = append(args, fault)
	}
	var partials any
	if p.parts > 1 {
		buffer, err := cl.Get[uint8](ctx, r.q.Device().Pool(), r.q, p.parts*p.units*p.totalsSize())
		if err != nil {
			return err
		}
		defer buffer.Close()
		partials = buffer
	}
	args = append(args, partials, p.units)

	group, own := launch.Exactly(p.group, 1), []any{p.turns, p.part, p.stretch}
	if !p.onCPU() {
		own = []any{p.turns, p.part, bits.TrailingZeros(uint(p.team)), arith.OneIf(p.isAligned())}
	}
	err = launch.CutUntimed(ctx, r.q, program, "fused", group, arith.CeilDiv(p.units, p.stretch), p.parts, p.cost(), slices.Concat(args, own)...)
	if err != nil || p.parts == 1 {
		return err
	}
	groups := p.units
	if args = append(args, p.parts); !p.onCPU() {
		team := p.teamFor(p.parts, settings)
		groups, args = arith.CeilDiv(p.units, p.group/team), append(args, bits.TrailingZeros(uint(team)))
	}
	return launch.CutUntimed(ctx, r.q, program, "merge_parts", group, groups, 1, launch.Each(p.parts*p.units, 4*p.totalsSize(), p.totalsSize()), args...)
}

func (r *Runner) build(ctx context.Context, p *plan) (program *cl.Program, err error) {
	k := p.key()
	if program = r.programs[k]; program == nil {
		if program, err = p.program().Build(ctx, r.q.Device()); err != nil {
			return nil, err
		}
		r.programs[k] = program
	}
	return program, nil
}

// key covers all that [plan.program] reads.
func (p *plan) key() key {
	text := make([]byte, 0, 256)
	add := func(numbers ...int) {
		for _, n := range numbers {
			text = binary.AppendVarint(text, int64(n))
		}
	}
	add(len(p.Shape), p.Kept, p.Inputs, len(p.Steps), len(p.Stores))
	for _, s := range p.Steps {
		add(int(s.Op), int(s.Type), arith.OneIf(s.Checked), s.Args[0], s.Args[1], s.Args[2], s.Access)
		if s.Generator != nil {
			text = append(append(text, s.Generator.Name...), 0)
		}
	}
	for _, s := range p.Stores {
		add(s.Step, s.Access)
	}
	for _, a := range p.Accesses {
		add(a.Memory)
		for axis := range a.Strides {
			add(int(p.strideKind(a, axis)))
		}
	}
	return key{p.form, string(text)}
}

// A strideKind is what a program knows of a stride.
type strideKind int

const (
	broadcast  strideKind = iota // it is 0, so the compiler can load and compute once
	contiguous                   // it is 1, and along the lanes
	argument
)

func (p *plan) strideKind(a expr.Access, axis int) strideKind {
	switch stride := a.Strides[axis]; {
	case stride == 0:
		return broadcast
	case stride == 1 && axis == p.laneAxis:
		return contiguous
	default:
		return argument
	}
}

// arguments returns the values of [plan.parameters], but for the last of a checked kernel.
func (p *plan) arguments() []any {
	args := make([]any, 0, 32)
	for _, m := range p.Memory {
		args = append(args, m.Buffer)
	}
	for _, side := range p.Shape {
		args = append(args, side)
	}
	p.eachAccess(func(a expr.Access, _ int) {
		args = append(args, a.Offset)
		for axis, stride := range a.Strides {
			if p.strideKind(a, axis) == argument {
				args = append(args, stride)
			}
		}
	})
	for _, s := range p.Steps {
		switch s.Op {
		case expr.Constant:
			args = append(args, constant(s.Type, p.Words[s.Word]))
		case expr.Generate:
			args = append(args, p.Words[s.Word], p.Words[s.Word+1])
		}
	}
	return args
}

func constant(t dtype.Type, word uint64) any {
	switch t {
	case dtype.Float32:
		return float32(math.Float64frombits(word))
	case dtype.Float64:
		return math.Float64frombits(word)
	case dtype.Int64:
		return int64(word)
	case dtype.Int32:
		return int32(word)
	case dtype.Uint32:
		return uint32(word)
	default:
		return uint8(word)
	}
}
