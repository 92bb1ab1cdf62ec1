package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// terrainReport is what --json prints.
type terrainReport struct {
	Device   string     `json:"device"`
	Algo     string     `json:"algo"`
	N        int        `json:"n"`
	Seed     uint64     `json:"seed"`
	Output   mapEntry   `json:"output"`
	Preview  string     `json:"preview,omitempty"`
	Min      float64    `json:"min"`
	Max      float64    `json:"max"`
	Range    [2]float64 `json:"range"` // the heights of the lowest and the highest level
	Clipped  int64      `json:"clipped"`
	Verified bool       `json:"verified"`
	SpeedUp  float64    `json:"speed_up,omitempty"` // of kernel over go_one_core
	Warnings []string   `json:"warnings,omitempty"`
	Seconds  struct {
		Kernel        float64 `json:"kernel"`
		WithTransfers float64 `json:"with_transfers"`
		GoOneCore     float64 `json:"go_one_core,omitempty"`
		Total         float64 `json:"total"`
	} `json:"seconds"`
}

// A mapEntry has those keys of a [fileEntry] that a heightmap can have.
type mapEntry struct {
	Path     string `json:"path"`
	Format   string `json:"format"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Channels int    `json:"channels"`
	Depth    string `json:"depth"`
}

func (con *console) terrain(c *cli.Context) error {
	ctx, begun := c.Context, time.Now()
	job, err := parseTerrainJob(c)
	if err != nil {
		return err
	}
	if err := con.checkTerrainOutputs(job); err != nil {
		return err
	}
	dev, err := openForTiming(c)
	if err != nil {
		return err
	}
	var info *cl.Info
	if dev.cl != nil {
		info = new(dev.cl.Info())
	}
	if err := job.checkMemory(info, c.Bool("verify")); err != nil {
		return fmt.Errorf("a map of %d × %d: %w", job.width, job.height, err)
	}

	result := terrainReport{
		Device: dev.name(), Algo: job.algo, N: job.n, Seed: job.seed, Preview: job.preview, Verified: c.Bool("verify"),
		Output: mapEntry{Path: job.out, Format: job.format, Width: job.width, Height: job.height, Channels: 1, Depth: job.depth},
	}
	heights := make([]float32, job.width*job.height)
	compute, whole, err := job.compute(ctx, dev, heights)
	if err != nil {
		return err
	}
	result.Seconds.Kernel, result.Seconds.WithTransfers = compute.Seconds(), whole.Seconds()
	if result.Verified {
		oneCore, err := job.verify(ctx, heights)
		if err != nil {
			return fmt.Errorf("--verify failed on %s, so nothing was written: %w", dev.name(), err)
		}
		result.Seconds.GoOneCore, result.SpeedUp = oneCore.Seconds(), oneCore.Seconds()/max(compute, 1).Seconds()
	}

	result.Min, result.Max = float64(slices.Min(heights)), float64(slices.Max(heights))
	result.Range = con.terrainRange(job, result.Min, result.Max)
	if result.Clipped, err = con.saveTerrain(ctx, job, heights, result.Range); err != nil {
		return err
	}
	if result.Clipped > 0 {
		con.warn(fmt.Sprintf("%d heights lie outside the range, and are clipped", result.Clipped))
	}
	if job.preview != "" {
		if err := con.savePreview(ctx, job, heights, job.previewStyle(c, result.Min, result.Max)); err != nil {
			return err
		}
	}
	result.Seconds.Total, result.Warnings = time.Since(begun).Seconds(), con.warnings

	con.summarise(dev, "%s", result.summary(dev.cl != nil))
	if con.json {
		err = writeJSON(con.resultsBeside(job.out, job.preview), result)
	}
	return errors.Join(err, dev.Close())
}

func (r *terrainReport) summary(transferred bool) string {
	text := fmt.Sprintf("%d × %d heights from %v to %v → %s", r.Output.Width, r.Output.Height, float32(r.Min), float32(r.Max), streamName(r.Output.Path, "standard output"))
	if r.Output.Depth != "float" {
		text += fmt.Sprintf(" (%s-bit, range %.9g,%.9g)", r.Output.Depth, r.Range[0], r.Range[1])
	}
	text += fmt.Sprintf(" in %.3f ms", 1000*r.Seconds.Kernel)
	if transferred {
		text += fmt.Sprintf(" (%.3f ms with transfers)", 1000*r.Seconds.WithTransfers)
	}
	if r.Verified {
		text += fmt.Sprintf(", verified, %.1f × one Go core,", r.SpeedUp)
	}
	return text
}

// checkMemory refuses a map that cannot fit. info is nil for the host.
func (job *terrainJob) checkMemory(info *cl.Info, verify bool) error {
	const goForm = 4.0 / 3 // it keeps the coarser levels beside the map
	size := 4 * float64(job.width) * float64(job.height)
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
	if job.depth != "float" {
		copies += 0.5
	}
	if size > math.MaxInt/copies {
		return fmt.Errorf("too little memory: this needs %.1f GiB, more than a 32-bit process can address", size*copies/(1<<30))
	}
	return hostmem.Check(size * copies)
}

// compute fills heights, and returns the time without and with the download.
func (job *terrainJob) compute(ctx context.Context, dev device, heights []float32) (compute, whole time.Duration, err error) {
	defer trace.Span(ctx, "compute")()
	clear(heights) // so that the times leave out the mapping of fresh pages
	begun := time.Now()
	if dev.cl == nil {
		err = job.land.GenerateOnHost(ctx, heights)
		compute = time.Since(begun)
		return compute, compute, err
	}
	q := dev.cl.Queue()
	buffer, err := cl.Alloc[float32](ctx, dev.cl, len(heights))
	if err != nil {
		return 0, 0, err
	}
	defer buffer.Close()
	for range 2 { // the first run waits for the compiler
		begun = time.Now()
		done, err := job.land.Generate(ctx, q, buffer)
		if err != nil {
			return 0, 0, err
		}
		if err := done.Wait(ctx); err != nil {
			return 0, 0, err
		}
	}
	compute = time.Since(begun)
	err = buffer.Download(ctx, q, heights)
	return compute, time.Since(begun), err
}

// verify compares every bit with the Go form, and returns its time on one core.
func (job *terrainJob) verify(ctx context.Context, heights []float32) (time.Duration, error) {
	defer trace.Span(ctx, "verify")()
	want := slices.Repeat([]float32{float32(math.NaN())}, len(heights))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	begun := time.Now()
	if err := job.land.GenerateOnHost(ctx, want); err != nil {
		return 0, err
	}
	elapsed := time.Since(begun)
	for i, height := range heights {
		if math.Float32bits(height) != math.Float32bits(want[i]) {
			return 0, fmt.Errorf("the point %d,%d is %v, and in Go %v", i%job.width, i/job.width, height, want[i])
		}
	}
	return elapsed, nil
}
