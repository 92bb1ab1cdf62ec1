package bench

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/terrain"
)

// The n of an eroded map on a GPU and elsewhere. One core is timed at the second.
const erodedOnGPU, erodedOnCPU = 12, 10

func erodedLand(n int) (*terrain.Terrain, error) {
	return terrain.New(n, terrain.WithSeed(7), terrain.WithErosion(0.5))
}

func pointsOf(land *terrain.Terrain) int {
	width, height := land.Size()
	return width * height
}

// loadErodedBaseline sets an eroded map for n against one core of Go, which is timed
// on a smaller map and scaled by the points, or against the map for n − 1.
func (b *terrainBenchmark) loadErodedBaseline(ctx context.Context, c terrainCase, n int) error {
	if c.growth {
		n = max(n-1, 1)
	} else {
		n = min(n, erodedOnCPU)
	}
	smaller, err := erodedLand(n)
	if err != nil {
		return err
	}
	onHost := func() error { return smaller.GenerateOnHost(ctx, b.got[:pointsOf(smaller)]) }
	if !c.growth {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		elapsed, err := timing.Batch(ctx, nil, 1, onHost)
		b.baseline = baseline{name: "one core", time: time.Duration(float64(elapsed) * float64(len(b.want)) / float64(pointsOf(smaller)))}
		return err
	}
	b.baseline = baseline{name: fmt.Sprintf("n = %d", n), call: onHost}
	if b.q == nil {
		return nil
	}
	b.src, err = cl.Alloc[float32](ctx, b.q.Device(), pointsOf(smaller))
	b.baseline.call = func() error {
		_, err := smaller.Generate(ctx, b.q, b.src)
		return err
	}
	return err
}
