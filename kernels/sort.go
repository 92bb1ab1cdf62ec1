package kernels

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	sortOp = schedule.Register(schedule.Operation{
		Name: "sort", Help: "radix sort", Turn: 5, Weight: 2, Kernels: []string{"kernels/sort*.cl"},
	})

	sortRows = sortOp.Declare(schedule.Setting{Name: "sort.rows", Help: "GPU: keys for a work-item; more make longer runs and take more registers",
		Varies: "24, or 32 with PTX; 16 for pairs and 8-byte keys", Min: 1, Max: 64, GPU: []int{16, 12, 24, 32, 8, 20}})
	sortGroup = sortOp.Declare(schedule.Setting{Name: "sort.group", Help: "GPU: work-items in a group",
		Default: 256, GPU: []int{128, 512}})
	sortBatch = sortOp.Declare(schedule.Setting{Name: "sort.batch", Help: "GPU: tiles that one group counts",
		Varies: "as many as leave 16 batches for each compute unit", Min: 1, Max: sortMaxBatch, GPU: []int{1, 2, 4, 8}})
	sortPTX = sortOp.Declare(schedule.Setting{Name: "sort.ptx", Help: "GPU: 0 uses the portable ranking on NVIDIA's devices too",
		Default: 1, Max: 1})
	sortLine = sortOp.Declare(schedule.Setting{Name: "sort.line_bytes", Help: "CPU: bytes of keys, or of wider values, that are gathered for a digit before they are written",
		Varies: "64; 8 if the device is a GPU", CPU: []int{128, 32, 256}})
	sortStretches = sortOp.Declare(schedule.Setting{Name: "sort.stretches", Help: "CPU: work-items, each of which reads the counts of all",
		Varies: "4 for each compute unit", Min: 1, Max: 256, CPU: []int{8, 32, 128}})
)

// Sort sets dst to the elements of src in ascending order. The two are equally
// long, and dst may be src itself.
//
// The sort is stable, and moves elements bit for bit. -0 and +0 are equal, and so
// keep their order. So do NaNs, which come last whatever their sign.
//
// It takes scratch memory a little larger than src from the device's pool. It
// has only the [Tuned] variant. A work-group is x × 1, and on a GPU x is at most
// 32 or a multiple of 32.
func Sort[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	if err := sortCheckColumn(q, "dst", dst, "src", src, src.Len()); err != nil {
		return nil, fmt.Errorf("sort: %w", err)
	}
	event, err := withScratch(ctx, q, func(ctx context.Context) (*cl.Event, error) {
		return radixSort[T, uint8](ctx, q, dst, nil, src, nil, options)
	})
	if err != nil {
		return nil, fmt.Errorf("sort: %w", err)
	}
	return event, nil
}

// SortPairs sorts keys into dstKeys as [Sort] does, and puts each of values in
// dstValues at the place where its key goes. All four are equally long. dstKeys
// may be keys itself, and dstValues may be values itself.
//
// With the values 0, 1, 2…, dstValues is the permutation that sorts the keys.
func SortPairs[K Number, V cl.Element](ctx context.Context, q *cl.Queue, dstKeys *cl.Buffer[K], dstValues *cl.Buffer[V],
	keys *cl.Buffer[K], values *cl.Buffer[V], options ...Option,
) (*cl.Event, error) {
	if err := sortCheckPairs(q, dstKeys, dstValues, keys, values); err != nil {
		return nil, fmt.Errorf("sort pairs: %w", err)
	}
	event, err := withScratch(ctx, q, func(ctx context.Context) (*cl.Event, error) {
		return radixSort(ctx, q, dstKeys, dstValues, keys, values, options)
	})
	if err != nil {
		return nil, fmt.Errorf("sort pairs: %w", err)
	}
	return event, nil
}

func sortCheckColumn[T cl.Element](q *cl.Queue, dstName string, dst *cl.Buffer[T], srcName string, src *cl.Buffer[T], n int) error {
	if err := checkVector(q, srcName, src, n); err != nil {
		return err
	}
	if err := checkVector(q, dstName, dst, n); err != nil {
		return err
	}
	return checkApart(dst, true, src)
}

func sortCheckPairs[K Number, V cl.Element](q *cl.Queue, dstKeys *cl.Buffer[K], dstValues *cl.Buffer[V], keys *cl.Buffer[K], values *cl.Buffer[V]) error {
	if err := sortCheckColumn(q, "dstKeys", dstKeys, "keys", keys, keys.Len()); err != nil {
		return err
	}
	if err := sortCheckColumn(q, "dstValues", dstValues, "values", values, keys.Len()); err != nil {
		return err
	}
	if dstKeys.Overlaps(dstValues) || dstKeys.Overlaps(values) || dstValues.Overlaps(keys) {
		return fmt.Errorf("%w: keys and values overlap, and one of them is a destination", cl.ErrArgument)
	}
	return nil
}

// radixSort sorts buffers that are already checked. For keys alone, values is nil.
func radixSort[K Number, V cl.Element](ctx context.Context, q *cl.Queue, dstKeys *cl.Buffer[K], dstValues *cl.Buffer[V],
	keys *cl.Buffer[K], values *cl.Buffer[V], options []Option,
) (*cl.Event, error) {
	c, err := newCall(ctx, q, options, Tuned)
	if err = cmp.Or(checkType[K](c.info), err); err != nil {
		return nil, err
	}
	key := dtype.Of[K]()
	s := sorting{call: c, n: keys.Len(), keySize: key.Size()}
	defer s.close()
	s.defines = []launch.Define{
		launch.Text("KEY", bitsType[s.keySize]), launch.Bool("FLOAT", key.IsFloat()), launch.Bool("SIGNED", key.Class() == dtype.Signed),
	}
	if values != nil {
		s.valueSize = dtype.SizeOf[V]()
		s.defines = append(s.defines, launch.Text("VALUE", bitsType[s.valueSize]))
	}
	switch g := c.group; {
	case g.IsExact() && g.Y != 1:
		return nil, fmt.Errorf("%w: a work-group of %v: it must be a single row", cl.ErrArgument, g)
	case g.IsExact() && !c.forCPU && g.X != sortWholeTeams(g.X):
		return nil, fmt.Errorf("%w: a work-group of %v: it must be at most %d wide, or a multiple of that", cl.ErrArgument, g, sortTeam)
	case s.n == 0:
		return cl.Copy(q, dstKeys, keys)
	}

	if err := sortAddRoute(ctx, &s, dstKeys, keys); err != nil {
		return nil, err
	}
	if values != nil {
		if err := sortAddRoute(ctx, &s, dstValues, values); err != nil {
			return nil, err
		}
	}
	if c.forCPU {
		return s.byStretches(ctx)
	}
	return s.byTiles(ctx)
}

// sortDigits is how many values a digit has. A pass sorts by one byte.
const sortDigits = 256

// sorting is the state of one call.
type sorting struct {
	call
	n                  int
	keySize, valueSize int // in bytes; keySize is also the number of passes
	defines            []launch.Define
	routes             [][]cl.Memory // the keys', then the values' if any
	held               []cl.Memory
}

func (s *sorting) close() {
	for _, memory := range s.held {
		_ = memory.Close() // fails only for nil
	}
}

// sortScratch returns a buffer that lasts until s is closed.
func sortScratch[T cl.Element](ctx context.Context, s *sorting, n int) (*cl.Buffer[T], error) {
	b, err := cl.Get[T](ctx, s.q.Device().Pool(), s.q, n)
	if err == nil {
		s.held = append(s.held, b)
	}
	return b, err
}

// sortAddRoute lists where the data lies before each pass, and after the last.
// No pass can work in place, so they go back and forth between dst and a spare.
func sortAddRoute[T cl.Element](ctx context.Context, s *sorting, dst, src *cl.Buffer[T]) error {
	stops := []*cl.Buffer[T]{src, dst}
	if s.keySize > 1 || dst.Same(src) {
		spare, err := sortScratch[T](ctx, s, s.n)
		if err != nil {
			return err
		}
		if s.keySize == 1 {
			if _, err := cl.Copy(s.q, spare, src); err != nil {
				return err
			}
			stops[0] = spare
		} else {
			stops = stops[:1]
			for range s.keySize / 2 {
				stops = append(stops, spare, dst)
			}
		}
	}
	route := make([]cl.Memory, len(stops))
	for i, stop := range stops {
		bits, err := asBits(stop)
		if err != nil {
			return err
		}
		route[i], s.held = bits, append(s.held, bits)
	}
	s.routes = append(s.routes, route)
	return nil
}

// scatterArgs returns the arguments of a pass's sort_scatter: those that both
// schedules have, and then the rest.
func (s *sorting) scatterArgs(pass int, rest ...any) (args []any) {
	for _, route := range s.routes {
		args = append(args, route[pass+1], route[pass])
	}
	return append(append(args, s.n, 8*pass), rest...)
}

// cost is that of one pass over the keys and values.
func (s *sorting) cost() launch.Cost { return launch.Each(s.n, 64, 4*(s.keySize+s.valueSize)) }

// build compiles one schedule's program.
func (s *sorting) build(ctx context.Context, program launch.Program, defines ...launch.Define) (*cl.Program, error) {
	return program.With(append(defines, s.defines...)...).Build(ctx, s.q.Device())
}
