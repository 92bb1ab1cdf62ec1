package rankcl

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

// gpuLarge chooses among the GPU's medians that are too large for a network.
// Bit planes cost the window's area and histograms its side, but bit planes
// need no sort for deep samples, and little local memory.
func (p *planner) gpuLarge() (pass, error) {
	sliding, largest := p.histograms, 9
	switch p.Depth.Size() {
	case 2:
		sliding, largest = p.buckets, 15
	case 4:
		sliding, largest = p.buckets, 11
	}
	if p.Size > p.GetOr(largestPlanes, largest) {
		if chosen, fits := sliding(); fits {
			return chosen, nil
		}
	}
	return p.planes()
}

func (p *planner) planes() (pass, error) {
	wordBytes := 4 * arith.CeilDiv(p.Size, 32)
	pack := min(8*wordBytes/p.Size, p.Size)
	group := min(p.Get(groupItems), p.maxGroup)
	for 8*p.Depth.Size()*wordBytes*(group+(p.Size-1)/pack*pack) > p.localMemory {
		if group /= 2; group == 0 {
			return pass{}, p.tooLittleMemory()
		}
	}
	return pass{
		description: "selection over bit planes",
		program:     p.program([]string{"planes.cl"}, "", launch.Int("SIZE", p.Size), launch.Int("GROUP", group), launch.Int("PACK", pack)),
		kernels:     oneKernel(group),
		grid:        p.strips(group, p.GetOr(stripRows, 128)),
		ops:         8 * p.Depth.Size() * (8 + wordBytes*arith.CeilDiv(p.Size, pack)),
	}, nil
}

// strips returns a grid with a group for each strip of one channel. A strip must
// first read the rows above it, so tall strips waste least; but there must be
// enough of them to fill the device.
func (p *planner) strips(columns, tallest int) func(width, height, _ int) (int, []any) {
	return func(width, height, _ int) (int, []any) {
		const groupsPerUnit, shortest = 48, 16
		across := arith.CeilDiv(width, columns) * p.Channels
		rows := min(max(height/arith.CeilDiv(groupsPerUnit*p.computeUnits, across), shortest), tallest)
		return across * arith.CeilDiv(height, rows), []any{across, rows}
	}
}

// sliders returns the work-items in a group that slides histograms, or 0 if too
// few would fit to be worth it.
func (p *planner) sliders() int {
	const fewest = 16
	group := p.Get(sliderItems) &^ 1
	fits := func(items int) bool {
		return items <= p.maxGroup && (256+16)*4*items+2*(3*items+p.Size) <= p.localMemory
	}
	for _, items := range []int{group, min(group, fewest)} {
		if fits(items) {
			return items
		}
	}
	return 0
}

// slideOps is generous, since histograms leave a compute unit room for few work-items.
func (p *planner) slideOps() int { return 400 + 40*p.Size }

func (p *planner) histograms() (chosen pass, fits bool) {
	group := p.sliders()
	return pass{
		description: "sliding histograms",
		program:     p.program([]string{"histograms.cl"}, "", launch.Int("SIZE", p.Size), launch.Int("GROUP", group)),
		kernels:     oneKernel(group),
		grid:        p.strips(2*group, p.GetOr(stripRows, 512)),
		ops:         p.slideOps(),
	}, group > 0
}

func (p *planner) buckets() (chosen pass, fits bool) {
	const longestRun, bucket = 128, 64
	group, sorters := p.sliders(), min(p.Get(sorterItems), p.maxGroup)&^15
	if group == 0 || sorters == 0 {
		return pass{}, false
	}
	columns := 2*group + p.Size - 1
	// The sort takes 3 bytes of local memory for a sample, and 37 for a work-item.
	// Runs of an odd number of words start in different banks of it.
	run := (min((p.localMemory-37*sorters)/3, 1<<14, longestRun*sorters)/sorters+2)/4*4 - 2
	rows := min(max(p.Get(tileRows), p.Size+p.Size/4), run*sorters/columns)
	if rows < p.Size+p.Size/4 { // nearly all of the sort would be spent on the surroundings
		return pass{}, false
	}
	area, resultRows := columns*rows, rows-p.Size+1
	run = 2 * (arith.CeilDiv(area, 2*sorters) | 1)
	workspace := arith.RoundUp(2*arith.RoundUp(area, bucket)+4*group*resultRows+area, 128)
	return pass{
		description: fmt.Sprintf("sliding histograms over sorted %d×%d tiles", columns, rows),
		program: p.program([]string{"histograms.cl", "buckets.cl"}, "", launch.Int("SIZE", p.Size), launch.Int("GROUP", group),
			launch.Int("ROWS", rows), launch.Int("SORTERS", sorters), launch.Int("RUN", run), launch.Int("WORKSPACE", workspace)),
		kernels:   []kernel{{"sort_tile", sorters}, {"slide_tile", group}, {"pick_medians", sorters}},
		workspace: workspace,
		wave:      p.Get(waveTiles) * p.computeUnits,
		ops:       p.slideOps() + 200*area/(2*group*resultRows),
		grid: func(width, height, _ int) (int, []any) {
			across := arith.CeilDiv(width, 2*group) * p.Channels
			return across * arith.CeilDiv(height, resultRows), []any{across}
		},
	}, true
}

func (p *planner) ordinal() (pass, error) {
	// A larger tile spends less of its sort on the surroundings, but a window is
	// thinner in it, and so the median moves further.
	side := arith.RoundUp(max(p.GetOr(tileSide, 2*p.Size+40), p.Size), 16)
	area := side * side
	sets := (side+1)*(area/8+64) + area/8
	workspace := arith.RoundUp(sets+area*(p.Depth.Size()+6)+32, 64)
	return pass{
		description: fmt.Sprintf("selection in sorted %d×%d tiles", side, side),
		program:     p.program([]string{"ordinal.cl"}, "", launch.Int("SIZE", p.Size), launch.Int("SIDE", side), launch.Int("WORKSPACE", workspace)),
		kernels:     oneKernel(1),
		workspace:   workspace,
		wave:        4 * p.computeUnits, // so that a core that falls behind holds up little
		strides:     true,
		ops:         400 + 10*p.Size,
		grid: func(width, height, _ int) (int, []any) {
			outputs := side - p.Size + 1
			return arith.CeilDiv(width, outputs) * arith.CeilDiv(height, outputs), nil
		},
	}, nil
}

// bisection plans the median of a large cube.
func (p *planner) bisection() pass {
	group, lanes := p.bySchedule(min(p.Get(groupItems), p.maxGroup), 1), p.bySchedule(1, 16)
	rows := p.GetOr(bisectionRows, p.bySchedule(8, 4))
	return pass{
		description: "bisection by counts",
		program: p.program([]string{"bisection.cl"}, "",
			launch.Int("SIZE", p.Size), launch.Int("GROUP", group), launch.Int("LANES", lanes), launch.Int("ROWS", rows)),
		kernels: oneKernel(group),
		ops:     8 * p.Depth.Size() * 3 * p.Size * p.Size * p.Size,
		grid: func(width, height, _ int) (int, []any) {
			across := arith.CeilDiv(arith.CeilDiv(width, lanes)*p.Channels, group)
			return across * arith.CeilDiv(height, rows), []any{across}
		},
	}
}
