package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// These helpers serve the tests of the reductions, the scan and the histogram.

var (
	passForms = []form{hostForm, gpuForm, cpuForm}

	// passLengths lie around vectors, blocks, tiles and stretches.
	passLengths = []int{0, 1, 2, 15, 16, 17, 255, 256, 257, 1009, 4095, 4096, 4097, 8192, 16385, 65535, 65536, 65537, 300007}
)

// passUnusualForms have work-groups that divide nothing, and settings at their limits.
func passUnusualForms(name string) []form {
	set := func(text string) schedule.Settings { return schedule.Settings(strings.ReplaceAll(text, "*", name)) }
	odd := []kernels.Option{kernels.WithGroup(7, 3)}
	return []form{
		{name: "gpu 7x3", settings: set("schedule=gpu,*.vectors=3,*.groups=1"), options: odd},
		{name: "cpu 7x3", settings: set("schedule=cpu,*.stretch=0,*.blocks=0,*.counters=0"), options: odd},
		{name: "smallest", settings: set("schedule=gpu,*.group=0,*.vectors=0,*.groups=0,*.counters=0")},
		{name: "too large", settings: set("schedule=gpu,*.group=99999,*.vectors=99,*.groups=999999,*.counters=9999999")},
	}
}

// A passCase runs operations in one form.
type passCase struct {
	*testing.T
	form
	ctx context.Context
	q   *cl.Queue
}

func eachPassForm(t *testing.T, dev *cl.Device, forms []form, test func(c passCase)) {
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) { test(passCase{t, f, schedule.With(t.Context(), f.settings), dev.Queue()}) })
	}
}

// passLacks reports whether the case's device cannot compute with T.
func passLacks[T kernels.Number](c passCase) bool {
	return !c.host && dtype.Of[T]() == dtype.Float64 && !c.q.Device().Info().Float64
}

// passInput is followed by NaNs, or under Oclgrind by nothing, so that a stray read shows.
func passInput[T kernels.Number](c passCase, values []T) *cl.Buffer[T] {
	b := cltest.Guarded[T](c.T, c.q, len(values))
	must(c.T, b.Write(c.ctx, c.q, values))
	return b
}

// passOutput gives run a poisoned buffer, and returns what it leaves there.
func passOutput[T kernels.Number](c passCase, n int, run func(dst *cl.Buffer[T]) (*cl.Event, error)) []T {
	c.Helper()
	dst, got := cltest.Guarded[T](c.T, c.q, n), make([]T, n)
	event, err := run(dst)
	must(c.T, err)
	must(c.T, event.Wait(c.ctx))
	must(c.T, dst.Download(c.ctx, c.q, got))
	return got
}

// passValues are integers of any size, or floats that are whole and small.
// All sums of those are exact, so that no lost element can hide in a tolerance.
func passValues[T kernels.Number](t *testing.T, n int) []T {
	values := noise[T](t, n)
	if dtype.Of[T]().IsFloat() {
		for i, b := range noise[uint8](t, n) {
			values[i] = T([]int{-3, -2, -1, 1, 2, 3, 4, 5}[b%8])
		}
	}
	return values
}

// passFractions are the inputs on which plain float32 sums go furthest wrong.
func passFractions(t *testing.T, n int) map[string][]float32 {
	random := make([]float32, n)
	must(t, arrays.RandomFloats(t.Context(), random, 1))
	dwarfed := slices.Repeat([]float32{0.9}, n)
	dwarfed[0] = 1 << 24
	return map[string][]float32{"random": random, "constant": slices.Repeat([]float32{0.1}, n), "dwarfed": dwarfed}
}

// passRefuses returns a check that a call's error is ErrArgument with that text.
func passRefuses(t *testing.T, want string) func(*cl.Event, error) {
	return func(_ *cl.Event, err error) {
		t.Helper()
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}

// passHuge returns a buffer of n equal bytes, or skips the test.
func passHuge(t *testing.T, n int64, value uint8) *cl.Buffer[uint8] {
	if !cltest.Full() {
		t.Skip("needs more than 4 GB on the device: set CLKIT_TEST_FULL=1")
	}
	dev := cltest.Device(t)
	if limit := dev.Info().MaxBuffer; limit < n {
		t.Skipf("the device's largest buffer is %d bytes", limit)
	}
	b, err := cl.Alloc[uint8](t.Context(), dev, int(n))
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	_, err = b.Fill(dev.Queue(), value)
	must(t, err)
	return b
}
