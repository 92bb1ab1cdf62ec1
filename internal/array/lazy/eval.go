package lazy

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/exprgo"
)

// An evaluation stores some nodes, and before each what its kernel cannot fuse.
type evaluation struct {
	on         *Device
	reductions []*node      // all that were pending at the start, and still are
	dry        *explanation // if set, kernels are described and not run
}

// Eval computes arrays of one device. On an OpenCL device it returns once the work is queued.
func Eval(ctx context.Context, arrays ...Array) error { return evaluate(ctx, arrays, nil) }

func evaluate(ctx context.Context, arrays []Array, dry *explanation) error {
	if err := Check("eval", arrays...); err != nil || len(arrays) == 0 {
		return err
	}
	if !slices.ContainsFunc(arrays, func(a Array) bool { return a.node.work.Load() != nil }) {
		return ctx.Err()
	}
	e := evaluation{on: arrays[0].node.on, dry: dry}
	select {
	case e.on.turn <- struct{}{}:
		defer func() { <-e.on.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	e.findReductions(arrays, map[*node]bool{})
	return e.storeAll(ctx, arrays)
}

func (e *evaluation) findReductions(arrays []Array, seen map[*node]bool) {
	for _, a := range arrays {
		if w := a.node.work.Load(); w != nil && !seen[a.node] {
			seen[a.node] = true
			e.findReductions(w.operands, seen)
			if w.op.Reduces() {
				e.reductions = append(e.reductions, a.node)
			}
		}
	}
}

// workOf returns nil for a node that is stored, or would be by now.
func (e *evaluation) workOf(n *node) *work {
	if e.dry != nil && e.dry.stored[n] {
		return nil
	}
	return n.work.Load()
}

func (e *evaluation) usesOf(w *work) int {
	if e.dry != nil {
		return int(w.uses.Load()) + e.dry.uses[w]
	}
	return int(w.uses.Load())
}

func (e *evaluation) storeAll(ctx context.Context, arrays []Array) error {
	for _, a := range arrays {
		if err := e.store(ctx, a.node); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) store(ctx context.Context, n *node) error {
	for w := e.workOf(n); w != nil; w = e.workOf(n) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if w.call != nil {
			return e.call(ctx, w)
		}
		if expr.Count(n.shape) == 0 {
			return e.fill(ctx, []*node{n}, func([]*storage) error { return nil })
		}
		f := e.fuse(n)
		if len(f.missing) == 0 && f.isTooLarge() {
			f.missing = e.heaviest(w)
		}
		if len(f.missing) == 0 {
			f = e.share(f)
			if f.missing = f.wantedLater(); len(f.missing) == 0 {
				return e.run(ctx, f)
			}
		}
		for _, m := range f.missing {
			if err := e.store(ctx, m); err != nil {
				return err
			}
		}
	}
	return nil
}

// heaviest returns the operand that has the most work pending, if any has some.
func (e *evaluation) heaviest(w *work) (one []*node) {
	most := 0
	for _, a := range w.operands {
		if before := e.workOf(a.node); before != nil && before.backlog.operations > most {
			one, most = []*node{a.node}, before.backlog.operations
		}
	}
	return one
}

// share adds to a reduction's kernel the other reductions that are ready, and that read or
// compute some of the same elements.
func (e *evaluation) share(f *fusion) *fusion {
	w := f.roots[0].work.Load()
	if !w.op.Reduces() {
		return f
	}
	shape := w.operands[0].Shape()
	for _, n := range e.reductions {
		other := e.workOf(n)
		if other == nil || slices.Contains(f.outputs, n) || other.reduced != w.reduced || !slices.Equal(other.operands[0].Shape(), shape) {
			continue
		}
		alone := e.fuse(n)
		overlaps := slices.ContainsFunc(alone.inputs, func(m *node) bool { return slices.Contains(f.inputs, m) }) ||
			slices.ContainsFunc(alone.fused, func(v *work) bool { return slices.Contains(f.fused, v) })
		if len(alone.missing) > 0 || alone.Passes() > 1 || !overlaps {
			continue
		}
		if both := e.fuse(append(slices.Clip(f.roots), n)...); len(both.missing) == 0 && !both.isTooLarge() && len(both.outputs) <= mostShared {
			f = both
		}
	}
	return f
}

// mostShared is the most reductions that share a pass. Each takes registers and local memory.
const mostShared = 6

func (e *evaluation) run(ctx context.Context, f *fusion) error {
	if e.dry != nil {
		e.dry.kernel(ctx, e.on, f)
	}
	return e.fill(ctx, f.outputs, func(outputs []*storage) (err error) {
		for _, n := range f.inputs {
			f.Memory = append(f.Memory, n.data.Memory)
		}
		for _, s := range outputs {
			f.Memory = append(f.Memory, s.Memory)
		}
		if e.on.queue == nil {
			err = exprgo.Run(ctx, &f.Kernel)
		} else {
			err = e.on.runner.Run(ctx, &f.Kernel)
		}
		runtime.KeepAlive(f.inputs)
		if err == nil {
			for _, w := range f.fused {
				w.uses.Add(1)
			}
		}
		return err
	})
}

func (e *evaluation) call(ctx context.Context, w *work) error {
	if err := e.storeAll(ctx, w.operands); err != nil {
		return err
	}
	if e.dry != nil {
		e.dry.line(strings.ToLower(w.call.Name), w.call.outputs)
	}
	return e.fill(ctx, w.call.outputs, func(outputs []*storage) error { return w.call.run(ctx, e.on.queue, w.operands, outputs) })
}

// fill gives nodes their memory, and counts them as stored if write succeeds.
func (e *evaluation) fill(ctx context.Context, nodes []*node, write func([]*storage) error) (err error) {
	if e.dry != nil {
		for _, n := range nodes {
			e.dry.stored[n] = true
		}
		return nil
	}
	memory := make([]*storage, len(nodes))
	for i, n := range nodes {
		if memory[i], err = e.on.allocate(ctx, n.typ, expr.Count(n.shape)); err != nil {
			return err
		}
	}
	if err := write(memory); err != nil {
		return err
	}
	for i, n := range nodes {
		n.data = memory[i]
		n.work.Store(nil)
	}
	e.reductions = slices.DeleteFunc(e.reductions, func(n *node) bool { return n.work.Load() == nil })
	return nil
}
