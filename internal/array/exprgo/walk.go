package exprgo

import "github.com/clkit-go/clkit/internal/array/expr"

// A walk gives the places of an access, for indices that are counted row by row.
type walk expr.Layout

func newWalk(shape, strides []int, offset int) walk {
	l := expr.Layout{Shape: shape, Strides: strides, Offset: offset}.Merged()
	if len(l.Shape) == 0 {
		l.Shape, l.Strides = []int{1}, []int{1}
	}
	return walk(l)
}

// run returns the place of an index, and for how many indices from it on the places are evenly spaced.
func (w *walk) run(index int) (at, stride, length int) {
	last := len(w.Shape) - 1
	at, length = w.Offset, w.Shape[last]
	for k := last; k > 0; k-- {
		i := index % w.Shape[k]
		if index /= w.Shape[k]; k == last {
			length -= i
		}
		at += i * w.Strides[k]
	}
	if last == 0 {
		length -= index
	}
	return at + index*w.Strides[0], w.Strides[last], length
}

// runs visits n indices from first on, a run at a time. done is how many came before.
func (w *walk) runs(first, n int, visit func(done, at, stride, length int)) {
	for done := 0; done < n; {
		at, stride, length := w.run(first + done)
		length = min(length, n-done)
		visit(done, at, stride, length)
		done += length
	}
}

func (common[T]) gather(out, memory []byte, w *walk, first int) {
	all, from := expr.Slice[T](out), expr.Slice[T](memory)
	w.runs(first, len(all), func(done, at, stride, length int) {
		switch to := all[done : done+length]; stride {
		case 0:
			fill(to, from[at])
		case 1:
			copy(to, from[at:])
		default:
			for i := range to {
				to[i] = from[at+i*stride]
			}
		}
	})
}

func (common[T]) scatter(memory, values []byte, w *walk, first int) {
	to, all := expr.Slice[T](memory), expr.Slice[T](values)
	w.runs(first, len(all), func(done, at, stride, length int) {
		if stride == 1 {
			copy(to[at:], all[done:done+length])
			return
		}
		for i, v := range all[done : done+length] {
			to[at+i*stride] = v
		}
	})
}

// fill doubles what it has filled, since copy moves whole vectors and a loop does not.
func fill[T any](to []T, value T) {
	done := min(len(to), 16)
	for i := range to[:done] {
		to[i] = value
	}
	for done < len(to) {
		done += copy(to[done:], to[:done])
	}
}
