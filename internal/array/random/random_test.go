package random

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// These are the known answers of Random123, the authors' library.
func TestPhilox(t *testing.T) {
	for in, want := range map[[3]uint64]words{
		{}: {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{math.MaxUint64, math.MaxUint64, math.MaxUint64}:             {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{0x85a308d3243f6a88, 0x299f31d0a4093822, 0x0370734413198a2e}: {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	} {
		if got := philox(in[0], in[1], in[2]); got != want {
			t.Errorf("%x gives %x, want %x", in, got, want)
		}
	}
}

// expectDistribution is Kolmogorov and Smirnov's test at 0.1 %, and one that neighbours and their sizes are uncorrelated.
func expectDistribution[T float32 | float64](t *testing.T, g *expr.Generator, cdf func(float64) float64) {
	const n = 1 << 17
	values, shares := make([]T, n), make([]float64, n)
	g.Go(values, 0, 1, 7, 1)
	for i, v := range values {
		shares[i] = cdf(float64(v))
	}
	var plain, folded float64
	for i := range n - 1 {
		a, b := 2*shares[i]-1, 2*shares[i+1]-1
		plain, folded = plain+3*a*b, folded+3*(2*math.Abs(a)-1)*(2*math.Abs(b)-1)
	}
	if limit := 4 * math.Sqrt(n); !(math.Abs(plain) < limit && math.Abs(folded) < limit) {
		t.Errorf("%s: neighbours correlate by %.2g, and their sizes by %.2g", g.Name, plain/n, folded/n)
	}
	slices.Sort(shares)
	for i, share := range shares {
		if !(math.Abs(share-float64(i)/n) < 1.95/math.Sqrt(n)) {
			t.Fatalf("%s: quantile %.4f is at %.4f", g.Name, float64(i)/n, share)
		}
	}
}

func TestDistributions(t *testing.T) {
	uniform, normal := func(x float64) float64 { return x }, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	expectDistribution[float32](t, Uniform[dtype.Float32], uniform)
	expectDistribution[float64](t, Uniform[dtype.Float64], uniform)
	expectDistribution[float32](t, Normal[dtype.Float32], normal)
	expectDistribution[float64](t, Normal[dtype.Float64], normal)
}

const fill = `
__kernel void fill(__global TYPE *flat, __global TYPE *bell, long first, long step, ulong seed, ulong stream) {
    const long at = get_global_id(0) * LANES;
    TYPE values[LANES];
    UNIFORM(values, first + at * step, step, seed, stream);
    UNROLLED(i, LANES) flat[at + i] = values[i];
    NORMAL(values, first + at * step, step, seed, stream);
    UNROLLED(i, LANES) bell[at + i] = values[i];
}`

func expectGoForm[T float32 | float64](t *testing.T, dev *cl.Device, lanes, n int, tolerance float64) {
	const seed, stream uint64 = 0x123456789abcdef0, 0xfedcba9876543210
	ctx, q, element := t.Context(), dev.Queue(), dtype.Of[T]()
	generators := []*expr.Generator{Uniform[element], Normal[element]}
	program := launch.Program{Source: kerneltext.Dialect + generators[0].Source + fill}.With(launch.Int("LANES", lanes),
		launch.Text("TYPE", element.OpenCL()), launch.Text("UNIFORM", generators[0].Name), launch.Text("NORMAL", generators[1].Name))
	out := []*cl.Buffer[T]{cltest.Guarded[T](t, q, n), cltest.Guarded[T](t, q, n)}
	for _, places := range [][2]int{{0, 1}, {1<<34 - 8, 1}, {3, 1}, {6, 1}, {5, 0}, {1 << 20, -7}} {
		if _, err := program.Call("fill", n/lanes, out[0], out[1], places[0], places[1], seed, stream).Enqueue(ctx, q, launch.Exactly(1, 1)); err != nil {
			t.Fatal(err)
		}
		for k, g := range generators {
			got, want := make([]T, n), make([]T, n)
			g.Go(want, places[0], places[1], seed, stream)
			if err := out[k].Download(ctx, q, got); err != nil {
				t.Fatal(err)
			}
			for i := range got {
				if !(math.Abs(float64(got[i]-want[i])) <= float64(k)*tolerance) { // uniform ones are exact
					t.Fatalf("%s from %d in steps of %d: element %d is %v, want %v", g.Name, places[0], places[1], i, got[i], want[i])
				}
			}
		}
	}
}

func TestDevicesAgreeWithGo(t *testing.T) {
	dev := cltest.Device(t)
	for _, lanes := range []int{4, 16} {
		t.Run(fmt.Sprint(lanes), func(t *testing.T) {
			expectGoForm[float32](t, dev, lanes, 1<<14, 2e-6)
			if dev.Info().Float64 && (lanes == 16 || cltest.Full()) {
				expectGoForm[float64](t, dev, lanes, 1<<10, 1e-14)
			}
		})
	}
}

// The emulator also takes the branch of the source that is not for a CPU's compiler.
func TestEmulatorAgreesWithGo(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		expectGoForm[float32](t, dev, 4, 64, 2e-6)
		expectGoForm[float64](t, dev, 4, 64, 1e-14)
	})
}
