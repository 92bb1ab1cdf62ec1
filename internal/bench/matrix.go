package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/arrays"
	"github.com/clkit-go/clkit/internal/hostmem"
	"github.com/clkit-go/clkit/internal/sample"
	"github.com/clkit-go/clkit/kernels"
)

// Matrix is seeded float32 data on which transposition is checked and timed.
type Matrix struct {
	rows, cols        int
	values, want, got []float32
	q                 *cl.Queue // nil on the host, as are the buffers
	src, dst          *cl.Buffer[float32]
}

// NewMatrix makes the data, and puts it on the device unless that is nil.
func NewMatrix(ctx context.Context, dev *cl.Device, rows, cols int) (*Matrix, error) {
	m := &Matrix{rows: rows, cols: cols}
	if err := m.fill(ctx, dev); err != nil {
		return nil, errors.Join(fmt.Errorf("a %d × %d matrix: %w", rows, cols, err), m.Close())
	}
	return m, nil
}

func (m *Matrix) fill(ctx context.Context, dev *cl.Device) (err error) {
	n, size, copies := m.rows*m.cols, 4*float64(m.rows)*float64(m.cols), 3.0
	if dev != nil {
		m.q = dev.Queue()
		if m.src, err = cl.Alloc[float32](ctx, dev, n); err != nil {
			return err
		}
		if m.dst, err = cl.Alloc[float32](ctx, dev, n); err != nil {
			return err
		}
		if dev.Info().UnifiedMemory {
			copies += 2
		}
	}
	if err := hostmem.Check(copies * size); err != nil {
		return err
	}
	m.values, m.want, m.got = make([]float32, n), make([]float32, n), make([]float32, n)
	if err := arrays.RandomFloats(ctx, m.values, 1); err != nil {
		return err
	}
	if err := arrays.Transpose(ctx, m.want, m.values, m.rows, m.cols); err != nil || dev == nil {
		return err
	}
	return m.src.Write(ctx, m.q, m.values)
}

// Close frees the device's memory.
func (m *Matrix) Close() (err error) {
	for _, b := range []*cl.Buffer[float32]{m.src, m.dst} {
		if b != nil {
			err = errors.Join(err, b.Close())
		}
	}
	return err
}

// Rate returns the gigabytes a second, read and written, of a pass that takes t.
func (m *Matrix) Rate(t time.Duration) float64 { return 8 * float64(len(m.values)) / t.Seconds() / 1e9 }

// TimeHost checks the Go form against the definition, and times it.
func (m *Matrix) TimeHost(ctx context.Context) (time.Duration, error) {
	for r := 0; r < m.rows && ctx.Err() == nil; r++ {
		for c, v := range m.values[r*m.cols:][:m.cols] {
			if m.want[c*m.rows+r] != v {
				return 0, fmt.Errorf("the Go form misplaces row %d, column %d", r, c)
			}
		}
	}
	return measure(ctx, nil, func() error { return arrays.Transpose(ctx, m.want, m.values, m.rows, m.cols) })
}

// TimeDevice checks the kernel against the Go form, and times it.
func (m *Matrix) TimeDevice(ctx context.Context, options ...kernels.Option) (time.Duration, error) {
	return m.checkAndTime(ctx, m.want, func() error {
		_, err := kernels.Transpose(ctx, m.q, m.dst, m.src, m.rows, m.cols, options...)
		return err
	})
}

// TimeWithTransfers times the way from Go's memory through the kernel and back.
func (m *Matrix) TimeWithTransfers(ctx context.Context, options ...kernels.Option) (time.Duration, error) {
	return measure(ctx, m.q, func() error {
		if err := m.src.Write(ctx, m.q, m.values); err != nil {
			return err
		}
		if _, err := kernels.Transpose(ctx, m.q, m.dst, m.src, m.rows, m.cols, options...); err != nil {
			return err
		}
		return m.dst.Download(ctx, m.q, m.got)
	})
}

// checkAndTime times a call that has turned a poisoned dst into want.
func (m *Matrix) checkAndTime(ctx context.Context, want []float32, call func() error) (time.Duration, error) {
	if _, err := m.dst.Fill(m.q, float32(math.NaN())); err != nil {
		return 0, err
	}
	if err := call(); err != nil {
		return 0, err
	}
	if err := m.dst.Download(ctx, m.q, m.got); err != nil {
		return 0, err
	}
	if !bytes.Equal(sample.Cast[byte](m.got), sample.Cast[byte](want)) {
		i := 0
		for math.Float32bits(m.got[i]) == math.Float32bits(want[i]) {
			i++
		}
		return 0, fmt.Errorf("wrong result on %s: element %d is %v, and the Go form has %v", m.q.Device().Info().Name, i, m.got[i], want[i])
	}
	return measure(ctx, m.q, call)
}
