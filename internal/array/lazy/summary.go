package lazy

import (
	"context"
	"slices"
	"sync"
	"weak"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// summaries are the small results of large arrays that are still to be computed, and that no
// operation reads. A loop that saves its error at each step makes them. Each keeps its large
// array alive, and no backlog sees them, since none leads to the next.
type summaries struct {
	mu      sync.Mutex
	waiting []weak.Pointer[node]
}

// A summary's source has at least leastSource elements, and leastShrink times its own.
const (
	leastSource = 1 << 12
	leastShrink = 8
)

// admit notes a new node that is a summary, and computes the oldest one if too many wait.
func (s *summaries) admit(n *node, w *work) {
	if w.largest < max(leastSource, leastShrink*expr.Count(n.shape)) {
		return
	}
	var oldest *node
	s.mu.Lock()
	s.waiting = append(slices.DeleteFunc(s.waiting, func(p weak.Pointer[node]) bool {
		m := p.Value()
		return m == nil || m.work.Load() == nil || m.readers.Load() > 0
	}), weak.Make(n))
	if len(s.waiting) > mostArrays {
		oldest, s.waiting = s.waiting[0].Value(), s.waiting[1:]
	}
	s.mu.Unlock()
	if oldest != nil {
		_ = Eval(context.Background(), Array{node: oldest}) // whoever reads it will meet the same error
	}
}
