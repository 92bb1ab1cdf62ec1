// Package rankcl runs the rank filters (median, erode, dilate) on an OpenCL
// device, on samples as they are stored.
//
// Small medians, and erode and dilate over squares, are sorting networks.
// Larger medians count over bit planes and then slide histograms on a GPU, and
// sort tiles on a CPU. Discs and balls are made of chords. samples.cl says which
// method runs when, and each kernel's file explains its own.
package rankcl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

// Filter is all that a kernel is compiled for. The image's size is no part of it.
type Filter struct {
	rank.Window
	Border   border.Rule
	Depth    imageops.Depth
	Channels int
}

func (f Filter) shape(width, height, slices int) imageops.Shape {
	return imageops.Shape{Width: width, Height: height, Channels: f.Channels, Depth: f.Depth}.WithSlices(slices)
}

// Kernel is a filter for one device. It is safe for use from many goroutines.
type Kernel struct {
	dev    *cl.Device
	filter Filter
	passes []pass // run in turn
}

// A pass is one program, whose kernels take a trip's images, the width, the height, what
// its grid says, the trip's numbers, and then GROUP_RANGE or its workspaces.
type pass struct {
	description string
	program     launch.Program
	kernels     []kernel // run in turn, each with the same number of groups
	trips       []trip
	grid        func(width, height, slices int) (tiles int, args []any) // for one slice
	ops         int                                                     // for one sample of the result, roughly

	workspace int // bytes of global memory for each group, or 0
	// wave is the most groups with workspaces in one launch. The number of the launch's
	// first tile is passed after the workspaces.
	wave int
	// strides says that a group takes one tile after another, up to an end that is passed last.
	strides bool
}

// A trip takes a pass through the image once.
type trip struct {
	images  []place // first the one that it writes, and then the one that it reads
	numbers []any
}

// A place is one of a filter's images, which all have the same shape.
type place int

const (
	source place = iota
	destination
	scratch // and those after it
)

type kernel struct {
	name  string
	group int // work-items in a group
}

func oneKernel(group int) []kernel { return []kernel{{"rank_filter", group}} }

// New picks the algorithm and generates the source, without compiling it.
func New(t target.Target, f Filter) (*Kernel, error) {
	if err := f.Check(f.Border); err != nil {
		return nil, err
	}
	if err := f.shape(1, 1, 1).Check(); err != nil {
		return nil, err
	}
	passes, err := newPlanner(t, f).plan()
	if err != nil {
		return nil, fmt.Errorf("%v:%d: %w", f.Op, f.Size, err)
	}
	return &Kernel{t.Device, f, passes}, nil
}

// Describe names the algorithm in a few words.
func (k *Kernel) Describe() string {
	var parts []string
	for _, p := range k.passes {
		parts = append(parts, p.description)
	}
	return strings.Join(parts, ", then ")
}

// Source returns the OpenCL C of the filter's programs.
func (k *Kernel) Source() string {
	var parts []string
	for _, p := range k.passes {
		parts = append(parts, p.program.Source)
	}
	return strings.Join(parts, "\n// ---- The next program filters the result of the last. ----\n\n")
}

// Scratch returns the bytes of the images between the filter's trips.
func (k *Kernel) Scratch(width, height, slices int) int {
	return k.scratchImages() * k.filter.shape(width, height, slices).NumBytes()
}

func (k *Kernel) scratchImages() int {
	last := destination
	for _, p := range k.passes {
		for _, t := range p.trips {
			last = max(last, slices.Max(t.images))
		}
	}
	return int(last - destination)
}

// Compile builds the filter ahead of its first launch.
func (k *Kernel) Compile(ctx context.Context) error {
	_, err := k.build(ctx)
	return err
}

// build returns the program of each pass, or a [launch.Refusal] if one proves too large.
func (k *Kernel) build(ctx context.Context) ([]*cl.Program, error) {
	var programs []*cl.Program
	for _, p := range k.passes {
		program, err := p.program.Build(ctx, k.dev)
		if err != nil {
			return nil, err
		}
		for _, planned := range p.kernels {
			if err := launch.Check(k.dev, program, planned.name, planned.group); err != nil {
				return nil, err
			}
		}
		programs = append(programs, program)
	}
	return programs, nil
}

// Launch queues the filter, and returns the event of its last kernel. dst and
// src are distinct images with interleaved channels and no padding, at addresses
// aligned to a sample. Scratch memory comes from pool.
func (k *Kernel) Launch(ctx context.Context, q *cl.Queue, pool *cl.Pool, dst, src *cl.Buffer[byte], width, height, slices int) (*cl.Event, error) {
	events, err := k.launch(ctx, q, pool, dst, src, width, height, slices)
	if err != nil {
		return nil, fmt.Errorf("%v:%d: %w", k.filter.Op, k.filter.Size, err)
	}
	return events[len(events)-1], nil
}

// launch returns an event for each kernel that it queued.
func (k *Kernel) launch(ctx context.Context, q *cl.Queue, pool *cl.Pool, dst, src *cl.Buffer[byte], width, height, slices int) ([]*cl.Event, error) {
	shape := k.filter.shape(width, height, slices)
	// A column's rows are the slices of a volume, and may be longer than a picture's.
	if err := shape.Check(); err != nil && k.filter.Footprint != rank.Column {
		return nil, err
	}
	if dst.Len() < shape.NumBytes() || src.Len() < shape.NumBytes() {
		return nil, fmt.Errorf("%w: %v takes %d bytes, but the destination has %d and the source %d",
			cl.ErrArgument, shape, shape.NumBytes(), dst.Len(), src.Len())
	}
	if slices > 1 && k.filter.Op == rank.Median && k.filter.Footprint == rank.Square {
		return nil, fmt.Errorf("%w: the median of a volume takes a cube", cl.ErrArgument)
	}
	if dst.Overlaps(src) {
		return nil, fmt.Errorf("%w: the destination overlaps the source", cl.ErrArgument)
	}

	programs, err := k.build(ctx)
	if err != nil {
		return nil, err
	}
	images := []*cl.Buffer[byte]{src, dst}
	for range k.scratchImages() {
		between, err := cl.Get[byte](ctx, pool, q, shape.NumBytes())
		if err != nil {
			return nil, err
		}
		defer between.Close()
		images = append(images, between)
	}
	var events []*cl.Event
	for i, p := range k.passes {
		for n, t := range p.trips {
			const ahead = 8 // a large ball takes hundreds of trips, which must not all be queued if ctx ends
			if n >= ahead {
				if err := events[len(events)-ahead].Wait(ctx); err != nil {
					return nil, err
				}
			}
			queued, err := p.launch(ctx, programs[i], q, pool, t, images, shape)
			if err != nil {
				return nil, err
			}
			events = append(events, queued...)
		}
	}
	return events, nil
}

func (p pass) launch(ctx context.Context, prog *cl.Program, q *cl.Queue, pool *cl.Pool, t trip, images []*cl.Buffer[byte], shape imageops.Shape) (events []*cl.Event, err error) {
	depth := max(shape.Slices, 1)
	tiles, more := p.grid(shape.Width, shape.Height, depth)
	var args []any
	for _, image := range t.images {
		args = append(args, images[image])
	}
	args = slices.Concat(args, []any{shape.Width, shape.Height}, more, t.numbers)
	const side = 64 // a tile takes its time however little of it the image fills
	cost := launch.Each(max(shape.Width, side)*max(shape.Height, side)*shape.Channels, p.ops, 2*len(t.images)*shape.Depth.Size()).Times(depth)
	if p.workspace == 0 {
		ev, err := launch.Cut(ctx, q, prog, p.kernels[0].name, launch.Exactly(p.kernels[0].group, 1), tiles, depth, cost, args...)
		return []*cl.Event{ev}, err
	}

	workspaces, err := cl.Get[byte](ctx, pool, q, min(p.wave, tiles)*p.workspace)
	if err != nil {
		return nil, err
	}
	defer workspaces.Close()
	args = append(args, workspaces)
	_, err = launch.InParts(ctx, q, tiles, cost, func(first, count int) (ev *cl.Event, err error) {
		step, end := p.wave, first+count
		if p.strides {
			step = count
		}
		for ; first < end; first += step {
			waveArgs := append(args, first)
			if p.strides {
				waveArgs = append(waveArgs, end)
			}
			for _, k := range p.kernels {
				if ev, err = launch.Enqueue(ctx, q, prog, k.name, launch.Exactly(k.group, 1), min(p.wave, end-first), 1, waveArgs...); err != nil {
					return nil, err
				}
				events = append(events, ev)
			}
		}
		return ev, nil
	})
	return events, err
}
