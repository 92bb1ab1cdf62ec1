package bench

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/arrays"
	"github.com/clkit-go/clkit/kernels"
)

// newWorkload finds the job for a spec. It makes no data yet.
func newWorkload(s WorkloadSpec) (workload, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Op != "transpose" || s.Type != "float32" {
		return nil, fmt.Errorf("%w: there is no %s of %s", cl.ErrArgument, s.Op, s.Type)
	}
	return transposeJob[float32](s), nil
}

func newJob[T, U arrays.Number](s WorkloadSpec, inputs, outLen int) *job[T, U] {
	j := &job[T, U]{outLen: outLen, generate: uniform[T]}
	for range inputs {
		j.lengths = append(j.lengths, s.len())
	}
	return j
}

func transposeJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Transpose(ctx, out, j.in[0], s.rows(), s.Cols) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Transpose(ctx, j.q, j.dst, j.src[0], s.rows(), s.Cols, options...)
	}
	return j
}
