package terrain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// Normals queues the computing of four floats for each point of the finished map, and returns
// the event of the last launch. The first three are the unit normal, with x to the right,
// y towards the first row and z up, as in OpenGL. The fourth is the steepness, as rise over run.
// The spacing is the distance from point to point, in the heights' unit, from 1e-12 to 1e32.
//
// Tiles and maps that wrap have the same values along the edges that they share. A gap is level.
func (t *Terrain) Normals(ctx context.Context, q *cl.Queue, dst, heights *cl.Buffer[float32], spacing float64) (*cl.Event, error) {
	event, err := t.normals(ctx, q, dst, heights, spacing)
	if err != nil {
		return nil, fmt.Errorf("terrain: %w", err)
	}
	return event, nil
}

func (t *Terrain) normals(ctx context.Context, q *cl.Queue, dst, heights *cl.Buffer[float32], spacing float64) (*cl.Event, error) {
	if err := checkBuffers(q, dst, heights); err != nil {
		return nil, err
	}
	if err := t.checkNormals(dst.Len(), heights.Len(), spacing); err != nil {
		return nil, err
	}
	values, err := t.border(ctx)
	if err != nil {
		return nil, err
	}
	return budget.Whole(ctx, q.Device(), func(ctx context.Context) (*cl.Event, error) {
		border, err := upload(ctx, q, values)
		if err != nil {
			return nil, err
		}
		defer border.Close()
		w := t.window
		periodX, periodY := t.periods()
		return eachPoint(ctx, q, normalsProgram, "normals", w.width, w.height, launch.Each(1, 64, 20),
			heights, w.width, w.height, periodX, periodY, border, float32(1/spacing), dst)
	})
}

// NormalsOnHost is [Terrain.Normals] in plain Go.
func (t *Terrain) NormalsOnHost(ctx context.Context, dst, heights []float32, spacing float64) error {
	if err := t.checkNormals(len(dst), len(heights), spacing); err != nil {
		return fmt.Errorf("terrain: %w", err)
	}
	border, err := t.border(ctx)
	if err != nil {
		return err
	}
	width, height, perSpacing := t.window.width, t.window.height, float32(1/spacing)
	periodX, periodY := t.periods()
	// beside returns the neighbour of point i that lies step away, unless i is on that edge.
	beside := func(i, step int, onEdge bool, period, inBorder int) float32 {
		switch {
		case !onEdge:
			return heights[i+step]
		case period > 0:
			return heights[i+step*(1-period)]
		}
		return border[inBorder]
	}
	return parallel.For(ctx, height, 16, func(from, to int) {
		for y := from; y < to; y++ {
			for x := range width {
				i := y*width + x
				dx := gradient(beside(i, -1, x == 0, periodX, 2*width+y), heights[i], beside(i, 1, x == width-1, periodX, 2*width+height+y), perSpacing)
				dy := gradient(beside(i, -width, y == 0, periodY, x), heights[i], beside(i, width, y == height-1, periodY, width+x), perSpacing)
				squared := float32(dx*dx) + float32(dy*dy)
				z := inverseLength(squared + 1)
				dst[4*i], dst[4*i+1], dst[4*i+2], dst[4*i+3] = -(dx * z), dy*z, z, squared*inverseLength(squared)
			}
		}
	})
}

func (t *Terrain) checkNormals(normals, heights int, spacing float64) error {
	switch err := t.checkLength(heights); {
	case err != nil:
		return err
	case normals != 4*heights:
		return badParameter("the normals have %d elements, which is not 4 × %d", normals, heights)
	case !within(spacing, 1e-12, 1e32):
		return badParameter("the spacing must be from 1e-12 to 1e32, not %v", spacing)
	}
	return nil
}

// periods returns 0, 0 unless the map wraps.
func (t *Terrain) periods() (x, y int) {
	if t.topology != wrapped {
		return 0, 0
	}
	return period(t.window.width, true), period(t.window.height, true)
}

// border returns the points around the map, in the order that normals.cl gives.
// They are gaps, unless the map is a window on a world.
func (t *Terrain) border(ctx context.Context) ([]float32, error) {
	w := t.window
	values := slices.Repeat([]float32{float32(math.NaN())}, 2*(w.width+w.height))
	if t.topology != endless || t.erode > 0 {
		return values, nil
	}
	rest := values
	for _, side := range []window{
		{w.level, w.left, w.top - 1, w.width, 1}, {w.level, w.left, w.top + int64(w.height), w.width, 1},
		{w.level, w.left - 1, w.top, 1, w.height}, {w.level, w.left + int64(w.width), w.top, 1, w.height},
	} {
		strip := grid{side, rest[:side.points()]}
		if err := t.land(ctx, strip); err != nil {
			return nil, err
		}
		for i, h := range strip.heights {
			strip.heights[i] = blend(h, side.left-w.left+int64(i%side.width), side.top-w.top+int64(i/side.width), t.worldPins)
		}
		rest = rest[side.points():]
	}
	return values, nil
}

func gradient(before, here, after, perSpacing float32) float32 {
	switch {
	case !isFinite(here):
		return 0
	case isFinite(before) && isFinite(after):
		perSpacing *= 0.5
	}
	if !isFinite(before) {
		before = here
	}
	if !isFinite(after) {
		after = here
	}
	return float32(min(max(float32((after-before)*perSpacing), -0x1p30), 0x1p30)+0x1p-16) - 0x1p-16
}

func inverseLength(x float32) float32 {
	r := inverseRoot(x)
	for range 3 {
		r = float32(r * (1.5 - float32(float32(float32(x*r)*r)*0.5)))
	}
	return r
}
