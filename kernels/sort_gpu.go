package kernels

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/localmem"
)

var sortGPUSource = sourceOf("sort.cl", "sort_gpu.cl")

const (
	sortTeam     = 32      // a team has a bit of a uint for each member
	sortMaxBatch = 8       // tiles, each with 1 KB of counters in local memory
	sortMaxTile  = 1 << 15 // places in a tile are kept in 16 bits
)

// sortWholeTeams rounds a work-group's size down to one that divides into teams.
func sortWholeTeams(size int) int { return max(size-size%min(max(size, 1), sortTeam), 1) }

// sortTiling is the shape of the GPU schedule, which sort_gpu.cl explains.
type sortTiling struct {
	group, rows int
	ptx         bool
}

// localBytes is what sort_scatter declares, with room for alignment.
func (t sortTiling) localBytes(keySize, valueSize int) int {
	teams, tile := arith.CeilDiv(t.group, sortTeam), t.group*t.rows
	masks := 4 * teams * sortDigits
	if t.ptx {
		masks = 4 * teams
	}
	return max(masks, tile*keySize) + tile*valueSize + (2*teams+8)*sortDigits + 4*(t.group+arith.CeilDiv(t.group, 16)) + 64
}

// tiling returns the shape that the settings ask for, or the largest part of it
// within the limits. The caller's own work-group is never changed.
func (s *sorting) tiling(hasPTX bool, groupLimit, localMemory int) (sortTiling, error) {
	size := sortWholeTeams(min(s.settings.Int("sort.group", 256), groupLimit))
	if s.group != nil {
		size = s.group.x
	}
	// A work-item holds a rank for each key and value, and registers are scarce.
	rows := 16
	if s.keySize <= 4 && s.valueSize == 0 {
		rows = 24
		if hasPTX {
			rows = 32
		}
	}
	rows = min(max(s.settings.Int("sort.rows", rows), 1), 64)
	for ; ; size = sortWholeTeams(size / 2) {
		t := sortTiling{group: size, ptx: hasPTX && size >= sortTeam}
		for t.rows = min(rows, sortMaxTile/size); t.rows > 0; t.rows-- {
			if t.localBytes(s.keySize, s.valueSize) <= localMemory {
				return t, nil
			}
		}
		if s.group != nil || size == 1 {
			return t, fmt.Errorf("%w: a work-group of %d needs more %w than %s has", cl.ErrArgument, size, localmem.Err, s.info.Name)
		}
	}
}

// byTiles queues the GPU schedule. What the kernels need is known only once they
// are built, so a refusal of the first pass leads to a smaller shape.
func (s *sorting) byTiles(ctx context.Context) (*cl.Event, error) {
	hasPTX := s.settings.Int("sort.ptx", 1) != 0 && s.q.Device().InlinePTX(ctx) >= 70
	groupLimit, localMemory := min(s.info.MaxGroupSize, s.info.MaxGroupShape[0]), int(s.info.LocalMemory)
	for {
		t, err := s.tiling(hasPTX, groupLimit, localMemory)
		if err != nil {
			return nil, err
		}
		program, runPass, err := s.prepareTiles(ctx, t)
		if err != nil {
			return nil, err
		}
		event, err := runPass(0)
		if err == nil {
			for pass := 1; pass < s.keySize && err == nil; pass++ {
				event, err = runPass(pass)
			}
			return event, err
		}
		switch largest, needed := sortLimits(program, t.group); {
		case needed > s.info.LocalMemory:
			localMemory = t.localBytes(s.keySize, s.valueSize) * 3 / 4
		case largest < t.group && s.group == nil:
			groupLimit = largest
		default:
			return nil, err
		}
	}
}

// sortLimits returns the largest work-group up to size that all the program's
// kernels admit to, and the most local memory that one of them needs.
func sortLimits(program *cl.Program, size int) (largest int, localMemory int64) {
	for _, name := range []string{"sort_count", "sort_scan", "sort_scatter"} {
		if kernel, err := program.Kernel(name); err == nil {
			size, localMemory = min(size, max(kernel.MaxGroupSize, 1)), max(localMemory, kernel.LocalMemory)
		}
	}
	return size, localMemory
}

// prepareTiles builds the program, and returns it with a function that queues one pass.
func (s *sorting) prepareTiles(ctx context.Context, t sortTiling) (*cl.Program, func(pass int) (*cl.Event, error), error) {
	tiles := arith.CeilDiv(s.n, t.group*t.rows)
	if tiles > math.MaxInt32 {
		return nil, nil, fmt.Errorf("%w: work-groups of %d are too small for this array: it would take %d, past the limit of %d",
			cl.ErrArgument, t.group, tiles, math.MaxInt32)
	}
	// Long batches shorten the scan, but there must be enough to fill the device.
	batch := min(max(s.settings.Int("sort.batch", tiles/(16*max(s.info.ComputeUnits, 1))), 1), sortMaxBatch)
	batches := arith.CeilDiv(tiles, batch)

	program, err := s.build(ctx, sortGPUSource,
		define("GROUP_SIZE", t.group), define("TEAM_SIZE", min(t.group, sortTeam)), define("ROWS", t.rows),
		define("MAX_BATCH", sortMaxBatch), defineFlag("PTX", t.ptx), defineFlag("UNROLL", s.info.Kind != cl.CPU))
	if err != nil {
		return nil, nil, err
	}
	tileStarts, err := sortScratch[uint32](ctx, s, tiles*sortDigits)
	if err != nil {
		return nil, nil, err
	}
	upTo, err := sortScratch[uint32](ctx, s, batches*sortDigits)
	if err != nil {
		return nil, nil, err
	}
	batchStarts, err := sortScratch[uint64](ctx, s, batches*sortDigits)
	if err != nil {
		return nil, nil, err
	}

	run := func(kernel string, groups int, args ...any) (*cl.Event, error) {
		return s.launch(ctx, program, kernel, cl.Range1D(groups*t.group).Group(t.group), args...)
	}
	return program, func(pass int) (*cl.Event, error) {
		if _, err := run("sort_count", batches, tileStarts, upTo, s.routes[0][pass], s.n, 8*pass, batch); err != nil {
			return nil, err
		}
		if _, err := run("sort_scan", sortDigits, batchStarts, upTo, batches); err != nil {
			return nil, err
		}
		return run("sort_scatter", tiles, s.scatterArgs(pass, batchStarts, tileStarts, batch)...)
	}, nil
}
