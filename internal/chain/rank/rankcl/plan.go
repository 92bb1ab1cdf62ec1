package rankcl

import (
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/rank/sortnet"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// driverShare is the local memory, in bytes, that a driver may add to a kernel's own.
const driverShare = 64

// A planner chooses a filter's algorithm and tile sizes.
type planner struct {
	Filter
	schedule.Settings
	kind         schedule.Kind
	computeUnits int
	maxGroup     int
	localMemory  int  // bytes that a kernel may declare
	hopper       bool // whether PTX for compute capability 9.0 compiles
}

func newPlanner(t target.Target, f Filter) *planner {
	info, settings := t.Info, t.Settings
	return &planner{
		Filter:       f,
		Settings:     settings,
		kind:         settings.Kind(info.Kind == cl.CPU),
		computeUnits: max(info.ComputeUnits, 1),
		maxGroup:     t.Limits.Width(),
		localMemory:  min(settings.GetOr(localBytes, t.Limits.LocalMemory), t.Limits.LocalMemory) - driverShare,
		hopper:       t.PTX >= 90,
	}
}

func (p *planner) plan() ([]pass, error) {
	if p.Footprint == rank.Cube {
		return nil, fmt.Errorf("the median of a volume does not run on a device yet")
	}
	network, large, largest := p.gpuNetwork, p.gpuLarge, 9
	if p.kind == schedule.CPU {
		network, large, largest = p.cpuNetwork, p.ordinal, 15
	}
	windows := []sortnet.Window{p.window(p.Size, p.Size)}
	switch {
	case p.Op == rank.Median && p.Size > p.GetOr(largestNetwork, largest):
		only, err := large()
		return []pass{only}, err
	case p.Footprint == rank.Column:
		windows = []sortnet.Window{p.window(1, p.Size)}
	case p.Op != rank.Median && p.Size > p.Get(largestOnePass):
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
	rows = p.GetOr(networkRows, rows)
	group := min(p.Get(groupItems), p.maxGroup)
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
	paired := p.Depth.Size() < 4 && p.On(pairedPTX) && p.hopper
	sums := 0
	if p.Size >= 5 && (paired || p.Depth.Size() == 4 && p.hopper) {
		sums = 2
	}
	const fewGates = 600
	return pass{
		description: describeNetwork(plan),
		program: p.program([]string{"network_gpu.cl"}, plan.Source(p.GetOr(bySums, sums)),
			launch.Int("WINDOW_WIDTH", w.Width), launch.Int("WINDOW_HEIGHT", w.Height),
			launch.Int("ROWS", rows), launch.Int("GROUP", group), launch.Bool("PAIRED_PTX", paired),
			launch.Int("UNROLL_HALVES", p.GetOr(unrollHalves, arith.OneIf(plan.Gates() <= fewGates)))),
		kernels: oneKernel(group),
		grid:    p.blocks(group*perWord, rows),
		ops:     networkOps(plan),
	}, nil
}

func (p *planner) cpuNetwork(w sortnet.Window) (pass, error) {
	const vector, cacheLine = 32, 64 // bytes
	rows := 8
	if w.Height > 5 {
		rows = 32
	}
	rows = p.GetOr(networkRows, rows)
	vectors := p.Get(blockBytes) / vector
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
	const fewGates = 350
	return pass{
		description: describeNetwork(plan),
		program: p.program([]string{"network_cpu.cl"}, plan.Source(0),
			launch.Int("WINDOW_WIDTH", w.Width), launch.Int("WINDOW_HEIGHT", w.Height),
			launch.Int("ROWS", rows), launch.Int("BLOCK", block), launch.Int("WIDE", p.Get(wideVectors)),
			launch.Int("CALLS", p.GetOr(mergeCalls, arith.OneIf(p.Size > 5 && plan.Gates() > fewGates)))),
		kernels: oneKernel(1),
		grid:    p.blocks(block, rows),
		ops:     networkOps(plan),
	}, nil
}

// blocks returns a grid with a group for each block of samples × rows.
func (p *planner) blocks(samples, rows int) func(width, height int) (int, []any) {
	return func(width, height int) (int, []any) {
		across := arith.CeilDiv(width*p.Channels, samples)
		return across * arith.CeilDiv(height, rows), []any{across}
	}
}

// networkOps counts the gates for one result, and the loads from the tile that feed them.
func networkOps(plan *sortnet.Plan) int { return 32 + 2*plan.Gates()/len(plan.Results) }

func describeNetwork(plan *sortnet.Plan) string {
	return fmt.Sprintf("%d×%d sorting network (%d min/max a sample)",
		plan.Window.Width, plan.Window.Height, arith.CeilDiv(plan.Gates(), len(plan.Results)))
}

func (p *planner) tooLittleMemory() error {
	return fmt.Errorf("%w: the smallest tile does not fit %d bytes of local memory", cl.ErrOutOfMemory, max(p.localMemory, 0))
}

// program joins the files, behind its parameters and the shared code, and before what is generated.
func (p *planner) program(files []string, generated string, defines ...launch.Define) launch.Program {
	element := dtype.ForImages[p.Depth]
	defines = append(defines, launch.Bool("IS_FLOAT", element.IsFloat()), launch.Bool("IS_SIGNED", element.Class() == dtype.Signed))
	source := launch.Lines(append(defines, launch.Int("BITS", 8*p.Depth.Size()), launch.Int("CHANNELS", p.Channels))...) +
		kerneltext.Dialect + "\n" + p.Border.Source()
	for _, name := range append([]string{"samples.cl"}, files...) {
		text, _ := kernelFiles.ReadFile(name) // embedded, so it is there
		source += "\n" + string(text)
	}
	// Without Clang's vectors, the kernel needs vload from the standard header.
	return launch.Program{File: files[len(files)-1], Source: source + generated, FewBuiltins: p.On(wideVectors)}
}
