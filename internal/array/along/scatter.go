package along

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	scatterProgram = programOf("scatter.cl")

	tableBytes = operation.Declare(schedule.Setting{Name: "along.table_bytes", Help: "scatter-add: the most memory for a work-group's sums; with more targets it sorts",
		Varies: "32768 on a GPU; 4194304 on a CPU", Min: 64, Max: 1 << 30, PowerOfTwo: true})
)

// Scattering says that Count rows are added to some of Targets rows, and that each has Inner elements.
type Scattering struct{ Targets, Count, Inner int }

// ScatterAdd sets dst to base, with row r of values added to its row indices[r]. Negative indices
// count from the end. Integers wrap. The result is the same from run to run.
func ScatterAdd[T arrays.Number](ctx context.Context, dst, base, values []T, indices []int64, s Scattering) error {
	if err := checkIndices(indices, s.Targets); err != nil {
		return err
	}
	if dtype.Of[T]().IsFloat() {
		return scatterIn[float64](ctx, dst, base, values, indices, s)
	}
	return scatterIn[int64](ctx, dst, base, values, indices, s)
}

// scatterIn sums in the wider type W. Each part of the rows has a table of sums. Where tables are
// too large for there to be many, the cores share the targets instead.
func scatterIn[W int64 | float64, T arrays.Number](ctx context.Context, dst, base, values []T, indices []int64, s Scattering) error {
	share := max(8*s.Targets, 1<<12)
	parts, size := arith.CeilDiv(s.Count, share), len(dst)
	bands := 1
	if parts == 1 && len(values) >= 1<<16 {
		bands = runtime.GOMAXPROCS(0)
	}
	tables, band := make([]W, parts*size), arith.CeilDiv(s.Targets, bands)
	err := parallel.For(ctx, parts*bands, 1, func(i, _ int) {
		table, first, low := tables[i/bands*size:], i/bands*share, i%bands*band
		for r, index := range indices[first:min(first+share, s.Count)] {
			if target := placeOf(index, s.Targets); target >= low && target < low+band {
				sums := table[target*s.Inner:][:s.Inner]
				for c, x := range values[(first+r)*s.Inner:][:s.Inner] {
					sums[c] += W(x)
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return parallel.For(ctx, size, 1<<16/parts, func(from, to int) {
		for part := 1; part < parts; part++ {
			for i, sum := range tables[part*size:][from:to] {
				tables[from+i] += sum
			}
		}
		for i := from; i < to; i++ {
			dst[i] = T(W(base[i]) + tables[i])
		}
	})
}

// ScatterAdd is [ScatterAdd] on the device. It waits, to learn whether the indices were good.
func (d Device) ScatterAdd(ctx context.Context, dst, base, values, indices cl.Memory, s Scattering) error {
	if max(s.Count, s.Targets) > math.MaxUint32 {
		return fmt.Errorf("%w: a device scatters fewer than 2³² rows, to as few", errors.ErrUnsupported)
	}
	return d.run(ctx, func(j *job) {
		j.checked(indices, s.Targets, func(firstBad *cl.Buffer[uint32]) {
			sc := scatterer{job: j, Scattering: s, bytes: d.Type.Size(), dst: dst, base: base, values: values, indices: indices, firstBad: firstBad}
			table := arith.PowerOfTwo(j.limits.LocalMemory, 8, j.GetOr(tableBytes, 32<<10)) / sc.bytes
			sc.program = j.with(scatterProgram, d.Type, launch.Int("TABLE", table), launch.Int("CHUNK", runChunk))
			switch {
			case j.forCPU && s.Targets*s.Inner*sc.bytes <= j.GetOr(tableBytes, 4<<20):
				sc.inCache()
			case !j.forCPU && s.Targets*min(j.group, 32) <= table:
				sc.inLocalMemory(arith.PowerOfTwo(table/s.Targets, 1, j.group))
			default:
				sc.bySorting()
			}
		})
	})
}

// runChunk is the sorted rows that a work-item of scatter_runs owns.
const runChunk = 64

// scatterer is the state of one scatter-add. scatter.cl explains its three methods.
type scatterer struct {
	*job
	Scattering
	bytes                      int // of an element
	program                    launch.Program
	dst, base, values, indices cl.Memory
	firstBad                   *cl.Buffer[uint32]
}

func (s *scatterer) cost(rows int) launch.Cost {
	return launch.Each(rows, 8*s.bytes*s.Inner, 2*(s.Inner*s.bytes+launch.Line))
}

func (s *scatterer) inCache() {
	share := min(max(arith.CeilDiv(s.Count, 4*s.info.ComputeUnits), s.Targets, 256), max(1<<23/s.Inner, 1))
	parts := arith.CeilDiv(s.Count, share)
	s.inTables(parts, parts, 1, scratch[byte](s.job, parts*s.Targets*s.Inner*s.bytes), share)
}

func (s *scatterer) inLocalMemory(group int) {
	width := arith.PowerOfTwo(2*s.Inner-1, 1, min(group, 32))
	across := arith.CeilDiv(s.Inner, width)
	// A longer share would lose the promised accuracy, and a shorter one not repay its table.
	share := min(max(s.Count*across*width/s.items(), s.Targets, 16), 256)
	parts := arith.CeilDiv(s.Count, group/width*share)
	s.inTables(parts, parts*across*group, group, width, share)
}

func (s *scatterer) inTables(parts, items, group int, args ...any) {
	size := s.Targets * s.Inner
	tables := scratch[byte](s.job, parts*size*s.bytes)
	s.launch(s.program, "scatter_tables", items, group, s.cost(s.Count+parts*s.Targets),
		append([]any{tables, s.values, s.indices, s.firstBad, s.Targets, s.Count, s.Inner}, args...)...)
	width := s.group
	if !s.forCPU {
		width /= arith.PowerOfTwo(parts/4, 1, max(s.group/8, 1))
	}
	s.launch(s.program, "scatter_fold", arith.CeilDiv(size, width)*s.group, s.group, s.cost(parts*s.Targets), s.dst, s.base, tables, size, parts, width)
}

func (s *scatterer) bySorting() {
	keys, rows, values := scratch[uint32](s.job, s.Count), scratch[uint32](s.job, s.Count), s.values
	s.launch(s.program, "scatter_keys", s.Count, s.group, launch.Each(s.Count, 8, 16), keys, rows, s.indices, s.firstBad, s.Targets, s.Count)
	sortPairs(s.job, keys, rows)
	dst, base := as[byte](s.job, s.dst), as[byte](s.job, s.base)
	s.do(func() (*cl.Event, error) { return cl.Copy(s.q, dst, base) })
	for count := s.Count; count > 0; {
		var nextKeys *cl.Buffer[uint32]
		var nextValues cl.Memory
		chunks, next := arith.CeilDiv(count, runChunk), 0
		if chunks > 1 {
			next = 2 * chunks
			nextKeys, nextValues = scratch[uint32](s.job, next), scratch[byte](s.job, next*s.Inner*s.bytes)
		}
		s.launch(s.program, "scatter_runs", chunks*s.Inner, s.group, s.cost(2*count),
			s.dst, orNull(nextKeys), nextValues, keys, orNull(rows), values, count, s.Inner)
		keys, rows, values, count = nextKeys, nil, nextValues, next
	}
}
