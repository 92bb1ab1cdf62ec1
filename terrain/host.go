package terrain

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// GenerateOnHost computes the map in plain Go, on all cores. The point in column x and
// row y is dst[y*width+x]. It allocates about a third as much again as dst,
// and for erosion 16 bytes a point.
func (t *Terrain) GenerateOnHost(ctx context.Context, dst []float32) error {
	return t.GenerateWithFlowOnHost(ctx, dst, nil)
}

// GenerateWithFlowOnHost is [Terrain.GenerateWithFlow] in plain Go.
func (t *Terrain) GenerateWithFlowOnHost(ctx context.Context, dst, flow []float32) error {
	err := t.checkLength(len(dst))
	if err == nil && flow != nil {
		err = t.checkFlow(len(flow))
	}
	if err != nil {
		return fmt.Errorf("terrain: %w", err)
	}
	if err := t.land(ctx, grid{t.window, dst}); err != nil {
		return err
	}
	if err := t.pinOnHost(ctx, dst, t.pins); err != nil || flow == nil && (t.erode == 0 || !t.erosion().wears) {
		return err
	}
	if err := t.erosion().onHost(ctx, dst, flow, t.progress); err != nil || t.erode == 0 {
		return err
	}
	pins, err := t.restored(func(i int) (float32, error) { return dst[i], nil })
	if err != nil {
		return err
	}
	return t.pinOnHost(ctx, dst, pins)
}

// land computes a window of the land as it is before pins and erosion.
func (t *Terrain) land(ctx context.Context, g grid) error {
	switch {
	case t.shape != nil:
		return t.shape.fill(ctx, g)
	case t.given == nil:
		return t.fill(ctx, g)
	}
	for y := range g.height {
		copy(g.row(y), t.given[(int(g.top)+y)*t.window.width+int(g.left):])
	}
	return ctx.Err()
}

// unpinned returns one point of that land, counted from the map's top left point.
func (t *Terrain) unpinned(x, y int64) float32 {
	point := grid{window{t.window.level, t.window.left + x, t.window.top + y, 1, 1}, make([]float32, 1)}
	_ = t.land(context.Background(), point) // which fails only when its context ends
	return point.heights[0]
}

func (t *Terrain) checkFlow(n int) error {
	if t.isTile {
		return badParameter("a tile has no flow of its own, since rivers cross it")
	}
	return t.checkLength(n)
}

func (t *Terrain) checkLength(n int) error {
	switch {
	case t == nil || t.window.points() == 0:
		return fmt.Errorf("%w: the Terrain does not come from New", cl.ErrArgument)
	case n != t.window.points():
		return fmt.Errorf("%w: a map has %d elements, which is not %d × %d", cl.ErrArgument, n, t.window.width, t.window.height)
	}
	return nil
}

// A grid is a window with its heights.
type grid struct {
	window
	heights []float32
}

func (g grid) row(j int) []float32 { return g.heights[j*g.width:][:g.width] }

// fill computes a grid from its parent, and that one likewise.
func (r *rules) fill(ctx context.Context, g grid) error {
	l := r.level(g.level)
	if g.level == 0 {
		for i := range g.heights {
			x, y := uint32(g.left)+uint32(i%g.width), uint32(g.top)+uint32(i/g.width)
			g.heights[i] = displace(0, l.draw(x, y), l.edgeStep)
			if r.hasCorners {
				g.heights[i] = r.corners[y&1*2+x&1]
			}
		}
		return ctx.Err()
	}
	parent := grid{g.parent(), make([]float32, g.parent().points())}
	if err := r.fill(ctx, parent); err != nil {
		return err
	}
	// The parent's first row of squares only lends its centres to the second.
	return parallel.For(ctx, parent.height-2, 64, func(from, to int) { l.subdivide(g, parent, from+1, to+1) })
}

// subdivide splits the parent's rows of squares from…to−1. A square gives four
// points: its top left corner, the midpoints of its top and left edges, and its
// centre.
func (l *level) subdivide(g, parent grid, from, to int) {
	above, centres := make([]float32, parent.width-1), make([]float32, parent.width-1)
	even, odd := make([]float32, 2*len(centres)), make([]float32, 2*len(centres))
	left, skip := uint32(2*parent.left), g.left-2*parent.left
	for j := from - 1; j < to; j++ {
		above, centres = centres, above
		top, bottom := parent.row(j), parent.row(j+1)
		line := 2 * (parent.top + int64(j))
		y := uint32(line)
		for i := range centres {
			mean := meanOfFour(top[i], top[i+1], bottom[i], bottom[i+1])
			centres[i] = displace(mean, l.draw(left+2*uint32(i)+1, y+1), l.centreStep)
		}
		if j < from {
			continue
		}
		for i := 1; i < len(centres); i++ {
			x := left + 2*uint32(i)
			even[2*i] = top[i]
			even[2*i+1] = displace(l.edgeMean(top[i], top[i+1], above[i], centres[i], y), l.draw(x+1, y), l.edgeStep)
			odd[2*i] = displace(l.edgeMean(top[i], bottom[i], centres[i-1], centres[i], x), l.draw(x, y+1), l.edgeStep)
			odd[2*i+1] = centres[i]
		}
		row := int(line - g.top)
		if row >= 0 {
			copy(g.row(row), even[skip:])
		}
		if row+1 < g.height {
			copy(g.row(row+1), odd[skip:])
		}
	}
}
