package judge

// This file draws the operands and the arguments of nd's operations.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/nd"
)

var host = nd.On(nil)

// A kit leads from a type that is drawn to nd's generic functions.
type kit struct {
	leaf      func(r *rand.Rand, shape []int, element func() any) func() any
	values    func(ctx context.Context, a any) ([]byte, error)
	functions map[string]any // by name; the first argument is an array of the type
}

var kits = map[dtype.Type]kit{
	dtype.Bool: kitOf[bool](), dtype.Uint8: kitOf[uint8](), dtype.Int32: kitOf[int32](), dtype.Uint32: kitOf[uint32](),
	dtype.Int64: kitOf[int64](), dtype.Float32: kitOf[float32](), dtype.Float64: kitOf[float64](), dtype.Complex64: kitOf[complex64](),
}

func kitOf[T nd.Element]() kit {
	return kit{
		leaf: leaf[T],
		values: func(ctx context.Context, a any) ([]byte, error) {
			values, err := a.(nd.Array[T]).Values(ctx)
			return expr.Slice[byte](values), err
		},
		functions: map[string]any{
			"Where":  func(a nd.Array[T], c nd.Array[bool], b nd.Operand) nd.Array[T] { return nd.Where(c, a, b) },
			"Concat": func(a nd.Array[T], axis int, b nd.Array[T]) nd.Array[T] { return nd.Concat(axis, a, b, a) },
			"Matmul": nd.Matmul[T], "Cast:bool": nd.Cast[bool, T], "Cast:uint8": nd.Cast[uint8, T], "Cast:int32": nd.Cast[int32, T],
			"Cast:uint32": nd.Cast[uint32, T], "Cast:int64": nd.Cast[int64, T], "Cast:float32": nd.Cast[float32, T],
			"Cast:float64": nd.Cast[float64, T], "Cast:complex64": nd.Cast[complex64, T],
		},
	}
}

// ofOneType has the functions that take only float32 or only complex64.
var ofOneType = map[dtype.Type]map[string]any{
	dtype.Float32:   {"Complex": nd.Complex, "FFT": nd.FFT[float32], "RFFT": nd.RFFT},
	dtype.Complex64: {"Real": nd.Real, "Imag": nd.Imag, "Magnitude": nd.Magnitude, "FFT": nd.FFT[complex64], "IFFT": nd.IFFT, "IRFFT": nd.IRFFT},
}

// leaf draws an array of a shape, which is dense, transposed, stepped through or broadcast.
func leaf[T nd.Element](r *rand.Rand, shape []int, element func() any) func() any {
	stored, view := slices.Clone(shape), func(a nd.Array[T]) nd.Array[T] { return a }
	if len(shape) > 0 {
		switch axis := r.IntN(len(shape)); r.IntN(5) {
		case 0:
			slices.Reverse(stored)
			view = nd.Array[T].T
		case 1:
			stored[axis] = 2*shape[axis] + 1
			view = func(a nd.Array[T]) nd.Array[T] { return a.Slice(axis, 1, stored[axis]).Step(axis, -2) }
		case 2:
			stored[axis] = 1
			view = func(a nd.Array[T]) nd.Array[T] { return a.Broadcast(shape...) }
		}
	}
	values := make([]T, expr.Count(stored))
	for i := range values {
		values[i] = element().(T)
	}
	return func() any { return view(nd.From(host, values).Reshape(stored...)) }
}

// A drawer makes random arguments for an operation on a.
type drawer struct {
	*rand.Rand
	a *term
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (d drawer) side() int { return oneOf(d.Rand, 0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 5, 7, 7, 13, 17) }

func (d drawer) shape() []int {
	shape := make([]int, oneOf(d.Rand, 0, 1, 1, 2, 2, 2, 3, 3, 4))
	for i := range shape {
		shape[i] = d.side()
	}
	if len(shape) > 0 && len(shape) < 3 && d.IntN(6) == 0 {
		shape[d.IntN(len(shape))] = oneOf(d.Rand, 64, 257, 1031)
	}
	return shape
}

// elements returns a source of small numbers with ties, or of any size, or with extremes among them.
func (d drawer) elements(t dtype.Type) func() any {
	style, scale := d.IntN(3), math.Pow(10, float64(d.IntN(13)-4))
	float := func() float64 {
		switch {
		case style == 0:
			return float64(d.IntN(13)-6) / 2
		case style == 2 && d.IntN(5) == 0:
			return oneOf(d.Rand, 0, math.Copysign(0, -1), 1, -1, math.NaN(), math.Inf(1), math.Inf(-1))
		}
		return d.NormFloat64() * scale
	}
	integer := func() int64 {
		switch {
		case style == 0:
			return d.Int64N(7)
		case style == 2 && d.IntN(3) == 0:
			return oneOf[int64](d.Rand, 0, 1, -1, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64)
		}
		return int64(d.Uint64()) >> d.IntN(64)
	}
	return map[dtype.Type]func() any{
		dtype.Bool: func() any { return d.IntN(2+style) == 0 }, dtype.Uint8: func() any { return uint8(integer()) },
		dtype.Int32: func() any { return int32(integer()) }, dtype.Uint32: func() any { return uint32(integer()) },
		dtype.Int64: func() any { return integer() }, dtype.Float32: func() any { return float32(float()) },
		dtype.Float64: func() any { return float() }, dtype.Complex64: func() any { return complex64(complex(float(), float())) },
	}[t]
}

func (d drawer) array(t dtype.Type, shape []int) *term {
	return &term{typ: t, shape: shape, build: kits[t].leaf(d.Rand, shape, d.elements(t))}
}

// beside returns a shape that broadcasts with the given one, but for a rare mistake.
func (d drawer) beside(shape []int) []int {
	shape = slices.Clone(shape[d.IntN(len(shape)+1)*d.IntN(2):])
	for i := range shape {
		if d.IntN(4) == 0 {
			shape[i] = 1
		} else if shape[i] == 1 || d.IntN(40) == 0 {
			shape[i] = d.IntN(4)
		}
	}
	return shape
}

// operand returns an array, or a Go number.
func (d drawer) operand(shape []int) any {
	if d.IntN(4) == 0 {
		return number{d.elements(d.a.typ)()}
	}
	return d.array(d.a.typ, d.beside(shape))
}

// axis returns one of a's axes, counted from either end, and its length. It may be out of range.
func (d drawer) axis() (axis, side int) {
	rank := len(d.a.shape)
	if rank == 0 || d.IntN(30) == 0 {
		return rank + 1, 1
	}
	axis = d.IntN(rank)
	return axis - rank*d.IntN(2), d.a.shape[axis]
}

func (d drawer) axes() (axes []any) {
	rank := len(d.a.shape)
	for _, axis := range d.Perm(rank)[:d.IntN(rank+1)] {
		axes = append(axes, axis-rank*d.IntN(2))
	}
	return axes
}

// indices returns an array of those along a side. Now and then one is out of range.
func (d drawer) indices(side int, shape []int) *term {
	reach := max(side, 1) + d.IntN(30)/29
	index := func() any { return int64(d.IntN(2*reach) - reach) }
	return &term{typ: dtype.Int64, shape: shape, build: leaf[int64](d.Rand, shape, index)}
}

// replace returns a's shape with other sides in the place of an axis.
func (d drawer) replace(axis int, sides ...int) []int {
	if axis >= len(d.a.shape) {
		return sides
	}
	axis = (axis + len(d.a.shape)) % len(d.a.shape)
	return slices.Concat(d.a.shape[:axis], sides, d.a.shape[axis+1:])
}

func ints(values ...int) (args []any) {
	for _, v := range values {
		args = append(args, v)
	}
	return args
}

// operations has the names of nd's operations, by how their arguments after the first are drawn.
var operations = map[string]func(d drawer) []any{
	"Neg Abs Sign Not Sqrt Exp Log Sin Cos Tanh Floor Ceil Round Conj Square Reciprocal IsNaN T Real Imag Magnitude FlatNonzero String " +
		"Cast:bool Cast:uint8 Cast:int32 Cast:uint32 Cast:int64 Cast:float32 Cast:float64 Cast:complex64": func(drawer) []any { return nil },
	"Add Sub Mul Div Mod Pow Minimum Maximum Atan2 Hypot And Or Xor Complex Equal NotEqual Less LessEqual Greater GreaterEqual": func(d drawer) []any {
		return []any{d.operand(d.a.shape)}
	},
	"Clip":  func(d drawer) []any { return []any{d.operand(d.a.shape), d.operand(d.a.shape)} },
	"Where": func(d drawer) []any { return []any{d.array(dtype.Bool, d.beside(d.a.shape)), d.operand(d.a.shape)} },
	"Sum Mean Var Std Min Max ArgMin ArgMax Count Any All": func(d drawer) []any {
		return append(d.axes(), ints(nd.KeepDims)[:d.IntN(2)]...)
	},
	"FFT IFFT RFFT":               drawer.axes,
	"IRFFT":                       func(d drawer) []any { return append(ints(d.side()), d.axes()...) },
	"Cumsum Sort ArgSort NewAxis": func(d drawer) []any { axis, _ := d.axis(); return ints(axis) },
	"TopK":                        func(d drawer) []any { return ints(d.IntN(4)) },
	"TopKAlong":                   func(d drawer) []any { axis, side := d.axis(); return ints(axis, d.IntN(side+2)) },
	"Transpose":                   func(d drawer) []any { return ints(d.Perm(len(d.a.shape))...) },
	"Step":                        func(d drawer) []any { axis, _ := d.axis(); return ints(axis, d.IntN(7)-3) },
	"Pick":                        func(d drawer) []any { axis, side := d.axis(); return ints(axis, d.IntN(2*side+1)-side) },
	"At":                          func(d drawer) []any { return ints(d.IntN(4)-2, d.IntN(4)-2)[:d.IntN(3)] },
	"Broadcast":                   func(d drawer) []any { return ints(append([]int{d.IntN(4)}, d.a.shape...)...) },
	"Reshape": func(d drawer) []any {
		sides := append(slices.Clone(d.a.shape[d.IntN(len(d.a.shape)+1):]), -1)
		d.Shuffle(len(sides), func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
		return ints(sides...)
	},
	"Slice": func(d drawer) []any {
		axis, side := d.axis()
		from := d.IntN(side + 1)
		if to := from + d.IntN(side-from+1); to == side || d.IntN(2) == 0 {
			return ints(axis, from, to)
		}
		return ints(axis, from-side, -1)
	},
	"Take": func(d drawer) []any {
		axis, side := d.axis()
		return []any{axis, d.indices(side, []int{d.side(), 2}[:d.IntN(3)])}
	},
	"TakeAlong": func(d drawer) []any {
		axis, side := d.axis()
		return []any{axis, d.indices(side, d.replace(axis, d.side()))}
	},
	"ScatterAdd": func(d drawer) []any {
		axis, side := d.axis()
		shape := []int{d.side(), 2}[:d.IntN(3)]
		return []any{axis, d.indices(side, shape), d.operand(d.replace(axis, shape...))}
	},
	"Select": func(d drawer) []any { return []any{d.array(dtype.Bool, d.a.shape[:d.IntN(len(d.a.shape)+1)])} },
	"Concat": func(d drawer) []any {
		axis, _ := d.axis()
		return []any{axis, d.array(d.a.typ, d.replace(axis, d.side()))}
	},
	"Matmul": func(d drawer) []any {
		shape, rank := []int{1}, len(d.a.shape)
		if rank > 0 {
			shape[0] = d.a.shape[rank-1]
		}
		if d.IntN(4) > 0 {
			shape = slices.Concat(d.beside(d.a.shape[:max(rank-2, 0)]), shape, []int{d.side()})
		}
		return []any{d.array(d.a.typ, shape)}
	},
	"Write:npy Write:csv": func(drawer) []any { return nil },
}
