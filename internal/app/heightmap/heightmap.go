// Package heightmap does the work of clkit terrain: it reads, computes and times a map,
// compares it with the Go form's, and saves it.
package heightmap

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/terrain"
)

// MaxSide is the most points along a side of a map.
const MaxSide = 1<<15 + 1

// erosionBytes is the scratch memory of erosion for each point, with room for the rows' margins.
const erosionBytes = 17

// A Job is a map to make.
type Job struct {
	Land          *terrain.Terrain
	Width, Height int
	Source        *Source // nil unless the land was read
	Shaped        bool    // it is made of gradient noise
	Erodes        bool

	WantsFlow, WantsNormals bool
	Spacing                 float64 // for the normals
}

// Maps are a job's results. Those that it does not want are nil.
type Maps struct{ Heights, Flow, Normals []float32 }

// floats returns the length of each of the job's maps, in floats for each point.
func (job *Job) floats() (counts [3]int) {
	if counts[0] = 1; job.WantsFlow {
		counts[1] = 1
	}
	if job.WantsNormals {
		counts[2] = 4
	}
	return counts
}

// newMaps fills the maps, so that the times leave out the mapping of fresh pages.
func (job *Job) newMaps() Maps {
	var maps [3][]float32
	for i, count := range job.floats() {
		if count > 0 {
			maps[i] = slices.Repeat([]float32{float32(math.NaN())}, count*job.Width*job.Height)
		}
	}
	return Maps{maps[0], maps[1], maps[2]}
}

func (m Maps) all() [3][]float32 { return [3][]float32{m.Heights, m.Flow, m.Normals} }

func (job *Job) routesWater() bool { return job.Erodes || job.WantsFlow }

// SecondsInGo returns about how long one core would take.
func (job *Job) SecondsInGo() float64 {
	each := 7e-9
	if job.Shaped {
		each = 250e-9
	}
	if job.routesWater() {
		each += 2500e-9
	}
	if job.WantsNormals {
		each += 20e-9
	}
	return each * float64(job.Width) * float64(job.Height)
}

// CheckMemory refuses a map that cannot fit. info is nil for the host.
func (job *Job) CheckMemory(info *cl.Info, verify, asLevels bool) error {
	size, counts := 4*float64(job.Width)*float64(job.Height), job.floats()
	maps, scratch := float64(counts[0]+counts[1]+counts[2]), 0.0 // as multiples of size
	if job.routesWater() {
		scratch = erosionBytes / 4.0
	}
	goForm := maps + max(scratch, 1.0/3) // it keeps the coarser levels beside the map
	copies := goForm
	if info != nil {
		for _, need := range []struct {
			what         string
			bytes, limit float64
		}{
			{"a buffer of ", size * max(1, float64(counts[2]), scratch/4), float64(min(info.MaxBuffer, info.GlobalMemory))},
			{"", size * (maps + scratch), float64(info.GlobalMemory)},
		} {
			if need.bytes > need.limit {
				return fmt.Errorf("%w: this needs %s%.0f MiB, and the limit of %s is %.0f MiB; try --device host, or a smaller map",
					cl.ErrOutOfMemory, need.what, math.Ceil(need.bytes/(1<<20)), info.Name, need.limit/(1<<20))
			}
		}
		if copies = maps; info.UnifiedMemory {
			copies += maps + scratch
		}
	}
	if verify {
		copies += goForm
	}
	if maps > 1 || job.Source != nil {
		copies += 1.5 // a map on its way to its file
	} else if asLevels {
		copies += 0.5
	}
	if size > math.MaxInt/copies {
		return fmt.Errorf("too little memory: this needs %.1f GiB, more than a 32-bit process can address", size*copies/(1<<30))
	}
	return hostmem.Check(size * copies)
}

// Compute returns the maps, and the time without and with the download. A first run waits
// for the compiler, and is not timed. Erosion takes too long for that, unless mustWarmUp is set.
func (job *Job) Compute(ctx context.Context, dev work.Device, mustWarmUp bool) (m Maps, compute, whole time.Duration, err error) {
	defer trace.Span(ctx, "compute")()
	if m = job.newMaps(); dev.CL == nil {
		compute, err = job.onHost(ctx, m)
		return m, compute, compute, err
	}
	q := dev.CL.Queue()
	var buffers [3]*cl.Buffer[float32]
	for i, values := range m.all() {
		if values == nil {
			continue
		}
		if buffers[i], err = cl.Alloc[float32](ctx, dev.CL, len(values)); err != nil {
			return m, 0, 0, err
		}
		defer buffers[i].Close()
	}
	generate := func() error {
		done, err := job.Land.GenerateWithFlow(ctx, q, buffers[0], buffers[1])
		if err == nil && job.WantsNormals {
			done, err = job.Land.Normals(ctx, q, buffers[2], buffers[0], job.Spacing)
		}
		if err != nil {
			return err
		}
		return done.Wait(ctx)
	}
	if mustWarmUp || !job.routesWater() {
		if err := generate(); err != nil {
			return m, 0, 0, err
		}
	}
	if compute, err = timing.Batch(ctx, q, 1, generate); err != nil {
		return m, 0, 0, err
	}
	download, err := timing.Batch(ctx, q, 1, func() (err error) {
		for i, values := range m.all() {
			if values != nil && err == nil {
				err = buffers[i].Download(ctx, q, values)
			}
		}
		return err
	})
	return m, compute, compute + download, err
}

// onHost fills the maps with the Go form, and returns its time.
func (job *Job) onHost(ctx context.Context, m Maps) (time.Duration, error) {
	return timing.Batch(ctx, nil, 1, func() error {
		if err := job.Land.GenerateWithFlowOnHost(ctx, m.Heights, m.Flow); err != nil || !job.WantsNormals {
			return err
		}
		return job.Land.NormalsOnHost(ctx, m.Normals, m.Heights, job.Spacing)
	})
}

// Verify compares every bit with the Go form, and returns its time on one core.
func (job *Job) Verify(ctx context.Context, got Maps) (time.Duration, error) {
	defer trace.Span(ctx, "verify")()
	want := job.newMaps()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	elapsed, err := job.onHost(ctx, want)
	if err != nil {
		return 0, err
	}
	for k, name := range []string{"the point", "the flow at", "the normal at"} {
		wanted := want.all()[k]
		for i, value := range got.all()[k] {
			if math.Float32bits(value) != math.Float32bits(wanted[i]) {
				point := i / job.floats()[k]
				return 0, fmt.Errorf("%s %d,%d is %v, and in Go %v", name, point%job.Width, point/job.Width, value, wanted[i])
			}
		}
	}
	return elapsed, nil
}
