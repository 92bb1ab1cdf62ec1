package lazy

import (
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// wantedLater returns a node that the kernel would compute and forget, although work outside
// the kernel is known to read it.
func (f *fusion) wantedLater() []*node {
	if len(f.fused) == 1 && len(f.Stores) > 0 {
		return nil // that is the root
	}
	works := slices.Clone(f.fused)
	for _, n := range f.outputs {
		place(&works, n.work.Load())
	}
	inside := map[*node]int32{}
	for _, w := range works {
		for _, a := range w.operands {
			inside[a.node]++
		}
	}
	for _, reader := range slices.Backward(works) {
		for _, a := range reader.operands {
			n := a.node
			if w := f.eval.workOf(n); slices.Contains(f.fused, w) && n.readers.Load() > inside[n] && !f.isCheap(n, w) && !n.isSwollen() {
				return []*node{n}
			}
		}
	}
	return nil
}

// shouldStore reports whether an element-wise node had better be stored than computed here.
// elsewhere tells that the kernel reads it at other places too.
func (f *fusion) shouldStore(n *node, w *work, l expr.Layout, elsewhere bool) bool {
	if f.isCheap(n, w) {
		return false
	}
	// What an earlier kernel computed on its way to the root is no second use.
	if again := f.eval.usesOf(w) - f.uses; again > 2 || again > 0 && !n.isSwollen() {
		return true
	}
	if elsewhere && len(w.operands) > 0 {
		return true
	}
	// A broadcast would repeat the work, unless it is once for a row or for the whole kernel.
	size := expr.Count(n.shape)
	return w.op.IsCostly() && size > 1 && l.Size()/size >= 8 && (f.reduced == 0 || !samePlaces(l, f.resultLayout(f.reduced)))
}

// isCheap reports whether computing a node reads no more than loading it would.
func (f *fusion) isCheap(n *node, w *work) bool {
	large := 0
	for _, a := range w.operands {
		// Calls and reductions are always stored.
		if v := f.eval.workOf(a.node); v != nil && v.call == nil && !v.op.Reduces() && v.op != expr.Constant && v.op != expr.Index {
			return false
		}
		if size := expr.Count(a.node.shape); size > 1 && size >= expr.Count(n.shape) {
			large++
		}
	}
	return large <= 1 && !w.op.IsCostly()
}

// isSwollen reports whether broadcasting has made a node large, and far larger than anything
// that it is computed from, as are the differences between all pairs of points.
func (n *node) isSwollen() bool {
	size := expr.Count(n.shape)
	if size < 1<<20 {
		return false
	}
	seen := map[*node]bool{}
	var hasLargeSource func(*node) bool
	hasLargeSource = func(m *node) bool {
		w := m.work.Load()
		if w == nil || w.call != nil || w.op.Reduces() || len(w.operands) == 0 {
			return expr.Count(m.shape) > size/4
		}
		seen[m] = true
		return slices.ContainsFunc(w.operands, func(a Array) bool { return !seen[a.node] && hasLargeSource(a.node) })
	}
	return !hasLargeSource(n)
}
