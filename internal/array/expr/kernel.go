// Package expr describes one fused kernel of array operations: its steps, and the nest of
// loops that runs them. Package lazy makes such kernels, exprgo runs them in Go, and exprcl
// on a device.
package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// ErrOverflow is the error of checked arithmetic whose result does not fit its type.
var ErrOverflow = errors.New("integer overflow")

// A Step is an operation on the values of earlier steps. No step is complex.
type Step struct {
	Op      Op
	Checked bool       // overflow is an error
	Type    dtype.Type // of the result
	Args    [3]int     // the operands' steps, and then -1
	// Access is where a Load reads, what an Index or a Generate counts, and where a
	// reduction's result goes.
	Access int
	// Word is the place in [Kernel.Words] of a Constant, or of a Generate's two numbers.
	Word      int
	Generator *Generator
	// Pass is the number of walks along the reduced axes that must end before the step's
	// value is known. So a reduction is gathered during walk Pass − 1.
	Pass int
}

// Operands returns the steps that s reads.
func (s *Step) Operands() []int {
	if n := slices.Index(s.Args[:], -1); n >= 0 {
		return s.Args[:n]
	}
	return s.Args[:]
}

// An Access is the place of an element for each index of a kernel's loops.
type Access struct {
	Memory  int // in [Kernel.Memory], or -1 if the places are only counted
	Offset  int
	Strides []int
}

// A Store writes a step's value for each index of the loops.
type Store struct{ Step, Access int }

// A Kernel computes its steps for every index of Shape. Reductions run along the axes from
// Kept on, and the steps after them see the result at every index of those axes.
type Kernel struct {
	Shape    []int
	Kept     int
	Steps    []Step
	Stores   []Store
	Accesses []Access
	Words    []uint64 // each constant's bits, as a float64 or an int64
	Memory   []Memory // the inputs, and then the outputs
	Inputs   int
}

// Passes returns the number of walks along the reduced axes.
func (k *Kernel) Passes() (n int) {
	for _, s := range k.Steps {
		n = max(n, s.Pass)
	}
	for _, s := range k.Stores {
		n = max(n, k.Steps[s.Step].Pass+1)
	}
	return n
}

// Walk returns the steps that a pass computes for each index, in order. They include the
// reductions that it gathers. The last pass also makes the stores.
func (k *Kernel) Walk(pass int) (steps []int) {
	needed := make([]bool, len(k.Steps))
	for _, s := range k.Stores {
		needed[s.Step] = pass == k.Passes()-1
	}
	for i := len(k.Steps) - 1; i >= 0; i-- {
		s := &k.Steps[i]
		if s.Op.Reduces() {
			needed[i] = s.Pass == pass+1
		}
		if needed[i] {
			steps = append(steps, i)
			for _, operand := range s.Operands() {
				needed[operand] = true
			}
		}
	}
	slices.Reverse(steps)
	return steps
}

// Overflow returns the error of a checked step.
func (k *Kernel) Overflow(step int) error {
	s := k.Steps[step]
	if s.Op == Cast {
		return fmt.Errorf("sum: %w: a result does not fit %v; cast the array to int64 first", ErrOverflow, s.Type)
	}
	return fmt.Errorf("%v: %w: a result does not fit %v", s.Op, ErrOverflow, s.Type)
}

// Arrange puts the reduced axes last, drops axes of one element, and joins neighbours that
// every access walks as one. It leaves at least one kept axis and one reduced axis.
// The reduced axes stay in order, so ArgMin counts along them as before.
func (k *Kernel) Arrange(reduced uint64) {
	most := len(k.Shape) + 2
	room := make([]int, most*(1+len(k.Accesses))) // for all the new axes
	shape, strides := room[:0:most], make([][]int, len(k.Accesses))
	for i := range strides {
		strides[i] = room[most*(i+1):][:0:most]
	}
	add := func(side int, stride func(Access) int) {
		shape = append(shape, side)
		for i, a := range k.Accesses {
			strides[i] = append(strides[i], stride(a))
		}
	}
	for group := range uint64(2) {
		k.Kept = len(shape)
		for axis, side := range k.Shape {
			if reduced>>axis&1 != group || side == 1 {
				continue
			}
			last := len(shape) - 1
			joins := last >= k.Kept
			for i, a := range k.Accesses {
				joins = joins && strides[i][last] == side*a.Strides[axis]
			}
			if !joins {
				add(side, func(a Access) int { return a.Strides[axis] })
				continue
			}
			shape[last] *= side
			for i, a := range k.Accesses {
				strides[i][last] = a.Strides[axis]
			}
		}
		if len(shape) == k.Kept {
			add(1, func(Access) int { return 0 })
		}
	}
	k.Shape = shape
	for i := range k.Accesses {
		k.Accesses[i].Strides = strides[i]
	}
}

// Sides returns the number of indices along the kept axes, and along the reduced ones.
func (k *Kernel) Sides() (kept, reduced int) { return Count(k.Shape[:k.Kept]), Count(k.Shape[k.Kept:]) }

// AlongRows reports whether neighbouring lanes should lie along the last reduced axis and
// not along the last kept one. Memory is fast only along small strides, but a row of
// fewer than short elements would leave most lanes idle.
func (k *Kernel) AlongRows(short int) bool {
	row, column := len(k.Shape)-1, k.Kept-1
	if k.Shape[row] < short || k.Shape[column] < short {
		return k.Shape[row] > k.Shape[column]
	}
	votes := 0
	for _, a := range k.Accesses {
		if r, c := a.Strides[row], a.Strides[column]; r != 0 && c != 0 {
			votes += cmp.Compare(max(c, -c), max(r, -r))
		}
	}
	return votes >= 0
}
