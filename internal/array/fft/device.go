package fft

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math/bits"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/array/fft", kernelFiles) }

func programOf(files ...string) launch.Program {
	source := kerneltext.Dialect
	for _, file := range files {
		text, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		source += fmt.Sprintf("#line 1 %q\n%s\n", file, text)
	}
	return launch.Program{File: files[len(files)-1], Source: source, FewBuiltins: true}
}

var (
	gpuProgram      = programOf("butterflies.cl", "pass_gpu.cl").With(launch.Text("REAL", "float"))
	cpuProgram      = programOf("butterflies.cl", "pass_cpu.cl").With(launch.Text("REAL", "float8"))
	elementsProgram = programOf("elements.cl")
)

var (
	op = schedule.Register(schedule.Operation{Name: "fft", Help: "Fourier transforms"})

	groupSetting = op.Declare(schedule.Setting{Name: "fft.group", Help: "GPU: work-items in a group, unless its lines need more",
		Default: 128, Min: 1, Max: 1024})
	pointsSetting = op.Declare(schedule.Setting{Name: "fft.points", Help: "GPU: the most points that a group holds",
		Default: 8192, Min: 16, Max: 16384})
	linesSetting = op.Declare(schedule.Setting{Name: "fft.lines", Help: "GPU: strided lines that a group takes side by side; half as many will do",
		Default: 16, Min: 2, Max: 64, PowerOfTwo: true})
	registersSetting = op.Declare(schedule.Setting{Name: "fft.registers", Help: "GPU: the most registers of a work-item",
		Varies: "80; 64 in a group of over 256", Min: 32, Max: launch.MostRegisters})
	lengthSetting = op.Declare(schedule.Setting{Name: "fft.length", Help: "CPU: the most points of a line in one pass",
		Default: 2048, Min: 16, Max: 1 << 14})
)

// The largest radix of each schedule. Eight complex vectors fill a CPU's registers.
const (
	gpuRadix = 16
	cpuRadix = 8
)

// cpuTile is the floats of the CPU schedule's tile for each point of a line: eight complex lines, twice.
const cpuTile = 32

// Tables runs jobs, and keeps their constants for the next ones. The zero value is ready
// to use. It is safe for concurrent use, in Go and on one queue.
type Tables struct {
	mu       sync.Mutex
	inGo     cache[[]float32]
	onDevice cache[*cl.Buffer[float32]]
}

// Close frees the tables.
func (t *Tables) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, buffer := range t.onDevice.values {
		err = errors.Join(err, buffer.Close())
	}
	t.inGo, t.onDevice = cache[[]float32]{}, cache[*cl.Buffer[float32]]{}
	return err
}

// Enqueue does the job on a device. dst and src must not overlap.
func (t *Tables) Enqueue(ctx context.Context, q *cl.Queue, dst, src cl.Memory, job Job) (*cl.Event, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	dev := q.Device()
	c := call{Settings: schedule.For(ctx, dev), q: q, tables: &t.onDevice}
	c.forCPU = c.Kind(dev.Info().Kind == cl.CPU) == schedule.CPU
	return budget.Whole(ctx, dev, func(ctx context.Context) (*cl.Event, error) {
		return launch.Fit(launch.LimitsOf(dev.Info()), func(l launch.Limits) (*cl.Event, error) {
			c.limits = l
			return c.enqueue(ctx, dst, src, plan(job, c.fits))
		})
	})
}

// call plans the launches of one job.
type call struct {
	schedule.Settings
	q      *cl.Queue
	tables *cache[*cl.Buffer[float32]]
	limits launch.Limits
	forCPU bool
}

func (c *call) radix() int {
	if c.forCPU {
		return cpuRadix
	}
	return gpuRadix
}

func (c *call) enqueue(ctx context.Context, dst, src cl.Memory, steps []step) (*cl.Event, error) {
	err := c.tables.load(ctx, steps, c.radix(),
		func(floats []float32) (*cl.Buffer[float32], error) { return cl.Upload(ctx, c.q, floats) },
		func(b *cl.Buffer[float32]) { _ = b.Close() }) // a device that fails here fails the job too
	if err != nil {
		return nil, err
	}
	var scratch [2]*cl.Buffer[float32]
	for i, floats := range scratchSizes(steps) {
		if floats == 0 {
			break
		}
		if scratch[i], err = cl.Get[float32](ctx, c.q.Device().Pool(), c.q, floats); err != nil {
			return nil, err
		}
		defer scratch[i].Close()
	}
	var event *cl.Event
	for i, s := range steps {
		out := dst
		if i < len(steps)-1 {
			out = scratch[i%2]
		}
		plan, items := c.launchOf(s, out, src)
		if event, err = plan.Enqueue(ctx, c.q, launch.Exactly(items, 1)); err != nil {
			return nil, err
		}
		src = out
	}
	return event, nil
}

// launchOf returns a step's kernel, and the size of its work-groups.
func (c *call) launchOf(s step, dst, src cl.Memory) (launch.Call, int) {
	in, out := s.factors()
	constants, count := src, s.outer*s.to*s.inner // src stands in for a table that is not read
	if s.table.kind != 0 {
		constants = c.tables.values[s.table]
	}
	if s.action != transform {
		items, run := min(256, c.limits.Width()), 2
		if c.forCPU {
			items, run = 1, 8192
		}
		return elementsProgram.With(launch.Int("RUN", run)).Call("fft_elements", arith.CeilDiv(count, items*run),
			dst, src, constants, int(s.action), arith.OneIf(s.table.kind != 0), count, s.from, s.to, s.inner, in, out).
			Cut(launch.Each(count, 100, 32)), items
	}

	inStride, outStride := s.strides()
	lowBits, width := twiddleRow(s.done)
	args := []any{dst, src, c.tables.values[table{stageTwiddles, s.length, c.radix()}], constants,
		s.lines(), inStride, outStride, s.inner, lowBits, width, in, out}
	cost, stages := launch.Each(count, 40+12*bits.Len(uint(s.length)), 24), radices(s.length, c.radix())
	if c.forCPU {
		packed := 0
		for i, radix := range stages {
			packed |= radix << (4 * i)
		}
		blocks := arith.CeilDiv(4096, s.length)
		args = append(args, s.length, packed, blocks, cl.Local[float32](cpuTile*s.length))
		return cpuProgram.With(launch.Bool("ODD_RADICES", s.length&(s.length-1) != 0)).
			Call("fft_pass_lanes", arith.CeilDiv(s.lines(), 8*blocks), args...).Cut(cost), 1
	}

	t := c.tileOf(s.length, inStride > 1 || outStride > 1)
	program := gpuProgram.With(launch.Int("LENGTH", s.length), launch.Int("LINES", t.lines), launch.Int("ITEMS", t.items),
		launch.Int("PITCH", t.pitch), launch.Int("TILE_FLOATS", max(t.lines*t.pitch, 1)), launch.Text("STAGES", spell(stages)),
		launch.Bool("STRIDED_IN", inStride > 1), launch.Bool("STRIDED_OUT", outStride > 1), launch.Bool("TWIDDLED", s.done > 1))
	// With these, a compute unit holds at least two groups, of which one computes while the other loads.
	program.Registers = c.GetOr(registersSetting, 80-16*arith.OneIf(t.lines*t.items > 256))
	return program.Call("fft_pass_tiles", arith.CeilDiv(s.lines(), t.lines), args...).Cut(cost), t.lines * t.items
}

// spell returns the macro STAGES of pass_gpu.cl.
func spell(radices []int) string {
	text := fmt.Sprintf("FIRST(%d)", radices[0])
	for i := 1; i < len(radices); i++ {
		text += fmt.Sprintf(" NEXT(%d, %d, %d)", radices[i-1], radices[i], product(radices[:i]))
	}
	return text + fmt.Sprintf(" LAST(%d)", radices[len(radices)-1])
}

func (c *call) fits(length int, strided bool) bool {
	if c.forCPU {
		return length <= c.Get(lengthSetting) && 4*cpuTile*length <= c.limits.LocalMemory
	}
	if strided {
		return c.tileOf(length, true).lines >= min(c.Get(linesSetting)/2, c.limits.Width())
	}
	return c.tileOf(length, false).lines > 0
}

// A tile is a GPU's work-group: so many lines, work-items for each, and floats from one to the next in local memory.
type tile struct{ lines, items, pitch int }

// tileOf returns the work-group for a pass. It has no lines if not even one fits.
func (c *call) tileOf(length int, strided bool) tile {
	var t tile
	stages := radices(length, gpuRadix)
	for _, radix := range stages {
		t.items = max(t.items, arith.CeilDiv(length/radix, 16/radix))
	}
	t.lines = arith.PowerOfTwo(c.Get(groupSetting)/t.items, 1, 1024)
	if strided {
		t.lines = max(t.lines, c.Get(linesSetting))
	}
	for ; t.lines > 0; t.lines /= 2 {
		// The lines that 32 neighbouring work-items touch start in different banks.
		apart := t.items
		if strided {
			apart = max(32/t.lines, 1)
		}
		if padded := length + length/32; len(stages) > 1 {
			t.pitch = padded + (apart-padded)&31
		}
		if t.lines*t.items <= c.limits.Width() && t.lines*length <= c.Get(pointsSetting) && 4*t.lines*t.pitch <= c.limits.LocalMemory {
			break
		}
	}
	return t
}
