package cl_test

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

//go:embed testdata/images.cl
var imageSource string

func imageKernels(t *testing.T) (*cl.Device, *cl.Program) {
	dev := cltest.Device(t)
	if !dev.Info().Images {
		t.Skip("the device has no images")
	}
	return dev, must(dev.Build(t.Context(), imageSource, cl.WithFileName("images.cl")))(t)
}

func newImage[T cl.Sample](t *testing.T, dev *cl.Device, width, height, channels int) *cl.Image[T] {
	t.Helper()
	image, err := cl.NewImage[T](t.Context(), dev, width, height, channels)
	if errors.Is(err, errors.ErrUnsupported) && channels != 4 {
		t.Skip(err)
	}
	check(t, err)
	t.Cleanup(func() { check(t, image.Close()) })
	return image
}

// sampleAt returns four channels for each point, given as x and y in turn.
func sampleAt(t *testing.T, image cl.Memory, how cl.Sampling, points ...float32) []float32 {
	t.Helper()
	dev, program := imageKernels(t)
	q, sampler := dev.Queue(), must(cl.NewSampler(dev, how))(t)
	n := len(points) / 2
	out := cltest.Guarded[float32](t, q, 4*n)
	must(program.Launch(q, "sample", cl.Range1D(n).Group(1), out, image, sampler, upload(t, q, points...)))(t)
	check(t, sampler.Close())
	return download(t, q, out)
}

func wantNear(t *testing.T, got []float32, tolerance float64, want ...float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= tolerance) {
			t.Errorf("got %v, want %v", got, want)
			return
		}
	}
}

// roundTrip takes samples through an image by all four ways.
func roundTrip[T cl.Sample](t *testing.T, dev *cl.Device, channels int) {
	q, ctx := dev.Queue(), t.Context()
	samples := ramp[T](5 * 3 * channels)
	first, second := newImage[T](t, dev, 5, 3, channels), newImage[T](t, dev, 5, 3, channels)
	between, out := cltest.Guarded[T](t, q, len(samples)), make([]T, len(samples))
	check(t, first.Write(ctx, q, samples))
	_, err := first.CopyTo(q, between)
	if errors.Is(err, errors.ErrUnsupported) && dev.Info().Kind == cl.Emulator {
		check(t, first.Download(ctx, q, out))
		wantValues(t, out, samples...)
		return
	}
	check(t, err)
	must(second.CopyFrom(q, between))(t)
	check(t, second.Download(ctx, q, out))
	wantValues(t, download(t, q, between), samples...)
	wantValues(t, out, samples...)
}

// formats tests a sample type, whose value one stands for 1.
func formats[T cl.Sample](t *testing.T, one float64) {
	dev, program := imageKernels(t)
	q := dev.Queue()
	for _, channels := range []int{1, 2, 4} {
		t.Run(fmt.Sprintf("%d of %T", channels, T(0)), func(t *testing.T) {
			roundTrip[T](t, dev, channels)
			image, samples := newImage[T](t, dev, 3, 2, channels), ramp[T](6*channels)
			check(t, image.Write(t.Context(), q, samples))
			want := []float64{0, 0, 0, 1}
			for c := range channels {
				want[c] = float64(4*channels+c) / one // pixel (1, 1)
			}
			wantNear(t, sampleAt(t, image, cl.Sampling{}, 1.5, 1.5), 1e-7, want...)

			must(program.Launch(q, "paint", cl.Range2D(3, 2), image))(t)
			check(t, image.Download(t.Context(), q, samples))
			colour := []float64{0.2 * one, 0.4 * one, 0, one} // integers saturate
			if one == 1 {
				colour[2], colour[3] = -1, 2
			}
			for c := range channels {
				if got := float64(samples[4*channels+c]); math.Abs(got-colour[c]) > 1e-7 {
					t.Errorf("channel %d was painted %v, want %v", c, got, colour[c])
				}
			}
		})
	}
}

func TestImageFormats(t *testing.T) {
	formats[uint8](t, 255)
	formats[uint16](t, 65535)
	formats[float32](t, 1)
}

// The values come from the formulas of section 8.2 of the OpenCL 1.2
// specification. Weights are multiples of a quarter, which any hardware holds.
func TestSamplers(t *testing.T) {
	dev, _ := imageKernels(t)
	image := newImage[float32](t, dev, 4, 2, 4)
	var samples []float32
	for _, value := range []float32{1, 2, 4, 8, 16, 32, 64, 128} {
		samples = append(samples, value, value, value, value)
	}
	check(t, image.Write(t.Context(), dev.Queue(), samples))
	for _, c := range []struct {
		addressing cl.Addressing
		filter     cl.Filter
		x, y       float32 // in pixels
		want       float64
	}{
		{cl.Unchecked, cl.Nearest, 2.75, 1.25, 64},
		{cl.Unchecked, cl.Linear, 1.5, 0.75, 0.75*2 + 0.25*32},
		{cl.ClampToEdge, cl.Nearest, -1.5, 0.5, 1},
		{cl.ClampToEdge, cl.Nearest, 5.5, 7.5, 128},
		{cl.ClampToEdge, cl.Linear, 2, 1, (2 + 4 + 32 + 64) / 4.0},
		{cl.ClampToEdge, cl.Linear, 1.75, 0.5, 0.75*2 + 0.25*4},
		{cl.ClampToEdge, cl.Linear, 4, 0.5, 8},
		{cl.ClampToZero, cl.Nearest, -0.5, 0.5, 0},
		{cl.ClampToZero, cl.Nearest, 3.5, 0.5, 8},
		{cl.ClampToZero, cl.Linear, 4, 0.5, 8 / 2.0},
		{cl.Repeat, cl.Nearest, -1.5, 0.5, 4},
		{cl.Repeat, cl.Nearest, 5.5, 3.5, 32},
		{cl.Repeat, cl.Linear, 4, 0.5, (8 + 1) / 2.0},
		{cl.MirroredRepeat, cl.Nearest, -1.5, 0.5, 2},
		{cl.MirroredRepeat, cl.Nearest, 5.5, 3.5, 4},
		{cl.MirroredRepeat, cl.Linear, 5, 0.5, (8 + 4) / 2.0},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			if c.addressing == cl.Unchecked && c.filter == cl.Linear && dev.Info().Kind == cl.Emulator {
				t.Skip("Oclgrind reads zeros with this sampler, even inside the image")
			}
			how := cl.Sampling{Addressing: c.addressing, Filter: c.filter, Normalized: true}
			wantNear(t, sampleAt(t, image, how, c.x/4, c.y/2), 1e-5, c.want, c.want, c.want, c.want)
			if how.Normalized = false; c.addressing == cl.Repeat || c.addressing == cl.MirroredRepeat {
				wantError(t, errorOf(cl.NewSampler(dev, how)), cl.ErrArgument, "normalised")
			} else {
				wantNear(t, sampleAt(t, image, how, c.x, c.y), 1e-5, c.want, c.want, c.want, c.want)
			}
		})
	}
}

func TestWrongUseOfImages(t *testing.T) {
	dev, program := imageKernels(t)
	q, ctx := dev.Queue(), t.Context()
	wantError(t, errorOf(cl.NewImage[uint8](ctx, dev, 2, 2, 3)), cl.ErrArgument, "not 3")
	wantError(t, errorOf(cl.NewImage[uint8](ctx, dev, 0, 2, 4)), cl.ErrArgument, "0x2")
	wantError(t, errorOf(cl.NewImage[uint8](ctx, dev, dev.Info().MaxImageSize[0]+1, 1, 4)), cl.ErrArgument)
	wantError(t, errorOf(cl.NewSampler(dev, cl.Sampling{Filter: 9})), cl.ErrArgument)

	image, b := newImage[float32](t, dev, 2, 2, 4), cltest.Guarded[float32](t, q, 4)
	wantError(t, image.Write(ctx, q, make([]float32, 15)), cl.ErrArgument, "15 samples")
	wantError(t, errorOf(image.CopyFrom(q, b)), cl.ErrArgument, "4 samples")
	launch := func(image, sampler any) error {
		return errorOf(program.Launch(q, "sample", cl.Range1D(1), b, image, sampler, b))
	}
	sampler := must(cl.NewSampler(dev, cl.Sampling{}))(t)
	wantError(t, launch(b, sampler), cl.ErrArgument, "wanted an image2d_t")
	wantError(t, launch(image, uint64(1)), cl.ErrArgument, "wanted a sampler")
	wantError(t, launch(image, (*cl.Sampler)(nil)), cl.ErrArgument, "nil")
	wantError(t, launch(image, must(cl.NewSampler(ownDevice(t), cl.Sampling{}))(t)), cl.ErrArgument, "another device")
	check(t, sampler.Close())
	wantError(t, launch(image, sampler), cl.ErrClosed, "sampler")
}

// errorOfCopy is errorOf for a copy between an image and a buffer, which a device may refuse.
func errorOfCopy(_ *cl.Event, err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// twoPixels returns an image that is two pixels wide, in which the last pixel is given.
func twoPixels[T cl.Sample](t *testing.T, dev *cl.Device, depth int, integer bool, last ...T) *cl.Image[T] {
	t.Helper()
	image, err := cl.AllocImage[T](t.Context(), dev, cl.ImageSpec{Width: 2, Height: 1, Depth: depth, Channels: 4, Integer: integer})
	if errors.Is(err, errors.ErrUnsupported) && !integer {
		t.Skip(err)
	}
	check(t, err)
	t.Cleanup(func() { check(t, image.Close()) })
	check(t, image.Write(t.Context(), dev.Queue(), append(make([]T, 8*max(depth, 1)-len(last)), last...)))
	return image
}

// integerImages takes values up to most through images of an unsigned and a signed type.
func integerImages[U, S, Scaled cl.Sample](t *testing.T, most S, one Scaled) {
	dev, program := imageKernels(t)
	q, out := dev.Queue(), cltest.Guarded[float32](t, dev.Queue(), 4)
	negated, magnitudes := twoPixels[S](t, dev, 0, true), twoPixels[U](t, dev, 0, true)
	args := []any{out, twoPixels(t, dev, 0, true, 1, 2, 3, U(most)), twoPixels(t, dev, 3, true, -most, 5, 6, 7),
		twoPixels(t, dev, 0, false, one, 0, -one, one), negated, magnitudes}
	must(program.Launch(q, "kinds", cl.Range1D(1).Group(1), args...))(t)
	signed, unsigned := make([]S, 8), make([]U, 8)
	check(t, errors.Join(negated.Download(t.Context(), q, signed), magnitudes.Download(t.Context(), q, unsigned)))
	wantValues(t, []S{-signed[4], -signed[5], -signed[6], -signed[7]}, 1, 2, 3, most)
	wantValues(t, unsigned[4:], U(most), 5, 6, 7)
	wantNear(t, download(t, q, out), 1e-6, 1, 0, -1, 1)

	for _, c := range []struct {
		index int
		image any
		want  string
	}{
		{1, args[3], "the kernel uses read_imageui"},
		{1, negated, "the image is one for read_imagei"},
		{2, negated, "wanted an image3d_t, got an image2d_t"},
		{2, twoPixels[U](t, dev, 3, true), "the kernel uses read_imagei"},
		{3, magnitudes, "the kernel uses read_imagef"},
		{4, args[2], "wanted an image2d_t"},
		{5, args[3], "write_imageui"},
	} {
		wrong := slices.Clone(args)
		wrong[c.index] = c.image
		wantError(t, errorOf(program.Launch(q, "kinds", cl.Range1D(1).Group(1), wrong...)), cl.ErrArgument, c.want)
	}
}

func TestIntegerImagesAndVolumes(t *testing.T) {
	t.Run("32 bits", func(t *testing.T) { integerImages[uint32, int32, float32](t, math.MaxInt32, 1) })
	t.Run("16 bits", func(t *testing.T) { integerImages[uint16, int16, int16](t, math.MaxInt16, math.MaxInt16) })
	t.Run("8 bits", func(t *testing.T) { integerImages[uint8, int8, int8](t, math.MaxInt8, math.MaxInt8) })
	dev, _ := imageKernels(t)
	wantError(t, errorOf(cl.AllocImage[float32](t.Context(), dev, cl.ImageSpec{Width: 1, Height: 1, Channels: 4, Integer: true})), cl.ErrArgument, "Integer")
	wantError(t, errorOf(cl.AllocImage[uint8](t.Context(), dev, cl.ImageSpec{Width: 1, Height: 1, Depth: -1, Channels: 4})), cl.ErrArgument, "1x1x-1")
}
