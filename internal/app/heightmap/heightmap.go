// Package heightmap does the work of clkit terrain: it computes and times a map,
// compares it with the Go form's, and saves it.
package heightmap

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/terrain"
)

// A Job is a map to make, and the form of its file.
type Job struct {
	Land          *terrain.Terrain
	Width, Height int
	Format, Depth string // as --format and --depth name them
}

// CheckMemory refuses a map that cannot fit. info is nil for the host.
func (job *Job) CheckMemory(info *cl.Info, verify bool) error {
	const goForm = 4.0 / 3 // it keeps the coarser levels beside the map
	size := 4 * float64(job.Width) * float64(job.Height)
	copies := goForm
	if info != nil {
		if limit := float64(min(info.MaxBuffer, info.GlobalMemory)); size > limit {
			return fmt.Errorf("%w: this needs a buffer of %.0f MiB, and the limit of %s is %.0f MiB; try --device host, or --tile",
				cl.ErrOutOfMemory, math.Ceil(size/(1<<20)), info.Name, limit/(1<<20))
		}
		if copies = 1; info.UnifiedMemory {
			copies = 2
		}
	}
	if verify {
		copies += goForm
	}
	if job.Depth != "float" {
		copies += 0.5
	}
	if size > math.MaxInt/copies {
		return fmt.Errorf("too little memory: this needs %.1f GiB, more than a 32-bit process can address", size*copies/(1<<30))
	}
	return hostmem.Check(size * copies)
}

// Compute fills heights, and returns the time without and with the download.
func (job *Job) Compute(ctx context.Context, dev work.Device, heights []float32) (compute, whole time.Duration, err error) {
	defer trace.Span(ctx, "compute")()
	clear(heights) // so that the times leave out the mapping of fresh pages
	if dev.CL == nil {
		compute, err = job.onHost(ctx, heights)
		return compute, compute, err
	}
	q := dev.CL.Queue()
	buffer, err := cl.Alloc[float32](ctx, dev.CL, len(heights))
	if err != nil {
		return 0, 0, err
	}
	defer buffer.Close()
	generate := func() error {
		done, err := job.Land.Generate(ctx, q, buffer)
		if err != nil {
			return err
		}
		return done.Wait(ctx)
	}
	if err := generate(); err != nil { // the first run waits for the compiler
		return 0, 0, err
	}
	if compute, err = timing.Batch(ctx, q, 1, generate); err != nil {
		return 0, 0, err
	}
	download, err := timing.Batch(ctx, q, 1, func() error { return buffer.Download(ctx, q, heights) })
	return compute, compute + download, err
}

// onHost fills heights with the Go form, and returns its time.
func (job *Job) onHost(ctx context.Context, heights []float32) (time.Duration, error) {
	return timing.Batch(ctx, nil, 1, func() error { return job.Land.GenerateOnHost(ctx, heights) })
}

// Verify compares every bit with the Go form, and returns its time on one core.
func (job *Job) Verify(ctx context.Context, heights []float32) (time.Duration, error) {
	defer trace.Span(ctx, "verify")()
	want := slices.Repeat([]float32{float32(math.NaN())}, len(heights))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	elapsed, err := job.onHost(ctx, want)
	if err != nil {
		return 0, err
	}
	for i, height := range heights {
		if math.Float32bits(height) != math.Float32bits(want[i]) {
			return 0, fmt.Errorf("the point %d,%d is %v, and in Go %v", i%job.Width, i/job.Width, height, want[i])
		}
	}
	return elapsed, nil
}

// Save writes the map to path, whole or not at all, and counts the heights outside the range.
func (job *Job) Save(ctx context.Context, stdout io.Writer, path string, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	defer trace.Span(ctx, "write")()
	encode := func(w io.Writer) (err error) {
		switch {
		case job.Depth == "8":
			clipped, err = encodeLevels[uint8](ctx, w, job, heights, levelRange)
		case job.Depth == "16":
			clipped, err = encodeLevels[uint16](ctx, w, job, heights, levelRange)
		case job.Format == "npy":
			err = npy.Write(w, []int{job.Height, job.Width}, heights)
		case job.Format == "obj":
			err = heightfile.WriteOBJ(ctx, w, heights, job.Width)
		default:
			err = encodeImage(ctx, w, job, heights)
		}
		return err
	}
	err = work.WriteWhole(ctx, stdout, path, encode)
	return clipped, err
}

func encodeLevels[T heightfile.Level](ctx context.Context, w io.Writer, job *Job, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	levels, clipped, err := heightfile.Scale[T](ctx, heights, levelRange[0], levelRange[1])
	if err != nil {
		return 0, err
	}
	if job.Format == "r16" || job.Format == "raw" {
		return clipped, heightfile.WriteRaw(ctx, w, levels)
	}
	return clipped, encodeImage(ctx, w, job, levels)
}

func encodeImage[T imageops.Sample](ctx context.Context, w io.Writer, job *Job, samples []T) error {
	format, err := imageio.ParseFormat(job.Format)
	if err != nil {
		return err
	}
	img, err := imageops.FromSamples(samples, job.Width, job.Height, 1)
	if err != nil {
		return err
	}
	return imageio.Encode(ctx, w, img, format)
}
