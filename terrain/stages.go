package terrain

import (
	"math"

	"github.com/clkit-go/clkit/internal/base/arith"
)

// An erosion is the plan for wearing down one map, from coarse to fine.
type erosion struct {
	width, height       int
	wears               bool    // or else only the flow is wanted
	origin, scale, unit float32 // a height is origin + unit × its fixed-point value, and scale is 1 ÷ unit
	low, high           float32 // the result is kept within these
	share               float32 // of the change that is kept
	stages              []stage
	start               cells // of the first stage
}

// A stage is erosion on a grid of every 2^shift-th point. Heights and slopes are
// in fixed point, and lengths and areas in the stage's cells.
type stage struct {
	shift, width, height int
	wrap                 bool
	steps                int
	key                  uint32

	shore, base        int32   // the sea's height, and the lowest to which the rim is cut
	rimDrop            int32   // how far the land is taken to fall beyond the rim, or into a gap
	rate, fastest      float32 // the share of a slope that a step cuts, for each √area and at most
	rest, restDiagonal int32   // the drop to a neighbour at the angle of rest
	crumble, creep     float32 // the shares of a steeper drop, and of any, that slide in a step
	grade              float32 // the slope at which sediment settles, for an area of 1
	steepestFan        int32   // and the most that this can be
	settling           float32 // the share of the way up to that slope that a step fills
	detail             float32 // the most of the land's own detail that is added, as a share of the drop across a coarse cell
	jitter             float32 // how far aside the stage before is read, in its half cells
}

// margin is the number of cells between two rows, at least. It keeps vectors aligned.
// There is also a row of gaps above the first, and one below the last.
const margin = 16

func (s *stage) pitch() int         { return arith.RoundUp(s.width, margin) + margin }
func (s *stage) cells() int         { return (s.height+2)*s.pitch() + 2*margin }
func (s *stage) index(x, y int) int { return (y+1)*s.pitch() + margin + x }

// row returns the row that lies at y, which is from −1 to the height.
func (s *stage) row(y int) int {
	if s.wrap {
		return s.inside(y, s.height)
	}
	return y
}

// ratesAt returns 0, 0 for a stage's last steps, in which pits fill and rivers find their beds.
func (s *stage) ratesAt(step int) (rate, settling float32) {
	const calm = 10
	if step >= s.steps-calm {
		return 0, 0
	}
	return s.rate, s.settling
}

// progress returns the share of the work that is done after so many steps of a stage.
func (e *erosion) progress(stage, steps int) float64 {
	var done, all float64
	for i, s := range e.stages {
		size := float64(s.width) * float64(s.height)
		if i == stage {
			done = all + size*float64(steps)
		}
		all += size * float64(s.steps)
	}
	return done / all
}

func (t *Terrain) planErosion() *erosion {
	land, wrap := t.survey(), t.topology == wrapped
	// The survey's range takes 2²³ to 2²⁴ units, which leaves room for what lies between its points.
	_, exponent := math.Frexp(max(float64(land.high)-float64(land.low), 0x1p-60))
	e := &erosion{
		width: t.window.width, height: t.window.height, wears: t.erode > 0 && land.high > land.low,
		low: settle(t.bounds[0]), high: settle(t.bounds[1]), origin: settle(land.low), scale: float32(math.Ldexp(1, 24-exponent)), unit: float32(math.Ldexp(1, exponent-24)),
	}
	relief := float64(e.fixed(land.high))
	shore, base := int32(-highest-1), int32(0)
	if sea, ok := t.SeaLevel(); ok {
		shore = e.fixed(sea)
		base = shore
	} else if wrap { // which has no rim, so its lowest parts take the water
		shore = int32(relief / 16)
		base = shore
	}
	// Less than leastAmount would not drain the land, so it is a share of what that does.
	const leastAmount = 0.1
	amount := max(t.erode, leastAmount)
	e.share = float32(max(t.erode/amount, 0x1p-32))
	// Heights have no unit, so the angle of rest follows the land's own slopes. This is its rise over the map's length.
	steep := max(6*relief, 4.5*land.rise()*float64(e.scale)*float64(land.length()))
	// The constants were chosen by eye. Every stage gets the same rates in its own cells, so
	// each cuts valleys of its own size, and the coarse ones stay as they are.
	for shift := land.shift; shift >= 0; shift-- {
		depth := land.shift - shift
		steps, across := max(128>>depth, 32), float64(land.length()<<depth)
		drop, rest := relief/across, min(steep/across, highest) // from cell to cell
		fan := max(drop, rest/12) * min(0.25+amount, 0.5)
		e.stages = append(e.stages, stage{
			shift: shift, width: (period(e.width, wrap)-1)>>shift + 1, height: (period(e.height, wrap)-1)>>shift + 1,
			wrap: wrap, steps: steps, key: uint32(t.key>>32) + uint32(depth)*0x9e3779b9,
			shore: shore, base: base, rimDrop: 1 + int32(drop/2),
			rate: float32(1.3 * amount / float64(steps)), fastest: float32(0.6 * math.Sqrt(amount)),
			rest: int32(rest), restDiagonal: int32(math.Sqrt2 * rest),
			crumble: float32(0.08 * amount), creep: float32(0.25 * amount / float64(steps)),
			grade: float32(0.12 * fan * math.Sqrt(across)), steepestFan: int32(fan), settling: float32(0.07 * math.Sqrt(amount)),
			jitter: float32(math.Sqrt(t.erode)), detail: float32(max(0.625-float64(amount/2), 0.375)),
		})
	}
	e.flood(land)
	return e
}

// flood sets the first stage to the survey with its basins filled, as Planchon and
// Darboux do: it drowns the land, and lets the water run off.
func (e *erosion) flood(land survey) {
	s := &e.stages[0]
	e.start = cells{make([]int32, s.cells()), make([]int32, s.cells())}
	s.clear(e.start)
	heights, fall := e.start.height, 1+s.steepestFan/4
	for i, h := range land.heights {
		cell := s.index(i%s.width, i/s.width)
		if heights[cell] = e.fixed(h); heights[cell] > s.shore {
			heights[cell] = highest
		}
	}
	for changed := true; changed; {
		changed = false
		for i, h := range land.heights {
			x, y := i%s.width, i/s.width
			for k := range 8 {
				nx := x + eastward[k]
				if s.wrap {
					nx = s.inside(nx, s.width)
				}
				if level := max(e.fixed(h), heights[s.index(nx, s.row(y+southward[k]))]+fall+int32(k&1)*fall*2/5); level < heights[s.index(x, y)] && e.fixed(h) != gap {
					heights[s.index(x, y)], changed = level, true
				}
			}
		}
	}
	if s.wrap {
		for y := range s.height {
			heights[s.index(-1, y)], heights[s.index(s.width, y)] = heights[s.index(s.width-1, y)], heights[s.index(0, y)]
		}
	}
}
