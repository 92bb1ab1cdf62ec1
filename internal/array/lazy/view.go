package lazy

import (
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

func (a Array) view(shape, strides []int, offset int) Array {
	if expr.Count(shape) == 0 {
		offset = 0 // it might lie outside the node
	}
	return Array{node: a.node, layout: expr.Layout{Shape: shape, Strides: strides, Offset: offset}}
}

// isWhole reports whether the array is all of its node, in order.
func (a Array) isWhole() bool {
	return a.layout.Offset == 0 && a.layout.IsContiguous() && a.Size() == expr.Count(a.node.shape)
}

// Whole returns an equal array that is all of its node, in order.
func (a Array) Whole() Array {
	if a.node == nil || a.isWhole() {
		return a
	}
	return Apply(expr.Copy, a)
}

// Reshape returns the same elements, row by row, in another shape. One side may be −1.
func (a Array) Reshape(sides ...int) Array {
	if a.node == nil {
		return a
	}
	shape, free := slices.Clone(sides), slices.Index(sides, -1)
	if free >= 0 {
		shape[free] = 1
	}
	if err := checkShape("reshape", shape); err != nil {
		return Failed(err)
	}
	n := expr.Count(shape)
	if free >= 0 && n > 0 {
		shape[free] = a.Size() / n
	}
	if expr.Count(shape) != a.Size() || free >= 0 && n == 0 {
		return Refuse("reshape", "shape %s cannot become %s", Spell(a.Shape()), Spell(sides))
	}
	dense := expr.Dense(shape)
	if l, ok := dense.Through(a.layout); ok {
		return a.view(shape, l.Strides, l.Offset)
	}
	if a = a.Whole(); a.node == nil {
		return a
	}
	return a.view(shape, dense.Strides, 0)
}

// Transpose makes axes[k] the k-th axis. With no axes it reverses their order.
func (a Array) Transpose(axes ...int) Array {
	if a.node == nil {
		return a
	}
	shape, strides := slices.Clone(a.Shape()), slices.Clone(a.layout.Strides)
	if len(axes) == 0 {
		slices.Reverse(shape)
		slices.Reverse(strides)
		return a.view(shape, strides, a.layout.Offset)
	}
	if _, err := a.axisSet("transpose", axes); err != nil {
		return Failed(err)
	}
	if len(axes) != a.Rank() {
		return Refuse("transpose", "%v does not name every axis of shape %s", axes, Spell(a.Shape()))
	}
	for k, axis := range axes {
		axis = (axis + a.Rank()) % a.Rank()
		shape[k], strides[k] = a.Shape()[axis], a.layout.Strides[axis]
	}
	return a.view(shape, strides, a.layout.Offset)
}

// axisSet returns a bit for each of the axes, none of which may come twice.
func (a Array) axisSet(operation string, axes []int) (set uint64, err error) {
	for _, axis := range axes {
		if axis, err = a.Axis(operation, axis); err != nil {
			return 0, err
		}
		if set>>axis&1 != 0 {
			return 0, Refuse(operation, "axis %d of shape %s is named twice", axis, Spell(a.Shape())).err
		}
		set |= 1 << axis
	}
	return set, nil
}

// Slice keeps the indices from ≤ i < to of an axis. Negative ones count from the end.
func (a Array) Slice(axis, from, to int) Array {
	axis, err := a.Axis("slice", axis)
	if err != nil {
		return Failed(err)
	}
	shape := slices.Clone(a.Shape())
	first, end := fromEnd(from, shape[axis]), fromEnd(to, shape[axis])
	if first < 0 || first > end || end > shape[axis] {
		return Refuse("slice", "%d:%d is out of range for axis %d of shape %s", from, to, axis, Spell(shape))
	}
	shape[axis] = end - first
	return a.view(shape, a.layout.Strides, a.layout.Offset+first*a.layout.Strides[axis])
}

func fromEnd(i, side int) int {
	if i < 0 {
		return i + side
	}
	return i
}

// Step keeps every step-th index of an axis, from the last one back if step is negative.
func (a Array) Step(axis, step int) Array {
	axis, err := a.Axis("step", axis)
	if err != nil {
		return Failed(err)
	}
	if step == 0 {
		return Refuse("step", "the step along axis %d of shape %s is 0", axis, Spell(a.Shape()))
	}
	shape, strides, offset := slices.Clone(a.Shape()), slices.Clone(a.layout.Strides), a.layout.Offset
	side := shape[axis]
	if side == 0 {
		return a
	}
	if step = min(max(step, -side), side); step < 0 {
		offset += (side - 1) * strides[axis]
	}
	shape[axis], strides[axis] = (side-1)/max(step, -step)+1, strides[axis]*step
	return a.view(shape, strides, offset)
}

// Pick keeps one index of an axis, and drops the axis.
func (a Array) Pick(axis, index int) Array {
	axis, err := a.Axis("index", axis)
	if err != nil {
		return Failed(err)
	}
	i := fromEnd(index, a.Shape()[axis])
	if i < 0 || i >= a.Shape()[axis] {
		return Refuse("index", "%d is out of range for axis %d of shape %s", index, axis, Spell(a.Shape()))
	}
	without := func(s []int) []int { return slices.Concat(s[:axis], s[axis+1:]) }
	return a.view(without(a.Shape()), without(a.layout.Strides), a.layout.Offset+i*a.layout.Strides[axis])
}

// NewAxis adds an axis of one element, which has that number in the result.
func (a Array) NewAxis(axis int) Array {
	if a.node == nil {
		return a
	}
	k := fromEnd(axis, a.Rank()+1)
	if k < 0 || k > a.Rank() {
		return Refuse("newaxis", "shape %s has no place for an axis %d", Spell(a.Shape()), axis)
	}
	return a.Reshape(slices.Insert(slices.Clone(a.Shape()), k, 1)...)
}

// Broadcast repeats the array to fill a shape, by NumPy's rule.
func (a Array) Broadcast(shape ...int) Array {
	if a.node == nil {
		return a
	}
	if err := checkShape("broadcast", shape); err != nil {
		return Failed(err)
	}
	l, ok := a.layout.Broadcast(slices.Clone(shape))
	if !ok {
		return Refuse("broadcast", "shape %s does not stretch to %s", Spell(a.Shape()), Spell(shape))
	}
	return a.view(l.Shape, l.Strides, l.Offset)
}

// CommonShape returns the shape that all the shapes broadcast to.
func CommonShape(operation string, shapes ...[]int) ([]int, error) {
	common := slices.Clone(slices.MaxFunc(shapes, func(a, b []int) int { return len(a) - len(b) }))
	for _, shape := range shapes {
		for k, side := range shape {
			if at := &common[len(common)-len(shape)+k]; *at == 1 {
				*at = side
			} else if side != 1 && side != *at {
				spelled := Spell(shapes[0])
				for _, s := range shapes[1:] {
					spelled += " and " + Spell(s)
				}
				return nil, Refuse(operation, "shapes %s do not broadcast", spelled).err
			}
		}
	}
	return common, nil
}
