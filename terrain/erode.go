package terrain

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// This file and erode.cl hold the same arithmetic, which erode.cl explains.

const (
	gap      = math.MinInt32 // the height of a cell without data, or beyond the rim
	highest  = 1<<27 - 16    // no height's magnitude is larger
	mostArea = 1<<27 - 1
	held     = 8 // in place of a direction: the water stays in its pit
	gone     = 9 // or it has reached the sea
)

// The eight neighbours, clockwise from the east. Direction k ^ 4 is opposite to k.
var (
	eastward  = [8]int{1, 1, 0, -1, -1, -1, 0, 1}
	southward = [8]int{0, 1, 1, 1, 0, -1, -1, -1}
)

// cells are the state of a stage, laid out as stage.index says.
type cells struct {
	height []int32
	water  []int32 // the area that drains through a cell, × 16, plus the direction that it takes
}

// root is within 4 % of the square root: it halves the exponent.
func root(x float32) float32 { return math.Float32frombits(math.Float32bits(x)>>1 + 0x1fbd1df5) }

// inverseRoot is likewise near 1 ÷ √x.
func inverseRoot(x float32) float32 { return math.Float32frombits(0x5f3759df - math.Float32bits(x)>>1) }

func scaled(value int32, by float32) int32 { return int32(float32(value) * by) }

// fixed returns a height in fixed point.
func (e *erosion) fixed(height float32) int32 {
	if !isFinite(height) {
		return gap
	}
	return int32(min(max((height-e.origin)*e.scale, -highest), highest))
}

// step advances row y by the stage's step of that number.
func (s *stage) step(from, to cells, y, number int) {
	rate, settling := s.ratesAt(number)
	var offsets [8]int
	first := s.index(0, y)
	for k := range offsets {
		offsets[k] = s.index(eastward[k], s.row(y+southward[k])) - first
	}
	for x := range s.width {
		i := first + x
		h, area := from.height[i], int32(1)
		if h == gap {
			to.height[i], to.water[i] = gap, gone
			continue
		}
		if from.water[i]&15 == held {
			area = from.water[i] >> 4
		}
		dice := scramble(uint32(x), uint32(y), s.key)
		outside := max(h-s.rimDrop, min(s.base, h-1))
		lowest, direction := int32(highest), int32(held)
		var best, slope float32
		var slide, bulge int32
		for k, offset := range offsets {
			n, water := from.height[i+offset], from.water[i+offset]
			if water&15 == int32(k^4) {
				area += water >> 4
			}
			length, rest := float32(1), s.rest
			if k&1 != 0 {
				length, rest = 0.70710677, s.restDiagonal
			}
			if n == gap {
				n = outside
			} else {
				n = max(n, s.shore)
				slide += h - n - min(max(h-n, -rest), rest)
				bulge += (h - n) >> (k & 1)
			}
			lowest = min(lowest, n)
			fall := float32(h-n) * length
			if score := fall * math.Float32frombits(0x3f800000+(dice>>(4*k)&15+uint32(3*(k&1)))<<19); score > best {
				best, slope, direction = score, fall, int32(k)
			}
		}
		area = min(area, mostArea)
		if h <= s.shore {
			to.height[i], to.water[i] = h, area<<4|gone
			continue
		}
		stream, trickle := root(float32(area)), inverseRoot(float32(area))
		cut := int32(slope * min(stream*rate, s.fastest))
		cut += scaled(slide, s.crumble*trickle) + scaled(bulge, s.creep*trickle)
		bed := lowest + 1 + min(int32(s.grade*root(trickle)), s.steepestFan)
		next := max(h-cut, bed)
		if h <= lowest {
			next = max(lowest+1+(bed-lowest)>>2, h-scaled(bulge, trickle*0.125))
		} else if h < bed {
			next = h + scaled(bed-h, settling)
		}
		to.height[i], to.water[i] = min(next, highest), area<<4|direction
	}
}

// eachRow fills the rows of a stage and their margins.
func (s *stage) eachRow(ctx context.Context, to cells, fill func(y int)) error {
	return parallel.For(ctx, s.height, 1+(1<<14)/s.width, func(from, until int) {
		for y := from; y < until; y++ {
			fill(y)
			if first, last := s.index(0, y), s.index(s.width-1, y); s.wrap {
				to.height[first-1], to.water[first-1] = to.height[last], to.water[last]
				to.height[last+1], to.water[last+1] = to.height[first], to.water[first]
			}
		}
	})
}

func (s *stage) clear(c cells) {
	for i := range s.cells() {
		c.height[i], c.water[i] = gap, gone
	}
}

// onHost erodes land in place, and fills flow unless it is nil.
func (e *erosion) onHost(ctx context.Context, land, flow []float32, report func(float64)) error {
	last := &e.stages[len(e.stages)-1]
	now := cells{make([]int32, last.cells()), make([]int32, last.cells())}
	next := cells{make([]int32, last.cells()), make([]int32, last.cells())}
	copy(now.height, e.start.height)
	copy(now.water, e.start.water)
	for i := range e.stages {
		s := &e.stages[i]
		if i > 0 {
			s.clear(next)
			if err := s.eachRow(ctx, next, func(y int) {
				for x := range s.width {
					next.height[s.index(x, y)], next.water[s.index(x, y)] = e.refine(s, &e.stages[i-1], now, land, x, y)
				}
			}); err != nil {
				return err
			}
			now, next = next, now
		}
		s.clear(next)
		for n := range s.steps {
			if err := s.eachRow(ctx, next, func(y int) { s.step(now, next, y, n) }); err != nil {
				return err
			}
			now, next = next, now
			if flow != nil && s == last && n >= s.steps-flowSteps {
				if err := e.addFlow(ctx, flow, now, n == s.steps-flowSteps); err != nil {
					return err
				}
			}
			report(e.progress(i, n+1))
		}
	}
	if !e.wears {
		return nil
	}
	return e.eachPoint(ctx, func(i, cell int) {
		if h, original := now.height[cell], e.fixed(land[i]); h != gap && h != original && original > -highest && original < highest {
			if e.share < 1 {
				h = original + scaled(h-original, e.share)
			}
			land[i] = min(max(e.origin+float32(float32(h)*e.unit), e.low), e.high)
		}
	})
}
