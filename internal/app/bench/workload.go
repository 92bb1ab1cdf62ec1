package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/kernels"
)

// A WorkloadSpec describes an array operation on seeded data.
type WorkloadSpec struct {
	// Op is the name of an array command, or "sum", "min", "max" or "stencil".
	Op string `json:"op"`
	// Type may be half only for matmul.
	Type dtype.Type `json:"type"`
	// With Rows 0 the data is a vector of Cols. Matmul is Rows × Cols by Cols × Rows.
	Rows int `json:"rows"`
	Cols int `json:"cols"`

	Chunk     int  `json:"chunk,omitempty"` // for reverse
	SwapPairs bool `json:"swap_pairs,omitempty"`

	Steps  int            `json:"steps,omitempty"` // for heat
	Alpha  float64        `json:"alpha,omitempty"`
	Border kernels.Border `json:"border,omitempty"` // also for stencil

	Bins     int     `json:"bins,omitempty"` // for histogram
	Low      float64 `json:"low,omitempty"`
	High     float64 `json:"high,omitempty"`
	HasRange bool    `json:"has_range,omitempty"` // or else the bins span the data
}

// Timing is what [RunWorkload] measures.
type Timing struct {
	Go                    time.Duration // the Go form, on all cores
	Kernel, WithTransfers time.Duration // 0 on the host
	// Bytes counts each input and the output once, and for heat once a step.
	Bytes float64
	Flops float64 // of matmul; otherwise 0
	Value string  // a reduction's result
}

// RunWorkload checks and times an operation on a device, or on the host if that
// is nil. An exact operation is compared with its Go form, and so has no check
// on the host; the others are held to the tolerance for floats. A spec that
// makes no sense gives [cl.ErrArgument].
func RunWorkload(ctx context.Context, dev *cl.Device, spec WorkloadSpec, options ...kernels.Option) (t Timing, err error) {
	w, err := newWorkload(spec)
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := w.load(ctx, dev, checkAll); err != nil {
		return t, fmt.Errorf("%s of %v: %w", spec.Op, spec, err)
	}
	t.Bytes, t.Flops = w.work()
	if dev != nil {
		call, err := w.checkedKernel(ctx, options...)
		if err != nil {
			return t, err
		}
		t.Value = w.value()
		if t.Kernel, err = timing.Measure(ctx, dev.Queue(), call); err != nil {
			return t, err
		}
		if t.WithTransfers, err = timing.Measure(ctx, dev.Queue(), w.withTransfers(ctx, call)); err != nil {
			return t, err
		}
	}
	call, err := w.checkedGoForm(ctx)
	if err != nil {
		return t, err
	}
	t.Value = cmp.Or(t.Value, w.value())
	t.Go, err = timing.Measure(ctx, nil, call)
	return t, err
}

// String gives the shape and type of the data.
func (s WorkloadSpec) String() string {
	if s.Rows == 0 {
		return fmt.Sprintf("%d %s", s.Cols, s.Type)
	}
	return fmt.Sprintf("%d×%d %s", s.Rows, s.Cols, s.Type)
}

func (s WorkloadSpec) rows() int { return max(s.Rows, 1) }

func (s WorkloadSpec) len() int { return s.rows() * s.Cols }

// check stands in for the checks of package kernels, which the Go forms lack.
func (s WorkloadSpec) check() error {
	rows, cols := float64(s.rows()), float64(s.Cols)
	limit := arrays.HeatLimit(1 + min(max(s.Rows, 0), 1))
	var fault string
	switch {
	case s.Rows < 0 || s.Cols < 1:
		fault = fmt.Sprintf("%v holds no data", s)
	case rows*cols > math.MaxInt/8 || s.Op == "matmul" && rows*rows > math.MaxInt/8:
		return fmt.Errorf("%s of %v: too large for any memory", s.Op, s)
	case s.Op == "reverse" && s.Chunk < 1:
		fault = fmt.Sprintf("a chunk of %d elements", s.Chunk)
	case s.Op == "heat" && s.Steps < 0:
		fault = fmt.Sprintf("%d steps", s.Steps)
	case s.Op == "heat" && !(s.Alpha >= 0 && s.Alpha <= limit):
		fault = fmt.Sprintf("alpha is %v, and is stable only from 0 to %v", s.Alpha, limit)
	case s.Op == "histogram" && (s.Bins < 1 || s.Bins > arrays.MaxBins):
		fault = fmt.Sprintf("%d bins, where 1 to %d are allowed", s.Bins, arrays.MaxBins)
	case s.Op == "histogram" && s.HasRange && (!(s.Low <= s.High) || math.IsInf(s.High-s.Low, 0)):
		fault = fmt.Sprintf("a range from %v to %v", s.Low, s.High)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s: %s", cl.ErrArgument, s.Op, fault)
}
