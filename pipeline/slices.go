package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// A Stream is a volume that need not be in memory, and the place for a pipeline's result on it.
type Stream struct {
	Shape imageops.Shape
	// Read fills dst with slice z. Slices are asked for once and in order, but for those that
	// the border rule Wrap brings round from the far end.
	Read func(z int, dst *imageops.Image) error
	// Write is given each slice of the result, in order. It must not keep the memory.
	Write func(z int, slice *imageops.Image) error
	// SlabBytes is about how much of the input and the result to hold at a time. 0 means 128 MiB.
	// It is less where the host's memory is short.
	SlabBytes int
	// Verify checks each slab as [Runner.Verify] does.
	Verify bool
}

// ApplyStream is [Runner.ApplyInto] for a volume that is read and written a slice at a time.
//
// A chain of point stages and windows takes a slab of slices at a time, with those around it
// that its windows read. The result is the same, and memory does not grow with the number of
// slices. Any other chain, such as one that measures levels or finds objects, holds the whole
// volume. If the host cannot, the error wraps [imageops.ErrHostMemory], and nothing is read.
func (r *Runner) ApplyStream(ctx context.Context, s Stream) error {
	if s.Read == nil || s.Write == nil {
		return fmt.Errorf("%w: a stream needs both Read and Write", cl.ErrArgument)
	}
	g, err := r.pipeline.graph(s.Shape)
	if err != nil {
		return err
	}
	count, reach, wraps := max(s.Shape.Slices, 1), g.Root.TotalReach(), g.Root.Border == border.Wrap
	held := s.slab(g.Output, reach)
	from, to := s.Shape.WithSlices(held), g.Output.WithSlices(held)
	if err := hostmem.Check(float64(from.NumBytes() + to.NumBytes())); err != nil {
		return fmt.Errorf("%d slices of %v at a time, and their results: %w", held, s.Shape, err)
	}
	src, err := imageops.NewImage(from)
	if err != nil {
		return err
	}
	dst, err := imageops.NewImage(to)
	if err != nil {
		return err
	}
	if held == count {
		reach = 0
	}
	// All slabs have one size, and so one plan. src holds the slices from first to just before end.
	for done, end := 0, -reach; done < count; {
		first := done - reach
		if !wraps {
			first = min(max(first, 0), count-held)
		}
		kept := max(end-first, 0)
		copy(src.Pix, src.Pix[len(src.Pix)/held*(held-kept):])
		for end = first + kept; end < first+held; end++ {
			slice := src.Slice(end - first)
			if err := s.Read(border.Wrap.Index(end, count), slice); err != nil {
				return err
			}
			src.Profile = cmp.Or(src.Profile, slice.Profile)
		}
		if err := r.applySlab(ctx, dst, src, s.Verify); err != nil {
			return err
		}
		right := min(end-reach, count)
		if end == count && !wraps {
			right = count
		}
		for ; done < right; done++ {
			if err := s.Write(done, dst.Slice(done-first)); err != nil {
				return err
			}
		}
	}
	return nil
}

// slab returns how many slices to hold: enough that at most half are read only for their neighbours.
func (s Stream) slab(out imageops.Shape, reach int) int {
	count := max(s.Shape.Slices, 1)
	if reach == graph.Everywhere {
		return count
	}
	bytes := s.SlabBytes
	if bytes <= 0 {
		bytes = 128 << 20
	}
	const share = 12 // the Go form holds a few planes of floats beside the slab
	bytes = min(bytes, int(hostmem.Left()/share))
	return min(max(bytes/((s.Shape.NumBytes()+out.NumBytes())/count), 4*reach, 2), count)
}

func (r *Runner) applySlab(ctx context.Context, dst, src *imageops.Image, verify bool) error {
	if err := r.ApplyInto(ctx, dst, src); err != nil || !verify {
		return err
	}
	return r.Verify(ctx, src, dst)
}
