package expr

import "github.com/clkit-go/clkit/internal/base/dtype"

// An Op is an element-wise operation or a reduction.
type Op uint8

// The operations. Each has a row in the table below.
const (
	Load     Op = iota + 1 // an element of an input
	Constant               // a number, which is an argument of the kernel
	Index                  // the element's place, as int64
	Generate               // a function of that place

	Copy
	Cast
	Neg
	Abs
	Sign
	Not
	Sqrt
	Exp
	Log
	Sin
	Cos
	Tanh
	Floor
	Ceil
	Round
	Real
	Imag
	Conj

	Add
	Sub
	Mul
	Div
	Mod
	Pow
	Minimum
	Maximum
	Atan2
	Hypot
	And
	Or
	Xor
	Complex
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual

	Where

	Sum
	Mean
	Var
	Std
	Min
	Max
	ArgMin
	ArgMax
)

// Sets of classes of types.
const (
	booleans  = 1 << dtype.Boolean
	integers  = 1<<dtype.Signed | 1<<dtype.Unsigned
	floats    = 1 << dtype.Float
	complexes = 1 << dtype.Complex
	reals     = integers | floats
	numbers   = reals | complexes
	ordered   = reals | booleans
	anything  = numbers | booleans
)

var ops = [...]struct {
	name  string
	takes int
}{
	Load: {"load", anything}, Constant: {"constant", anything}, Index: {"index", integers}, Generate: {"generate", reals},

	Copy: {"copy", anything}, Cast: {"cast", anything},
	Neg: {"neg", numbers}, Abs: {"abs", numbers}, Sign: {"sign", reals}, Not: {"not", booleans | integers},
	Sqrt: {"sqrt", floats}, Exp: {"exp", floats | complexes}, Log: {"log", floats},
	Sin: {"sin", floats}, Cos: {"cos", floats}, Tanh: {"tanh", floats},
	Floor: {"floor", floats}, Ceil: {"ceil", floats}, Round: {"round", floats},
	Real: {"real", complexes}, Imag: {"imag", complexes}, Conj: {"conj", numbers},

	Add: {"add", numbers}, Sub: {"sub", numbers}, Mul: {"mul", numbers}, Div: {"div", numbers},
	Mod: {"mod", reals}, Pow: {"pow", reals}, Minimum: {"minimum", ordered}, Maximum: {"maximum", ordered},
	Atan2: {"atan2", floats}, Hypot: {"hypot", floats}, Complex: {"complex", floats},
	And: {"and", booleans | integers}, Or: {"or", booleans | integers}, Xor: {"xor", booleans | integers},
	Equal: {"equal", anything}, NotEqual: {"notequal", anything},
	Less: {"less", reals}, LessEqual: {"lessequal", reals}, Greater: {"greater", reals}, GreaterEqual: {"greaterequal", reals},

	Where: {"where", anything},

	Sum: {"sum", numbers}, Mean: {"mean", floats | complexes}, Var: {"var", floats}, Std: {"std", floats},
	Min: {"min", ordered}, Max: {"max", ordered}, ArgMin: {"argmin", ordered}, ArgMax: {"argmax", ordered},
}

func (op Op) String() string { return ops[op].name }

// Takes reports whether the operation is defined for operands of that type.
func (op Op) Takes(t dtype.Type) bool { return ops[op].takes&(1<<t.Class()) != 0 }

// Compares reports whether the operation is a comparison.
func (op Op) Compares() bool { return op >= Equal && op <= GreaterEqual }

// IsCostly reports whether the operation takes longer than reading its result from memory.
func (op Op) IsCostly() bool {
	switch op {
	case Generate, Exp, Log, Sin, Cos, Tanh, Mod, Pow, Atan2, Hypot:
		return true
	default:
		return false
	}
}

// Reduces reports whether the operation is a reduction.
func (op Op) Reduces() bool { return op >= Sum }

// A Generator is a function of an element's place and of two numbers, such as a seed and
// a stream. It fuses as a load does. Both forms give the values at the places first,
// first + step, …. The step may be 0 or negative, and first is any place. A kernel may ask
// for a few places past either end of the array, and ignores their values.
type Generator struct {
	Name string
	Type dtype.Type
	Ops  int // the cost of one element
	// Source follows kerneltext's dialect, and defines
	//
	//	INLINE void Name(TYPE *out, long first, long step, ulong a, ulong b)
	//
	// which fills LANES values: 4 under the GPU schedule, and 16 under the CPU's. Generators
	// may share one Source, which a program then holds once.
	Source string
	// Go fills out, which is a slice of the type.
	Go func(out any, first, step int, a, b uint64)
}
