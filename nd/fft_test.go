package nd_test

import (
	"context"
	"errors"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/nd"
)

// inGoAndOn runs a test in plain Go, and on the device under each of those schedules.
func inGoAndOn(t *testing.T, kinds []schedule.Kind, test func(t *testing.T, ctx context.Context, on *nd.Device)) {
	t.Run("host", func(t *testing.T) { test(t, t.Context(), nd.On(nil)) })
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			on := nd.On(cltest.Device(t).Queue())
			defer on.Close()
			test(t, schedule.Force(t.Context(), kind), on)
		})
	}
}

func TestFFTFollowsNumPy(t *testing.T) {
	inGoAndOn(t, []schedule.Kind{schedule.CPU}, func(t *testing.T, ctx context.Context, on *nd.Device) {
		x := nd.From(on, []float32{1, 2, 3, 4, 0, 1, 0, 0}, 2, 4)
		signal := func(a nd.Array[float32]) nd.Array[complex64] { return nd.Complex(a, 0) }
		for name, c := range map[string]struct {
			got   nd.Array[complex64]
			shape []int
			want  []complex64
		}{
			"rows":       {nd.FFT(x), []int{2, 4}, []complex64{10, -2 + 2i, -2, -2 - 2i, 1, -1i, -1, 1i}},
			"a view":     {nd.FFT(x.T(), 0), []int{4, 2}, []complex64{10, 1, -2 + 2i, -1i, -2, -1, -2 - 2i, 1i}},
			"inverse":    {nd.IFFT(signal(x.At(1))), []int{4}, []complex64{0.25, 0.25i, -0.25, -0.25i}},
			"real":       {nd.RFFT(x, 0, -1), []int{2, 3}, []complex64{11, -2 + 1i, -3, 9, -2 + 3i, -1}},
			"round trip": {signal(nd.IRFFT(nd.RFFT(x, 1, 0), 2, 1, 0)), []int{2, 4}, []complex64{1, 2, 3, 4, 0, 1, 0, 0}},
			"cut":        {signal(nd.IRFFT(nd.RFFT(x), 2)), []int{2, 2}, []complex64{4, 6, 0.5, 0.5}},
			"no rows":    {nd.RFFT(x.Slice(0, 0, 0)), []int{0, 3}, nil},
		} {
			got, err := c.got.Values(ctx)
			near := func(a, b complex64) bool { return cmplx.Abs(complex128(a-b)) < 1e-6 }
			if err != nil || !slices.Equal(c.got.Shape(), c.shape) || !slices.EqualFunc(got, c.want, near) {
				t.Errorf("%s: %v of shape %v, %v; want %v", name, got, c.got.Shape(), err, c.want)
			}
		}
	})
}

func TestFFTRefusesBadAxesAndLengths(t *testing.T) {
	on := nd.On(nil)
	x, z := nd.Zeros[float32](on, 2, 0), nd.Zeros[complex64](on, 2, 3)
	for want, err := range map[string]error{
		"there is no axis 2 in shape (2, 3)":    nd.FFT(z, 2).Err(),
		"there is no axis -1 in shape ()":       nd.IFFT(z.At(0, 0)).Err(),
		"axis 1 of shape (2, 3) is named twice": nd.FFT(z, 1, -1).Err(),
		"axis -1 of shape (2, 0) is empty":      nd.RFFT(x).Err(),
		"0 samples":                             nd.IRFFT(z, 0).Err(),
		"past the limit":                        nd.IRFFT(z, 1<<62).Err(),
		"zero value":                            nd.RFFT(nd.Array[float32]{}).Err(),
	} {
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
