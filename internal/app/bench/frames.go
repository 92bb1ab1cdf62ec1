package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/pipeline"
)

const (
	frameWidth, frameHeight = 1920, 1080
	frameWorkers            = 4

	// A round on a GPU is long enough to hide the filling and draining of the stream.
	roundOnGPU, roundOnCPU = 64, 8
)

// framesBenchmark sends rounds of different frames from host memory through a
// chain and back. Each frame of a round has memory of its own, so that all the
// results can be checked between rounds, while the clock stands.
type framesBenchmark struct {
	Config
	runner    *pipeline.Runner
	pinned    bool
	in, out   imageops.Shape
	film      *imageops.Image // frame i starts at its row i
	verified  [][]byte        // for each frame, a result that the Go form has confirmed
	transfers *transfers      // nil on the host
}

type frame struct{ src, dst *imageops.Image }

func newFramesBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	p, err := c.pipeline()
	if err != nil {
		return nil, err
	}
	b := &framesBenchmark{Config: config, pinned: c.pinned && config.Device != nil}
	b.in = c.Input.shape(min(config.Width, frameWidth), min(config.Height, frameHeight))
	if b.out, err = p.Output(b.in); err != nil {
		return nil, err
	}
	count := roundOnCPU
	if !config.onCPU() {
		count = int(max(min(config.Device.Info().MaxBuffer/int64(b.frameBytes()), roundOnGPU), 1))
	}
	if err := hostmem.Check(float64(count) * float64(b.frameBytes()+b.out.NumBytes())); err != nil {
		return nil, err
	}
	b.verified = make([][]byte, count)
	if b.film, err = c.Input.load(ctx, "", b.in.Width, b.in.Height+count); err != nil {
		return nil, err
	}
	if b.runner, err = config.runner(p); err != nil {
		return nil, err
	}
	if config.Device != nil {
		b.transfers = &transfers{}
		if err := b.transfers.open(ctx, config.Device, b.in.NumBytes(), b.out.NumBytes()); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b, nil
}

func (b *framesBenchmark) frameBytes() int { return b.in.NumBytes() + b.out.NumBytes() }

func (b *framesBenchmark) Close() error { return errors.Join(b.transfers.close(), b.runner.Close()) }

func (b *framesBenchmark) run(ctx context.Context, result *Result) error {
	size := len(b.verified) * b.frameBytes()
	measure := func(memory []byte) error { return b.measure(ctx, b.layOut(memory), result) }
	if !b.pinned {
		return measure(make([]byte, size))
	}
	pinned, err := cl.NewPinned[byte](ctx, b.Device, size)
	if err != nil {
		return err
	}
	return errors.Join(pinned.Use(ctx, measure), pinned.Close())
}

// layOut divides the memory among the frames, and fills in their sources.
func (b *framesBenchmark) layOut(memory []byte) (frames []frame) {
	rowBytes := b.in.NumBytes() / b.in.Height
	for own := range slices.Chunk(memory, b.frameBytes()) {
		src, dst := own[:b.in.NumBytes()], own[b.in.NumBytes():]
		copy(src, b.film.Pix[len(frames)*rowBytes:])
		frames = append(frames, frame{&imageops.Image{Shape: b.in, Pix: src}, &imageops.Image{Shape: b.out, Pix: dst}})
	}
	return frames
}

// measure lets rounds of frames take turns with rounds of their transfers alone.
func (b *framesBenchmark) measure(ctx context.Context, frames []frame, result *Result) error {
	var ours, bare []time.Duration
	for range 1 + timing.Batches {
		for _, f := range frames {
			clear(f.dst.Pix) // or the last round's result would pass
		}
		begun := clock.Now()
		if err := b.stream(ctx, frames); err != nil {
			return err
		}
		ours = append(ours, clock.Since(begun))
		if b.transfers != nil {
			took, err := b.transfers.time(ctx, len(frames))
			if err != nil {
				return err
			}
			bare = append(bare, took)
		}
		if err := b.check(ctx, frames); err != nil {
			return err
		}
	}
	// The first round has compiled and allocated.
	perFrame := func(rounds []time.Duration) float64 {
		return timing.Summarise(rounds[1:]...).Median.Seconds() / float64(len(frames))
	}
	result.Shape, result.Seconds = b.in.String(), perFrame(ours)
	result.Rate, result.Unit = 1/result.Seconds, "frames/s"
	if b.transfers != nil {
		result.Baseline, result.BaselineSeconds = "pinned transfers", perFrame(bare)
	}
	return nil
}

// stream is all that a user of the library writes.
func (b *framesBenchmark) stream(ctx context.Context, frames []frame) error {
	var workers errgroup.Group
	for worker := range frameWorkers {
		workers.Go(func() error {
			for i := worker; i < len(frames); i += frameWorkers {
				if err := b.runner.ApplyInto(ctx, frames[i].dst, frames[i].src); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (b *framesBenchmark) check(ctx context.Context, frames []frame) error {
	for i, f := range frames {
		if bytes.Equal(f.dst.Pix, b.verified[i]) {
			continue
		}
		if err := b.runner.Pipeline().Verify(ctx, f.src, f.dst); err != nil {
			return fmt.Errorf("frame %d: %w", i, err)
		}
		b.verified[i] = slices.Clone(f.dst.Pix)
	}
	return nil
}
