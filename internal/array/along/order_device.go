package along

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/kernels"
)

var (
	orderGPU = programOf("order.cl", "order_gpu.cl")
	orderCPU = programOf("order.cl", "order_cpu.cl")

	tileBytes = operation.Declare(schedule.Setting{Name: "along.tile_bytes", Help: "GPU: local memory for a sort or a top-k, and twice this for rows that need it",
		Default: 16 << 10, Min: 64, Max: 1 << 16, PowerOfTwo: true})
	longRow = operation.Declare(schedule.Setting{Name: "along.long_row", Help: "CPU: the longest row that one work-item sorts",
		Default: 1 << 20, Min: 64, Max: 1 << 22})
)

// mostKept bounds the heap of order_cpu.cl.
const mostKept = 128

// Sort is [Sort] on the device.
func (d Device) Sort(ctx context.Context, values, places, src cl.Memory, o Ordering) error {
	return d.run(ctx, func(j *job) { j.sort(d.Type, values, places, src, o) })
}

// sorting is the state of one sort.
type sorting struct {
	*job
	Ordering
	t, key              dtype.Type
	values, places, src cl.Memory
	order               [4]uint64
	tile                int // entries in a GPU's local memory
}

// sort picks the method, which order.cl and its two schedules explain.
func (j *job) sort(t dtype.Type, values, places, src cl.Memory, o Ordering) {
	masks := orderOf(t, o.Descending)
	s := sorting{job: j, Ordering: o, t: t, key: dtype.Uint32, values: values, places: places, src: src,
		order: [4]uint64{masks.sign, masks.floatSign, masks.infinity, masks.flip}}
	if t.Size() == 8 {
		s.key = dtype.Uint64
	}
	entryBytes, few := 2*s.key.Size(), o.Keep <= o.N/16
	if j.forCPU {
		switch ownRows := o.N <= j.Get(longRow) && (o.Rows >= j.info.ComputeUnits || o.N <= 1<<14); {
		case ownRows && few && o.Keep <= mostKept:
			j.launch(s.program(), "order_first", o.Rows, 1, s.cost(16), s.results(s.order)...)
		case few && (!ownRows || o.Keep <= o.N/64):
			s.byBlocks()
		case ownRows:
			s.byRows()
		default:
			s.allAtOnce()
		}
		return
	}
	room := arith.PowerOfTwo((j.limits.LocalMemory-16)/entryBytes-j.group, 1, 2*j.Get(tileBytes)/entryBytes)
	s.tile = max(min(j.Get(tileBytes)/entryBytes, room), j.group)
	switch owned := 4 * arith.CeilDiv(o.N, 4*j.group); { // by a work-item of order_first
	case few && o.N > j.group/2 && o.Keep <= j.group/2 && o.Keep*owned <= s.tile && (o.N <= 1<<16 || o.Rows >= j.info.ComputeUnits):
		buckets := min(arith.PowerOfTwo(4*o.Keep-1, 32, 1024), j.group)
		j.launch(s.program(), "order_first", o.Rows*j.group, j.group, s.cost(32), s.results(buckets, s.order)...)
	case few && o.N > s.tile:
		s.byBlocks()
	case o.N <= max(room, s.tile):
		padded := arith.PowerOfTwo(2*o.N-1, 1, math.MaxInt32)
		s.tile = max(s.tile, padded)
		j.launch(s.program(), "order_sort", arith.CeilDiv(o.Rows, s.tile/padded)*j.group, j.group, s.cost(1024), s.results(padded, s.order)...)
	default:
		s.allAtOnce()
	}
}

func (s *sorting) program() launch.Program {
	key := launch.Int("KEY_BYTES", s.key.Size())
	if s.forCPU {
		return s.with(orderCPU, bitsOf(s.t), key, launch.Int("MOST_KEPT", mostKept))
	}
	return s.with(orderGPU, bitsOf(s.t), key, launch.Int("TILE", s.tile))
}

// cost is that of one pass over the rows, at so many operations an element.
func (s *sorting) cost(ops int) launch.Cost { return launch.Each(s.Rows*s.N, ops, 4*s.key.Size()) }

// scattered is the cost of fetching each result.
func (s *sorting) scattered() launch.Cost { return launch.Each(s.Rows*s.Keep, 64, 2*launch.Line) }

// results returns the arguments that order.cl calls RESULTS, and more.
func (s *sorting) results(more ...any) []any {
	return append([]any{s.values, s.places, s.src, s.Rows, s.N, s.Keep}, more...)
}

// byRows has each of a few work-items sort its rows, one after another.
func (s *sorting) byRows() {
	items, pitch := min(s.Rows, 4*s.info.ComputeUnits), arith.RoundUp(s.N, 16) // so that they share no cache line
	spare := scratch[byte](s.job, items*2*pitch*2*s.key.Size())
	s.do(func() (*cl.Event, error) {
		return launch.InParts(s.ctx, s.q, s.Rows, s.cost(128), func(first, count int) (*cl.Event, error) {
			part := *s
			part.Rows = first + count
			return s.program().Call("order_sort", min(items, count), part.results(first, spare, pitch, s.order)...).Enqueue(s.ctx, s.q, launch.Exactly(1, 1))
		})
	})
}

// byBlocks finds a few of a long row by two smaller searches: for the best blocks, and among their
// elements. Blocks of √(n ÷ keep) make both about equally long.
func (s *sorting) byBlocks() {
	block := arith.PowerOfTwo(int(math.Sqrt(float64(s.N/s.Keep))), 4, 1<<14)
	blocks, kept := arith.CeilDiv(s.N, block), s.Rows*s.Keep
	least, candidates := scratch[byte](s.job, s.Rows*blocks*s.key.Size()), scratch[byte](s.job, kept*block*s.key.Size())
	best, chosen := scratch[byte](s.job, 8*kept), scratch[byte](s.job, 8*kept)

	width, args := 1, []any{least, s.src, s.Rows, s.N, blocks, block}
	if !s.forCPU {
		width = arith.PowerOfTwo(block/16, 1, s.group)
		args = append(args, width)
	}
	s.launch(s.program(), "order_least", s.Rows*blocks*width, s.group, s.cost(16), append(args, s.order)...)
	s.sort(s.key, nil, best, least, Ordering{Rows: s.Rows, N: blocks, Keep: s.Keep})
	s.sort(dtype.Int64, chosen, nil, best, Ordering{Rows: s.Rows, N: s.Keep, Keep: s.Keep}) // ties go by place
	s.launch(s.program(), "order_gather", kept*block, s.group, launch.Each(kept*block, 64, 32),
		candidates, s.src, chosen, s.Rows, s.N, s.Keep, block, s.order)
	s.sort(s.key, nil, best, candidates, Ordering{Rows: s.Rows, N: s.Keep * block, Keep: s.Keep})
	s.launch(s.program(), "order_put_candidates", kept, s.group, s.scattered(), s.results(best, chosen, block)...)
}

// allAtOnce hands the rows to the radix sort of package kernels.
func (s *sorting) allAtOnce() {
	size := s.Rows * s.N
	if s.places == nil && s.Keep == size && !s.Descending {
		sortAs[s.t](s.job, s.values, s.src)
		return
	}
	if size > math.MaxUint32 {
		s.err = cmp.Or(s.err, fmt.Errorf("%w: a device sorts fewer than 2³² elements in long rows, and these are %d", errors.ErrUnsupported, size))
		return
	}
	keys, positions := scratch[byte](s.job, size*s.key.Size()), scratch[uint32](s.job, size)
	s.launch(s.program(), "order_keys", size, s.group, s.cost(16), keys, positions, s.src, size, s.order)
	if s.key == dtype.Uint32 {
		sortPairs(s.job, as[uint32](s.job, keys), positions)
	} else {
		sortPairs(s.job, as[int64](s.job, keys), positions)
	}
	switch {
	case s.Rows > 256:
		rows := scratch[uint32](s.job, size)
		s.launch(s.program(), "order_rows_of", size, s.group, s.cost(32), nil, rows, positions, size, s.N)
		sortPairs(s.job, rows, positions)
	case s.Rows > 1:
		rows := scratch[uint8](s.job, size)
		s.launch(s.program(), "order_rows_of", size, s.group, s.cost(32), rows, nil, positions, size, s.N)
		sortPairs(s.job, rows, positions)
	}
	s.launch(s.program(), "order_put", s.Rows*s.Keep, s.group, s.scattered(), s.results(positions)...)
}

var sortAs = map[dtype.Type]func(j *job, dst, src cl.Memory){
	dtype.Bool: sortKeys[uint8], dtype.Uint8: sortKeys[uint8], dtype.Int32: sortKeys[int32], dtype.Uint32: sortKeys[uint32],
	dtype.Int64: sortKeys[int64], dtype.Float32: sortKeys[float32], dtype.Float64: sortKeys[float64],
}

func sortKeys[T kernels.Number](j *job, dst, src cl.Memory) {
	to, from := as[T](j, dst), as[T](j, src)
	j.do(func() (*cl.Event, error) { return kernels.Sort(j.ctx, j.q, to, from) })
}

func sortPairs[K kernels.Number](j *job, keys *cl.Buffer[K], values *cl.Buffer[uint32]) {
	j.do(func() (*cl.Event, error) { return kernels.SortPairs(j.ctx, j.q, keys, values, keys, values) })
}
