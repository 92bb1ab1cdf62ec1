package graph

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Plane is one channel of an image, as a value in a graph.
type Plane struct {
	Op *Op // nil for a leaf, whose meaning is up to whoever made it
	In []*Plane
}

// Opaque is the plane that is 1 everywhere, outside the image too. It stands
// for the alpha of an image known to be opaque, so that stages can skip work.
var Opaque = &Plane{}

// Image is the planes of an image: one to four of colour, and alpha or nil. Two or four
// of colour are grey or RGB, and then a band such as infrared.
type Image struct {
	Colour []*Plane
	Alpha  *Plane
	// Bits is set for a stored image of 32-bit integers. It has the first channel's own bits.
	Bits *Plane
	// Inside is set for an image that comes through a [View]. It is 0 outside that image, and otherwise 1.
	Inside *Plane
}

// ImageOf groups planes given in channel order.
func ImageOf(planes []*Plane, alpha bool) Image {
	if n := len(planes); alpha {
		return Image{Colour: planes[: n-1 : n-1], Alpha: planes[n-1]}
	}
	return Image{Colour: planes}
}

// Visible returns the planes of grey or RGB, and that of the band after them, if there is one.
func (m Image) Visible() (visible, band []*Plane) {
	n := (len(m.Colour) - 1) | 1
	return m.Colour[:n:n], m.Colour[n:]
}

// Planes returns the planes in channel order.
func (m Image) Planes() []*Plane {
	planes := append([]*Plane(nil), m.Colour...)
	if m.Alpha != nil {
		planes = append(planes, m.Alpha)
	}
	return planes
}

// MapColour applies op to each colour plane, followed by the extra inputs,
// and leaves alpha as it is.
func (m Image) MapColour(op *Op, extra ...*Plane) Image {
	out := Image{Alpha: m.Alpha}
	for _, p := range m.Colour {
		out.Colour = append(out.Colour, op.Of(append([]*Plane{p}, extra...)...))
	}
	return out
}

// MapAll applies the ops in turn to every plane. They must leave a plane of
// ones as it is, since an opaque alpha is not computed.
func (m Image) MapAll(ops ...*Op) Image {
	for _, op := range ops {
		m = m.MapColour(op)
		if m.Alpha != nil && m.Alpha != Opaque {
			m.Alpha = op.Of(m.Alpha)
		}
	}
	return m
}

// Func is an OpenCL C function. Source may define others too; it is included
// once in a program however many Funcs share it.
type Func struct {
	Name   string
	Source string
	ByUser bool
}

// Op computes one plane from others. It has one of three forms.
//
// A point op is called as f(real in..., float args...), where real is float or
// float16 as the schedule decides.
//
// A window op has one input and is called as f(const real *window, float
// args...), with the (2×RadiusY+1) × (2×RadiusX+1) samples row by row.
//
// A whole op sees entire planes. It exists in Go only.
//
// In a volume, window and whole ops are given one slice at a time, unless they are Deep.
type Op struct {
	Func Func
	// Args become arguments of the kernel, so their values never cause a compile.
	Args []float32

	Window           bool
	RadiusX, RadiusY int
	// Counted passes a window op the number of samples after the window, and
	// then Args, if any, as one array. With Args, it must be their weighted sum.
	Counted bool
	// Mean marks a weighted sum whose weights lie from 0 to 1. A kernel may scale them in place of its input.
	Mean bool
	// Running names another form of a window op of three rows, which the GPU's schedule calls for each
	// row in turn: f(float *results, float *state, const float *row, int count, int2 around). The row is
	// extended by RadiusX at both ends, and state has room for two such rows. around says which of the
	// window's rows stand for its first and its last, with −1 for zeros.
	Running string

	// Row is the Go form of a point or window op, for one row of output. For a
	// point op, in holds that row of each input. For a window op it holds the
	// window's rows, each extended by RadiusX at both ends.
	Row func(dst []float32, in [][]float32)
	// Whole is the Go form of a whole op.
	Whole func(env Env, in ...Field) (Field, error)
	// Scratch is the bytes for each sample that Whole takes besides its result.
	Scratch int
	// Local marks a whole op that reads within RadiusY rows of a sample, and does
	// the same at every place. It can be given a strip as if that were the plane.
	Local bool
	// Deep gives a whole op all the slices at once. It gives a window op, whose RadiusX
	// must be 0, each slice as one long row, so that its window lies along z.
	Deep bool

	Rounding Rounding
}

// Rounding says how an op treats small errors, so that a comparison of two
// results can allow for what is magnified and for nothing else. The zero
// Rounding suits an op that rises or falls steadily in each input, no faster
// than the input does.
type Rounding struct {
	// Exact ops give identical results from identical inputs.
	Exact bool
	// Gain bounds how much an error in the input grows, where that exceeds 1.
	// It is +Inf for steps and poles.
	Gain float64
	// Cancels marks a sum with weights of both signs. Its error follows the
	// size of the terms, not that of the result.
	Cancels bool
	// Spread, for an op that is not monotonic, turns a plane of errors in the
	// input into a bound on the errors in the output.
	Spread *Op
	// Pole reports whether the op may divide by zero when each input lies
	// between low and high.
	Pole func(low, high []float32) bool
	// Averages marks a division whose result is a weighted mean. It magnifies
	// only if some of the weights may have cancelled.
	Averages bool
}

// Of returns the plane that op computes from the inputs.
func (op *Op) Of(in ...*Plane) *Plane { return &Plane{Op: op, In: in} }

// Field is the samples of a plane in the Go form, row by row and slice by slice.
type Field struct {
	Width, Height int
	Pix           []float32
}

// Slices returns the number of slices.
func (f Field) Slices() int { return len(f.Pix) / (f.Width * f.Height) }

// Slice returns slice z.
func (f Field) Slice(z int) Field {
	f.Pix = f.Pix[z*f.Width*f.Height:][:f.Width*f.Height]
	return f
}

// Row returns row y, counting on through the slices.
func (f Field) Row(y int) []float32 { return f.Pix[y*f.Width:][:f.Width] }

// Env is what a whole op may use.
type Env struct {
	Context context.Context
	Border  border.Rule
	// NewField returns a field whose samples are yet to be written.
	NewField func(width, height int) Field
	// Serial says that the other cores have work of their own.
	Serial bool
}

// Like returns a new field with the size and the slices of f.
func (e Env) Like(f Field) Field {
	f.Pix = e.NewField(len(f.Pix), 1).Pix
	return f
}

// Rows calls body on pieces that cover the rows of a field, on all cores.
func (e Env) Rows(width, height int, body func(from, to int)) error {
	rowsAtOnce := max(1<<16/width, 1)
	if !e.Serial {
		return parallel.For(e.Context, height, rowsAtOnce, body)
	}
	for y := 0; y < height && e.Context.Err() == nil; y += rowsAtOnce {
		body(y, min(y+rowsAtOnce, height))
	}
	return e.Context.Err()
}

// Fill returns a new field, with each row written by fill, on all cores.
func (e Env) Fill(width, height int, fill func(y int, row []float32)) (Field, error) {
	out := e.NewField(width, height)
	return out, e.Rows(width, height, func(from, to int) {
		for y := from; y < to; y++ {
			fill(y, out.Row(y))
		}
	})
}

// At returns the sample at (x, y) of f as the border rule extends it.
func (e Env) At(f Field, x, y int) float32 {
	x, y = e.Border.Index(x, f.Width), e.Border.Index(y, f.Height)
	if x < 0 || y < 0 {
		return 0
	}
	return f.Pix[y*f.Width+x]
}
