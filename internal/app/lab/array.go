package lab

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/guard"
)

// Array is a problem's buffer, between two guard bands. It can be a kernel's
// argument as it is.
type Array[T cl.Element] struct {
	*cl.Buffer[T]
	// Values is an input's data, or what the variant last measured left in an output.
	Values []T

	// An output must equal what is wanted, unless one of these two is set.
	Tolerance float64             // the largest difference allowed
	Check     func(got []T) error // replaces the comparison
	// Cols, if not 0, makes a wrong element's name [row][column].
	Cols int

	s             *Session
	name          string
	initial, want []T // what it holds before and after a run; nil if that does not matter
	isOutput      bool
	guarded       *guard.Buffer[T]
}

// array is an Array of any type.
type array interface {
	io.Closer
	size() int
	travels() bool // whether it is an input or an output
	prepare()      // before the run that is checked
	restore()      // before a run that is timed
	upload()       // if it is an input
	download()     // if it is an output
	stray() error  // whether a band has changed
	wrong() error  // whether the downloaded values are
}

// Input returns an array that kernels only read.
func Input[T cl.Element](p *Problem, values []T) *Array[T] {
	a := newArray[T](p, "an input", len(values))
	a.Values, a.initial = values, values
	a.upload()
	return a
}

// Output returns an array that every variant must fill with the values wanted.
// It is poisoned first, so that no variant passes on another's work.
func Output[T cl.Element](p *Problem, name string, want []T) *Array[T] {
	a := newArray[T](p, name, len(want))
	a.Values, a.want, a.isOutput = make([]T, len(want)), want, true
	return a
}

// InOut returns an output that holds the initial values before every run.
func InOut[T cl.Element](p *Problem, name string, initial, want []T) *Array[T] {
	a := Output(p, name, want)
	a.initial = initial
	a.upload()
	return a
}

// Scratch returns an array that is poisoned but never transferred.
func Scratch[T cl.Element](p *Problem, n int) *Array[T] { return newArray[T](p, "a scratch array", n) }

func newArray[T cl.Element](p *Problem, name string, n int) *Array[T] {
	s, bandBytes := p.s, guard.BandBytes
	if s.runner.Emulated {
		bandBytes = 0
	}
	guarded := Must(guard.Alloc[T](s.Ctx, s.Device, n, bandBytes, len(p.arrays)))
	s.Defer(guarded)
	s.Must(guarded.WriteBands(s.Ctx, s.Queue))
	a := &Array[T]{Buffer: guarded.Inner, s: s, name: name, guarded: guarded}
	p.arrays = append(p.arrays, a)
	return a
}

// Close frees the array.
func (a *Array[T]) Close() error { return a.guarded.Close() }

func (a *Array[T]) size() int { return a.Len() * dtype.SizeOf[T]() }

func (a *Array[T]) travels() bool { return a.isOutput || a.initial != nil }

func (a *Array[T]) prepare() {
	if a.initial == nil {
		Must(a.Fill(a.s.Queue, dtype.Poison[T]()))
	}
	a.restore()
}

func (a *Array[T]) restore() {
	if a.isOutput {
		a.upload()
	}
}

func (a *Array[T]) upload() {
	if a.initial != nil {
		a.s.Must(a.Write(a.s.Ctx, a.s.Queue, a.initial))
	}
}

func (a *Array[T]) download() {
	if a.isOutput {
		a.s.Must(a.Download(a.s.Ctx, a.s.Queue, a.Values))
	}
}

// stray also mends the bands, for the next variant's sake.
func (a *Array[T]) stray() error {
	strays := Must(a.guarded.Strays(a.s.Ctx, a.s.Queue))
	if len(strays) == 0 {
		return nil
	}
	a.s.Must(a.guarded.WriteBands(a.s.Ctx, a.s.Queue))
	return fmt.Errorf("it wrote outside %s, at index %d; the array has %d elements", a.name, strays[0].Index, a.Len())
}

func (a *Array[T]) wrong() error {
	switch {
	case !a.isOutput:
		return nil
	case a.Check != nil:
		return a.Check(a.Values)
	}
	var mutex sync.Mutex
	first, count := len(a.want), 0
	a.s.Must(parallel.For(a.s.Ctx, len(a.want), 1<<18, func(from, to int) {
		at, found := a.differences(from, to)
		mutex.Lock()
		defer mutex.Unlock()
		first, count = min(first, at), count+found
	}))
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%s; %d of %d elements differ", a.describe(first), count, len(a.want))
}

// differences counts the wrong elements in a range. Without any, first is past the end.
func (a *Array[T]) differences(from, to int) (first, count int) {
	first = len(a.want)
	if bytes.Equal(dtype.Bytes(a.Values[from:to]), dtype.Bytes(a.want[from:to])) {
		return first, 0
	}
	for i := from; i < to; i++ {
		got, want := float64(a.Values[i]), float64(a.want[i])
		near := a.Tolerance > 0 && math.Abs(got-want) <= a.Tolerance
		if a.Values[i] != a.want[i] && !near && (!math.IsNaN(got) || !math.IsNaN(want)) {
			first, count = min(first, i), count+1
		}
	}
	return first, count
}

func (a *Array[T]) describe(i int) string {
	name := fmt.Sprintf("%s[%d]", a.name, i)
	if a.Cols > 0 {
		name = fmt.Sprintf("%s[%d][%d]", a.name, i/a.Cols, i%a.Cols)
	}
	if a.initial == nil && bytes.Equal(dtype.Bytes(a.Values[i:i+1]), dtype.Bytes([]T{dtype.Poison[T]()})) {
		return fmt.Sprintf("%s was never written, and should be %v", name, a.want[i])
	}
	return fmt.Sprintf("%s is %v, and should be %v", name, a.Values[i], a.want[i])
}
