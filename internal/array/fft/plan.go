// Package fft computes discrete Fourier transforms in float32, of any length and along
// any axes of a dense array, with NumPy's conventions. A complex number is two floats.
//
// A [Job] becomes a list of steps, each of which reads one array and writes the next. The
// list is the same in kind for both schedules and for Go, which differ in how long a
// transform they can hold in fast memory:
//
//   - A length whose prime factors are at most 13 takes one pass of Stockham's algorithm if it
//     fits, and otherwise one pass for each of a few large factors.
//   - Any other length becomes a convolution of such a length, by Bluestein's method.
//   - Real rows of even length are transformed as complex rows of half that length.
package fft

import (
	"math/bits"
	"slices"
)

// A Job is one transform. The forward one is X[k] = Σ x[j] exp(−2πi jk/n) along each axis,
// and the inverse has the other sign and is divided by n.
type Job struct {
	Shape   []int // of the input, which has no side of 0
	Axes    []int // each at most once
	Inverse bool
	// Real, unless it is 0, makes the signal real, and is its length along the last of Axes.
	// Its spectrum has Real/2 + 1 terms there. An inverse cuts its input to those, or pads it with zeros.
	Real int
}

// An action is what a step does. elements.cl has the same numbers.
type action int

const (
	resize    action = iota // cuts an axis or pads it with zeros, and multiplies by a table if there is one
	widen                   // makes real numbers complex
	narrow                  // keeps the real parts
	mirror                  // completes the half spectrum of a real signal
	unpack                  // gives a real signal's spectrum from that of its pairs as complex numbers
	pack                    // the reverse
	transform               // a pass
)

// A step reads an array of outer × from × inner elements, and writes one of outer × to × inner.
type step struct {
	action
	outer, from, to, inner int
	table                  table
	// A pass transforms lines of this length. The earlier passes along its axis have made
	// transforms of the length done, which it combines into ones of done × length.
	length, done int
	// An inverse transform is the conjugate of the forward transform of the conjugate.
	conjugateIn, conjugateOut bool
	divisor                   int
}

// lines returns the number of a pass's transforms.
func (s step) lines() int { return s.outer * s.from * s.inner / s.length }

// strides returns the distances between a line's points in a pass's input and in its output.
func (s step) strides() (in, out int) { return s.from / s.length * s.inner, s.done * s.inner }

// floats returns the size of the step's output.
func (s step) floats() int {
	if s.action == narrow {
		return s.outer * s.to * s.inner
	}
	return 2 * s.outer * s.to * s.inner
}

// factors returns what the real and imaginary parts are multiplied by: on the way in, and on the way out.
func (s step) factors() (in, out [2]float32) {
	scale := 1 / float32(max(s.divisor, 1))
	in, out = [2]float32{1, 1}, [2]float32{scale, scale}
	if s.conjugateIn {
		in[1] = -1
	}
	if s.conjugateOut {
		out[1] = -scale
	}
	return in, out
}

// A planner lists the steps of a job.
type planner struct {
	// fits reports whether one pass can take lines of that length, whose points are adjacent or not.
	fits  func(length int, strided bool) bool
	shape []int // after the steps so far
	steps []step
}

func plan(job Job, fits func(length int, strided bool) bool) []step {
	p := planner{fits: fits, shape: slices.Clone(job.Shape)}
	axes, last := job.Axes, len(job.Axes)-1
	if job.Real > 0 {
		axes = axes[:last]
	}
	if job.Real > 0 && !job.Inverse {
		p.fromReal(job.Axes[last])
	}
	for _, axis := range axes {
		p.complex(axis, job.Inverse)
	}
	if job.Real > 0 && job.Inverse {
		p.toReal(job.Axes[last], job.Real)
	}
	if len(p.steps) == 0 {
		return []step{{action: resize, outer: product(job.Shape), from: 1, to: 1, inner: 1}}
	}
	return p.steps
}

// add appends a step that leaves the axis with the length to.
func (p *planner) add(axis, to int, s step) {
	s.outer, s.from, s.to, s.inner = product(p.shape[:axis]), p.shape[axis], to, product(p.shape[axis+1:])
	p.shape[axis], p.steps = to, append(p.steps, s)
}

func (p *planner) complex(axis int, inverse bool) {
	n, first := p.shape[axis], len(p.steps)
	if n == 1 {
		return
	}
	if primes, smooth := factorise(n); smooth {
		done := 1
		for _, length := range p.split(primes, product(p.shape[axis+1:]) > 1) {
			s := step{action: transform, length: length, done: done}
			if done > 1 {
				s.table = table{passTwiddles, length, done}
			}
			p.add(axis, n, s)
			done *= length
		}
	} else {
		// Since jk = (j² + k² − (k − j)²)/2, the transform is a convolution between two products with a chirp.
		padded := paddedLength(2*n - 1)
		p.add(axis, padded, step{action: resize, table: table{chirp, n, 0}})
		p.complex(axis, false)
		p.add(axis, padded, step{action: resize, table: table{chirpSpectrum, n, padded}})
		p.complex(axis, true)
		p.add(axis, n, step{action: resize, table: table{chirp, n, 0}})
	}
	if last := &p.steps[len(p.steps)-1]; inverse {
		p.steps[first].conjugateIn, last.conjugateOut, last.divisor = true, true, n
	}
}

// inPairs reports whether a real signal's neighbours along the axis lie in memory as complex numbers do.
func (p *planner) inPairs(axis, n int) bool { return n%2 == 0 && product(p.shape[axis+1:]) == 1 }

func (p *planner) fromReal(axis int) {
	n := p.shape[axis]
	if p.inPairs(axis, n) {
		p.shape[axis] = n / 2
		p.complex(axis, false)
		p.add(axis, n/2+1, step{action: unpack, table: table{pairWeights, n, 0}})
		return
	}
	p.add(axis, n, step{action: widen})
	p.complex(axis, false)
	p.add(axis, n/2+1, step{action: resize})
}

func (p *planner) toReal(axis, n int) {
	if p.shape[axis] != n/2+1 {
		p.add(axis, n/2+1, step{action: resize})
	}
	if p.inPairs(axis, n) {
		p.add(axis, n/2, step{action: pack, table: table{pairWeights, n, 0}})
		p.complex(axis, true)
		return
	}
	p.add(axis, n, step{action: mirror})
	p.complex(axis, true)
	p.add(axis, n, step{action: narrow})
}

// split deals the primes, which ascend, to the fewest passes that fit, as evenly as it can.
func (p *planner) split(primes []int, strided bool) []int {
	for passes := 1; passes < len(primes); passes++ {
		lengths := slices.Repeat([]int{1}, passes)
		for _, prime := range slices.Backward(primes) {
			lengths[slices.Index(lengths, slices.Min(lengths))] *= prime
		}
		if !slices.ContainsFunc(lengths, func(length int) bool { return !p.fits(length, strided || passes > 1) }) {
			return lengths
		}
	}
	return primes
}

// factorise returns those prime factors of n for which there are butterflies, and whether they are all.
func factorise(n int) (primes []int, smooth bool) {
	for _, prime := range [...]int{2, 3, 5, 7, 11, 13} {
		for ; n%prime == 0; n /= prime {
			primes = append(primes, prime)
		}
	}
	return primes, n == 1
}

// radices returns those of the stages within a pass: the fewest powers of two up to most, and then the odd primes.
func radices(length, most int) (all []int) {
	twos, each := bits.TrailingZeros(uint(length)), bits.TrailingZeros(uint(most))
	for stages := (twos + each - 1) / each; stages > 0; stages-- {
		taken := (twos + stages - 1) / stages
		all, twos = append(all, 1<<taken), twos-taken
	}
	odd, _ := factorise(length / product(all))
	return append(all, odd...)
}

// paddedLength returns the least power of two, times 1, 3 or 5, that is at least n.
// Finer steps would save little, and a GPU compiles a kernel for each length.
func paddedLength(n int) int {
	power := 1 << bits.Len(uint(n-1))
	for _, eighths := range [...]int{5, 6} {
		if power/8*eighths >= n {
			return power / 8 * eighths
		}
	}
	return power
}

func product(sides []int) int {
	n := 1
	for _, side := range sides {
		n *= side
	}
	return n
}
