package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
)

var sortCPUSource = sourceOf("sort.cl", "sort_cpu.cl")

// byStretches queues the CPU schedule, which sort_cpu.cl explains.
func (s *sorting) byStretches(ctx context.Context) (event *cl.Event, err error) {
	const (
		shortest = 4096 // a stretch should repay the setting up of its counters
		most     = 256  // every stretch reads the counts of all
	)
	wanted := min(max(s.settings.Int("sort.stretches", 4*s.info.ComputeUnits), 1), most)
	stretch := max(arith.CeilDiv(s.n, wanted), shortest)
	stretches := arith.CeilDiv(s.n, stretch)

	lineBytes := 64
	if s.info.Kind == cl.GPU {
		lineBytes = 8 // a GPU sets private memory aside for every work-item that it could hold
	}
	line := powerOfTwo(s.settings.Int("sort.line_bytes", lineBytes)/max(s.keySize, s.valueSize), 1, 64)
	program, err := s.build(ctx, sortCPUSource, define("LINE", line))
	if err != nil {
		return nil, err
	}
	counts, err := sortScratch[uint64](ctx, s, stretches*sortDigits)
	if err != nil {
		return nil, err
	}

	width := 1
	if s.group != nil {
		width = s.group.x
	}
	items := cl.Range1D(arith.CeilDiv(stretches, width) * width).Group(width)
	for pass := range s.keySize {
		if _, err = s.launch(ctx, program, "sort_count", items, counts, s.routes[0][pass], s.n, 8*pass, stretch); err != nil {
			return nil, err
		}
		if event, err = s.launch(ctx, program, "sort_scatter", items, s.scatterArgs(pass, counts, stretch)...); err != nil {
			return nil, err
		}
	}
	return event, nil
}
