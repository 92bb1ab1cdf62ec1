package faulttest_test

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
	"github.com/clkit-go/clkit/kernels"
	"github.com/clkit-go/clkit/pipeline"
	"github.com/clkit-go/clkit/terrain"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// ownDevice opens the tests' device again. Its pool keeps nothing, so that what a
// scenario has closed is released.
func ownDevice(t testing.TB) *cl.Device {
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	check(t, err)
	t.Cleanup(func() { check(t, dev.Close()) })
	check(t, dev.Pool().SetLimit(0))
	return dev
}

// A job calls the library on a queue that it has to itself, and returns its result.
type job struct {
	name     string
	settings schedule.Settings
	heavy    bool // only under cltest.Full, for the programs that it compiles
	run      func(ctx context.Context, q *cl.Queue) ([]float32, error)
}

const length = 5000 // of the arrays: more than a tile

type buffer = *cl.Buffer[float32]

// onArrays makes a job of an operation from one array to another of n elements.
func onArrays(n int, operation func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error)) func(context.Context, *cl.Queue) ([]float32, error) {
	values := make([]float32, length)
	for i := range values {
		values[i] = float32(i * 7919 % 101)
	}
	return func(ctx context.Context, q *cl.Queue) ([]float32, error) {
		// Borrowed arrays leave a budget to the operation.
		src, err := cl.Borrow(q.Device(), slices.Clone(values))
		if err != nil {
			return nil, err
		}
		defer src.Close()
		dst, err := cl.Borrow(q.Device(), make([]float32, n))
		if err != nil {
			return nil, err
		}
		defer dst.Close()
		if _, err := operation(ctx, q, dst, src); err != nil {
			return nil, err
		}
		out := make([]float32, n)
		return out, dst.Download(ctx, q, out)
	}
}

var (
	sortInPlace = onArrays(length, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		if _, err := kernels.Sort(ctx, q, src, src); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		return cl.Copy(q, dst, src)
	})
	scan = onArrays(length, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Scan(ctx, q, dst, src)
	})
	sum = onArrays(1, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Sum(ctx, q, dst, src)
	})
	matmul = onArrays(20*20, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Matmul(ctx, q, dst, src, src, 20, length/20, 20)
	})
	stencil = onArrays(length, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Stencil(ctx, q, dst, src, []float32{1, 2, 1}, kernels.BorderClamp)
	})
	transpose = onArrays(length, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Transpose(ctx, q, dst, src, 50, length/50)
	})
	histogram = onArrays(2*16, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		counts, err := cl.Reinterpret[int64](dst)
		if err != nil {
			return nil, err
		}
		defer counts.Close()
		return kernels.Histogram(ctx, q, counts, src, 0, 100)
	})
	land = onArrays(65*65, func(ctx context.Context, q *cl.Queue, dst, _ buffer) (*cl.Event, error) {
		t, err := terrain.New(6, terrain.WithPin(9, 9, 1))
		if err != nil {
			return nil, err
		}
		return t.Generate(ctx, q, dst)
	})
)

func heat(steps int) func(context.Context, *cl.Queue) ([]float32, error) {
	return onArrays(length, func(ctx context.Context, q *cl.Queue, dst, src buffer) (*cl.Event, error) {
		return kernels.Heat(ctx, q, dst, src, steps, 0.25, kernels.BorderClamp, kernels.WithVariant(kernels.Naive))
	})
}

func noise(width, height int, seed uint64) *imageops.Image {
	img := &imageops.Image{Shape: imageops.Shape{Width: width, Height: height, Channels: 1, Depth: imageops.Uint8}, Pix: make([]byte, width*height)}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range img.Pix {
		img.Pix[i] = byte(40 + random.IntN(150))
	}
	return img
}

// parse reads a chain whose second pictures are noise of the given size.
func parse(chain string, width, height int) (*pipeline.Pipeline, error) {
	return pipeline.Parse(chain, pipeline.WithImageReader(func(string) (image.Image, error) { return noise(width, height, 2), nil }))
}

// severalPasses has a second picture, and stops to measure the image.
const severalPasses = "mul(file:second),normalize"

// filter makes a job that applies a chain with a runner of its own.
func filter(chain string) func(context.Context, *cl.Queue) ([]float32, error) {
	return func(ctx context.Context, q *cl.Queue) ([]float32, error) {
		p, err := parse(chain, 40, 30)
		if err != nil {
			return nil, err
		}
		runner, err := p.On(q.Device())
		if err != nil {
			return nil, err
		}
		defer runner.Close()
		out, err := runner.Apply(ctx, noise(40, 30, 1))
		if err != nil {
			return nil, err
		}
		samples := make([]float32, len(out.Pix))
		for i, sample := range out.Pix {
			samples[i] = float32(sample)
		}
		return samples, nil
	}
}

var jobs = []job{
	{"pipeline", "", false, filter(severalPasses)},
	{"pipeline with copies", "memory.shared=0", false, filter(severalPasses)},
	{"pipeline in bands", "memory.shared=0,limit.buffer=2500", false, filter(severalPasses)},
	{"sort", "", false, sortInPlace},
	{"heat", "", false, heat(5)},
	{"terrain", "terrain.direct=64,terrain.levels=2", false, land},
	{"pipeline with tables and scratch", "memory.shared=0", true, filter("median:9,dilate:15,resize:25:20,equalize")},
	{"sort by tiles", "schedule=gpu", true, sortInPlace},
	{"scan", "scan.blocks=1", true, scan},
	{"sum", "", true, sum},
	{"histogram", "", true, histogram},
	{"matmul", "matmul.slab=128", true, matmul},
	{"matmul by tiles", "matmul.slab=128,matmul.thin=1,schedule=gpu", true, matmul},
	{"stencil", "", true, stencil},
	{"transpose", "", true, transpose},
}

// eachJob calls test with a function that runs a job, and requires the result that
// it gave with nothing in its way.
func eachJob(t *testing.T, dev *cl.Device, test func(t *testing.T, run func(context.Context) error)) {
	for _, j := range jobs {
		if j.heavy && !cltest.Full() {
			continue
		}
		t.Run(j.name, func(t *testing.T) {
			want, err := j.once(t.Context(), dev)
			check(t, err)
			test(t, func(ctx context.Context) error {
				got, err := j.once(ctx, dev)
				if err == nil && !slices.Equal(got, want) {
					return fmt.Errorf("%s: %w", j.name, faulttest.ErrWrong)
				}
				return err
			})
		})
	}
}

func (j job) once(ctx context.Context, dev *cl.Device) ([]float32, error) {
	q, err := dev.NewQueue()
	if err != nil {
		return nil, err
	}
	defer func() { go func() { _ = q.Close() }() }() // which waits for its commands
	return j.run(schedule.With(ctx, j.settings), q)
}
