package nd

import (
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/array/random"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Random is a source of random arrays, for [Uniform] and [Normal]. An element is a function of the
// seed, of how many arrays were drawn before, and of its place (Philox4x32-10). So the arrays
// fuse with what is done to them, and need take no memory. They are not fit for secrets.
//
// Goroutines may share a Random, but which of them gets which array is then up to chance.
type Random struct {
	on    *Device
	seed  uint64
	drawn atomic.Uint64
}

// NewRandom returns a source whose arrays are the same whenever the seed is.
func NewRandom(on *Device, seed uint64) *Random { return &Random{on: on, seed: seed} }

// Uniform draws numbers from 0 ≤ x < 1. They are the same to the bit on every device and in plain Go.
func Uniform[T Float](r *Random, shape ...int) Array[T] { return draw[T](r, random.Uniform, shape) }

// Normal draws numbers from the normal distribution of mean 0 and variance 1. Devices may differ in their last bits.
func Normal[T Float](r *Random, shape ...int) Array[T] { return draw[T](r, random.Normal, shape) }

func draw[T Float](r *Random, generators map[dtype.Type]*expr.Generator, shape []int) Array[T] {
	g := generators[dtype.Of[T]()]
	if r == nil {
		return Array[T]{lazy.Refuse(g.Name, "the Random is nil")}
	}
	return Array[T]{lazy.Generate(r.on.graph(), g, r.seed, r.drawn.Add(1)-1, shape)}
}
