package lazy

import "context"

// A backlog is at least the work that a node waits for: the operations, and the stored arrays
// that those keep alive.
type backlog struct{ operations, arrays int }

// The most that may wait. A loop that never reads a result is computed in stretches of this size.
const (
	mostOperations = 160
	mostArrays     = 16
)

func (b backlog) isLong() bool { return b.operations > mostOperations || b.arrays > mostArrays }

// bound notes the backlog of new work, and computes its operands if that is too long.
func (w *work) bound() error {
	w.backlog = backlog{operations: 1}
	for _, a := range w.operands {
		a.node.readers.Add(1)
		if before := a.node.work.Load(); before != nil {
			w.backlog.operations += before.backlog.operations
			w.backlog.arrays += before.backlog.arrays
		} else {
			w.backlog.arrays++
		}
	}
	if !w.backlog.isLong() {
		return nil
	}
	// Those sums count what is shared more than once, and what has been computed since.
	w.backlog = backlog{}
	w.count(&w.backlog, map[*node]bool{})
	if !w.backlog.isLong() {
		return nil
	}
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

func (w *work) count(b *backlog, seen map[*node]bool) {
	b.operations++
	for _, a := range w.operands {
		if seen[a.node] {
			continue
		}
		seen[a.node] = true
		if before := a.node.work.Load(); before != nil {
			before.count(b, seen)
		} else {
			b.arrays++
		}
	}
}
