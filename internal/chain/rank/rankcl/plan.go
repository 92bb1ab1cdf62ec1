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

func (p *planner) plan() (passes []pass, err error) {
	var only pass
	switch {
	case p.IsRound():
		only, err = p.chords()
		return []pass{only}, err
	case p.Op != rank.Median:
		passes, err = p.extremes()
		return inTurn(passes), err
	case p.Footprint == rank.Cube && p.Size > p.Get(largestCubeNetwork):
		only = p.bisection()
	case p.Footprint == rank.Cube || p.Size <= p.GetOr(largestNetwork, p.bySchedule(9, 15)):
		only, err = p.network(p.Extent())
	case p.kind == schedule.CPU:
		only, err = p.ordinal()
	default:
		only, err = p.gpuLarge()
	}
	return inTurn([]pass{only}), err
}

func (p *planner) bySchedule(gpu, cpu int) int {
	if p.kind == schedule.CPU {
		return cpu
	}
	return gpu
}

// inTurn has each trip read what the one before it wrote. A pass that names no trips takes one.
func inTurn(passes []pass) []pass {
	var trips []*trip
	for i := range passes {
		if passes[i].trips == nil {
			passes[i].trips = make([]trip, 1)
		}
		for n := range passes[i].trips {
			trips = append(trips, &passes[i].trips[n])
		}
	}
	from := source
	for i, t := range trips {
		to := destination + place(len(trips)-1-i)%2
		t.images, from = []place{to, from}, to
	}
	return passes
}

// network returns the pass of a sorting network over a box.
func (p *planner) network(width, height, depth int) (pass, error) {
	count := width * height * depth
	places := [...]int{rank.Median: count / 2, rank.Erode: 0, rank.Dilate: count - 1}
	w := sortnet.Window{Width: width * depth, Height: height, Place: places[p.Op]}
	if p.kind == schedule.CPU {
		return p.cpuNetwork(w, width, depth)
	}
	return p.gpuNetwork(w, width, depth)
}

// isPaired reports whether the GPU compares the two halves of a word in one instruction.
func (p *planner) isPaired() bool { return p.Depth.Size() < 4 && p.On(pairedPTX) && p.hopper }

func (p *planner) gpuNetwork(w sortnet.Window, width, depth int) (pass, error) {
	// More rows share more work, but take more code and more local memory.
	rows := 8
	switch {
	case w.Height > 15:
		rows = 32
	case w.Height > 1 && (p.Op != rank.Median || w.Width*w.Height <= 27):
		rows = 16
	}
	rows = p.GetOr(networkRows, rows)
	group := min(p.Get(groupItems), p.maxGroup)
	perWord := 4 / p.Depth.Size()
	halo := arith.CeilDiv(width/2*p.Channels, perWord)
	for depth*(rows+w.Height-1)*(8+4*(group+2*halo)) > p.localMemory {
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
	paired := p.isPaired()
	sums := 0
	if (p.Size >= 5 || depth > 1) && (paired || p.Depth.Size() == 4 && p.hopper) {
		sums = 2
	}
	const fewGates = 600
	return pass{
		description: describeNetwork(plan, depth),
		program: p.program([]string{"words_gpu.cl", "network_gpu.cl"}, plan.Source(p.GetOr(bySums, sums)),
			launch.Int("WINDOW_WIDTH", width), launch.Int("WINDOW_HEIGHT", w.Height), launch.Int("WINDOW_DEPTH", depth),
			launch.Int("ROWS", rows), launch.Int("GROUP", group), launch.Bool("PAIRED_PTX", paired),
			launch.Int("UNROLL_HALVES", p.GetOr(unrollHalves, arith.OneIf(plan.Gates() <= fewGates)))),
		kernels: oneKernel(group),
		grid:    p.blocks(group*perWord, rows),
		ops:     networkOps(plan),
	}, nil
}

func (p *planner) cpuNetwork(w sortnet.Window, width, depth int) (pass, error) {
	const vector, cacheLine = 32, 64 // bytes
	rows := 8
	if w.Height > 5 {
		rows = 32
	}
	rows = p.GetOr(networkRows, rows)
	vectors := p.Get(blockBytes) / vector
	margin := ((width-1)*p.Channels*p.Depth.Size()/cacheLine + 1) * cacheLine
	for depth*(rows+w.Height-1)*(vectors*vector+margin) > p.localMemory {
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
		description: describeNetwork(plan, depth),
		program: p.program([]string{"rows_cpu.cl", "network_cpu.cl"}, plan.Source(0),
			launch.Int("WINDOW_WIDTH", width), launch.Int("WINDOW_HEIGHT", w.Height), launch.Int("WINDOW_DEPTH", depth),
			launch.Int("ROWS", rows), launch.Int("BLOCK", block), launch.Int("WIDE", p.Get(wideVectors)),
			launch.Int("CALLS", p.GetOr(mergeCalls, arith.OneIf((p.Size > 5 || depth > 3) && plan.Gates() > fewGates)))),
		kernels: oneKernel(1),
		grid:    p.blocks(block, rows),
		ops:     networkOps(plan),
	}, nil
}

// blocks returns a grid with a group for each block of samples × rows.
func (p *planner) blocks(samples, rows int) func(width, height, _ int) (int, []any) {
	return func(width, height, _ int) (int, []any) {
		across := arith.CeilDiv(width*p.Channels, samples)
		return across * arith.CeilDiv(height, rows), []any{across}
	}
}

// networkOps counts the gates for one result, and the loads from the tile that feed them.
func networkOps(plan *sortnet.Plan) int { return 32 + 2*plan.Gates()/len(plan.Results) }

func describeNetwork(plan *sortnet.Plan, depth int) string {
	sides := fmt.Sprintf("%d×%d", plan.Window.Width/depth, plan.Window.Height)
	if depth > 1 {
		sides += fmt.Sprint("×", depth)
	}
	return fmt.Sprintf("%s sorting network (%d min/max a sample)", sides, arith.CeilDiv(plan.Gates(), len(plan.Results)))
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
