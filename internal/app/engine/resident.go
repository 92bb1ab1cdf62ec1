package engine

// This file keeps a picture on the device from its decoder, or up to its encoder, so that only
// compressed bytes cross the bus.

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegread"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegwrite"
	"github.com/clkit-go/clkit/pipeline"
)

var (
	earlyFiles = batchOp.Declare(schedule.Setting{Name: "batch.early", Help: "JPEG files that Go may decode while the device is opened, also outside a batch",
		Varies: "1 for each core"})
	residentFiles = batchOp.Declare(schedule.Setting{Name: "batch.resident", Help: "the most files that the device decodes, filters and encodes at a time",
		Default: 8, Min: 1})
)

// residence is what the files that stay on the device share.
type residence struct {
	isOpen atomic.Bool  // the device is, or has failed to open
	early  atomic.Int64 // the JPEG files that have come before that

	compilingEncoder, makingLanes sync.Once
	lanes                         chan *cl.Queue      // has one for each file that may begin; it is nil until it is first used
	room                          *semaphore.Weighted // the bytes of the device's memory
}

// DecodesOnDevice reports whether the device should decode the file. A driver takes as long to
// start as a core to decode a photograph, so the first files do not wait for it.
func (e *Engine) DecodesOnDevice(ctx context.Context, file *imageio.Reader) bool {
	if file.Format() != imageio.JPEG ||
		!e.isOpen.Load() && e.early.Add(1) <= int64(schedule.From(ctx).GetOr(earlyFiles, runtime.GOMAXPROCS(0))) {
		return false
	}
	dev, err := e.Device() // the runner reports that error
	return err == nil && dev.CL != nil && jpegread.Faster(ctx, dev.CL, file)
}

// EncodesOnDevice waits for the device, and reports whether it should encode a JPEG file of that shape.
func (e *Engine) EncodesOnDevice(ctx context.Context, shape imageops.Shape) bool {
	dev, err := e.Device()
	return err == nil && dev.CL != nil && jpegwrite.Faster(ctx, dev.CL, shape)
}

// PrepareEncoder starts to compile JPEG's encoder beside the chain, if the first output will need it.
func (e *Engine) PrepareEncoder(ctx context.Context, shape imageops.Shape) {
	e.compilingEncoder.Do(func() {
		work.Background(ctx, func() (any, error) { // encoding meets an error again
			if dev, _ := e.Device(); e.EncodesOnDevice(ctx, shape) {
				return nil, jpegwrite.Prepare(ctx, dev.CL)
			}
			return nil, nil
		})
	})
}

// OnDevice calls use with a queue of its own, and with 8-bit images of these shapes on the device.
// If it is not done, and there is no error, the device has no room: the file must go through the
// host's memory, where it can be cut into bands.
func (e *Engine) OnDevice(ctx context.Context, shapes []imageops.Shape, use func(*cl.Queue, []*pipeline.DeviceImage) error) (done bool, err error) {
	dev, err := e.Device()
	if err != nil {
		return false, DeviceError{err}
	}
	const floatPixel, floatImages = 16, 4 // a chain may well hold so many between its passes
	info, largest := dev.CL.Info(), int64(0)
	for _, shape := range shapes {
		largest = max(largest, floatPixel*int64(shape.NumPixels()))
	}
	if largest > min(info.MaxBuffer, info.GlobalMemory/floatImages) {
		return false, nil
	}
	e.makingLanes.Do(func() {
		e.lanes, e.room = make(chan *cl.Queue, schedule.From(ctx).Get(residentFiles)), semaphore.NewWeighted(info.GlobalMemory)
		for range cap(e.lanes) {
			e.lanes <- nil
		}
	})
	if err := e.room.Acquire(ctx, floatImages*largest); err != nil {
		return false, err
	}
	defer e.room.Release(floatImages * largest)
	err = e.inLane(ctx, dev.CL, func(q *cl.Queue) error {
		images := make([]*pipeline.DeviceImage, len(shapes))
		for i, shape := range shapes {
			pix, err := cl.Get[uint8](ctx, dev.CL.Pool(), q, shape.NumBytes())
			if err != nil {
				return err
			}
			defer pix.Close()
			if images[i], err = pipeline.FromBufferAs(pix, shape); err != nil {
				return err
			}
			defer images[i].Close()
		}
		return use(q, images)
	})
	if errors.Is(err, cl.ErrOutOfMemory) {
		return false, nil
	}
	return err == nil, err
}

// inLane waits for a turn, and calls use with a queue that nothing else uses.
func (e *Engine) inLane(ctx context.Context, dev *cl.Device, use func(*cl.Queue) error) (err error) {
	var q *cl.Queue
	select {
	case q = <-e.lanes:
		defer func() { e.lanes <- q }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if q == nil {
		if q, err = dev.NewQueue(); err != nil {
			return err
		}
	}
	if err = use(q); err != nil { // the queue may have failed for good, or still be busy
		go q.Close() //nolint:errcheck // it says no more than err does
		q = nil
	}
	return err
}
