package terrain

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// This file and refine.cl hold the same arithmetic, which refine.cl explains.

const (
	brook = 16  // the area from which a channel is kept open
	river = 128 // and the further area at which it is so in full

	// The flow is the mean over the last steps, since water that has waited in a pit comes in surges.
	flowSteps = 8
)

// wobble is smooth noise from −128 to 127, with a lattice of four cells.
func (s *stage) wobble(x, y int) (dx, dy int32) {
	for k := range 4 {
		cx, cy := (x>>2+k&1)<<2, (y>>2+k>>1)<<2
		weight := int32((4 - max(x-cx, cx-x)) * (4 - max(y-cy, cy-y)))
		if cx >= s.width {
			cx = 0
		}
		if cy >= s.height {
			cy = 0
		}
		dice := scramble(uint32(cx), uint32(cy), ^s.key)
		dx, dy = dx+weight*int32(int8(dice)), dy+weight*int32(int8(dice>>8))
	}
	return dx >> 4, dy >> 4
}

// inside returns the cell that stands for column or row i, of count.
func (s *stage) inside(i, count int) int {
	switch {
	case !s.wrap:
		return min(max(i, 0), count-1)
	case i < 0:
		return i + count
	case i >= count:
		return i - count
	}
	return i
}

// refine returns cell x, y of stage s, from the stage before it and the uneroded land.
func (e *erosion) refine(s, coarse *stage, from cells, land []float32, x, y int) (height, water int32) {
	original := e.fixed(land[(y*e.width+x)<<s.shift])
	if original == gap {
		return gap, gone
	}
	uneroded, standIn := int32(0), int32(gap)
	for k := range 4 {
		cx, cy := s.inside((x+k&1)>>1, coarse.width), s.inside((y+k>>1)>>1, coarse.height)
		before := e.fixed(land[(cy*e.width+cx)<<coarse.shift])
		if before == gap {
			before = original
		}
		uneroded, standIn = uneroded+before>>2, max(standIn, from.height[coarse.index(cx, cy)])
	}
	if standIn == gap {
		standIn = original
	}
	dx, dy := s.wobble(x, y)
	px, py := x<<7+int(scaled(dx, s.jitter)), y<<7+int(scaled(dy, s.jitter))
	var eroded, area, largest int32
	low, high := int32(highest), int32(-highest)
	for k := range 4 {
		cx, cy := s.inside(px>>8+k&1, coarse.width), s.inside(py>>8+k>>1, coarse.height)
		wx, wy := px&255, py&255
		if k&1 == 0 {
			wx = 256 - wx
		}
		if k>>1 == 0 {
			wy = 256 - wy
		}
		weight := float32(wx*wy) * 0x1p-16
		h, a := from.height[coarse.index(cx, cy)], from.water[coarse.index(cx, cy)]>>4
		if h == gap {
			h = standIn
		}
		eroded, area = eroded+scaled(h, weight), area+scaled(2*a, weight)
		low, high, largest = min(low, h), max(high, h), max(largest, a)
	}
	water = min(area+1, mostArea)<<4 | held
	if original <= s.shore {
		return original, water
	}
	limit := scaled(high-low, s.detail)
	height = eroded + min(max(original-uneroded, -limit), limit)
	height += scaled(max(low, s.shore)-height, min(float32(max(largest-brook, 0))/river, 1))
	return min(max(height, s.shore+1), highest), water
}

// eachPoint visits the map's points, each with its cell in the last stage.
func (e *erosion) eachPoint(ctx context.Context, visit func(point, cell int)) error {
	last := &e.stages[len(e.stages)-1]
	return parallel.For(ctx, e.height, 64, func(from, to int) {
		for y := from; y < to; y++ {
			for x := range e.width {
				visit(y*e.width+x, last.index(last.inside(x, last.width), last.inside(y, last.height)))
			}
		}
	})
}

func (e *erosion) addFlow(ctx context.Context, flow []float32, c cells, first bool) error {
	if first {
		clear(flow)
	}
	return e.eachPoint(ctx, func(i, cell int) { flow[i] += float32(c.water[cell]>>4) / flowSteps })
}
