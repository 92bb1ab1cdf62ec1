package terrain

import (
	"math"
	"math/bits"

	"github.com/clkit-go/clkit/internal/base/arith"
)

// surveySide is the most spacings along a side of the first stage.
const surveySide = 64

// A survey is the uneroded land at the points of the first stage. The map for
// n + 1 has the same survey as the map for n, and so gets the same valleys.
type survey struct {
	shift         int // the points are 2^shift apart
	width, height int
	heights       []float32
	low, high     float32 // of those that are finite
}

// An erosion is the plan for wearing down one map, from coarse to fine.
type erosion struct {
	width, height       int
	wears               bool    // or else only the flow is wanted
	origin, scale, unit float32 // a height is origin + unit × its fixed-point value, and scale is 1 ÷ unit
	low, high           float32 // the result is kept within these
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

// period returns the number of different points along a side: on a map that wraps,
// the last of 2ⁿ + 1 repeats the first.
func period(side int, wrap bool) int {
	if wrap && side > 2 && (side-1)&(side-2) == 0 {
		return side - 1
	}
	return side
}

func (t *Terrain) takeSurvey() survey {
	width, height := period(t.window.width, t.topology == wrapped), period(t.window.height, t.topology == wrapped)
	s := survey{shift: bits.Len(uint(max(width, height, 2)-2) / surveySide)}
	s.width, s.height = (width-1)>>s.shift+1, (height-1)>>s.shift+1
	for y := range int64(s.height) {
		for x := range int64(s.width) {
			h := blend(t.unpinned(x<<s.shift, y<<s.shift), x<<s.shift, y<<s.shift, t.pins)
			s.heights = append(s.heights, h)
		}
	}
	s.low, s.high = finiteRange(s.heights)
	return s
}

func isFinite(h float32) bool { return math.Float32bits(h)&0x7f800000 != 0x7f800000 }

// finiteRange returns 0, 0 if there are only gaps.
func finiteRange(heights []float32) (low, high float32) {
	low, high = math.MaxFloat32, -math.MaxFloat32
	for _, h := range heights {
		if isFinite(h) {
			low, high = min(low, h), max(high, h)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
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
	// The constants were chosen by eye. Every stage gets the same rates in its own cells, so
	// each cuts valleys of its own size, and the coarse ones stay as they are.
	for shift := land.shift; shift >= 0; shift-- {
		depth := land.shift - shift
		steps, across := max(128>>depth, 32), float64(max(land.width, land.height, 2)&^1<<depth)
		drop := relief / across // from cell to cell, on a slope that spans the range over the map's length
		e.stages = append(e.stages, stage{
			shift: shift, width: (period(e.width, wrap)-1)>>shift + 1, height: (period(e.height, wrap)-1)>>shift + 1,
			wrap: wrap, steps: steps, key: uint32(t.key>>32) + uint32(depth)*0x9e3779b9,
			shore: shore, base: base, rimDrop: 1 + int32(drop/2),
			rate: float32(1.3 * t.erode / float64(steps)), fastest: float32(0.6 * math.Sqrt(t.erode)),
			rest: int32(9 * drop), restDiagonal: int32(9 * math.Sqrt2 * drop),
			crumble: float32(0.08 * t.erode), creep: float32(0.25 * t.erode / float64(steps)),
			grade: float32(0.06 * drop * math.Sqrt(across)), steepestFan: int32(drop / 2), settling: float32(0.07 * math.Sqrt(t.erode)),
			jitter: float32(math.Sqrt(t.erode)),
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
				if level := max(e.fixed(h), heights[s.index(nx, s.row(y+southward[k]))]+fall); level < heights[s.index(x, y)] && e.fixed(h) != gap {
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
