package exprgo

import (
	"context"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A worker runs one task.
type worker struct {
	*program
	memory   *[]uint64
	values   [][]byte  // of each step, for the block in hand
	reducers []reducer // for each step that is a reduction
	bank     int       // of the block in hand
	alone    bool      // no other task adds to its results
}

var spare = sync.Pool{New: func() any { return new([]uint64) }}

func (p *program) newWorker(alone bool) *worker {
	w := &worker{program: p, memory: spare.Get().(*[]uint64), alone: alone,
		values: make([][]byte, len(p.Steps)), reducers: make([]reducer, len(p.Steps))}
	*w.memory = slices.Grow((*w.memory)[:0], (slices.Max(p.registers)+1)*p.banks*p.block)
	for i, s := range p.Steps {
		if s.Op == expr.Constant {
			forms[s.Type].constant(w.register(i, p.block), p.Words[s.Word])
		} else if s.Op.Reduces() {
			w.reducers[i] = forms[p.Steps[s.Args[0]].Type].reducer(s.Op)
		}
	}
	return w
}

func (w *worker) release() { spare.Put(w.memory) }

// register returns room for n of a step's values.
func (w *worker) register(step, n int) []byte {
	at := w.registers[step] * w.banks * w.block
	if w.Steps[step].Op != expr.Constant {
		at += w.bank * w.block
	}
	return expr.Slice[byte]((*w.memory)[at : at+w.block])[:n*w.Steps[step].Type.Size()]
}

// run walks a task in blocks, each of which is some whole rows or a piece of one.
func (w *worker) run(ctx context.Context, t task) {
	height := 1
	if t.right-t.left == w.columns {
		height = max(w.block/w.columns, 1)
	}
	for top := t.top; top < t.bottom; top += height {
		for left := t.left; left < t.right && ctx.Err() == nil; left += w.block {
			w.compute(t, task{top, min(top+height, t.bottom), left, min(left+w.block, t.right)})
			w.bank = (w.bank + 1) % w.banks
		}
	}
}

// compute runs every step on a block of a task.
func (w *worker) compute(t, b task) {
	first, n := b.top*w.columns+b.left, (b.bottom-b.top)*(b.right-b.left)
	for i := range w.Steps {
		s, out := &w.Steps[i], w.register(i, n)
		form := forms[s.Type]
		switch {
		case s.Op == expr.Constant:
		case s.Op == expr.Load:
			out = w.load(s, out, first, n)
		case s.Op == expr.Index || s.Op == expr.Generate:
			w.generate(s, out, first, n)
		case s.Op.Reduces():
			if w.reduce(i, t, b); w.isRead[i] {
				out = w.load(s, out, first, n)
			}
		default:
			if to := w.storedAt(i, first, n); to != nil {
				out = to
			}
			var args [3][]byte
			for j, operand := range s.Operands() {
				args[j], form = w.values[operand], forms[w.Steps[operand].Type]
			}
			form.apply(s, out, args)
			if s.Checked && overflows(s, out, args) {
				w.overflow.Store(int32(i + 1))
			}
		}
		w.values[i] = out
	}
	for _, s := range w.Stores {
		to, from := w.Memory[w.Accesses[s.Access].Memory].Host, w.values[s.Step]
		if there := w.storedAt(s.Step, first, n); there == nil || &there[0] != &from[0] {
			forms[w.Steps[s.Step].Type].scatter(to, from, &w.walks[s.Access], first)
		}
	}
}

// storedAt returns the output's own memory for a block of a step's values, if they lie together there.
func (w *worker) storedAt(step, first, n int) []byte {
	if len(w.Stores) != 1 || w.Stores[0].Step != step {
		return nil
	}
	return w.inPlace(w.Stores[0].Access, w.Steps[step].Type, first, n)
}

func (w *worker) inPlace(access int, t dtype.Type, first, n int) []byte {
	if at, stride, length := w.walks[access].run(first); stride == 1 && length >= n {
		return w.Memory[w.Accesses[access].Memory].Host[at*t.Size():][:n*t.Size()]
	}
	return nil
}

func (w *worker) load(s *expr.Step, out []byte, first, n int) []byte {
	if there := w.inPlace(s.Access, s.Type, first, n); there != nil {
		return there
	}
	forms[s.Type].gather(out, w.Memory[w.Accesses[s.Access].Memory].Host, &w.walks[s.Access], first)
	return out
}

func (w *worker) generate(s *expr.Step, out []byte, first, n int) {
	size := s.Type.Size()
	w.walks[s.Access].runs(first, n, func(done, at, stride, length int) {
		piece := out[done*size:][:length*size]
		if s.Op == expr.Generate {
			s.Generator.Go(forms[s.Type].typed(piece), at, stride, w.Words[s.Word], w.Words[s.Word+1])
			return
		}
		places := expr.Slice[int64](piece)
		for i := range places {
			places[i] = int64(at + i*stride)
		}
	})
}

// reduce adds a block to a reduction, and writes the results that are then complete.
func (w *worker) reduce(step int, t, b task) {
	r, x := w.reducers[step], w.values[w.Steps[step].Args[0]]
	width := b.right - b.left
	if w.byRows {
		if b.left == t.left {
			r.reset(b.bottom - b.top)
		}
		if r.rows(x, width, b.left); w.alone && b.right == t.right {
			w.finish(step, r, b.top)
		}
		return
	}
	if b.top == t.top {
		r.reset(width)
	}
	if r.columns(x, b.top, b.bottom == t.bottom); w.alone && b.bottom == t.bottom {
		w.finish(step, r, b.left)
	}
}
