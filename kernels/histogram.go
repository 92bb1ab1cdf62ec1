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
)

var histogramSource = sourceOf("reduce_common.cl", "histogram.cl")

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
	r, err := newReading[T](ctx, q, options, "histogram", 1024)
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

	h := histogramCall{reading: r, n: src.Len(), slots: len(bins.First)}
	if r.size == 1 {
		h.slots = 256
	}
	var scale any = float32(bins.Scale)
	scaleType, distance := "float", bitsType[r.size]
	if dtype.Of[T]().IsFloat() {
		scale, scaleType, distance = T(bins.Scale), dtype.Of[T]().OpenCL(), dtype.Of[T]().OpenCL()
	}
	h.defines = []cl.BuildOption{
		cl.WithFileName("reduce_common.cl"), cl.WithDefine("ELEMENT", dtype.Of[T]().OpenCL()), cl.WithDefine("REAL", scaleType), cl.WithDefine("DISTANCE", distance),
	}
	if computed && bins.Single {
		h.defines = append(h.defines, cl.WithDefine("EDGE", "float"))
	} else if computed {
		h.defines = append(h.defines, cl.WithDefine("EDGE", "double"))
	}
	h.args = []any{words, src, h.n, edges, len(bins.First), bins.First[0], bins.Last, scale, float32(bins.Offset), float32(bins.Margin)}
	if r.inTiles {
		return launch(ctx, q, histogramSource, r.config, r.group, h.tiles)
	}
	return h.stretches(ctx)
}

// computesEdges reports whether the kernel is to work out the edges that it needs,
// which spares a command that uploads them. By default it does so on the devices
// that are known to be fast at float64.
func computesEdges(ctx context.Context, r reading) bool {
	if !r.inTiles || !r.info.Float64 {
		return false
	}
	fast := slices.Contains([]int{70, 80, 90, 100}, r.q.Device().InlinePTX(ctx))
	return r.settings.Int("histogram.compute_edges", arith.OneIf(fast)) != 0
}

// histogramCall plans one call. histogram.cl explains the kernels' parameters.
type histogramCall struct {
	reading
	n, slots int
	defines  []cl.BuildOption
	args     []any // those that both schedules take
}

func (h histogramCall) tiles(g group, localMemory int) plan {
	// A driver may keep a few bytes of local memory for itself, and the spare slot has up to 32 counters.
	room := max(min(h.settings.Int("histogram.counters", 8192), localMemory/4-16-32), 2)
	defines, width := h.defines, powerOfTwo(room/h.slots, 1, 32)
	size := (h.slots + 1) * width
	if h.slots > room {
		defines, width, size = append(defines, define("CLAIMS", 1)), room/2, room
	}
	// Clearing and adding up a tally should not take longer than filling it, and
	// groups that all fit on the device at once leave the fewest to add up.
	groups := min(arith.CeilDiv(h.n, max(h.tile(g), 2*size)), h.info.ComputeUnits*min(h.settings.Int("histogram.groups", max(2048/g.size(), 2)), 1<<12))
	groups = max(groups, arith.CeilDiv(h.n, histogramShare))
	return h.plan("histogram", g, groups, defines, append(h.args, cl.Local[uint32](size), width)...)
}

func (h histogramCall) stretches(ctx context.Context) (*cl.Event, error) {
	width := powerOfTwo(h.settings.Int("histogram.counters", 8192)/h.slots, 1, 4)
	size := h.slots * width
	items := min(h.n/max(1<<14, 2*size), h.info.ComputeUnits*min(h.settings.Int("histogram.groups", 4), 1<<12))
	items = max(items, arith.CeilDiv(h.n, histogramShare))
	tallies, err := cl.Get[uint32](ctx, h.q.Device().Pool(), h.q, items*size)
	if err != nil {
		return nil, err
	}
	defer tallies.Close()
	return launch(ctx, h.q, histogramSource, h.config, h.group, func(g group, _ int) plan {
		return h.plan("histogram", g, items, h.defines, append(h.args, tallies, width, arith.CeilDiv(h.n, items))...)
	})
}
