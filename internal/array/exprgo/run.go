// Package exprgo runs a fused kernel in plain Go, on all cores.
//
// It interprets the steps a block of elements at a time. Each step is then a tight loop, the
// cost of choosing it is shared by a thousand elements, and the values between steps stay in
// the cache.
package exprgo

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

const (
	blockSize = 1024
	taskSize  = 64 * blockSize // the least work that is worth a goroutine
	// mostParts is how many tasks may share one result. It does not depend on the cores, so
	// neither does the order of additions.
	mostParts = 256
	// depth is how many rows a reduction down columns takes at once. A column's total is then
	// loaded and stored once for so many elements, which meet in the processor's registers.
	depth = 8
	// leastPart is the fewest elements that are worth a total of their own, which must be merged.
	leastPart = 32 * depth
)

// A program sees the kernel's indices as a matrix, in whose rows memory is walked. Either each
// row has one result of a reduction, or each column has.
type program struct {
	*expr.Kernel
	byRows        bool
	rows, columns int
	shape         []int        // the kernel's, with the matrix's rows first
	walks         []walk       // for each access
	registers     []int        // for each step
	isRead        []bool       // whether another step or a store reads that step
	block         int          // the most elements in a block
	banks         int          // sets of registers, which blocks take in turn
	overflow      atomic.Int32 // a checked step that failed, from 1
}

// A task is a rectangle of the matrix.
type task struct{ top, bottom, left, right int }

// Run computes a kernel whose memory is in Go.
func Run(ctx context.Context, k *expr.Kernel) error {
	p := newProgram(k)
	kept, reduced := k.Sides()

	// A task takes a stretch of the results, and a part of what each of them reduces.
	stretch := max(taskSize/reduced, 1)
	if p.reducesColumns() {
		stretch = p.block
	}
	stretches := arith.CeilDiv(kept, stretch)
	parts := max(min(reduced/max(taskSize/min(stretch, kept), leastPart), mostParts/stretches), 1)
	part := arith.CeilDiv(reduced, parts)
	parts = arith.CeilDiv(reduced, part)

	var partial [][]reducer // for each task, if results are shared
	if parts > 1 {
		partial = make([][]reducer, stretches*parts)
	}
	err := parallel.For(ctx, stretches*parts, 1, func(i, _ int) {
		first, from := i/parts*stretch, i%parts*part
		t := task{from, min(from+part, reduced), first, min(first+stretch, kept)}
		if p.byRows {
			t = task{t.left, t.right, t.top, t.bottom}
		}
		w := p.newWorker(parts == 1)
		defer w.release()
		if w.run(ctx, t); parts > 1 {
			partial[i] = w.reducers
		}
	})
	for i := 0; i < len(partial) && err == nil; i += parts {
		for step, r := range partial[i] {
			if r != nil {
				for _, other := range partial[i+1 : i+parts] {
					r.merge(other[step])
				}
				p.finish(step, r, i/parts*stretch)
			}
		}
	}
	if step := p.overflow.Load(); err == nil && step > 0 {
		return k.Overflow(int(step) - 1)
	}
	return err
}

func newProgram(k *expr.Kernel) *program {
	p := &program{Kernel: k, byRows: k.Passes() > 1 || k.AlongRows(8), block: blockSize, banks: 1}
	order := func(s []int) []int { return s }
	if p.rows, p.columns = k.Sides(); !p.byRows {
		order = func(s []int) []int { return slices.Concat(s[k.Kept:], s[:k.Kept]) }
		p.rows, p.columns = p.columns, p.rows
	}
	if k.Passes() > 1 {
		p.block = max(p.block, p.columns) // so that no step is computed twice
	}
	if p.block = min(p.block, p.rows*p.columns); p.reducesColumns() {
		p.banks = depth
	}
	p.shape = order(k.Shape)
	for _, a := range k.Accesses {
		p.walks = append(p.walks, newWalk(p.shape, order(a.Strides), a.Offset))
	}
	p.assignRegisters()
	return p
}

func (p *program) reducesColumns() bool { return !p.byRows && len(p.Stores) == 0 }

// assignRegisters lets a step have the register of one that nothing reads any more. Constants
// keep theirs, since they are filled once, and so do values that wait for the rows below them.
func (p *program) assignRegisters() {
	lastRead := make([]int, len(p.Steps))
	for i := range p.Steps {
		for _, operand := range p.Steps[i].Operands() {
			lastRead[operand] = i
		}
	}
	for _, s := range p.Steps {
		if s.Op.Reduces() && p.reducesColumns() {
			lastRead[s.Args[0]] = len(p.Steps)
		}
	}
	for _, s := range p.Stores {
		lastRead[s.Step] = len(p.Steps)
	}
	var freeAfter []int // for each register
	for i, s := range p.Steps {
		p.isRead = append(p.isRead, lastRead[i] > 0)
		r := slices.IndexFunc(freeAfter, func(step int) bool { return step < i })
		if r < 0 || s.Op == expr.Constant {
			r, freeAfter = len(freeAfter), append(freeAfter, 0)
		}
		if freeAfter[r] = max(lastRead[i], i); s.Op == expr.Constant {
			freeAfter[r] = len(p.Steps)
		}
		p.registers = append(p.registers, r)
	}
}

// finish writes a reducer's results, of which the first has that number.
func (p *program) finish(step int, r reducer, first int) {
	s := &p.Steps[step]
	_, reduced := p.Sides()
	if !r.finish(p.Memory[p.Accesses[s.Access].Memory].Host[first*s.Type.Size():], reduced) && s.Checked {
		p.overflow.Store(int32(step + 1))
	}
}
