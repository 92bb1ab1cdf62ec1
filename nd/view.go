package nd

// Reshape returns the same elements, row by row, in another shape. One side may be −1, for
// whatever the others leave. It is a view wherever NumPy's would be.
func (a Array[T]) Reshape(shape ...int) Array[T] { return Array[T]{a.lazy.Reshape(shape...)} }

// Transpose returns a view whose k-th axis is axes[k]. With no axes it reverses their order.
func (a Array[T]) Transpose(axes ...int) Array[T] { return Array[T]{a.lazy.Transpose(axes...)} }

// T is short for Transpose().
func (a Array[T]) T() Array[T] { return a.Transpose() }

// Slice returns a view of the indices from ≤ i < to along an axis. Negative ones count from the
// end, as in NumPy. A range that leaves the axis is an error, as in Go.
func (a Array[T]) Slice(axis, from, to int) Array[T] { return Array[T]{a.lazy.Slice(axis, from, to)} }

// Step returns a view of every step-th index along an axis, as NumPy's ::step does.
// So a step of −1 reverses the axis.
func (a Array[T]) Step(axis, step int) Array[T] { return Array[T]{a.lazy.Step(axis, step)} }

// Pick returns a view of one index along an axis, without that axis: Pick(1, j) is a[:, j].
func (a Array[T]) Pick(axis, index int) Array[T] { return Array[T]{a.lazy.Pick(axis, index)} }

// At returns a view of one index along each of the first axes: At(i) is a row of a matrix, and
// At(i, j) an element.
func (a Array[T]) At(indices ...int) Array[T] {
	view := a
	for axis, index := range indices {
		if alone := a.Pick(axis, index); alone.Err() != nil {
			return alone // whose error names the whole shape
		}
		view = view.Pick(0, index)
	}
	return view
}

// NewAxis returns a view with one more axis, of length 1: NewAxis(1) is a[:, None].
func (a Array[T]) NewAxis(axis int) Array[T] { return Array[T]{a.lazy.NewAxis(axis)} }

// Broadcast returns a view that repeats the array to fill a shape.
func (a Array[T]) Broadcast(shape ...int) Array[T] { return Array[T]{a.lazy.Broadcast(shape...)} }
