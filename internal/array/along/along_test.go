package along_test

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// place is where a test runs: on a queue under some settings, or without one in Go.
type place struct {
	*testing.T
	ctx context.Context
	q   *cl.Queue
}

func on(t *testing.T, dev *cl.Device, settings schedule.Settings) place {
	return place{t, schedule.With(t.Context(), settings), dev.Queue()}
}

// small makes tiles so small that short arrays reach every method.
const small = "schedule=gpu,along.group=8,along.tile_bytes=512,along.table_bytes=512,along.items=16"

func everywhere(t *testing.T, test func(place)) {
	dev := cltest.Device(t)
	t.Run("go", func(t *testing.T) { test(place{T: t, ctx: t.Context()}) })
	t.Run("cpu", func(t *testing.T) { test(on(t, dev, "schedule=cpu,along.table_bytes=65536")) })
	t.Run("gpu", func(t *testing.T) { test(on(t, dev, "schedule=gpu")) })
	if cltest.Full() {
		t.Run("small", func(t *testing.T) { test(on(t, dev, small)) })
	}
}

// sweeps reports whether to try types whose programs would take a CPU's compiler long.
func (p place) sweeps() bool {
	return p.q == nil || cltest.Full() || p.q.Device().Info().Kind != cl.CPU
}

// leftToOclgrind reports whether this is the GPU schedule on a CPU, in the short tests. Oclgrind and
// the test of cuts run those kernels too, which spares the compiler.
func (p place) leftToOclgrind() bool {
	return !p.sweeps() && schedule.From(p.ctx).Kind(true) == schedule.GPU
}

func (p place) hasFloat64() bool { return p.q == nil || p.q.Device().Info().Float64 }

func (p place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func device[T any](p place) along.Device { return along.Device{Queue: p.q, Type: dtype.Of[T]()} }

func upload[T dtype.Number](p place, values []T) *cl.Buffer[byte] {
	b := cltest.Guarded[byte](p, p.q, len(dtype.Bytes(values)))
	p.must(b.Write(p.ctx, p.q, dtype.Bytes(values)))
	return b
}

// result runs the form that p asks for, and returns its n elements.
func result[T dtype.Number](p place, n int, inGo func(dst []T) error, onDevice func(dst cl.Memory) error) ([]T, error) {
	got := make([]T, n)
	if p.q == nil {
		return got, inGo(got)
	}
	dst := cltest.Guarded[byte](p, p.q, n*dtype.SizeOf[T]())
	if err := onDevice(dst); err != nil {
		return nil, err
	}
	return got, dst.Download(p.ctx, p.q, dtype.Bytes(got))
}

func sameBits[T dtype.Number](p place, what any, got, want []T) {
	p.Helper()
	if !bytes.Equal(dtype.Bytes(got), dtype.Bytes(want)) {
		p.Errorf("%T, %+v: the bits differ: %v", got, what, arrays.Equal(got, want))
	}
}

func generate[T any](n int, value func(random *rand.Rand, i int) T) []T {
	random, values := rand.New(rand.NewPCG(uint64(n), 1)), make([]T, n)
	for i := range values {
		values[i] = value(random, i)
	}
	return values
}

// whole returns small whole numbers, whose sums are exact in any order.
func whole[T arrays.Number](n int) []T {
	return generate(n, func(random *rand.Rand, _ int) T { return T(random.IntN(19) - 9) })
}

// tenths returns equal terms, which all round the same way.
func tenths(n int) []float32 { return generate(n, func(*rand.Rand, int) float32 { return 0.3 }) }

func nearTenths(got float32, terms int) bool {
	want := float64(terms) * float64(float32(0.3))
	return math.Abs(float64(got)-want) <= 1e-5*want
}

func TestUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		p := on(t, dev, small+",sort.group=1,sort.rows=16") // the radix sort has tests of its own
		testCumsum[float32](p, along.Shape{3, 5, 1}, along.Shape{3, 70, 1}, along.Shape{2, 1100, 1}, along.Shape{1, 150, 3})
		testSort[float32](p, [3]int{5, 7, 7}, [3]int{2, 100, 100}, [3]int{2, 101, 3}, [3]int{2, 700, 9})
		testSort[int64](p, [3]int{2, 52, 2}, [3]int{3, 9, 9})
		testTake[float32](p, along.Shape{2, 5, 4}, along.Shape{2, 5, 3})
		testConcat[uint8](p, 3, 16, 0, 5, 32)
		testPlaces(p, 150)
		testScatter[float32](p, along.Scattering{3, 300, 5}, along.Scattering{40, 200, 2})
		testBadIndices(p, 3)
	})
}

func TestLongOperationsAreCut(t *testing.T) {
	dev := cltest.Cutting(t, 50)
	for _, settings := range []schedule.Settings{"schedule=gpu", "schedule=cpu"} {
		p := on(t, dev, settings)
		cltest.CheckCuts(t, func(scale int) {
			testCumsum[float32](p, along.Shape{scale * 16, 3000, 1})
			testSort[float32](p, [3]int{scale * 16, 2000, 5}, [3]int{scale * 40, 200, 200})
			testTake[float32](p, along.Shape{scale * 400, 20, 4})
		})
	}
}
