package lazy

import (
	"context"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// A backlog is at least the work that a node waits for: the operations, and the stored arrays
// that those keep alive.
type backlog struct{ operations, arrays int }

// The most that may wait. A loop that never reads a result is computed in stretches of this size.
const (
	mostOperations = 160
	mostArrays     = 16
)

// exceeds reports whether the backlog is more than 1/share of the most that may wait.
func (b backlog) exceeds(share int) bool {
	return b.operations > mostOperations/share || b.arrays > mostArrays/share
}

// A phase tells where in a loop's body a node was made. Stretches that all end at the same
// place in the body are the same kernel, which is then compiled once.
type phase struct {
	// hash is a rolling hash of the operations that led to the node. Each shifts those before it
	// by 4 bits, so only the last 16 count, and every turn of a loop gives the same hashes.
	hash uint64
	// cut is the hash at which the last stretch ended.
	cut uint64
}

// follow notes the phase of new work, and upper bounds of what it waits for.
func (w *work) follow() {
	const spread = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	w.backlog, w.phase.hash = backlog{operations: 1}, uint64(w.op+1)*spread
	longest := 0
	for i, a := range w.operands {
		a.node.readers.Add(1)
		before := backlog{arrays: 1}
		if v := a.node.work.Load(); v != nil {
			before, w.largest = v.backlog, max(w.largest, v.largest)
		}
		w.largest = max(w.largest, expr.Count(a.node.shape))
		w.backlog.operations += before.operations
		w.backlog.arrays += before.arrays
		w.phase.hash += a.node.phase.hash * uint64(2*i+1) * spread << 4
		if cut := a.node.phase.cut; cut != 0 && before.operations >= longest {
			w.phase.cut, longest = cut, before.operations
		}
	}
}

// bound computes the operands of new work if its backlog is too long, or is half that at the
// place in a loop where the last stretch ended.
func (w *work) bound() error {
	share := 1
	if w.follow(); w.phase.hash == w.phase.cut {
		share = 2
	}
	if !w.backlog.exceeds(share) {
		return nil
	}
	// Those sums count what is shared more than once, and what has been computed since.
	w.backlog = backlog{}
	w.count(&w.backlog, map[*node]bool{})
	if !w.backlog.exceeds(share) {
		return nil
	}
	w.phase.cut = w.phase.hash
	var long []Array
	for _, a := range w.operands {
		if before := a.node.work.Load(); before != nil && len(before.operands) > 0 && !a.node.isSwollen() {
			long = append(long, a)
		}
	}
	if len(long) == 0 && w.backlog.operations > 2*mostOperations {
		long = w.operands
	}
	if err := Eval(context.Background(), long...); err != nil {
		return err
	}
	w.backlog = backlog{}
	w.count(&w.backlog, map[*node]bool{})
	return nil
}

// count stops at a node that a kernel has computed, since the next one to need it will store it.
// So a loop's stretches start afresh wherever it reads a result.
func (w *work) count(b *backlog, seen map[*node]bool) {
	b.operations++
	for _, a := range w.operands {
		if seen[a.node] {
			continue
		}
		seen[a.node] = true
		if before := a.node.work.Load(); before != nil && before.uses.Load() == 0 {
			before.count(b, seen)
		} else if before == nil || len(before.operands) > 0 {
			b.arrays++
		}
	}
}
