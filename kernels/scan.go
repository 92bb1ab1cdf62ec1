package kernels

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/arrays"
)

//go:embed scan.cl
var scanKernels string

var scanSource = readingWith("scan.cl", scanKernels)

// Scan computes
//
//	dst[i] = src[0] + src[1] + … + src[i]
//
// dst is as long as src, and may be src itself. Integers wrap. Each float32 is
// within 1e-5 of the sum of its terms' magnitudes, and the same from run to run.
func Scan[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	event, err := scanChecked(ctx, q, dst, src, options)
	if err != nil {
		return nil, fmt.Errorf("scan: %w", err)
	}
	return event, nil
}

func scanChecked[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options []Option) (*cl.Event, error) {
	if err := checkVector(q, "src", src, src.Len()); err != nil {
		return nil, err
	}
	if err := checkVector(q, "dst", dst, src.Len()); err != nil {
		return nil, err
	}
	if err := checkApart(dst, true, src); err != nil {
		return nil, err
	}
	r, err := newReading[T](ctx, q, options, "scan", 256)
	if err != nil {
		return nil, err
	}
	if src.Len() == 0 {
		return q.Marker()
	}
	// A group keeps vectors + 2 elements for each work-item in local memory.
	for r.vectors > 1 && int64((r.vectors+2)*r.group.size()*r.size) >= r.info.LocalMemory {
		r.vectors /= 2
	}
	// All launches must agree on the tile, so if the device refuses the work-group
	// of any, all start again. Only the last one writes to dst.
	for {
		event, err := scanLevel(ctx, r, dst, src)
		if !errors.Is(err, cl.ErrArgument) || r.config.group != nil || r.group.size() == 1 {
			return event, err
		}
		r.group.x /= 2
	}
}

// scanLevel scans src, and calls itself for the totals of its tiles.
func scanLevel[T Number](ctx context.Context, r reading, dst, src *cl.Buffer[T]) (*cl.Event, error) {
	element := bitsType[r.size] // only unsigned overflow is defined
	if arrays.IsFloat[T]() {
		element = typeName[T]()
	}
	tile := r.tile(r.group)
	if !r.inTiles {
		// More blocks would make chains of additions too long for what is promised.
		tile = 256 * min(max(r.settings.Int("scan.blocks", 16), 1), 16)
	}
	run := func(kernel string, tiles int, args ...any) (*cl.Event, error) {
		if !r.inTiles {
			args = append(args, tile)
		}
		return launch(ctx, r.q, scanSource, config{group: &r.group}, r.group, func(g group, _ int) plan {
			return r.plan(kernel, g, tiles, []cl.BuildOption{cl.FileName("reduce_common.cl"), cl.Define("ELEMENT", element)}, args...)
		})
	}

	tiles := ceilDiv(src.Len(), tile)
	if tiles == 1 {
		return run("scan_tiles", 1, dst, src, src, src.Len()) // the first tile reads no total
	}
	totals, err := cl.Get[T](ctx, r.q.Device().Pool(), r.q, tiles-1)
	if err != nil {
		return nil, err
	}
	defer totals.Close()
	if _, err := run("scan_totals", tiles-1, totals, src, (tiles-1)*tile); err != nil {
		return nil, err
	}
	if _, err := scanLevel(ctx, r, totals, totals); err != nil {
		return nil, err
	}
	return run("scan_tiles", tiles, dst, src, totals, src.Len())
}
