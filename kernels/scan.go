package kernels

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	scanProgram      = programOf("reduce_common.cl", "scan.cl")
	scanSweepProgram = programOf("reduce_common.cl", "scan.cl", "scan_sweep.cl")
)

var (
	scanOp = schedule.Register(schedule.Operation{
		Name: "scan", Help: "prefix sums", Turn: 8, Weight: 1, Kernels: []string{"kernels/scan*.cl", "kernels/reduce_common.cl"},
	})

	scanGroup = scanOp.Declare(schedule.Setting{Name: "scan.group", Help: "GPU: work-items in a group",
		Default: 256, Min: 1, Max: 1024, GPU: []int{128, 512, 64}})
	scanVectors = scanOp.Declare(schedule.Setting{Name: "scan.vectors", Help: "GPU: 16-byte vectors that a work-item loads from a tile",
		Varies: "4; in one sweep 8, except for bytes", Min: 1, Max: mostVectors, GPU: []int{8, 4, 2, 1}})
	scanInOneSweep = scanOp.Declare(schedule.Setting{Name: "scan.sweep", Help: "GPU: 1 scans in one sweep, by decoupled look-back, on any device with 64-bit atomics",
		Varies: "1 with PTX, else 0", Max: 1, GPU: []int{0}})
	scanPatience = scanOp.Declare(schedule.Setting{Name: "scan.patience", Help: "GPU: how often a group looks for an earlier one's total before it gives up",
		Default: 1 << 14, Max: 1 << 20})
	scanBlocks = scanOp.Declare(schedule.Setting{Name: "scan.blocks", Help: "CPU: blocks of 256 elements for a work-item; more would lose the promised accuracy",
		Default: 16, Min: 1, Max: 16, CPU: []int{8, 4}})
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
	r, err := newSinglePass[T](ctx, q, options, scanGroup, scanVectors)
	if err != nil {
		return nil, err
	}
	if src.Len() == 0 {
		return q.Marker()
	}
	scan, spare := scanLevel[T], 0
	if scanSweeps(ctx, r) {
		// A group holds its tile while it waits, so larger tiles keep more of the array on its way.
		r.vectors = r.GetOr(scanVectors, 4*r.size)
		scan, spare = scanSweep[T], 256
	}
	// All launches must agree on the tile, so if the device refuses any, all start
	// again. Nothing has been written to dst by then.
	return launch.Fit(r.limits(), func(l launch.Limits) (*cl.Event, error) {
		r := r
		r.group = r.group.Within(l)
		// A group keeps vectors + 2 elements for each work-item in local memory.
		tooLarge := func(spare int) bool { return ((r.vectors+2)*r.group.Size()+spare)*r.size >= l.LocalMemory }
		for r.vectors > 1 && tooLarge(spare) {
			r.vectors /= 2
		}
		for !r.group.IsExact() && r.group.X > 1 && tooLarge(0) {
			r.group.X /= 2
		}
		return scan(ctx, r, dst, src)
	})
}

func scanElement[T Number]() launch.Define {
	element := bitsType[dtype.SizeOf[T]()] // only unsigned overflow is defined
	if dtype.Of[T]().IsFloat() {
		element = dtype.Of[T]().OpenCL()
	}
	return launch.Text("ELEMENT", element)
}

// scanSweeps reports whether to scan in one sweep. That is right on any device with
// 64-bit atomics, but fast only where groups start in order and keep running.
func scanSweeps(ctx context.Context, r singlePass) bool {
	if r.forCPU {
		return false
	}
	hasPTX := scanHasPTX(ctx, r)
	return r.GetOr(scanInOneSweep, arith.OneIf(hasPTX)) != 0 && (hasPTX || r.info.HasExtension("cl_khr_int64_base_atomics"))
}

func scanHasPTX(ctx context.Context, r singlePass) bool { return r.q.Device().InlinePTX(ctx) >= 70 }

// scanSweep queues the kernels of scan_sweep.cl.
func scanSweep[T Number](ctx context.Context, r singlePass, dst, src *cl.Buffer[T]) (*cl.Event, error) {
	tiles := arith.CeilDiv(src.Len(), r.tile(r.group))
	// The kernel for leftovers may need more registers than a larger group could have.
	if tiles == 1 || r.group.Size() > 256 {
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
	program := scanSweepProgram.With(scanElement[T](), launch.Bool("PTX", scanHasPTX(ctx, r)))
	plan := func(kernel string, groups int, more ...any) launch.Call {
		return r.plan(program, kernel, r.group, groups, append([]any{dst, src, src.Len(), board, tiles}, more...)...)
	}
	cost := scanCost(r, src.Len())
	event, err := plan("scan_sweep", tiles, r.Get(scanPatience)).Cut(cost).Enqueue(ctx, r.q, r.group)
	if err != nil {
		return nil, err
	}
	// A group on its own takes some microseconds over a tile, however fast the device.
	step := min(launch.Share(r.info, tiles, cost), 1<<16)
	for first := 0; first < tiles && err == nil; first += step {
		event, err = plan("scan_leftovers", 1, first, min(first+step, tiles)).Enqueue(ctx, r.q, r.group)
	}
	if _, refused := errors.AsType[*launch.Refusal](err); refused {
		// Not a refusal, on which the caller would start again: dst has changed, and may be src.
		return nil, errors.New("after the sweep: " + err.Error())
	}
	return event, err
}

func scanCost(r singlePass, n int) launch.Cost { return costOf(n, r.size, 16, 2) }

// scanLevel scans src, and calls itself for the totals of its tiles.
func scanLevel[T Number](ctx context.Context, r singlePass, dst, src *cl.Buffer[T]) (*cl.Event, error) {
	tile := r.tile(r.group)
	if r.forCPU {
		tile = 256 * r.Get(scanBlocks)
	}
	run := func(kernel string, tiles int, args ...any) (*cl.Event, error) {
		if r.forCPU {
			args = append(args, tile)
		}
		return r.plan(scanProgram.With(scanElement[T]()), kernel, r.group, tiles, args...).Cut(scanCost(r, src.Len())).Enqueue(ctx, r.q, r.group)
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
