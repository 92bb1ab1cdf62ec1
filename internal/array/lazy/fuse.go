package lazy

import (
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

const (
	// longestRow is the most elements that one kernel reduces and uses again. One work-group
	// or one core has the whole row, in its registers or its cache.
	longestRow = 1 << 15
	// mostSteps bounds the time to compile a kernel.
	mostSteps = 400
	// mostArguments is in 8-byte words. Every device takes 128, and the launcher adds a few.
	mostArguments = 112
)

// A fusion gathers into one kernel all that some nodes need and that can fuse. What must be
// stored before the kernel can run is missing.
type fusion struct {
	expr.Kernel
	eval    *evaluation
	reduced uint64 // a bit for each reduced axis of Shape
	uses    int    // of the first root

	roots, inputs, outputs, missing []*node
	fused                           []*work
	known                           map[*node][]known
	written                         []int // the accesses to outputs
}

// known is a node's value, where the kernel reads it in some layout.
type known struct {
	layout     expr.Layout
	part, step int
}

// fuse plans the kernel for one element-wise node, or for reductions of one shape along the same axes.
func (e *evaluation) fuse(roots ...*node) *fusion {
	root, w := roots[0], roots[0].work.Load()
	f := &fusion{eval: e, roots: roots, uses: e.usesOf(w), known: map[*node][]known{}}
	f.Steps, f.Accesses, f.Memory = make([]expr.Step, 0, 4), make([]expr.Access, 0, 4), make([]expr.Memory, 0, 4) // a small kernel's
	if w.op.Reduces() {
		f.Shape, f.reduced = w.operands[0].Shape(), w.reduced
		for _, n := range roots {
			f.value(n, f.resultLayout(w.reduced), 0)
		}
	} else {
		f.Shape = root.shape
		whole := expr.Dense(f.Shape)
		for part := range partsOf(root) {
			step := f.compute(root, w, whole, part)
			f.Stores = append(f.Stores, expr.Store{Step: step, Access: f.output(root, partLayout(root, whole, part))})
		}
	}
	if len(f.missing) == 0 {
		f.Inputs = len(f.inputs)
		for _, i := range f.written {
			f.Accesses[i].Memory += f.Inputs
		}
		f.Arrange(f.reduced)
	}
	return f
}

func (f *fusion) isTooLarge() bool {
	words := len(f.inputs) + 2*len(f.outputs) + len(f.Words) + len(f.Shape) + len(f.Accesses)*(len(f.Shape)+1)
	return len(f.Steps) > mostSteps || words > mostArguments
}

// partsOf returns how many real numbers an element is.
func partsOf(n *node) int {
	if n.typ == dtype.Complex64 {
		return 2
	}
	return 1
}

// partLayout turns a layout of complex numbers into one of their real (0) or imaginary (1) parts.
func partLayout(n *node, l expr.Layout, part int) expr.Layout {
	if partsOf(n) == 1 {
		return l
	}
	strides := slices.Clone(l.Strides)
	for k := range strides {
		strides[k] *= 2
	}
	return expr.Layout{Shape: l.Shape, Strides: strides, Offset: 2*l.Offset + part}
}

// resultLayout returns which result of a reduction belongs to each index of the kernel.
func (f *fusion) resultLayout(reduced uint64) expr.Layout {
	kept := slices.Clone(f.Shape)
	for axis := range kept {
		if reduced>>axis&1 != 0 {
			kept[axis] = 1
		}
	}
	l, _ := expr.Dense(kept).Broadcast(f.Shape)
	return l
}

func (f *fusion) access(memory int, l expr.Layout) int {
	f.Accesses = append(f.Accesses, expr.Access{Memory: memory, Offset: l.Offset, Strides: l.Strides})
	return len(f.Accesses) - 1
}

func (f *fusion) output(n *node, l expr.Layout) int {
	access := f.access(place(&f.outputs, n), l)
	f.written = append(f.written, access)
	return access
}

// place returns where an item is in a list, and appends it if it is not.
func place[T comparable](list *[]T, item T) int {
	if i := slices.Index(*list, item); i >= 0 {
		return i
	}
	*list = append(*list, item)
	return len(*list) - 1
}

func (f *fusion) add(s expr.Step) int {
	f.Steps = append(f.Steps, s)
	return len(f.Steps) - 1
}

var noArgs = [3]int{-1, -1, -1}

// value returns the step that has a node's element, or a part of it, for each index of the kernel.
func (f *fusion) value(n *node, l expr.Layout, part int) int {
	elsewhere := false
	for _, k := range f.known[n] {
		if !samePlaces(k.layout, l) {
			elsewhere = true
		} else if k.part == part {
			return k.step
		}
	}
	var step int
	switch w := f.eval.workOf(n); {
	case w == nil:
		t := n.typ
		if t == dtype.Complex64 {
			t = dtype.Float32
		}
		step = f.add(expr.Step{Op: expr.Load, Type: t, Args: noArgs, Access: f.access(place(&f.inputs, n), partLayout(n, l, part))})
	case w.op.Reduces() && (slices.Contains(f.roots, n) || f.sharesRows(w, l)):
		f.reduced = w.reduced
		a := w.operands[0]
		operand := f.value(a.node, a.layout, 0)
		step = f.add(expr.Step{Op: w.op, Checked: w.checked, Type: n.typ, Args: [3]int{operand, -1, -1},
			Access: f.output(n, l), Pass: f.Steps[operand].Pass + 1})
	case w.call != nil || w.op.Reduces() || f.shouldStore(n, w, l, elsewhere):
		step = f.miss(n)
	default:
		step = f.compute(n, w, l, part)
	}
	f.known[n] = append(f.known[n], known{l, part, step})
	return step
}

func (f *fusion) miss(n *node) int {
	place(&f.missing, n)
	return f.add(expr.Step{Args: noArgs})
}

func samePlaces(a, b expr.Layout) bool {
	for k, side := range a.Shape {
		if side > 1 && a.Strides[k] != b.Strides[k] {
			return false
		}
	}
	return a.Offset == b.Offset
}

// compute adds the steps of an element-wise node.
func (f *fusion) compute(n *node, w *work, l expr.Layout, part int) int {
	operands := w.operands
	switch w.op {
	case expr.Complex:
		operands, part = operands[part:part+1], 0
	case expr.Imag:
		part = 1
	}
	s := expr.Step{Op: w.op, Checked: w.checked, Type: n.typ, Args: noArgs, Word: len(f.Words), Generator: w.generator}
	for i, a := range operands {
		through, ok := l.Through(a.layout)
		if !ok {
			return f.miss(n)
		}
		s.Args[i] = f.value(a.node, through, part)
		s.Pass = max(s.Pass, f.Steps[s.Args[i]].Pass)
	}
	place(&f.fused, w)
	switch w.op {
	case expr.Copy, expr.Complex, expr.Real, expr.Imag:
		return s.Args[0]
	case expr.Constant:
		f.Words = append(f.Words, w.words[0])
	case expr.Generate:
		f.Words = append(f.Words, w.words[:]...)
		fallthrough
	case expr.Index:
		s.Access = f.access(-1, l)
	}
	return f.add(s)
}

// sharesRows reports whether a reduction can be a part of this kernel: each index must read
// the result of its own row.
func (f *fusion) sharesRows(w *work, l expr.Layout) bool {
	return slices.Equal(w.operands[0].Shape(), f.Shape) && (f.reduced == 0 || f.reduced == w.reduced) &&
		f.hasShortRows(w.reduced) && samePlaces(l, f.resultLayout(w.reduced))
}

// hasShortRows reports whether the reduced axes are the last, and have few enough elements.
func (f *fusion) hasShortRows(reduced uint64) bool {
	row := 1
	for axis, side := range f.Shape {
		if reduced>>axis&1 != 0 {
			row *= side
		} else if row > 1 && side > 1 {
			return false
		}
	}
	return row > 1 && row <= longestRow
}
