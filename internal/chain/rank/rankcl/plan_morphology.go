package rankcl

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// extremes plans an erode or a dilate over a square or a column.
func (p *planner) extremes() (passes []pass, err error) {
	const largestWhole, seed = 51, 15
	side := p.Size
	if side > largestWhole {
		side = seed
	}
	boxes := [][2]int{{side, side}}
	if p.Footprint == rank.Column {
		boxes = [][2]int{{1, side}}
	} else if side > p.Get(largestOnePass) {
		boxes = [][2]int{{side, 1}, {1, side}}
	}
	for _, box := range boxes {
		network, err := p.network(box[0], box[1], 1)
		if err != nil {
			return nil, err
		}
		passes = append(passes, network)
	}
	if side < p.Size {
		passes = append(passes, p.spread(side))
	}
	return passes, nil
}

// spread returns the pass that makes the filter's window of windows with the given side.
func (p planner) spread(side int) pass {
	if p.Border != border.Wrap {
		p.Border = border.Clamp // spread.cl says why
	}
	taps := p.Get(spreadTaps)
	spread := pass{description: fmt.Sprintf("up to %d such windows side by side", taps), ops: 8 * taps}
	for side < p.Size {
		next := min((side*taps-1)|1, p.Size)
		if p.Footprint == rank.Square {
			spread.trips = append(spread.trips, trip{numbers: []any{1, 0, (next - side) / 2, side}})
		}
		spread.trips, side = append(spread.trips, trip{numbers: []any{0, 1, (next - side) / 2, side}}), next
	}
	rows := p.bySchedule(p.Get(wordRows), 32)
	samples := p.assemble(&spread, "spread.cl", min(p.Get(wordItems), p.maxGroup), 4096, launch.Int("ROWS", rows))
	spread.grid = p.blocks(samples, rows)
	return spread
}

// assemble gives a pass the program of a file that takes minima or maxima of rows. It returns the
// samples of a row that a group owns, which has so many work-items on a GPU, or so many bytes on a CPU.
func (p *planner) assemble(to *pass, file string, group, block int, defines ...launch.Define) (samples int) {
	pick, neutral := "MIN", "~0u"
	if p.Op == rank.Dilate {
		pick, neutral = "MAX", "0u"
	}
	defines = append(defines, launch.Text("PICK", pick), launch.Text("NEUTRAL", neutral))
	if p.kind == schedule.CPU {
		samples = block / p.Depth.Size()
		defines = append(defines, launch.Int("BLOCK", samples), launch.Int("WIDE", p.Get(wideVectors)))
		to.program, to.kernels = p.program([]string{"rows_cpu.cl", file}, "", defines...), oneKernel(1)
		return samples
	}
	defines = append(defines, launch.Int("GROUP", group), launch.Bool("PAIRED_PTX", p.isPaired()))
	to.program, to.kernels = p.program([]string{"words_gpu.cl", file}, "", defines...), oneKernel(group)
	return group * min(4/p.Depth.Size(), 2)
}

// chordTrips returns the trips of chords_gpu.cl, which each cover so many rows of the radius,
// and the most pixels by which one lengthens the chords at each end.
func (p *planner) chordTrips(steps int) (trips []trip, longest int) {
	_, _, depth := p.Extent()
	for dz := range depth/2 + 1 {
		radiusSquared := p.Size/2*(p.Size/2) - dz*dz
		runs, outer, x, fold := source, source, 0, dz
		for n := max(arith.CeilDiv(rank.HalfChord(radiusSquared, 0), steps), 1) - 1; n >= 0; n-- {
			to, longer := destination, destination // the last trip writes no runs
			if n > 0 {
				to = scratch + place((n-1)%2*2)
				longer = to + 1
			}
			y := n * steps
			reach := rank.HalfChord(radiusSquared, y) - x
			trips = append(trips, trip{
				images:  []place{to, runs, outer, longer},
				numbers: []any{radiusSquared, x, y, reach, fold, arith.OneIf(outer != source), arith.OneIf(n == 0 && dz > 0)},
			})
			runs, outer, x, fold, longest = longer, to, x+reach, 0, max(longest, reach)
		}
	}
	return trips, longest
}

// chords plans a disc or a ball.
func (p planner) chords() (pass, error) {
	if p.Border == border.Mirror || p.Border == border.Reflect101 {
		p.Border = border.Clamp // all three repeat only samples that the window holds anyway
	}
	radius, size := max(p.Size/2, 1), p.Depth.Size()
	most, group, rows := p.GetOr(chordSteps, p.bySchedule(32, radius)), min(p.Get(wordItems), p.maxGroup), p.Get(wordRows)
	for ; most > 0; most /= 2 {
		steps := arith.CeilDiv(radius, arith.CeilDiv(radius, most))
		trips, reach := p.chordTrips(steps)
		margins := 2 * reach * p.Channels
		block := p.GetOr(rowBytes, min(4096, min(ringBytes, p.localMemory/2)/(2*steps+4)))
		if p.kind == schedule.CPU && (2*steps+4)*block+2*(margins*size+64) > p.localMemory {
			continue
		}
		if rows := min(rows, p.localMemory/(4*(group+margins))); p.kind == schedule.CPU || rows > 0 {
			c := pass{description: "chords of a disc", trips: trips, ops: 64 + 8*(steps+reach)}
			if p.Footprint == rank.Ball {
				c.description = "chords of a ball"
			}
			samples := p.assemble(&c, fmt.Sprintf("chords_%s.cl", p.kind), group, block,
				launch.Int("STEPS", steps), launch.Int("REACH", reach), launch.Int("ROWS", rows),
				launch.Bool("IS_BALL", p.Footprint == rank.Ball), launch.Bool("IN_PARTS", steps < radius))
			c.grid = p.chordStrips(samples, steps)
			return c, nil
		}
	}
	return pass{}, p.tooLittleMemory()
}

// ringBytes is how much of a CPU's first cache the unfinished rows of a disc should take.
const ringBytes = 24 << 10

// chordStrips returns a grid with a group for each strip of so many samples. A strip also reads
// steps rows above it and below, so tall ones waste least; but there must be enough to fill the device.
func (p *planner) chordStrips(samples, steps int) func(width, height, slices int) (int, []any) {
	return func(width, height, slices int) (int, []any) {
		across := arith.CeilDiv(width*p.Channels, samples)
		down := arith.CeilDiv(p.bySchedule(16, 4)*p.computeUnits, across*slices)
		rows := min(max(height/down, 16, 4*steps), 32+16*steps)
		rows = p.GetOr(chordStrip, arith.CeilDiv(height, arith.CeilDiv(height, rows)))
		return across * arith.CeilDiv(height, rows), []any{across, rows}
	}
}
