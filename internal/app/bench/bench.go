// Package bench checks and times clkit's side of each comparison. The script in
// the top-level folder bench runs the peers' side on the same data.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// Config says where and how large the cases run.
type Config struct {
	Device        *cl.Device          // nil for the host
	Width, Height int                 // of images; 0 picks a size that suits the device
	Dim           int                 // the side of matrices, which the other arrays follow; 0 likewise
	Tunes         []schedule.Settings // each case runs once with each
	Data          string              // a folder of raw inputs; "" makes them
	Results       string              // a folder for raw outputs; "" keeps none
	Verify        bool                // check whole outputs against the Go form
	FirstRun      bool                // time the first call of an [ND] case, and no other

	saved   map[string]bool                    // the files written in Results, in lower case
	masks   map[imageops.Shape]*imageops.Image // the usual masks of analysis cases
	seconds map[string]float64                 // of those that have run, by name and settings
}

// A Result is the time of one case under one set of settings, or why there is none.
type Result struct {
	Name    string  `json:"name"`
	Tune    string  `json:"tune,omitempty"`
	Shape   string  `json:"shape,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	Rate    float64 `json:"rate,omitempty"`
	Unit    string  `json:"unit,omitempty"` // of Rate
	Passes  int     `json:"passes,omitempty"`
	// Bytes is the least that the case must read and write: its inputs and its output, once.
	Bytes float64 `json:"bytes,omitempty"`
	// Baseline names what the case is measured against, if that is timed here too.
	Baseline        string  `json:"baseline,omitempty"`
	BaselineSeconds float64 `json:"baseline_seconds,omitempty"`
	// Memory is the device memory that the case took, as a multiple of its output.
	Memory float64 `json:"memory_ratio,omitempty"`
	// BudgetUsed is the most device memory that the case took, as a share of its budget.
	BudgetUsed float64 `json:"-"`
	// Arrays are the files of an analysis case, for its peers.
	Arrays map[string]RawArray `json:"-"`
	// Samples are of the result of an nd case, for its peers.
	Samples *Samples `json:"-"`
	// Fingerprint lets a peer see that it has made the same arrays.
	Fingerprint uint32 `json:"-"`
	File        string `json:"file,omitempty"` // holds the raw output
	Error       string `json:"error,omitempty"`
}

// String returns the result on one line, without its name.
func (r Result) String() string {
	line := fmt.Sprintf("%11s", Milliseconds(r.Seconds))
	if r.Unit != "" {
		line += fmt.Sprintf(" %8.1f %s", r.Rate, r.Unit)
	}
	if r.Passes == 1 {
		line += "  1 pass"
	} else if r.Passes > 1 {
		line += fmt.Sprintf("  %d passes", r.Passes)
	}
	if r.Baseline != "" {
		line += fmt.Sprintf("  %.3f × %s (%s)", r.BaselineSeconds/r.Seconds, r.Baseline, Milliseconds(r.BaselineSeconds))
	}
	if r.Memory > 0 {
		line += fmt.Sprintf("  %.3f × the output in memory", r.Memory)
	}
	if r.BudgetUsed > 0 {
		line += fmt.Sprintf("  %.2f of the budget", r.BudgetUsed)
	}
	if r.Error != "" {
		line = "FAILED: " + r.Error
	}
	if r.Tune != "" {
		line += "  [" + r.Tune + "]"
	}
	return line
}

// Run reports each result as soon as it has it. A case that fails has the
// reason in its result, and the others go on: Run's own error is the context's.
func Run(ctx context.Context, config Config, cases []Case, report func(Result)) error {
	config.fillDefaults()
	config.compileAhead(ctx, cases)

	var cold []Case
	for _, c := range cases {
		if c.Kind == Compile || c.firstOf != "" {
			cold = append(cold, c)
			continue
		}
		runtime.GC() // the last case's gigabytes are quicker to use again than new ones
		var b benchmark
		var err error
		switch c.Kind {
		case Array:
			b, err = newArrayBenchmark(ctx, config, c)
		case Terrain:
			b, err = newTerrainBenchmark(ctx, config, c)
		case Frames:
			b, err = newFramesBenchmark(ctx, config, c)
		case Analysis:
			b, err = newAnalysisBenchmark(ctx, config, c)
		case Geometry:
			b, err = newGeometryBenchmark(ctx, config, c)
		case Stages:
			b, err = newStagesBenchmark(ctx, config, c)
		case ND:
			b, err = newNDBenchmark(ctx, config, c)
		case Decode:
			b, err = newDecodeBenchmark(ctx, config, c)
		case Encode:
			b, err = newEncodeBenchmark(ctx, config)
		case Call:
			b, err = newCallBenchmark(ctx, config, c)
		default:
			b, err = newChainBenchmark(ctx, config, c)
		}
		for _, tune := range config.Tunes {
			result, failure := Result{Name: c.Name, Tune: string(tune)}, err
			if failure == nil {
				failure = b.run(schedule.With(ctx, tune), &result)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if failure != nil {
				result = Result{Name: c.Name, Tune: string(tune), Error: failure.Error()}
			}
			report(result)
		}
		if err == nil {
			if err := b.Close(); err != nil {
				report(Result{Name: c.Name, Error: err.Error()})
			}
		}
	}
	config.runCold(ctx, cold, report)
	return ctx.Err()
}

// A benchmark is a case with its data in place.
type benchmark interface {
	// run checks and then times the case under the context's settings.
	run(ctx context.Context, result *Result) error
	Close() error
}

// closeIfMade passes over a pointer that the case did not need, or failed to make.
func closeIfMade[T interface {
	comparable
	io.Closer
}](made T) error {
	var none T
	if made == none {
		return nil
	}
	return made.Close()
}

func (c *Config) fillDefaults() {
	c.saved, c.masks, c.seconds = map[string]bool{}, map[imageops.Shape]*imageops.Image{}, map[string]float64{}
	side, dim := 1024, 2048
	if c.Device != nil {
		info := c.Device.Info()
		side, dim = 2048, 4096
		if info.Kind != cl.CPU {
			side, dim = 8192, 16384
		}
		// A matrix, like an image of four floats a pixel, must fit several times.
		for dim > 64 && int64(dim+27)*int64(dim)*4 > min(info.MaxBuffer, info.GlobalMemory/6) {
			side, dim = side/2, dim/2
		}
	}
	c.Width, c.Height, c.Dim = cmp.Or(c.Width, side), cmp.Or(c.Height, side), cmp.Or(c.Dim, dim)
	if len(c.Tunes) == 0 {
		c.Tunes = []schedule.Settings{""}
	}
}

func (c *Config) queue() *cl.Queue {
	if c.Device == nil {
		return nil
	}
	return c.Device.Queue()
}

func (c *Config) onCPU() bool { return c.Device == nil || c.Device.Info().Kind == cl.CPU }

// compileAhead fills the caches on all cores, so that the chains do not wait for
// the compiler one after another.
func (c *Config) compileAhead(ctx context.Context, cases []Case) {
	if c.Device == nil {
		return
	}
	var builds errgroup.Group
	builds.SetLimit(runtime.GOMAXPROCS(0))
	for _, one := range cases {
		if one.Kind != Chain && one.Kind != Fusion || one.onHost {
			continue
		}
		for _, tune := range c.Tunes {
			builds.Go(func() error { return c.prepareChain(schedule.With(ctx, tune), one) })
		}
	}
	_ = builds.Wait() // a case that does not build meets the error again when it runs
}

// Milliseconds formats a time, with three digits or more.
func Milliseconds(seconds float64) string {
	switch ms := seconds * 1000; {
	case ms < 0.1:
		return fmt.Sprintf("%.4f ms", ms)
	case ms < 10:
		return fmt.Sprintf("%.3f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}
