package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var sortGPUProgram = programOf("sort.cl", "sort_gpu.cl")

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
func (s *sorting) tiling(hasPTX bool, l launch.Limits) (sortTiling, error) {
	size := s.groupOr(sortWholeTeams(min(s.Get(sortGroup), l.Width())), 1).X
	// A work-item holds a rank for each key and value, and registers are scarce.
	rows := 16
	if s.keySize <= 4 && s.valueSize == 0 {
		rows = 24
		if hasPTX {
			rows = 32
		}
	}
	rows = s.GetOr(sortRows, rows)
	for ; ; size = sortWholeTeams(size / 2) {
		t := sortTiling{group: size, ptx: hasPTX && size >= sortTeam}
		for t.rows = min(rows, sortMaxTile/size); t.rows > 0; t.rows-- {
			if t.localBytes(s.keySize, s.valueSize) <= l.LocalMemory {
				return t, nil
			}
		}
		if s.group.IsExact() || size == 1 {
			t.rows = 1
			return t, launch.LacksLocalMemory(s.info, size, t.localBytes(s.keySize, s.valueSize))
		}
	}
}

// byTiles queues the GPU schedule. A device that refuses a shape does so in the first pass.
func (s *sorting) byTiles(ctx context.Context) (*cl.Event, error) {
	hasPTX := s.On(sortPTX) && s.q.Device().InlinePTX(ctx) >= 70
	return launch.Fit(s.limits(), func(l launch.Limits) (*cl.Event, error) {
		t, err := s.tiling(hasPTX, l)
		if err != nil {
			return nil, err
		}
		return s.passes(ctx, t)
	})
}

// passes queues three kernels for each byte of a key.
func (s *sorting) passes(ctx context.Context, t sortTiling) (event *cl.Event, err error) {
	tiles := arith.CeilDiv(s.n, t.group*t.rows)
	// Long batches shorten the scan, but there must be enough to fill the device.
	batch := s.GetOr(sortBatch, tiles/(16*max(s.info.ComputeUnits, 1)))
	batches := arith.CeilDiv(tiles, batch)

	program, err := s.build(ctx, sortGPUProgram,
		launch.Int("GROUP_SIZE", t.group), launch.Int("TEAM_SIZE", min(t.group, sortTeam)), launch.Int("ROWS", t.rows),
		launch.Int("MAX_BATCH", sortMaxBatch), launch.Bool("PTX", t.ptx), launch.Bool("UNROLL", s.info.Kind != cl.CPU))
	if err != nil {
		return nil, err
	}
	tileStarts, err := sortScratch[uint32](ctx, s, tiles*sortDigits)
	if err != nil {
		return nil, err
	}
	upTo, err := sortScratch[uint32](ctx, s, batches*sortDigits)
	if err != nil {
		return nil, err
	}
	batchStarts, err := sortScratch[uint64](ctx, s, batches*sortDigits)
	if err != nil {
		return nil, err
	}

	run := func(kernel string, groups int, cost launch.Cost, args ...any) {
		if err == nil {
			event, err = launch.Cut(ctx, s.q, program, kernel, launch.Exactly(t.group, 1), groups, 1, cost, args...)
		}
	}
	for pass := range s.keySize {
		run("sort_count", batches, s.cost(), tileStarts, upTo, s.routes[0][pass], s.n, 8*pass, batch)
		run("sort_scan", sortDigits, launch.Each(batches*sortDigits, 16, 2*launch.Line), batchStarts, upTo, batches)
		run("sort_scatter", tiles, s.cost(), s.scatterArgs(pass, batchStarts, tileStarts, batch)...)
	}
	return event, err
}
