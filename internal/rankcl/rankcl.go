// Package rankcl runs the rank filters (median, erode, dilate) on an OpenCL
// device, on samples as they are stored.
package rankcl

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/border"
	"github.com/clkit-go/clkit/internal/rank"
	"github.com/clkit-go/clkit/internal/schedule"
)

// Filter is all that a kernel is compiled for. The image's size is no part of it.
type Filter struct {
	Op       rank.Op
	Size     int
	Border   border.Rule
	Depth    imageops.Depth
	Channels int
}

// Kernel is a filter for one device.
type Kernel struct {
	dev    *cl.Device
	filter Filter
	source string
}

//go:embed count.cl
var countSource string

// New picks the algorithm and generates the source, without compiling.
func New(_ context.Context, dev *cl.Device, _ schedule.Settings, f Filter) (*Kernel, error) {
	if err := rank.Check(f.Op, f.Size, f.Border); err != nil {
		return nil, err
	}
	smaller := [...]int{f.Size * f.Size / 2, 0, f.Size*f.Size - 1}[f.Op]
	source := fmt.Sprintf("#define SIZE %d\n#define SMALLER %d\n#define BITS %d\n#define CHANNELS %d\n",
		f.Size, smaller, 8*f.Depth.Size(), f.Channels)
	return &Kernel{dev, f, source + f.Border.Source() + countSource}, nil
}

// Describe names the algorithm in a few words.
func (k *Kernel) Describe() string { return "selection bit by bit" }

// Source returns the kernel's OpenCL C.
func (k *Kernel) Source() string { return k.source }

// Compile builds the kernel ahead of its first launch.
func (k *Kernel) Compile(ctx context.Context) error {
	_, err := k.dev.Build(ctx, k.source)
	return err
}

// Launch queues the filter from src to dst, which are distinct, tightly packed images.
func (k *Kernel) Launch(ctx context.Context, q *cl.Queue, _ *cl.Pool, dst, src *cl.Buffer[byte], width, height int) (*cl.Event, error) {
	prog, err := k.dev.Build(ctx, k.source)
	if err != nil {
		return nil, err
	}
	return prog.Launch(q, "rank_filter", cl.Range2D(width*k.filter.Channels, height), dst, src, width, height)
}
