package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var histogramProgram = programOf("reduce_common.cl", "histogram.cl")

var (
	histogramOp = schedule.Register(schedule.Operation{
		Name: "histogram", Help: "histograms of arrays", Turn: 9, Weight: 1, Kernels: []string{"kernels/histogram.cl", "kernels/reduce_common.cl"},
	})

	histogramGroups = histogramOp.Declare(schedule.Setting{Name: "histogram.groups", Help: "the most private histograms for each compute unit",
		Varies: "GPU 2048 ÷ the group; CPU 4", Max: 1 << 12, GPU: []int{4, 12, 24, 2}, CPU: []int{1, 16}})
	histogramGroup = histogramOp.Declare(schedule.Setting{Name: "histogram.group", Help: "GPU: work-items in a group",
		Default: 1024, Min: 1, Max: 1024, GPU: []int{512, 256, 128}})
	histogramCounters = histogramOp.Declare(schedule.Setting{Name: "histogram.counters", Help: "32-bit counters in a private histogram; on a CPU, at least one a bin",
		Default: 8192, GPU: []int{4096, 2048}, CPU: []int{16384, 4096}})
	histogramVectors = histogramOp.Declare(schedule.Setting{Name: "histogram.vectors", Help: "GPU: 16-byte vectors that a work-item loads from each tile",
		Default: 4, Min: 1, Max: mostVectors, GPU: []int{2, 8}})
	histogramEdges = histogramOp.Declare(schedule.Setting{Name: "histogram.compute_edges", Help: "GPU: 1 computes the bins' edges in float64, on any device that has it",
		Varies: "1 on NVIDIA's 7.0, 8.0, 9.0 and 10.0, else 0", Max: 1})
)

// Histogram counts the elements of src in counts.Len() equal bins, as
//
//	numpy.histogram(src, bins=counts.Len(), range=(low, high))
//
// does. A bin holds its lower edge, and the last one its upper edge too. NaN and
// values outside the range are not counted. There may be 1 to 2²⁴ bins. The range
// must be finite and in order; if low equals high, it is widened by 0.5 each way.
func Histogram[T Number](ctx context.Context, q *cl.Queue, counts *cl.Buffer[int64], src *cl.Buffer[T], low, high float64, options ...Option) (*cl.Event, error) {
	event, err := withScratch(ctx, q, func(ctx context.Context) (*cl.Event, error) {
		return histogram(ctx, q, counts, src, low, high, options)
	})
	if err != nil {
		return nil, fmt.Errorf("histogram: %w", err)
	}
	return event, nil
}

// histogramShare is the most elements for one tally, give or take a tile, which
// keeps its 32-bit counters from wrapping.
const histogramShare = 1 << 30

func histogram[T Number](ctx context.Context, q *cl.Queue, counts *cl.Buffer[int64], src *cl.Buffer[T], low, high float64, options []Option) (*cl.Event, error) {
	if err := checkVector(q, "src", src, src.Len()); err != nil {
		return nil, err
	}
	if err := checkVector(q, "counts", counts, counts.Len()); err != nil {
		return nil, err
	}
	if counts.Overlaps(src) {
		return nil, fmt.Errorf("%w: counts and src overlap", cl.ErrArgument)
	}
	bins, err := arrays.NewBinning[T](counts.Len(), low, high)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", cl.ErrArgument, err)
	}
	r, err := newSinglePass[T](ctx, q, options, histogramGroup, histogramVectors)
	if err != nil {
		return nil, err
	}
	if src.Len() == 0 || len(bins.First) == 0 {
		return counts.Fill(q, 0)
	}

	var edges any = [2]float64{bins.Low, bins.Step}
	computed := bins.Step != 0 && computesEdges(ctx, r)
	if !computed {
		first, err := cl.Get[T](ctx, q.Device().Pool(), q, len(bins.First))
		if err != nil {
			return nil, err
		}
		defer first.Close()
		if _, err := first.WriteAsync(q, 0, bins.First); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		edges = first
	}
	if _, err := counts.Fill(q, 0); err != nil {
		return nil, err
	}
	words, err := cl.Reinterpret[uint32](counts)
	if err != nil {
		return nil, err
	}
	defer words.Close()

	h := histogramCall{singlePass: r, slots: len(bins.First)}
	if r.size == 1 {
		h.slots = 256
	}
	var scale any = float32(bins.Scale)
	scaleType, distance := "float", bitsType[r.size]
	if dtype.Of[T]().IsFloat() {
		scale, scaleType, distance = T(bins.Scale), dtype.Of[T]().OpenCL(), dtype.Of[T]().OpenCL()
	}
	h.program = histogramProgram.With(
		launch.Text("ELEMENT", dtype.Of[T]().OpenCL()), launch.Text("REAL", scaleType), launch.Text("DISTANCE", distance),
	)
	if computed && bins.Single {
		h.program = h.program.With(launch.Text("EDGE", "float"))
	} else if computed {
		h.program = h.program.With(launch.Text("EDGE", "double"))
	}
	binning := []any{edges, len(bins.First), bins.First[0], bins.Last, scale, float32(bins.Offset), float32(bins.Margin)}
	return h.inParts(ctx, words, src, src.Len(), binning)
}

// computesEdges reports whether the kernel is to work out the edges that it needs,
// which spares a command that uploads them. By default it does so on the devices
// that are known to be fast at float64.
func computesEdges(ctx context.Context, r singlePass) bool {
	if r.forCPU || !r.info.Float64 {
		return false
	}
	fast := slices.Contains([]int{70, 80, 90, 100}, r.q.Device().InlinePTX(ctx))
	return r.GetOr(histogramEdges, arith.OneIf(fast)) != 0
}

// histogramCall plans one call. histogram.cl explains the kernels' parameters.
type histogramCall struct {
	singlePass
	n, slots int // n is the elements of one launch
	program  launch.Program
	args     []any // those that both schedules take
}

// inParts counts the n elements of src, a stretch in each launch.
func (h histogramCall) inParts(ctx context.Context, counts, src cl.Memory, n int, binning []any) (*cl.Event, error) {
	cost := costOf(n, h.size, 32, 1)
	if h.slots > h.Get(histogramCounters)/2 {
		cost.Bytes += 2 * launch.Line * float64(n) // the counters may lie in global memory
	}
	const piece = 16 // elements, so that every stretch starts at a whole vector
	return launch.InParts(ctx, h.q, arith.CeilDiv(n, piece), cost, func(first, count int) (*cl.Event, error) {
		h.n = min(count*piece, n-first*piece)
		h.args = append([]any{counts, src, first * piece, h.n}, binning...)
		if h.forCPU {
			return h.stretches(ctx)
		}
		return launch.Run(ctx, h.q, h.group, h.tiles)
	})
}

func (h histogramCall) tiles(g launch.Group, localMemory int) launch.Call {
	// A driver may keep a few bytes of local memory for itself, and the spare slot has up to 32 counters.
	room := max(min(h.Get(histogramCounters), localMemory/4-16-32), 2)
	program, width := h.program, arith.PowerOfTwo(room/h.slots, 1, 32)
	size := (h.slots + 1) * width
	if h.slots > room {
		program, width, size = program.With(launch.Int("CLAIMS", 1)), room/2, room
	}
	// Clearing and adding up a tally should not take longer than filling it, and
	// groups that all fit on the device at once leave the fewest to add up.
	groups := min(arith.CeilDiv(h.n, max(h.tile(g), 2*size)), h.info.ComputeUnits*h.GetOr(histogramGroups, max(2048/g.Size(), 2)))
	groups = max(groups, arith.CeilDiv(h.n, histogramShare))
	return h.plan(program, "histogram", g, groups, append(h.args, cl.Local[uint32](size), width)...)
}

func (h histogramCall) stretches(ctx context.Context) (*cl.Event, error) {
	width := arith.PowerOfTwo(h.Get(histogramCounters)/h.slots, 1, 4)
	size := h.slots * width
	items := min(h.n/max(1<<14, 2*size), h.info.ComputeUnits*h.GetOr(histogramGroups, 4))
	items = max(items, arith.CeilDiv(h.n, histogramShare))
	tallies, err := cl.Get[uint32](ctx, h.q.Device().Pool(), h.q, items*size)
	if err != nil {
		return nil, err
	}
	defer tallies.Close()
	return launch.Run(ctx, h.q, h.group, func(g launch.Group, _ int) launch.Call {
		return h.plan(h.program, "histogram", g, items, append(h.args, tallies, width, arith.CeilDiv(h.n, items))...)
	})
}
