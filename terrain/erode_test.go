package terrain

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// maps are all that a Terrain gives. The flow is empty for a tile.
type maps struct{ heights, flow, normals grid }

const testSpacing = 0.05

func newMaps(land *Terrain) maps {
	w := land.window
	m := maps{heights: grid{w, make([]float32, w.points())}, normals: grid{window{width: 4 * w.width, height: w.height}, make([]float32, 4*w.points())}}
	if !land.isTile {
		m.flow = grid{w, make([]float32, w.points())}
	}
	return m
}

func mapsOnHost(t *testing.T, land *Terrain) maps {
	t.Helper()
	m := newMaps(land)
	must(t, land.GenerateWithFlowOnHost(t.Context(), m.heights.heights, m.flow.heights))
	must(t, land.NormalsOnHost(t.Context(), m.normals.heights, m.heights.heights, testSpacing))
	return m
}

func checkMapsOnDevice(ctx context.Context, t *testing.T, dev *cl.Device, name string, land *Terrain) {
	t.Helper()
	q, got, want := dev.Queue(), newMaps(land), mapsOnHost(t, land)
	heights, normals := cltest.Guarded[float32](t, q, land.window.points()), cltest.Guarded[float32](t, q, 4*land.window.points())
	var flow *cl.Buffer[float32]
	if !land.isTile {
		flow = cltest.Guarded[float32](t, q, land.window.points())
	}
	_, err := land.GenerateWithFlow(ctx, q, heights, flow)
	must(t, err)
	_, err = land.Normals(ctx, q, normals, heights, testSpacing)
	must(t, errors.Join(err, heights.Download(ctx, q, got.heights.heights), normals.Download(ctx, q, got.normals.heights)))
	if flow != nil {
		must(t, flow.Download(ctx, q, got.flow.heights))
	}
	same(t, name+", heights", got.heights, want.heights.at)
	same(t, name+", flow", got.flow, want.flow.at)
	same(t, name+", normals", got.normals, want.normals.at)
}

// withGaps returns land in metres, with a hole, lone gaps and a spike.
func withGaps(t *testing.T, width, height int) []float32 {
	heights := onHost(t, describe(t, 8, WithCrop(width, height), WithCorners(900, 1500, 400, 1100), WithAmplitude(700))).heights
	for i := range heights {
		if x, y := i%width, i/width; x > width/2 && x < width*3/4 && y > height/2 || i%97 == 5 {
			heights[i] = float32(math.NaN())
		}
	}
	heights[1], heights[width+1] = float32(math.Inf(-1)), 1e9
	return heights
}

func from(t *testing.T, heights []float32, width int, options ...Option) *Terrain {
	t.Helper()
	land, err := From(heights, width, options...)
	must(t, err)
	return land
}

func TestErosionOnDevicesMatchesGo(t *testing.T) {
	lands := map[string]*Terrain{
		"one point":  describe(t, 1, WithCrop(1, 1), WithErosion(1)),
		"tiny wrap":  describe(t, 1, WithWrap(), WithErosion(1)),
		"level":      describe(t, 3, WithAmplitude(0), WithErosion(1)),
		"huge":       describe(t, 5, WithAmplitude(1e30), WithRoughness(1), WithErosion(1)),
		"island":     describe(t, 9, WithCrop(271, 80), WithIsland(), WithRidges(), WithWarp(0.7), WithErosion(0.6), WithPin(99, 40, 1)),
		"wrap":       describe(t, 7, WithWrap(), WithRidges(), WithErosion(1), WithPin(1, 126, 2)),
		"flow alone": describe(t, 7, WithCrop(113, 31), WithSea(0.4)),
		"tile":       describe(t, 6, WithTile(math.MinInt32, 77), WithFeatureSize(1<<30), WithWarp(1), WithAmplitude(1e-9)),
		"gaps":       from(t, withGaps(t, 150, 47), 150, WithErosion(0.4)),
		"gaps, wrap": from(t, withGaps(t, 135, 18), 135, WithErosion(0.4), WithWrap(), WithSea(0.1)),
	}
	dev := cltest.Device(t)
	for _, layout := range []schedule.Settings{"schedule=gpu", "schedule=cpu"} {
		for name, land := range lands {
			checkMapsOnDevice(schedule.With(t.Context(), layout), t, dev, string(layout)+", "+name, land)
		}
	}
}

// A change here changes the maps that users have made from their seeds.
func TestStoredChecksumsOfErosion(t *testing.T) {
	for want, land := range map[string]*Terrain{
		"b7608b1f5dfaccfde7b6b613": describe(t, 7, WithSeed(7), WithErosion(0.5)),
		"1b8710f01e34d99583c18d82": describe(t, 7, WithIsland(), WithRidges(), WithWarp(0.3), WithErosion(0.05), WithPin(60, 70, 1)),
	} {
		m, hash := mapsOnHost(t, land), sha256.New()
		must(t, binary.Write(hash, binary.LittleEndian, slices.Concat(m.heights.heights, m.flow.heights, m.normals.heights)))
		if got := fmt.Sprintf("%x", hash.Sum(nil)[:12]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErosionIsCut(t *testing.T) {
	dev := cltest.Cutting(t, 20)
	cltest.CheckCuts(t, func(scale int) {
		checkMapsOnDevice(t.Context(), t, dev, "cut", describe(t, 9, WithCrop(260, 24*scale), WithRidges(), WithErosion(0.5)))
	})
}

func TestErosionHasNoRaces(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		ctx := schedule.With(t.Context(), "schedule=gpu,terrain.erode_cols=4,terrain.erode_rows=2")
		checkMapsOnDevice(ctx, t, dev, "gaps", from(t, withGaps(t, 67, 3), 67, WithErosion(1), WithWrap()))
		checkMapsOnDevice(ctx, t, dev, "tile", describe(t, 3, WithTile(1, 2), WithRidges(), WithWarp(1)))
	})
}

func TestErosionReportsAndStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reports []float64
	land := describe(t, 7, WithErosion(0.5), WithProgress(func(done float64) {
		if reports = append(reports, done); done > 0.5 {
			cancel()
		}
	}))
	if err := land.GenerateOnHost(ctx, make([]float32, land.window.points())); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if !slices.IsSorted(reports) || slices.Max(reports) > 0.6 {
		t.Errorf("the reports were %v", reports)
	}
}
