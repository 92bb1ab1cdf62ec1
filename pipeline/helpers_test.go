package pipeline_test

import (
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

const (
	u8  = imageops.Uint8
	u16 = imageops.Uint16
	f32 = imageops.Float32
	i16 = imageops.Int16
	i32 = imageops.Int32
	u32 = imageops.Uint32

	clamp      = imageops.BorderClamp
	mirror     = imageops.BorderMirror
	reflect101 = imageops.BorderReflect101
	wrap       = imageops.BorderWrap
	zero       = imageops.BorderZero
)

var (
	borders = []imageops.Border{clamp, mirror, reflect101, wrap, zero}
	depths  = []imageops.Depth{u8, u16, f32}
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// must unwraps a result: must(f())(t).
func must[T any](v T, err error) func(fataler) T {
	return func(t fataler) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return v
	}
}

func shapeOf(width, height, channels int, depth imageops.Depth) imageops.Shape {
	return imageops.Shape{Width: width, Height: height, Channels: channels, Depth: depth}
}

// draw returns the image whose samples, as stages see them, are given by value.
func draw(shape imageops.Shape, value func(x, y, c int) float64) *imageops.Image {
	img := &imageops.Image{Shape: shape, Pix: make([]byte, shape.NumBytes())}
	for i := range shape.Width * shape.Height * shape.Channels {
		pixel := i / shape.Channels
		v := float32(value(pixel%shape.Width, pixel/shape.Width, i%shape.Channels))
		dtype.Store(img.Pix, []float32{v}, dtype.ForImages[shape.Depth], i, 1)
	}
	return img
}

// stored returns a sample as it is stored: a level, or a float.
func stored(img *imageops.Image, x, y, c int) float64 {
	i := (y*img.Width+x)*img.Channels + c
	switch img.Depth {
	case u8:
		return float64(img.Pix[i])
	case u16:
		return float64(dtype.Cast[uint16](img.Pix)[i])
	case i16:
		return float64(dtype.Cast[int16](img.Pix)[i])
	case i32:
		return float64(dtype.Cast[int32](img.Pix)[i])
	case u32:
		return float64(dtype.Cast[uint32](img.Pix)[i])
	default:
		return float64(dtype.Cast[float32](img.Pix)[i])
	}
}

// noise returns random samples. Alpha is 0 or 1 in many pixels.
func noise(shape imageops.Shape, seed uint64) *imageops.Image {
	random := rand.New(rand.NewPCG(seed, 1))
	return draw(shape, func(_, _, c int) float64 {
		if shape.HasAlpha() && c == shape.Channels-1 {
			return min(max(2*random.Float64()-0.5, 0), 1)
		}
		return random.Float64()
	})
}

func opaqueNoise(shape imageops.Shape, seed uint64) *imageops.Image {
	random := rand.New(rand.NewPCG(seed, 2))
	return draw(shape, func(_, _, c int) float64 {
		if shape.HasAlpha() && c == shape.Channels-1 {
			return 1
		}
		return random.Float64()
	})
}

// parse reads a chain whose second pictures, named like file:3x16, are noise of
// the given size with those channels and bits.
func parse(t fataler, chain string, width, height int) *pipeline.Pipeline {
	t.Helper()
	return must(pipeline.Parse(chain, pipeline.WithImageReader(func(name string) (image.Image, error) {
		var channels, bits int
		_, err := fmt.Sscanf(name, "%dx%d", &channels, &bits)
		return noise(shapeOf(width, height, channels, depths[bits/16]), 99), err
	})))(t)
}

// runGuarded runs p on the device between guard bands, into poisoned memory.
func runGuarded(ctx context.Context, t *testing.T, dev *cl.Device, p *pipeline.Pipeline, in *imageops.Image) *imageops.Image {
	t.Helper()
	run := must(p.On(dev))(t)
	defer run.Close()
	q := dev.Queue()
	var src *pipeline.DeviceImage
	if in.HasAlpha() && stored(in, 0, 0, in.Channels-1) >= map[imageops.Depth]float64{u8: 255, u16: 65535, f32: 1}[in.Depth] {
		src = must(pipeline.Upload(ctx, q, in))(t) // only an upload can find that an image is opaque
	} else if src = guardedImage(t, q, in.Shape); src.Write(ctx, q, in) != nil {
		t.Fatal("cannot write the input")
	}
	defer src.Close()
	dst := guardedImage(t, q, must(p.Output(in.Shape))(t))
	defer dst.Close()
	must(run.Run(ctx, q, dst, src))(t)
	return must(dst.Download(ctx, q))(t)
}

func guardedImage(t *testing.T, q *cl.Queue, s imageops.Shape) *pipeline.DeviceImage {
	t.Helper()
	n := s.Width * s.Height * s.Channels
	switch s.Depth {
	case u8:
		return must(pipeline.FromBuffer(cltest.Guarded[uint8](t, q, n), s.Width, s.Height, s.Channels))(t)
	case u16:
		return must(pipeline.FromBuffer(cltest.Guarded[uint16](t, q, n), s.Width, s.Height, s.Channels))(t)
	case i16:
		return must(pipeline.FromBuffer(cltest.Guarded[int16](t, q, n), s.Width, s.Height, s.Channels))(t)
	case i32:
		return must(pipeline.FromBuffer(cltest.Guarded[int32](t, q, n), s.Width, s.Height, s.Channels))(t)
	case u32:
		return must(pipeline.FromBuffer(cltest.Guarded[uint32](t, q, n), s.Width, s.Height, s.Channels))(t)
	default:
		return must(pipeline.FromBuffer(cltest.Guarded[float32](t, q, n), s.Width, s.Height, s.Channels))(t)
	}
}

// form runs a pipeline in one of the three ways.
type form func(t *testing.T, p *pipeline.Pipeline, in *imageops.Image) *imageops.Image

// schedules returns those that the device is tested with.
func schedules(t *testing.T) []schedule.Kind {
	if !cltest.TakesCPUForms(cltest.Device(t)) {
		return []schedule.Kind{schedule.GPU}
	}
	return []schedule.Kind{schedule.GPU, schedule.CPU}
}

// eachForm runs test in Go and under both schedules. A CPU's compiler is slow over the GPU's,
// so there it is left to the conformance tests, unless the heavier sweeps are asked for.
func eachForm(t *testing.T, test func(t *testing.T, apply form)) {
	t.Helper()
	t.Run("go", func(t *testing.T) { test(t, onHost) })
	for _, kind := range schedules(t) {
		if kind == schedule.GPU && cltest.Device(t).Info().Kind == cl.CPU && !cltest.Full() {
			continue
		}
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, func(t *testing.T, p *pipeline.Pipeline, in *imageops.Image) *imageops.Image {
				t.Helper()
				return runGuarded(schedule.Force(t.Context(), kind), t, cltest.Device(t), p, in)
			})
		})
	}
}

func onHost(t *testing.T, p *pipeline.Pipeline, in *imageops.Image) *imageops.Image {
	t.Helper()
	return must(p.OnHost().Apply(t.Context(), in))(t)
}
