// Package pass has the steps that a plan is made of. Each is one kernel with
// its launcher: the generated one, and those for work that does not fuse.
package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
)

// Pass is one trip through an image on a device. It is safe for many goroutines.
type Pass interface {
	// Method says in a few words how the pass works.
	Method() string
	Source() string
	// Compile makes the pass ready, which a launch otherwise does. After a
	// launch.Refusal from either, the chain must be planned again within smaller limits.
	Compile(ctx context.Context) error
	// Close frees what Compile put on the device.
	Close()
}

// Filter is a pass that makes an image.
type Filter interface {
	Pass
	// Cover says how to make just a part of the output: a launch on the part
	// `in` of the inputs writes the part `out`, and is right within `want`.
	// Where `in` passes the image's edges, it is filled by the border rule.
	Cover(want image.Rectangle) (in, out image.Rectangle)
	Launch(ctx context.Context, job Job) (*cl.Event, error)
}

// Deep is a filter that reads across the slices of a volume. Any other filter treats each
// slice as a picture.
type Deep interface {
	Filter
	// CoverSlices is Cover along z: a launch on these slices is right within want.
	CoverSlices(want Span) Span
}

// Viewer is a filter whose inputs need not lie where its output does.
type Viewer interface {
	Filter
	// CoverInput returns the part of input i that stands for the part `in` of Cover.
	CoverInput(i int, in image.Rectangle) image.Rectangle
}

// PartOf returns the part of input i that a job of f reads, given the part `in` of [Covering].
func PartOf(f Filter, i int, in Box) Box {
	if viewer, views := f.(Viewer); views {
		in.Rectangle = viewer.CoverInput(i, in.Rectangle)
	}
	return in
}

// Global is a filter in which a pixel can depend on any other, so that no halo would do.
type Global interface {
	Filter
	// InBands makes dst of images in host memory that are too large for the device.
	InBands(ctx context.Context, b Bands, dst *imageops.Image, src []*imageops.Image) error
	// HostScratch returns the bytes of host memory that InBands takes besides.
	HostScratch() int
}

// Bands takes images in host memory through the device, a part at a time. The parts are
// slabs of whole slices where those fit, and they come in the order of their first pixels.
type Bands interface {
	// Filter runs f, and returns the parts that it made of dst.
	Filter(ctx context.Context, f Filter, dst *imageops.Image, src ...*imageops.Image) ([]Box, error)
	Sweep(ctx context.Context, src ...*imageops.Image) Sweep
}

// Measure is a pass that makes a table of numbers, for later passes to use.
type Measure interface {
	Pass
	// Measure may sweep more than once.
	Measure(ctx context.Context, sweep Sweep) ([]float32, error)
}

// Sweep calls visit with jobs whose inputs together are the whole image.
type Sweep func(visit func(Job) error) error

// Job is the memory for one launch.
type Job struct {
	Queue *cl.Queue
	Pool  *cl.Pool // for scratch memory
	Dst   *cl.Buffer[byte]
	Src   []*cl.Buffer[byte]
	// Tables holds the measured numbers that the pass uses.
	Tables []float32
	// In and Out are the parts of the whole images that Src and Dst hold.
	In, Out Box
	// Parts is In for each of Src. They differ for a [Viewer].
	Parts []image.Rectangle
}

// Span is the slices from From to just before To.
type Span struct{ From, To int }

// Len returns the number of slices.
func (s Span) Len() int { return s.To - s.From }

// Box is a rectangle in some slices. A picture has the one slice 0.
type Box struct {
	image.Rectangle
	Slices Span
}

// BoxOf returns the whole of an image.
func BoxOf(s imageops.Shape) Box {
	return Box{image.Rect(0, 0, s.Width, s.Height), Span{0, max(s.Slices, 1)}}
}

// Pixels returns the number of pixels in all the slices.
func (b Box) Pixels() int { return b.Dx() * b.Dy() * b.Slices.Len() }

// Covering returns the parts that a job of f reads and writes, in order to make want.
func Covering(f Filter, want Box) (in, out Box) {
	in, out = want, want
	in.Rectangle, out.Rectangle = f.Cover(want.Rectangle)
	if deep, isDeep := f.(Deep); isDeep {
		in.Slices = deep.CoverSlices(want.Slices)
		out.Slices = in.Slices
	}
	return in, out
}
