package kernels

import (
	"context"
	_ "embed"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed testdata/matmul_emulation.cl
var matmulEmulation string

// EmulateMatmul runs the kernel that NVIDIA's devices would, with its PTX emulated.
func EmulateMatmul[T Float, Input cl.Element](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int) error {
	c, err := newCall(ctx, q, nil, Tuned)
	if err != nil {
		return err
	}
	p := denseProduct(c, dst, a, b, m, k, n)
	localMemory := min(int(p.info.LocalMemory)-8<<10, 48<<10) // the emulation needs some too
	t := p.floatTiling(launch.Exactly(16, 8), localMemory, true)
	if p.halves {
		t = p.tensorTiling(p.tensorGroup(), localMemory)
	}
	t.program.Source = matmulProgram.Source + sourcePart("matmul_emulation.cl", matmulEmulation) + strings.TrimPrefix(t.program.Source, matmulProgram.Source)
	_, err = p.tiled(ctx, t)
	return err
}

// MatmulWithin is Matmul on a device with smaller limits than it really has.
func MatmulWithin(ctx context.Context, q *cl.Queue, info cl.Info, dst, a, b *cl.Buffer[float32], m, k, n int) error {
	c, err := newCall(ctx, q, nil, Tuned)
	if err != nil {
		return err
	}
	c.info = info
	_, err = denseProduct(c, dst, a, b, m, k, n).tuned(ctx)
	return err
}
