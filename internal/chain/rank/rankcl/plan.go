package rankcl

import (
	"embed"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/rank/sortnet"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/builtins"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/chain/rank/rankcl", kernelFiles) }

// driverShare is the local memory, in bytes, that a driver may add to a kernel's own.
const driverShare = 64

// A planner chooses a filter's algorithm and tile sizes.
type planner struct {
	Filter
	settings     schedule.Settings
	kind         schedule.Kind
	computeUnits int
	maxGroup     int
	localMemory  int  // bytes that a kernel may declare
	hopper       bool // whether PTX for compute capability 9.0 compiles
}

func newPlanner(t target.Target, f Filter) *planner {
	info, settings := t.Info, t.Settings
	local := int(min(info.LocalMemory, 1<<20))
	return &planner{
		Filter:       f,
		settings:     settings,
		kind:         settings.Kind(info.Kind == cl.CPU),
		computeUnits: max(info.ComputeUnits, 1),
		maxGroup:     min(info.MaxGroupSize, info.MaxGroupShape[0]),
		localMemory:  min(settings.Int("median.local", local), local) - driverShare,
		hopper:       t.PTX >= 90,
	}
}

// setting returns the parameter "median.name", within low…high.
func (p *planner) setting(name string, fallback, low, high int) int {
	return min(max(p.settings.Int("median."+name, fallback), low), high)
}

// flags spares the compiler its standard header, unless the kernel needs vload from it.
func (p *planner) flags() string {
	if p.setting("wide", 1, 0, 1) == 0 {
		return ""
	}
	return builtins.Flag
}

func (p *planner) plan() ([]pass, error) {
	network, large, largestNetwork := p.gpuNetwork, p.gpuLarge, 9
	if p.kind == schedule.CPU {
		network, large, largestNetwork = p.cpuNetwork, p.ordinal, 15
	}
	windows := []sortnet.Window{p.window(p.Size, p.Size)}
	switch {
	case p.Op == rank.Median && p.Size > p.setting("network", largestNetwork, 1, 25):
		only, err := large()
		return []pass{only}, err
	case p.Op != rank.Median && p.Size > p.setting("onepass", 15, 1, rank.MaxSize):
		windows = []sortnet.Window{p.window(p.Size, 1), p.window(1, p.Size)}
	}
	passes := make([]pass, len(windows))
	for i, w := range windows {
		var err error
		if passes[i], err = network(w); err != nil {
			return nil, err
		}
	}
	return passes, nil
}

func (p *planner) window(width, height int) sortnet.Window {
	places := [...]int{rank.Median: width * height / 2, rank.Erode: 0, rank.Dilate: width*height - 1}
	return sortnet.Window{Width: width, Height: height, Place: places[p.Op]}
}

func (p *planner) gpuNetwork(w sortnet.Window) (pass, error) {
	// More rows share more work, but take more code and more local memory.
	rows := 8
	switch {
	case w.Height > 15:
		rows = 32
	case w.Height > 1 && (p.Op != rank.Median || p.Size <= 5):
		rows = 16
	}
	rows = p.setting("rows", rows, 1, 64)
	group := p.setting("group", 128, 1, p.maxGroup)
	perWord := 4 / p.Depth.Size()
	halo := arith.CeilDiv(w.Width/2*p.Channels, perWord)
	for (rows+w.Height-1)*(8+4*(group+2*halo)) > p.localMemory {
		switch {
		case group > 32 || (group > 1 && rows == 1):
			group /= 2
		case rows > 1:
			rows /= 2
		default:
			return pass{}, p.tooLittleMemory()
		}
	}

	plan := sortnet.NewPlan(w, rows)
	paired := p.Depth != imageops.Float32 && p.setting("ptx", 1, 0, 1) == 1 && p.hopper
	sums := 0
	if p.Size >= 5 && (paired || p.Depth == imageops.Float32 && p.hopper) {
		sums = 2
	}
	const file, fewGates = "network_gpu.cl", 600
	return pass{
		description: describeNetwork(plan),
		file:        file,
		source: p.source([]string{file}, define{"WINDOW_WIDTH", w.Width}, define{"WINDOW_HEIGHT", w.Height},
			define{"ROWS", rows}, define{"GROUP", group}, define{"PAIRED_PTX", arith.OneIf(paired)},
			define{"UNROLL_HALVES", p.setting("unroll", arith.OneIf(plan.Gates() <= fewGates), 0, 1)},
		) + plan.Source(p.setting("sums", sums, 0, 4)),
		kernels: oneKernel(group),
		grid:    p.blocks(group*perWord, rows),
	}, nil
}

func (p *planner) cpuNetwork(w sortnet.Window) (pass, error) {
	const vector, cacheLine = 32, 64 // bytes
	rows := 8
	if w.Height > 5 {
		rows = 32
	}
	rows = p.setting("rows", rows, 1, 64)
	vectors := p.setting("block", 1024, vector, 1<<16) / vector
	margin := ((w.Width-1)*p.Channels*p.Depth.Size()/cacheLine + 1) * cacheLine
	for (rows+w.Height-1)*(vectors*vector+margin) > p.localMemory {
		switch {
		case vectors > 4 || (vectors > 1 && rows == 1):
			vectors /= 2
		case rows > 1:
			rows /= 2
		default:
			return pass{}, p.tooLittleMemory()
		}
	}

	plan := sortnet.NewPlan(w, rows)
	block := vectors * vector / p.Depth.Size()
	const file, fewGates = "network_cpu.cl", 350
	return pass{
		description: describeNetwork(plan),
		file:        file,
		source: p.source([]string{file}, define{"WINDOW_WIDTH", w.Width}, define{"WINDOW_HEIGHT", w.Height},
			define{"ROWS", rows}, define{"BLOCK", block}, define{"WIDE", p.setting("wide", 1, 0, 1)},
			define{"CALLS", p.setting("calls", arith.OneIf(p.Size > 5 && plan.Gates() > fewGates), 0, 1)},
		) + plan.Source(0),
		kernels: oneKernel(1),
		grid:    p.blocks(block, rows),
	}, nil
}

// blocks returns a grid with a group for each block of samples × rows.
func (p *planner) blocks(samples, rows int) func(width, height int) (int, []any) {
	return func(width, height int) (int, []any) {
		across := arith.CeilDiv(width*p.Channels, samples)
		return across * arith.CeilDiv(height, rows), []any{across}
	}
}

func describeNetwork(plan *sortnet.Plan) string {
	return fmt.Sprintf("%d×%d sorting network (%d min/max a sample)",
		plan.Window.Width, plan.Window.Height, arith.CeilDiv(plan.Gates(), len(plan.Results)))
}

func (p *planner) tooLittleMemory() error {
	return fmt.Errorf("%w: the smallest tile does not fit %d bytes of local memory", cl.ErrOutOfMemory, max(p.localMemory, 0))
}

type define struct {
	name  string
	value int
}

// source returns a program's files, behind its parameters and the shared code.
func (p *planner) source(files []string, defines ...define) string {
	var out strings.Builder
	for _, d := range append(defines, define{"BITS", 8 * p.Depth.Size()}, define{"CHANNELS", p.Channels}) {
		fmt.Fprintf(&out, "#define %s %d\n", d.name, d.value)
	}
	out.WriteString(kerneltext.Dialect + "\n" + p.Border.Source())
	for _, name := range append([]string{"samples.cl"}, files...) {
		text, _ := kernelFiles.ReadFile(name) // embedded, so it is there
		out.WriteString("\n" + string(text))
	}
	return out.String()
}
