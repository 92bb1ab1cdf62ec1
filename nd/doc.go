// Package nd is NumPy's arrays for Go, on any OpenCL device or in plain Go.
//
//	on, err := nd.Open("")                // the best device, or plain Go
//	x := nd.From(on, values, rows, cols)  // an nd.Array[float32]
//	z := x.Sub(x.Mean(0)).Div(x.Std(0))   // nothing has run yet
//	top, err := z.Max().Item(ctx)         // the first error of the whole expression
//
// # Shapes, views and aliasing
//
// An array has up to 32 axes. A negative axis counts from the end, and shapes broadcast as in
// NumPy. Slices, transposes, broadcasts and most reshapes are views, which copy nothing. No array
// ever changes, so a view cannot be told from a copy, and goroutines may share arrays freely.
// [From] copies your slice, and [Array.Values] returns a new one.
//
// # Types
//
// The operands of an operation have one type, and [Cast] changes it. A Go number can stand for
// any operand but the first, and [Full] makes an array of one. Integers wrap. Functions such as
// Sqrt and Mean take floats. On a device without float64, an array of that type is an
// [errors.ErrUnsupported].
//
// # Errors
//
// An operation that cannot be done returns an array that holds the error, and so does every
// operation on that one. [Array.Err] and each call that computes return it. Bad shapes, axes and
// types are a [cl.ErrArgument] that names the operation.
//
// # When work is done
//
// Operations only build an expression. [Array.Values], [Array.Item] and [Eval] compute it, and
// the array then keeps its result. Element-wise operations become one kernel, together with a
// reduction that follows them. Reductions of one input along the same axes share a pass, and a
// row that is reduced and used again, as in a softmax, is read once. [Explain] lists the kernels.
// Lengths and numbers are their arguments, so a loop compiles a few kernels, however long it runs.
//
// A value that a second kernel needs is stored, unless it is cheap to compute again or far larger
// than what it is made from. An expression that has grown to 160 operations or 16 stored arrays is
// computed by the operation that would extend it, so a loop need never read a result. Likewise, at
// most 16 small results of large arrays wait to be computed. That work, like the copy in [From],
// cannot be cancelled. One goroutine at a time computes on a [Device].
//
// # Memory
//
// An array's memory is freed some time after the array becomes unreachable. Go's collector does not
// see device memory, so the package runs it whenever that has about doubled, or runs short.
package nd
