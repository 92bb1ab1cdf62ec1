package bench

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/terrain"
)

// terrainCase says which map is made, and where it ends up.
type terrainCase struct {
	small    bool // a side of 1025, where launches count for more than memory does
	download bool // into pinned memory
	erode    bool
	growth   bool // beside the eroded map for n − 1
}

// levels returns the n of the largest map whose side is at most Dim + 1.
func (c terrainCase) levels(config Config) int {
	limit := 15
	switch {
	case c.small:
		limit = 10
	case c.erode && config.onCPU():
		limit = erodedOnCPU
	case c.erode:
		limit = erodedOnGPU
	}
	return min(max(bits.Len(uint(config.Dim))-1, 1), limit)
}

// terrainBenchmark sets a large map on a GPU against a copy of it, and any
// other against the Go form on one core.
type terrainBenchmark struct {
	terrain   *terrain.Terrain
	want, got []float32

	q        *cl.Queue // nil on the host, as is the memory below
	dst, src *cl.Buffer[float32]
	pinned   *cl.Pinned[float32]

	baseline baseline
}

func newTerrainBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &terrainBenchmark{q: config.queue()}
	if c.terrain.erode {
		b.terrain, err = erodedLand(c.terrain.levels(config))
	} else {
		b.terrain, err = terrain.New(c.terrain.levels(config), terrain.WithSeed(7))
	}
	if err != nil {
		return nil, err
	}
	if err := b.load(ctx, config, c.terrain); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *terrainBenchmark) load(ctx context.Context, config Config, c terrainCase) (err error) {
	width, height := b.terrain.Size()
	n := width * height
	if err := hostmem.Check(3 * 4 * float64(n)); err != nil {
		return err
	}
	if config.Device != nil {
		if b.dst, err = cl.Alloc[float32](ctx, config.Device, n); err != nil {
			return err
		}
	}
	if config.Device != nil && c.download {
		if b.pinned, err = cl.NewPinned[float32](ctx, config.Device, n); err != nil {
			return err
		}
	}
	b.want, b.got = make([]float32, n), make([]float32, n)
	if err := b.terrain.GenerateOnHost(ctx, b.want); err != nil {
		return err
	}
	if c.erode {
		return b.loadErodedBaseline(ctx, c, c.levels(config))
	}
	if c.small || config.onCPU() {
		b.baseline.name = "one core"
		b.baseline.time, err = b.timeOneCore(ctx)
		return err
	}
	if b.src, err = cl.Upload(ctx, b.q, b.want); err != nil {
		return err
	}
	b.baseline, err = fastestCopy(ctx, b.q, b.dst, b.src, b.got, b.want)
	return err
}

func (b *terrainBenchmark) timeOneCore(ctx context.Context) (time.Duration, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	call := func() error { return b.terrain.GenerateOnHost(ctx, b.got) }
	if err := call(); err != nil {
		return 0, err
	}
	if err := equalTo(b.want)(ctx, b.got); err != nil {
		return 0, fmt.Errorf("one core makes another map than all do: %w", err)
	}
	return timing.Measure(ctx, nil, call)
}

func (b *terrainBenchmark) Close() error {
	return errors.Join(closeIfMade(b.dst), closeIfMade(b.src), closeIfMade(b.pinned))
}

func (b *terrainBenchmark) run(ctx context.Context, result *Result) (err error) {
	call := func() error { return b.terrain.GenerateOnHost(ctx, b.got) }
	if b.q != nil {
		call = func() error {
			_, err := b.terrain.Generate(ctx, b.q, b.dst)
			if err == nil && b.pinned != nil {
				_, err = b.dst.DownloadPinned(b.q, 0, b.pinned, len(b.want))
			}
			return err
		}
		if result.Memory, err = b.checkAndWeigh(ctx, call); err != nil {
			return err
		}
	}
	if err := b.baseline.timeBeside(ctx, b.q, call, result); err != nil {
		return err
	}
	width, height := b.terrain.Size()
	result.Shape = fmt.Sprintf("%d×%d float32", width, height)
	result.Rate, result.Unit = float64(len(b.want))/result.Seconds/1e6, "Mpoints/s"
	result.Bytes = 4 * float64(len(b.want))
	return nil
}

// checkAndWeigh checks one call, and returns the device memory that it took as
// a multiple of the map. Scratch memory is seen because the pool starts empty
// and keeps what is given back.
func (b *terrainBenchmark) checkAndWeigh(ctx context.Context, call func() error) (float64, error) {
	dev := b.q.Device()
	if err := errors.Join(dev.Pool().SetLimit(0), b.q.Finish(ctx), dev.Pool().SetLimit(dev.Info().GlobalMemory/4)); err != nil {
		return 0, err
	}
	before, scratch := dev.Stats().LiveBytes, int64(0)
	weighed := func() error {
		err := call()
		scratch = max(dev.Stats().LiveBytes-before, 0)
		return err
	}
	err := checkOnDevice(ctx, b.q, b.dst, b.got, weighed, equalTo(b.want))
	if err == nil && b.pinned != nil {
		err = b.pinned.Use(ctx, func(values []float32) error { return equalTo(b.want)(ctx, values) })
	}
	return 1 + float64(scratch)/(4*float64(len(b.want))), err
}
