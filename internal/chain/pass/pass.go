// Package pass has the steps that a plan is made of. Each is one kernel with
// its launcher: the generated one, and those for work that does not fuse.
package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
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
	In, Out image.Rectangle
}
