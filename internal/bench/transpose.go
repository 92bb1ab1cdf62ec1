package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clkit-go/clkit/kernels"
)

type transposeBenchmark struct {
	*Matrix
	copyName string
	copyTime time.Duration
}

// matrixShape turns 16384 into 16384 × 16384, or into the primes 16381 × 16411.
func (c *Config) matrixShape(one Case) (rows, cols int) {
	if one.Odd {
		return max(c.Dim-3, 1), c.Dim + 27
	}
	return c.Dim, c.Dim
}

// prepareTranspose builds the kernel by running it on a small matrix whose rows
// are aligned as those of the large one.
func (c *Config) prepareTranspose(ctx context.Context, one Case) error {
	rows, cols := c.matrixShape(one)
	m, err := NewMatrix(ctx, c.Device, rows%256+256, cols%256+256)
	if err != nil {
		return err
	}
	_, err = kernels.Transpose(ctx, m.q, m.dst, m.src, m.rows, m.cols)
	return errors.Join(err, m.q.Finish(ctx), m.Close())
}

func newTransposeBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &transposeBenchmark{}
	rows, cols := config.matrixShape(c)
	if b.Matrix, err = NewMatrix(ctx, config.Device, rows, cols); err != nil {
		return nil, err
	}
	if b.copyName, b.copyTime, err = b.timeCopy(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("the copy to compare with: %w", err), b.Close())
	}
	return b, nil
}

func (b *transposeBenchmark) run(ctx context.Context, result *Result) (err error) {
	var t time.Duration
	if b.q == nil {
		t, err = b.TimeHost(ctx)
	} else {
		t, err = b.TimeDevice(ctx)
	}
	if err != nil {
		return err
	}
	result.Shape = fmt.Sprintf("%d×%d float32", b.rows, b.cols)
	result.Seconds, result.Rate, result.Unit = t.Seconds(), b.Rate(t), "GB/s"
	result.Baseline, result.BaselineSeconds = b.copyName, b.copyTime.Seconds()
	return nil
}
