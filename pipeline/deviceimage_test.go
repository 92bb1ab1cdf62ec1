package pipeline_test

import (
	"errors"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func newOn(t *testing.T, dev *cl.Device, shape imageops.Shape) *pipeline.DeviceImage {
	t.Helper()
	return closeAtEnd(t, must(pipeline.NewDeviceImage(t.Context(), dev, shape))(t))
}

func errorOf[T any](_ T, err error) error { return err }

func TestRunChecksItsArguments(t *testing.T) {
	ctx, dev, other := t.Context(), cltest.Device(t), ownDevice(t)
	q, shape, p := dev.Queue(), shapeOf(8, 6, 1, u8), chainOf(t, "gain:2")
	run, src, dst, closed := runnerOn(t, dev, p), newOn(t, dev, shape), newOn(t, dev, shape), newOn(t, dev, shape)
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	alias := closeAtEnd(t, must(pipeline.FromBuffer(closeAtEnd(t, must(pipeline.Buffer[uint8](src))(t)), 8, 6, 1))(t))
	for name, c := range map[string]struct{ got, want error }{
		"no queue":           {errorOf(run.Run(ctx, nil, dst, src)), cl.ErrArgument},
		"no destination":     {errorOf(run.Run(ctx, q, nil, src)), cl.ErrArgument},
		"no source":          {errorOf(run.Run(ctx, q, dst, nil)), cl.ErrArgument},
		"a zero image":       {errorOf(run.Run(ctx, q, dst, &pipeline.DeviceImage{})), cl.ErrArgument},
		"in place":           {errorOf(run.Run(ctx, q, src, src)), cl.ErrArgument},
		"the same memory":    {errorOf(run.Run(ctx, q, alias, src)), cl.ErrArgument},
		"a foreign queue":    {errorOf(run.Run(ctx, other.Queue(), dst, src)), cl.ErrArgument},
		"a foreign image":    {errorOf(run.Run(ctx, q, dst, newOn(t, other, shape))), cl.ErrArgument},
		"on the host":        {errorOf(p.OnHost().Run(ctx, q, dst, src)), cl.ErrArgument},
		"another size":       {errorOf(run.Run(ctx, q, newOn(t, dev, shapeOf(6, 8, 1, u8)), src)), imageops.ErrShape},
		"another depth":      {errorOf(run.Run(ctx, q, newOn(t, dev, shapeOf(8, 6, 1, u16)), src)), imageops.ErrShape},
		"closed source":      {errorOf(run.Run(ctx, q, dst, closed)), cl.ErrClosed},
		"closed destination": {errorOf(run.Run(ctx, q, closed, src)), cl.ErrClosed},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestDeviceImagesCheckTheirArguments(t *testing.T) {
	ctx, dev := t.Context(), cltest.Device(t)
	q, img := dev.Queue(), noise(shapeOf(8, 6, 1, u8), 1)
	m, samples := newOn(t, dev, img.Shape), closeAtEnd(t, must(cl.Alloc[uint16](ctx, dev, 48))(t))
	var none *pipeline.DeviceImage
	for name, c := range map[string]struct{ got, want error }{
		"no device":         {errorOf(pipeline.NewDeviceImage(ctx, nil, img.Shape)), cl.ErrArgument},
		"no shape":          {errorOf(pipeline.NewDeviceImage(ctx, dev, imageops.Shape{})), imageops.ErrShape},
		"too large":         {errorOf(pipeline.NewDeviceImage(ctx, dev, shapeOf(1<<18, 1<<18, 4, f32))), cl.ErrOutOfMemory},
		"upload, no queue":  {errorOf(pipeline.Upload(ctx, nil, img)), cl.ErrArgument},
		"upload, no image":  {errorOf(pipeline.Upload(ctx, q, nil)), imageops.ErrShape},
		"no buffer":         {errorOf(pipeline.FromBuffer[uint8](nil, 8, 6, 1)), imageops.ErrShape},
		"a short buffer":    {errorOf(pipeline.FromBuffer(samples, 8, 6, 3)), imageops.ErrShape},
		"negative sides":    {errorOf(pipeline.FromBuffer(samples, -8, -6, 1)), imageops.ErrShape},
		"another type":      {errorOf(pipeline.Buffer[float32](m)), imageops.ErrShape},
		"buffer of nil":     {errorOf(pipeline.Buffer[uint8](none)), imageops.ErrShape},
		"write, other size": {m.Write(ctx, q, noise(shapeOf(6, 8, 1, u8), 1)), imageops.ErrShape},
		"write, no queue":   {m.Write(ctx, nil, img), cl.ErrArgument},
		"write to nil":      {none.Write(ctx, q, img), imageops.ErrShape},
		"download of nil":   {errorOf(none.Download(ctx, q)), imageops.ErrShape},
		"close of nil":      {none.Close(), nil},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestAResultFeedsAKernelAndTheNextPipeline(t *testing.T) {
	ctx, dev := t.Context(), cltest.Device(t)
	q, in := dev.Queue(), draw(shapeOf(20, 3, 1, u8), func(x, y, _ int) float64 { return float64(x+y) / 255 })
	src, doubled, dst := closeAtEnd(t, must(pipeline.Upload(ctx, q, in))(t)), newOn(t, dev, in.Shape), newOn(t, dev, in.Shape)
	must(runnerOn(t, dev, chainOf(t, "gain:2")).Run(ctx, q, doubled, src))(t)

	// The memory outlives the image that it came from.
	samples := closeAtEnd(t, must(pipeline.Buffer[uint8](doubled))(t))
	if err := doubled.Close(); err != nil {
		t.Fatal(err)
	}
	program := must(dev.Build(ctx, "kernel void add_one(global uchar *v) { v[get_global_id(0)] += 1; }"))(t)
	must(program.Launch(q, "add_one", cl.Range1D(samples.Len()), samples))(t)

	next := closeAtEnd(t, must(pipeline.FromBuffer(samples, 20, 3, 1))(t))
	must(runnerOn(t, dev, chainOf(t, "gain:3")).Run(ctx, q, dst, next))(t)
	expectStored(t, "three steps", must(dst.Download(ctx, q))(t), 0, func(x, y, _ int) float64 { return float64(3 * (2*(x+y) + 1)) })
}

// An opaque image takes kernels that never read alpha, so the note that it is
// opaque must go whenever its samples may have changed.
func TestChangedAlphaIsSeen(t *testing.T) {
	ctx, dev := t.Context(), cltest.Device(t)
	q, shape, p := dev.Queue(), shapeOf(20, 9, 2, u8), chainOf(t, "box")
	run, opaque, varied := runnerOn(t, dev, p), opaqueNoise(shape, 1), noise(shape, 2)
	upload := func(img *imageops.Image) *pipeline.DeviceImage {
		return closeAtEnd(t, must(pipeline.Upload(ctx, q, img))(t))
	}
	bufferOf := func(m *pipeline.DeviceImage) *cl.Buffer[uint8] {
		return closeAtEnd(t, must(pipeline.Buffer[uint8](m))(t))
	}

	for name, change := range map[string]func(m *pipeline.DeviceImage) error{
		"Write":  func(m *pipeline.DeviceImage) error { return m.Write(ctx, q, varied) },
		"Buffer": func(m *pipeline.DeviceImage) error { return bufferOf(m).Write(ctx, q, varied.Pix) },
		"Run":    func(m *pipeline.DeviceImage) error { return errorOf(run.Run(ctx, q, m, upload(varied))) },
		"Write, but for the last pixel": func(m *pipeline.DeviceImage) error {
			return m.Write(ctx, q, withSample(opaque, 19, 8, 1, 0))
		},
		"a buffer kept past an opaque Write": func(m *pipeline.DeviceImage) error {
			kept := bufferOf(m)
			return errors.Join(m.Write(ctx, q, opaque), kept.Write(ctx, q, varied.Pix))
		},
		"a buffer kept past an opaque Run": func(m *pipeline.DeviceImage) error {
			kept := bufferOf(m)
			return errors.Join(errorOf(run.Run(ctx, q, m, upload(opaque))), kept.Write(ctx, q, varied.Pix))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, dst := upload(opaque), newOn(t, dev, shape)
			for range 2 { // before the change, and after it
				must(run.Run(ctx, q, dst, m))(t)
				expectVerified(t, p, must(m.Download(ctx, q))(t), must(dst.Download(ctx, q))(t))
				if err := change(m); err != nil {
					t.Fatal(err)
				}
			}
		})
	}

	// A border of zeros makes an opaque image's edges transparent for the next pipeline.
	faded, dst := newOn(t, dev, shape), newOn(t, dev, shape)
	must(runnerOn(t, dev, p.WithBorder(zero)).Run(ctx, q, faded, upload(opaque)))(t)
	must(run.Run(ctx, q, dst, faded))(t)
	expectVerified(t, p, must(faded.Download(ctx, q))(t), must(dst.Download(ctx, q))(t))
}
