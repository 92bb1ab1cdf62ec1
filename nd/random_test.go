package nd_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/nd"
)

func drawn(ctx context.Context, t *testing.T, a nd.Array[float32]) []float32 {
	t.Helper()
	values, err := a.Values(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestASeedRepeatsAndDrawsDiffer(t *testing.T) {
	ctx, on := t.Context(), nd.On(nil)
	r := nd.NewRandom(on, 0)
	first, second := drawn(ctx, t, nd.Uniform[float32](r, 2)), drawn(ctx, t, nd.Uniform[float32](r, 2))
	if want := []float32{0x6627e8p-24, 0xe169c5p-24}; !slices.Equal(first, want) { // Philox's known answer for zeros
		t.Errorf("seed 0 begins with %v, want %v", first, want)
	}
	if other := drawn(ctx, t, nd.Uniform[float32](nd.NewRandom(on, 1), 2)); slices.Equal(first, second) || slices.Equal(other, first) || slices.Equal(other, second) {
		t.Errorf("two draws are %v and %v, and another seed's is %v", first, second, other)
	}
	for _, err := range []error{nd.Normal[float32](nil, 2).Err(), nd.Normal[float32](new(nd.Random)).Err(), nd.Uniform[float64](r, -2).Err()} {
		if !errors.Is(err, cl.ErrArgument) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestRandomArraysFuseAndAreAlikeEverywhere(t *testing.T) {
	const rows, cols = 37, 53
	uniform := func(on *nd.Device) nd.Array[float32] { return nd.Uniform[float32](nd.NewRandom(on, 5), rows, cols) }
	normal := func(on *nd.Device) nd.Array[float32] { return nd.Normal[float32](nd.NewRandom(on, 5), rows, cols) }
	view := func(a nd.Array[float32]) nd.Array[float32] { return a.Slice(0, 1, 30).Step(1, -3).Neg() }
	host := nd.On(nil)
	stored := nd.From(host, drawn(t.Context(), t, uniform(host)), rows, cols)
	inGoAndOn(t, []schedule.Kind{schedule.CPU, schedule.GPU}, func(t *testing.T, ctx context.Context, on *nd.Device) {
		if !slices.Equal(drawn(ctx, t, view(uniform(on))), drawn(ctx, t, view(stored))) {
			t.Error("a view of uniform numbers differs from that of the stored ones")
		}
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 2e-6 }
		if !slices.EqualFunc(drawn(ctx, t, normal(on)), drawn(ctx, t, normal(host)), near) {
			t.Error("normal numbers differ from Go's")
		}
		plan, err := nd.Explain(ctx, uniform(on).Mul(normal(on)).Sum())
		if err != nil || strings.Contains(strings.TrimSpace(plan), "\n") {
			t.Errorf("the plan is not one kernel: %s%v", plan, err)
		}
	})
}
