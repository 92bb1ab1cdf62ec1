package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var sortCPUProgram = programOf("sort.cl", "sort_cpu.cl")

// byStretches queues the CPU schedule, which sort_cpu.cl explains.
func (s *sorting) byStretches(ctx context.Context) (event *cl.Event, err error) {
	const shortest = 4096 // a stretch should repay the setting up of its counters
	stretch := max(arith.CeilDiv(launch.Share(s.info, s.n, s.cost()), s.GetOr(sortStretches, 4*s.info.ComputeUnits)), shortest)
	stretches := arith.CeilDiv(s.n, stretch)

	lineBytes := 64
	if s.info.Kind == cl.GPU {
		lineBytes = 8 // a GPU sets private memory aside for every work-item that it could hold
	}
	line := arith.PowerOfTwo(s.GetOr(sortLine, lineBytes)/max(s.keySize, s.valueSize), 1, 64)
	program, err := s.build(ctx, sortCPUProgram, launch.Int("LINE", line))
	if err != nil {
		return nil, err
	}
	counts, err := sortScratch[uint64](ctx, s, stretches*sortDigits)
	if err != nil {
		return nil, err
	}

	g := s.groupOr(1, 1)
	groups := arith.CeilDiv(stretches, g.X)
	for pass := range s.keySize {
		if _, err = launch.Cut(ctx, s.q, program, "sort_count", g, groups, 1, s.cost(), counts, s.routes[0][pass], s.n, 8*pass, stretch); err != nil {
			return nil, err
		}
		if event, err = launch.Cut(ctx, s.q, program, "sort_scatter", g, groups, 1, s.cost(), s.scatterArgs(pass, counts, stretch)...); err != nil {
			return nil, err
		}
	}
	return event, nil
}
