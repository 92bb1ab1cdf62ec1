package kernels

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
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
	info := q.Device().Info()
	if err := checkType[K](info); err != nil {
		return nil, err
	}
	c, err := configure(info, options)
	if err != nil {
		return nil, err
	}
	s := sorting{q: q, info: info, settings: schedule.For(ctx, q.Device()), group: c.group, n: keys.Len(), keySize: dtype.SizeOf[K]()}
	defer s.close()
	isFloat := dtype.Of[K]().IsFloat()
	s.defines = []cl.BuildOption{
		cl.WithFileName("sort.cl"), cl.WithDefine("KEY", bitsType[s.keySize]),
		defineFlag("FLOAT", isFloat), defineFlag("SIGNED", !isFloat && K(0)-1 < 0),
	}
	if values != nil {
		s.valueSize = dtype.SizeOf[V]()
		s.defines = append(s.defines, cl.WithDefine("VALUE", bitsType[s.valueSize]))
	}
	byTiles := s.settings.Kind(info.Kind == cl.CPU) == schedule.GPU
	switch {
	case c.variant != Tuned:
		return nil, fmt.Errorf("%w: there is no %v variant", cl.ErrArgument, c.variant)
	case c.group != nil && c.group.y != 1:
		return nil, fmt.Errorf("%w: a work-group of %v: it must be a single row", cl.ErrArgument, c.group)
	case c.group != nil && byTiles && c.group.x != sortWholeTeams(c.group.x):
		return nil, fmt.Errorf("%w: a work-group of %v: it must be at most %d wide, or a multiple of that", cl.ErrArgument, c.group, sortTeam)
	case ctx.Err() != nil:
		return nil, ctx.Err()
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
	if byTiles {
		return s.byTiles(ctx)
	}
	return s.byStretches(ctx)
}

// sortDigits is how many values a digit has. A pass sorts by one byte.
const sortDigits = 256

// sorting is the state of one call.
type sorting struct {
	q                  *cl.Queue
	info               cl.Info
	settings           schedule.Settings
	group              *group // the caller's, or nil
	n                  int
	keySize, valueSize int // in bytes; keySize is also the number of passes
	defines            []cl.BuildOption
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

// launch queues a kernel, unless ctx has ended.
func (s *sorting) launch(ctx context.Context, program *cl.Program, kernel string, r cl.Range, args ...any) (*cl.Event, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return program.Launch(s.q, kernel, r, args...)
}

// build compiles one schedule's program.
func (s *sorting) build(ctx context.Context, source string, defines ...cl.BuildOption) (*cl.Program, error) {
	return s.q.Device().Build(ctx, source, append(defines, s.defines...)...)
}
