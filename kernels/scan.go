package kernels

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

var (
	scanSource      = sourceOf("reduce_common.cl", "scan.cl")
	scanSweepSource = sourceOf("reduce_common.cl", "scan.cl", "scan_sweep.cl")
)

// Scan computes
//
//	dst[i] = src[0] + src[1] + … + src[i]
//
// dst is as long as src, and may be src itself. Integers wrap. Each float32 is
// within 1e-5 of the sum of its terms' magnitudes, and the same from run to run.
func Scan[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	event, err := withScratch(ctx, q, func(ctx context.Context) (*cl.Event, error) {
		return scanChecked(ctx, q, dst, src, options)
	})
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
	scan, spare := scanLevel[T], 0
	if scanSweeps(ctx, r) {
		// A group holds its tile while it waits, so larger tiles keep more of the array on its way.
		r.vectors = min(max(r.settings.Int("scan.vectors", min(4*r.size, 8)), 1), 8)
		scan, spare = scanSweep[T], 256
	}
	// A group keeps vectors + 2 elements for each work-item in local memory.
	for r.vectors > 1 && int64(((r.vectors+2)*r.group.size()+spare)*r.size) >= r.info.LocalMemory {
		r.vectors /= 2
	}
	// All launches must agree on the tile, so if the device refuses the work-group
	// of any, all start again. Nothing has been written to dst by then.
	for {
		event, err := scan(ctx, r, dst, src)
		if !errors.Is(err, cl.ErrArgument) || r.config.group != nil || r.group.size() == 1 {
			return event, err
		}
		r.group.x /= 2
	}
}

func scanDefines[T Number]() []cl.BuildOption {
	element := bitsType[dtype.SizeOf[T]()] // only unsigned overflow is defined
	if dtype.Of[T]().IsFloat() {
		element = dtype.Of[T]().OpenCL()
	}
	return []cl.BuildOption{cl.WithFileName("reduce_common.cl"), cl.WithDefine("ELEMENT", element)}
}

// scanSweeps reports whether to scan in one sweep. That is right on any device with
// 64-bit atomics, but fast only where groups start in order and keep running.
func scanSweeps(ctx context.Context, r reading) bool {
	if !r.inTiles || r.settings.Int("scan.sweep", 1) == 0 {
		return false
	}
	return scanHasPTX(ctx, r) || r.settings.Int("scan.sweep", 0) != 0 && r.info.HasExtension("cl_khr_int64_base_atomics")
}

func scanHasPTX(ctx context.Context, r reading) bool { return r.q.Device().InlinePTX(ctx) >= 70 }

// scanSweep queues the kernels of scan_sweep.cl.
func scanSweep[T Number](ctx context.Context, r reading, dst, src *cl.Buffer[T]) (*cl.Event, error) {
	tiles := arith.CeilDiv(src.Len(), r.tile(r.group))
	// The kernel for leftovers may need more registers than a larger group could have.
	if tiles == 1 || r.group.size() > 256 {
		return scanLevel(ctx, r, dst, src)
	}
	board, err := cl.Get[uint64](ctx, r.q.Device().Pool(), r.q, 1+tiles+tiles*arith.CeilDiv(r.size, 4))
	if err != nil {
		return nil, err
	}
	defer board.Close()
	if _, err := board.Fill(r.q, 0); err != nil {
		return nil, err
	}
	defines := append(scanDefines[T](), defineFlag("PTX", scanHasPTX(ctx, r)))
	run := func(kernel string, groups int, more ...any) (*cl.Event, error) {
		return launch(ctx, r.q, scanSweepSource, config{group: &r.group}, r.group, func(g group, _ int) plan {
			return r.plan(kernel, g, groups, defines, append([]any{dst, src, src.Len(), board, tiles}, more...)...)
		})
	}
	if _, err := run("scan_sweep", tiles, min(r.settings.Int("scan.patience", 1<<14), 1<<20)); err != nil {
		return nil, err
	}
	event, err := run("scan_leftovers", 1)
	if errors.Is(err, cl.ErrArgument) {
		// Not ErrArgument, on which the caller would start again: dst has changed, and may be src.
		return nil, errors.New("after the sweep: " + err.Error())
	}
	return event, err
}

// scanLevel scans src, and calls itself for the totals of its tiles.
func scanLevel[T Number](ctx context.Context, r reading, dst, src *cl.Buffer[T]) (*cl.Event, error) {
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
			return r.plan(kernel, g, tiles, scanDefines[T](), args...)
		})
	}

	tiles := arith.CeilDiv(src.Len(), tile)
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
