package terrain

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

const (
	maxPins   = 4096
	maxRadius = 1 << 24 // so that distances are exact as float32
)

// A pin is a point with a given height. pins.cl has the same arithmetic.
type pin struct {
	x, y   int64 // from the map's top left point
	reach  int64 // the radius, rounded up
	height float32
	lift   float32 // from the unpinned land to that height
	scale  float32 // 1 ÷ radius²
}

// checkPins returns the pins, with their positions counted from w's corner.
func (c config) checkPins(n int, w window) ([]pin, error) {
	if len(c.pins) > maxPins {
		return nil, badParameter("%d pins are past the limit of %d", len(c.pins), maxPins)
	}
	largest := float64(maxRadius)
	if c.wrap {
		largest = float64(int(1) << (n - 1)) // a wider pin would meet itself in a crease
	}
	var pins []pin
	heights := map[[2]int]float64{}
	for _, p := range c.pins {
		radius := min(max(float64(int(1)<<n)/8, 2), largest)
		if p.radius != nil {
			radius = *p.radius
		}
		point := [2]int{p.x, p.y}
		if c.wrap {
			point = [2]int{p.x % (1 << n), p.y % (1 << n)}
		}
		switch other, taken := heights[point]; {
		case c.tile == nil && !image.Pt(p.x, p.y).In(image.Rect(0, 0, w.width, w.height)):
			return nil, badParameter("the pin at %d,%d is outside the map, which runs from 0,0 to %d,%d", p.x, p.y, w.width-1, w.height-1)
		case int64(min(p.x, p.y)) < -1<<47 || int64(max(p.x, p.y)) > 1<<47:
			return nil, badParameter("the pin at %d,%d is outside every tile", p.x, p.y)
		case !within(p.height, -maxHeight, maxHeight):
			return nil, badParameter("a pin's height must be within ± %v, not %v", maxHeight, p.height)
		case !within(radius, 1, largest):
			return nil, badParameter("a pin's radius must be from 1 to %.0f, not %v", largest, radius)
		case taken && other != p.height:
			return nil, badParameter("the point %d,%d is pinned to both %v and %v", p.x, p.y, other, p.height)
		}
		heights[point] = p.height
		pins = append(pins, pin{
			x: int64(p.x) - w.left, y: int64(p.y) - w.top, reach: int64(math.Ceil(radius)),
			height: settle(float32(p.height)), scale: float32(1 / float64(radius*radius)),
		})
	}
	return pins, nil
}

// restored returns the pins with the lifts that bring the eroded land back to their heights.
func (t *Terrain) restored(heightAt func(i int) (float32, error)) ([]pin, error) {
	pins := slices.Clone(t.pins)
	for i, p := range pins {
		x, y := p.x, p.y
		if t.topology == wrapped {
			x, y = x&(1<<t.window.level-1), y&(1<<t.window.level-1)
		}
		if x < 0 || y < 0 || x >= int64(t.window.width) || y >= int64(t.window.height) {
			pins[i].lift = 0 // it lies elsewhere in the endless world
			continue
		}
		eroded, err := heightAt(int(y)*t.window.width + int(x))
		if err != nil {
			return nil, err
		}
		pins[i].lift = p.height - eroded
	}
	return pins, nil
}

// reaching returns the pins that reach into the map. On a map that wraps, a pin
// is repeated on all sides; no point is within reach of two of its copies.
func (t *Terrain) reaching(pins []pin) (kept []pin) {
	shifts := []int64{0}
	if t.topology == wrapped {
		shifts = []int64{-1 << t.window.level, 0, 1 << t.window.level}
	}
	for _, original := range pins {
		for _, down := range shifts {
			for _, across := range shifts {
				p := original
				p.x, p.y = p.x+across, p.y+down
				if p.x+p.reach > 0 && p.x-p.reach < int64(t.window.width-1) && p.y+p.reach > 0 && p.y-p.reach < int64(t.window.height-1) {
					kept = append(kept, p)
				}
			}
		}
	}
	return kept
}

// pinnedArea returns a part of the map outside which the pins change nothing.
func (t *Terrain) pinnedArea() (area image.Rectangle) {
	for _, p := range t.pins {
		area = area.Union(image.Rect(int(p.x-p.reach), int(p.y-p.reach), int(p.x+p.reach), int(p.y+p.reach)))
	}
	return area.Intersect(image.Rect(0, 0, t.window.width, t.window.height))
}

func (t *Terrain) pinOnHost(ctx context.Context, dst []float32, pins []pin) error {
	area := t.pinnedArea()
	return parallel.For(ctx, area.Dy(), 8, func(from, to int) {
		for y := area.Min.Y + from; y < area.Min.Y+to; y++ {
			row := grid{t.window, dst}.row(y)
			for x := area.Min.X; x < area.Max.X; x++ {
				row[x] = blend(row[x], int64(x), int64(y), pins)
			}
		}
	})
}

// blend raises the land, detail and all, by a weighted mean of 0, with weight 1,
// and of the pins' lifts. A pin's weight rises from 0 at its radius to infinity
// at the pin, where it therefore wins over all others. For a single pin the mean
// is lift × (1 − t²)², with t the distance in radii.
func blend(height float32, x, y int64, pins []pin) float32 {
	lift, total := float32(0), float32(1)
	for _, p := range pins {
		dx, dy := x-p.x, y-p.y
		if max(dx, -dx, dy, -dy) >= p.reach {
			continue
		}
		if dx == 0 && dy == 0 {
			return p.height
		}
		fx, fy := float32(dx), float32(dy)
		t2 := float32((float32(fx*fx) + float32(fy*fy)) * p.scale)
		if t2 >= 1 {
			continue
		}
		weight := float32(float32((1-t2)*(1-t2)) * reciprocal(float32(t2*(2-t2))))
		total += weight
		lift = settle(lift + float32((p.lift-lift)*float32(weight*reciprocal(total))))
	}
	return height + lift
}

// reciprocal stands in for a division, which devices round as they please: a
// guess from the bits, then Newton's method.
func reciprocal(x float32) float32 {
	r := math.Float32frombits(0x7ef311c7 - math.Float32bits(x))
	for range 3 {
		r = float32(r * (2 - float32(x*r)))
	}
	return r
}
