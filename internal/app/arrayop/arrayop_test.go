package arrayop

import (
	"bytes"
	"context"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestADeviceWithoutFloat64(t *testing.T) {
	for _, c := range []struct {
		job           Job
		as            dtype.Type
		usable, fails bool
	}{
		{as: dtype.Float64},
		{as: dtype.Float64, job: Job{DeviceNamed: true}, fails: true},
		{as: dtype.Float64, job: Job{Takes: AnyType}, usable: true},
		{as: dtype.Float32, usable: true},
	} {
		var warnings []string
		c.job.Warn = func(message string) { warnings = append(warnings, message) }
		usable, err := c.job.canCompute(cl.Info{Name: "Small"}, c.as)
		if warned := len(warnings) > 0; usable != c.usable || (err != nil) != c.fails || warned != (!c.usable && !c.fails) {
			t.Errorf("%+v: got %v, %v and warnings %q", c, usable, err, warnings)
		}
	}
}

func TestVerifyCatchesAWrongKernel(t *testing.T) {
	o := operation[int32, int32]{
		job: &Job{Verify: true}, shape: []int{2},
		goForm: func(_ context.Context, dst []int32) error { dst[0], dst[1] = 7, 8; return nil },
		kernel: func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[int32], _ []*cl.Buffer[int32]) (*cl.Event, error) {
			return nil, dst.Write(ctx, q, []int32{7, 7})
		},
	}
	if _, err := o.run(t.Context(), work.Device{CL: cltest.Device(t)}); err == nil || !strings.Contains(err.Error(), "element 1 is 7") {
		t.Errorf("got %v", err)
	}
}

func TestPaintTakesAnyValue(t *testing.T) {
	values := []float64{-math.MaxFloat64, math.MaxFloat64, 0, math.Inf(-1), math.Inf(1), math.NaN()}
	span, _ := finiteSpan(values)
	img := paint(values, image.Rect(0, 0, 3, 2), span)
	if want := []uint8{0, 254, 127, 0, 254, 255}; !bytes.Equal(img.Pix, want) {
		t.Errorf("got levels %v, want %v", img.Pix, want)
	}
}
