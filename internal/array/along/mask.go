package along

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/kernels"
)

var maskProgram = programOf("mask.cl")

// Places sets dst to the places at which the mask is not 0, in order. The caller has counted them.
func Places(ctx context.Context, dst []int64, mask []uint8) error {
	const stretch = 1 << 16
	ends := make([]int, 1+arith.CeilDiv(len(mask), stretch))
	err := parallel.For(ctx, len(mask), stretch, func(from, to int) {
		count := 0
		for _, on := range mask[from:to] {
			count += arith.OneIf(on != 0)
		}
		ends[1+from/stretch] = count
	})
	if err != nil {
		return err
	}
	for i := range ends[1:] {
		ends[i+1] += ends[i]
	}
	return parallel.For(ctx, len(mask), stretch, func(i, _ int) {
		for next, end := ends[i/stretch], ends[i/stretch+1]; next < end; i++ {
			dst[next] = int64(i)
			next += arith.OneIf(mask[i] != 0)
		}
	})
}

// Places is [Places] on the device.
func (d Device) Places(ctx context.Context, dst cl.Memory, mask *cl.Buffer[uint8]) error {
	return d.run(ctx, func(j *job) {
		n, stretch := mask.Len(), 16
		if j.forCPU {
			stretch = 1 << 14
		}
		items, program, cost := arith.CeilDiv(n, stretch), j.with(maskProgram, dtype.Uint8), launch.Each(n, 8, 16)
		ends := scratch[int64](j, items)
		j.launch(program, "mask_count", items, j.alone(), cost, ends, mask, n, stretch)
		j.do(func() (*cl.Event, error) { return kernels.Scan(j.ctx, j.q, ends, ends) })
		j.launch(program, "mask_places", items, j.alone(), cost, dst, ends, mask, n, stretch)
	})
}
