// Package lazy is the graph beneath package nd, with types that are known only at run time.
//
// An [Array] is a view of a node. A node is either stored, or still holds the work that
// would compute it. [Eval] cuts that work into fused kernels, stores their results in the
// nodes, and drops the work, so that what only it referred to becomes garbage. An operation
// that does not fuse joins the graph through [Call].
package lazy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// The limits of a shape.
const (
	MaxRank     = 32
	MaxElements = min(1<<48, math.MaxInt/16)
)

// An Array is a view of a node, or an error. It never changes.
type Array struct {
	node   *node
	layout expr.Layout // counts the node's elements, row by row
	err    error
}

type node struct {
	on    *Device
	typ   dtype.Type
	shape []int
	// work is nil once the node is stored. Only an evaluation changes it, or data.
	work atomic.Pointer[work]
	data *storage
	// readers counts the operands that have ever referred to the node.
	readers atomic.Int32
	phase   phase // of its work
}

// work is how to compute a node.
type work struct {
	op        expr.Op
	checked   bool
	operands  []Array // an element-wise operation's have the node's shape
	reduced   uint64  // a bit for each axis of the operand that a reduction removes
	words     [2]uint64
	generator *expr.Generator
	call      *call

	backlog backlog
	largest int // at least the elements of any node that it waits for
	phase   phase
	uses    atomic.Int32 // the kernels that have computed the node without storing it
}

var errZero = fmt.Errorf("%w: the array is a zero value, and was never made", cl.ErrArgument)

// Failed returns an array that is only an error.
func Failed(err error) Array { return Array{err: err} }

// Refuse returns an array whose error is a cl.ErrArgument of the named operation.
func Refuse(operation, format string, args ...any) Array {
	return Failed(fmt.Errorf("%s: %w: %s", operation, cl.ErrArgument, fmt.Sprintf(format, args...)))
}

// Err returns the first error in building the array.
func (a Array) Err() error {
	if a.node == nil {
		return cmp.Or(a.err, errZero)
	}
	return nil
}

// Check returns the first error of the arrays, or one if they are on different devices.
func Check(operation string, arrays ...Array) error {
	for _, a := range arrays {
		if err := a.Err(); err != nil {
			return err
		}
		if a.node.on != arrays[0].node.on {
			return Refuse(operation, "the arrays belong to different devices").err
		}
	}
	return nil
}

// Device returns where the array is computed, or nil after an error.
func (a Array) Device() *Device {
	if a.node == nil {
		return nil
	}
	return a.node.on
}

// Type returns the type of the elements, or none after an error.
func (a Array) Type() dtype.Type {
	if a.node == nil {
		return 0
	}
	return a.node.typ
}

// Shape returns the length of each axis. The caller must not change it.
func (a Array) Shape() []int { return a.layout.Shape }

// Rank returns the number of axes.
func (a Array) Rank() int { return len(a.layout.Shape) }

// Size returns the number of elements, which is 0 after an error.
func (a Array) Size() int {
	if a.node == nil {
		return 0
	}
	return a.layout.Size()
}

// Axis returns an axis counted from 0. A negative one counts from the end.
func (a Array) Axis(operation string, axis int) (int, error) {
	if err := a.Err(); err != nil {
		return 0, err
	}
	if axis < -a.Rank() || axis >= a.Rank() {
		return 0, Refuse(operation, "there is no axis %d in shape %s", axis, Spell(a.Shape())).err
	}
	return (axis + a.Rank()) % a.Rank(), nil
}

// Spell writes a shape as NumPy does: (2, 3), (5,) or ().
func Spell(shape []int) string {
	sides := make([]string, len(shape))
	for k, side := range shape {
		sides[k] = strconv.Itoa(side)
	}
	if len(shape) == 1 {
		sides[0] += ","
	}
	return "(" + strings.Join(sides, ", ") + ")"
}

func checkShape(operation string, shape []int) error {
	if len(shape) > MaxRank {
		return Refuse(operation, "%d axes are past the limit of %d", len(shape), MaxRank).err
	}
	n := 1
	for _, side := range shape {
		if side < 0 {
			return Refuse(operation, "shape %s has a negative side", Spell(shape)).err
		}
		if side > MaxElements/n {
			return Refuse(operation, "shape %s is past the limit of %d elements", Spell(shape), MaxElements).err
		}
		n *= max(side, 1)
	}
	return nil
}

// newArray returns the whole of a new node, which has neither work nor data yet.
func (on *Device) newArray(operation string, t dtype.Type, shape []int) Array {
	switch err := checkShape(operation, shape); {
	case on == nil:
		return Refuse(operation, "the device is nil")
	case err != nil:
		return Failed(err)
	case !expr.Holds(t):
		return Refuse(operation, "arrays cannot hold %v", t)
	case t == dtype.Float64 && !on.float64:
		return Failed(fmt.Errorf("%s: %w: %v has no float64; use float32, or the device \"host\"", operation, errors.ErrUnsupported, on))
	}
	return Array{node: &node{on: on, typ: t, shape: shape}, layout: expr.Dense(shape)}
}

// pending returns an array that w will compute.
func (on *Device) pending(operation string, t dtype.Type, shape []int, w *work) Array {
	a := on.newArray(operation, t, shape)
	if a.node == nil {
		return a
	}
	if err := w.bound(); err != nil {
		return Failed(err)
	}
	await(w, a.node)
	return a
}

// await gives new nodes the work that computes them all.
func await(w *work, nodes ...*node) {
	for _, n := range nodes {
		n.phase = w.phase
		n.work.Store(w)
	}
	nodes[0].on.summaries.admit(nodes[0], w)
}

// From returns an array of a copy of values, which are elements of type t, row by row.
func From(on *Device, t dtype.Type, values []byte, shape []int) Array {
	a := on.newArray("from", t, slices.Clone(shape))
	if a.node == nil {
		return a
	}
	if len(values) != a.Size()*t.Size() {
		return Refuse("from", "shape %s takes %d values, not %d", Spell(shape), a.Size(), len(values)/t.Size())
	}
	var err error
	ctx := context.Background()
	if a.node.data, err = on.allocate(ctx, t, a.Size()); err == nil {
		err = a.node.data.Write(ctx, on.queue, t, values)
	}
	if err != nil {
		return Failed(fmt.Errorf("from: %w", err))
	}
	return a
}

// Adopt returns an array of memory itself, which must hold exactly its elements and never
// change. A buffer is closed once no array needs it.
func Adopt(on *Device, t dtype.Type, memory expr.Memory, shape []int) Array {
	a := on.newArray("from", t, slices.Clone(shape))
	if a.node != nil {
		a.node.data = on.track(memory, a.Size()*t.Size())
	}
	return a
}

// Arange returns the int64 array 0, 1, 2, … of a shape, which takes no memory.
func Arange(on *Device, shape ...int) Array {
	return on.pending("arange", dtype.Int64, slices.Clone(shape), &work{op: expr.Index})
}

// Generate returns the array of g's values at the places 0, 1, 2, …, for the numbers a and b.
func Generate(on *Device, g *expr.Generator, a, b uint64, shape []int) Array {
	return on.pending(g.Name, g.Type, slices.Clone(shape), &work{op: expr.Generate, generator: g, words: [2]uint64{a, b}})
}
