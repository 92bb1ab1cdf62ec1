package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A reading is what the reductions, the scan and the histogram have in common:
// each walks an array once, in tiles or in stretches. See reduce_common.cl.
type reading struct {
	q        *cl.Queue
	info     cl.Info
	config   config
	settings schedule.Settings
	inTiles  bool  // the GPU schedule
	group    group // the preferred one
	vectors  int   // in a work-item's column of a tile
	size     int   // of an element, in bytes
}

// newReading checks the type and the options, and reads the settings
// name.group and name.vectors.
func newReading[T Number](ctx context.Context, q *cl.Queue, options []Option, name string, groupSize int) (reading, error) {
	r := reading{q: q, info: q.Device().Info(), settings: schedule.For(ctx, q.Device()), group: group{1, 1}, size: dtype.SizeOf[T]()}
	err := checkType[T](r.info)
	if err != nil {
		return r, err
	}
	if r.config, err = configure(r.info, options); err != nil {
		return r, err
	}
	if r.config.variant != Tuned {
		return r, fmt.Errorf("%w: there is no %v variant, only the tuned one", cl.ErrArgument, r.config.variant)
	}
	if r.inTiles = r.settings.Kind(r.info.Kind == cl.CPU) == schedule.GPU; r.inTiles {
		// Eight rows at most keep a column's rounding errors within what is promised.
		r.vectors = min(max(r.settings.Int(name+".vectors", 4), 1), 8)
		r.group = group{min(max(r.settings.Int(name+".group", groupSize), 1), 1024), 1}.shrink(r.info, r.info.MaxGroupSize)
	}
	if r.config.group != nil {
		r.group = *r.config.group
	}
	return r, ctx.Err()
}

// tile returns the number of elements in a work-group's tile.
func (r reading) tile(g group) int { return g.size() * r.vectors * 16 / r.size }

// plan lays out so many shares of the array: a work-group has one in the GPU
// schedule, and a work-item in the CPU schedule.
func (r reading) plan(kernel string, g group, shares int, defines []cl.BuildOption, args ...any) plan {
	defines = append(slices.Clip(defines), define("ELEMENT_BYTES", r.size))
	if !r.inTiles {
		return plan{kernel, defines, arith.CeilDiv(shares, g.size()), args}
	}
	defines = append(defines, define("GROUP_WIDTH", g.x), define("GROUP_HEIGHT", g.y), define("VECTORS", r.vectors))
	return plan{kernel, defines, shares, args}
}
