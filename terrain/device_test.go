package terrain

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(t testing.TB, n int, options ...Option) *Terrain {
	t.Helper()
	land, err := New(n, options...)
	must(t, err)
	return land
}

func onHost(t testing.TB, land *Terrain) grid {
	t.Helper()
	g := grid{land.window, make([]float32, land.window.points())}
	for i := range g.heights {
		g.heights[i] = dtype.Poison[float32]()
	}
	must(t, land.GenerateOnHost(t.Context(), g.heights))
	return g
}

func onDevice(ctx context.Context, t testing.TB, dev *cl.Device, land *Terrain) grid {
	t.Helper()
	g := grid{land.window, make([]float32, land.window.points())}
	buffer := cltest.Guarded[float32](t, dev.Queue(), len(g.heights))
	_, err := land.Generate(ctx, dev.Queue(), buffer)
	must(t, err)
	must(t, buffer.Download(ctx, dev.Queue(), g.heights))
	return g
}

func (g grid) at(x, y int) float32 { return g.heights[y*g.width+x] }

// same compares the bits of each point of got with those that want gives.
func same(t testing.TB, name string, got grid, want func(x, y int) float32) {
	t.Helper()
	for y := range got.height {
		for x, height := range got.row(y) {
			if math.Float32bits(height) != math.Float32bits(want(x, y)) {
				t.Fatalf("%s: the point %d,%d of %d × %d is %v, want %v", name, x, y, got.width, got.height, height, want(x, y))
			}
		}
	}
}

type variant struct {
	name    string
	n       int
	options []Option
}

var variants = []variant{
	{"smallest", 1, nil},
	{"one point", 3, []Option{WithCrop(1, 1)}},
	{"plain", 6, []Option{WithSeed(1<<63 + 5)}},
	{"corners", 5, []Option{WithCorners(1, -2, 30, 0.4), WithRoughness(1)}},
	{"no amplitude", 6, []Option{WithCorners(1e-20, 0, -1e-20, 1e-40), WithAmplitude(0)}},
	{"extreme heights", 5, []Option{WithAmplitude(1e30), WithRoughness(1), WithPinRadius(3, 3, -1e30, 1<<24), WithPin(9, 9, 1e30)}},
	{"wrap", 6, []Option{WithWrap(), WithPin(1, 62, 3), WithPinRadius(64, 5, -1, 32)}},
	{"thin crop", 15, []Option{WithCrop(131, 3), WithAmplitude(1e-9), WithRoughness(0)}},
	{"odd tile", 7, []Option{WithTile(-3, 5), WithCrop(128, 32), WithFeatureSize(1 << 30), WithPinRadius(-390, 150, 2, 40.5)}},
	{"small features", 6, []Option{WithTile(math.MaxInt32, math.MinInt32), WithFeatureSize(2)}},
}

// staged makes even a small map start from stored levels.
const staged = "terrain.direct=64,terrain.levels=2"

func TestDevicesMatchGo(t *testing.T) {
	dev := cltest.Device(t)
	all := append([]variant{
		{"many tiles", 11, nil},
		{"tile edges", 11, []Option{WithCrop(1024, 64)}},
		{"primes", 11, []Option{WithCrop(1031, 67), WithTile(1, -1), WithFeatureSize(8)}},
		{"stored levels", 12, []Option{WithCrop(4097, 1400)}},
	}, variants...)
	layouts := []schedule.Settings{"schedule=gpu", "schedule=cpu"}
	if cltest.Full() {
		layouts = append(layouts, "schedule=gpu,terrain.group=1,terrain.cols=16,terrain.rows=16,terrain.run=8,terrain.coarse_run=8",
			"schedule=gpu,terrain.group=64,terrain.cols=1024,terrain.rows=64,terrain.run=1,terrain.coarse_run=1")
	}
	for _, v := range all {
		for _, algorithm := range []Option{{}, WithAlgorithm(TriangleEdge)} {
			land := describe(t, v.n, append([]Option{algorithm}, v.options...)...)
			want := onHost(t, land)
			for _, layout := range layouts {
				stagings := []schedule.Settings{"", staged, "terrain.direct=64,terrain.levels=1"}
				if len(want.heights) > 1<<20 {
					stagings = stagings[:1]
				}
				for _, staging := range stagings {
					settings := layout + "," + staging
					t.Run(v.name, func(t *testing.T) {
						same(t, string(settings), onDevice(schedule.With(t.Context(), settings), t, dev, land), want.at)
					})
				}
			}
		}
	}
}

func TestLargeMapsAreCut(t *testing.T) {
	dev := cltest.Cutting(t, 20)
	for _, layout := range []schedule.Settings{"schedule=gpu", "schedule=cpu"} {
		cltest.CheckCuts(t, func(scale int) {
			land := describe(t, 11, WithCrop(1031, 67*scale), WithPinRadius(500, 30, 2, 400))
			same(t, string(layout), onDevice(schedule.With(t.Context(), layout+","+staged), t, dev, land), onHost(t, land).at)
		})
	}
}

func TestGPUScheduleHasNoRaces(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		for i, v := range variants {
			settings := schedule.Settings("schedule=gpu,terrain.group=32,terrain.cols=64")
			if i%2 == 0 {
				settings += "," + staged
			}
			land := describe(t, v.n, v.options...)
			same(t, v.name, onDevice(schedule.With(t.Context(), settings), t, dev, land), onHost(t, land).at)
		}
	})
}

func TestLargestMap(t *testing.T) {
	dev := cltest.Device(t)
	if !cltest.Full() || dev.Info().Kind != cl.GPU || dev.Info().MaxBuffer < 5<<30 {
		t.Skip("needs CLKIT_TEST_FULL and a large GPU")
	}
	land := describe(t, maxN, WithPin(32767, 32767, 3))
	same(t, "n = 15", onDevice(t.Context(), t, dev, land), onHost(t, land).at)
}

func TestScratchIsSmall(t *testing.T) {
	dev, err := cl.Open(cltest.Device(t).Info().Name)
	must(t, err)
	defer dev.Close()
	land := describe(t, 12)
	buffer, err := cl.Alloc[float32](t.Context(), dev, land.window.points())
	must(t, err)
	_, err = land.Generate(t.Context(), dev.Queue(), buffer)
	must(t, err)
	if ratio := float64(dev.Stats().LiveBytes) / float64(4*buffer.Len()); ratio <= 1 || ratio > 1.01 {
		t.Errorf("the device holds %v × the map", ratio)
	}
}

func TestBadDestinations(t *testing.T) {
	q, land := cltest.Device(t).Queue(), describe(t, 2)
	right, short := cltest.Guarded[float32](t, q, 25), cltest.Guarded[float32](t, q, 24)
	second := func(_ *cl.Event, err error) error { return err }
	for name, err := range map[string]error{
		"short slice":  land.GenerateOnHost(t.Context(), make([]float32, 24)),
		"zero Terrain": new(Terrain).GenerateOnHost(t.Context(), nil),
		"short buffer": second(land.Generate(t.Context(), q, short)),
		"nil buffer":   second(land.Generate(t.Context(), q, nil)),
		"nil queue":    second(land.Generate(t.Context(), nil, right)),
	} {
		if !errors.Is(err, cl.ErrArgument) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{land.GenerateOnHost(cancelled, make([]float32, 25)), second(land.Generate(cancelled, q, right))} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got %v", err)
		}
	}
}
