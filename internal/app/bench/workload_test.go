package bench

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

func TestAWrongArrayIsNotTimed(t *testing.T) {
	ctx := t.Context()
	j := transposeJob[float32](WorkloadSpec{Rows: 20, Cols: 30})
	defer j.Close()
	must(t, j.load(ctx, cltest.Device(t), checkAll))

	j.kernel = func(context.Context, ...kernels.Option) (*cl.Event, error) { return cl.Copy(j.q, j.dst, j.src[0]) }
	if _, err := j.checkedKernel(ctx); err == nil || !strings.Contains(err.Error(), "element 1 ") {
		t.Errorf("a copy in place of a transposition: got %v", err)
	}
	must(t, j.dst.Write(ctx, j.q, j.want))
	j.kernel = func(context.Context, ...kernels.Option) (*cl.Event, error) { return nil, nil }
	if _, err := j.checkedKernel(ctx); err == nil {
		t.Error("a call that writes nothing passed on an earlier call's result")
	}
}

func TestQuickChecksSeeFaults(t *testing.T) {
	heat := WorkloadSpec{Rows: 4 * checkedRows, Cols: 9, Steps: 7, Alpha: 0.2}
	for name, c := range map[string]struct {
		job       *job[float32, float32]
		unsampled int // an element that is not compared closely
	}{
		"heat":   {heatJob[float32](heat), checkedRows * heat.Cols},
		"matmul": {matmulJob[float32](WorkloadSpec{Rows: 130, Cols: 11}), 130},
	} {
		ctx, j := t.Context(), c.job
		must(t, j.load(ctx, nil, checkPart))
		_, err := j.checkedGoForm(ctx)
		must(t, err)
		for i, by := range map[int]float64{0: 1e-3, j.outLen - 1: -1e-3, c.unsampled: math.NaN()} {
			wrong := slices.Clone(j.got)
			wrong[i] += float32(by)
			if j.check(ctx, wrong) == nil {
				t.Errorf("%s passed with element %d off by %v", name, i, by)
			}
		}
	}
}

func TestWorkloadOnTheHost(t *testing.T) {
	timing, err := RunWorkload(t.Context(), nil, WorkloadSpec{Op: "max", Type: dtype.Uint8, Rows: 100, Cols: 50})
	must(t, err)
	if timing.Value != "255" || timing.Bytes != 5001 || timing.Go == 0 || timing.Kernel != 0 {
		t.Errorf("got %+v", timing)
	}
}

func TestBadWorkloadsAreRefused(t *testing.T) {
	for _, spec := range []WorkloadSpec{
		{Op: "fold", Type: dtype.Float32, Cols: 4},
		{Op: "heat", Type: dtype.Uint8, Cols: 4},
		{Op: "add", Type: dtype.Half, Cols: 4},
		{Op: "add", Type: dtype.Float32},
		{Op: "reverse", Type: dtype.Float32, Cols: 4},
		{Op: "heat", Type: dtype.Float32, Rows: 4, Cols: 4, Alpha: 0.3},
		{Op: "histogram", Type: dtype.Float32, Cols: 4},
		{Op: "histogram", Type: dtype.Float32, Cols: 4, Bins: 2, Low: 1, HasRange: true},
	} {
		if _, err := RunWorkload(t.Context(), nil, spec); !errors.Is(err, cl.ErrArgument) {
			t.Errorf("%#v: got %v", spec, err)
		}
	}
}
