package expr

import "slices"

// A Layout places an array in a row of elements: the one at index i lies at
// Offset + Σ i[k] × Strides[k]. A stride may be negative, or 0 where an axis is broadcast.
// The slices of a Layout are never changed.
type Layout struct {
	Shape, Strides []int
	Offset         int
}

// Dense returns the layout of an array that is stored row by row from element 0.
func Dense(shape []int) Layout {
	strides, step := make([]int, len(shape)), 1
	for k, side := range slices.Backward(shape) {
		strides[k], step = step, step*side
	}
	return Layout{Shape: shape, Strides: strides}
}

// Count returns the number of elements in an array of that shape.
func Count(shape []int) int {
	n := 1
	for _, side := range shape {
		n *= side
	}
	return n
}

// Size returns the number of elements.
func (l Layout) Size() int { return Count(l.Shape) }

// IsContiguous reports whether the elements follow one another, row by row, from Offset on.
func (l Layout) IsContiguous() bool {
	step := 1
	for k, side := range slices.Backward(l.Shape) {
		if side > 1 && l.Strides[k] != step {
			return l.Size() == 0
		}
		step *= side
	}
	return true
}

// Broadcast stretches the layout to a shape by NumPy's rule, if that allows it.
func (l Layout) Broadcast(shape []int) (Layout, bool) {
	if slices.Equal(l.Shape, shape) {
		return l, true
	}
	added := len(shape) - len(l.Shape)
	if added < 0 {
		return l, false
	}
	strides := make([]int, len(shape))
	for k, side := range l.Shape {
		if side == shape[added+k] {
			strides[added+k] = l.Strides[k]
		} else if side != 1 {
			return l, false
		}
	}
	return Layout{shape, strides, l.Offset}, true
}

// Merged returns the same elements with as few axes as will do.
func (l Layout) Merged() Layout {
	m := Layout{Offset: l.Offset}
	for k, side := range l.Shape {
		switch last := len(m.Shape) - 1; {
		case side == 1:
		case last >= 0 && m.Strides[last] == side*l.Strides[k]:
			m.Shape[last], m.Strides[last] = m.Shape[last]*side, l.Strides[k]
		default:
			m.Shape, m.Strides = append(m.Shape, side), append(m.Strides, l.Strides[k])
		}
	}
	return m
}

// Through returns where a view's elements lie, if l counts the elements of an array row by
// row and that array is laid out as inner. It fails if no strides can say that, as for
// a transposed matrix that is flattened.
//
// A step along an axis of l changes inner's index by some amount. If no sum of such steps
// leaves inner's shape, nothing carries from one of its axes to the next, and each step
// moves by the same distance everywhere.
func (l Layout) Through(inner Layout) (Layout, bool) {
	if l.Offset == 0 && slices.Equal(l.Shape, inner.Shape) && l.IsContiguous() {
		return inner, true
	}
	result := Layout{l.Shape, make([]int, len(l.Shape)), inner.Offset}
	if l.Size() == 0 {
		return result, true
	}
	inner = inner.Merged()
	below := 1
	for j, side := range slices.Backward(inner.Shape) {
		first := l.Offset / below % side
		least, most := first, first
		for k, n := range l.Shape {
			if n > 1 {
				change := (l.Offset+l.Strides[k])/below%side - first
				least, most = least+min(change*(n-1), 0), most+max(change*(n-1), 0)
				result.Strides[k] += change * inner.Strides[j]
			}
		}
		if least < 0 || most >= side {
			return l, false
		}
		result.Offset += first * inner.Strides[j]
		below *= side
	}
	return result, true
}
