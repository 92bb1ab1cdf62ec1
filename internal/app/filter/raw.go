package filter

// This file reads and writes frames without headers, as ffmpeg's rawvideo has them.

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// Raw is the word for that format.
const Raw = "raw"

// rawAtOnce lets one frame be read and one written, while two are on the device or on their way.
const rawAtOnce = 4

// filterRaw takes each frame for a NumPy array, which is the same bytes after a header. So
// the limits, depths and units are those of any file, and any format can be written.
func (t *Task) filterRaw(ctx context.Context, in engine.Input) error {
	defer func() { t.Report.Input.Format = Raw }()
	var header bytes.Buffer
	shape := t.job.Raw
	if err := npy.WriteHeader(&header, dtype.ForImages[shape.Depth], []int{shape.Height, shape.Width, shape.Channels}); err != nil {
		return err
	}
	if t.byFrame = true; !t.job.RawOutput {
		return t.filterPipe(ctx, &arrays{header: header.Bytes(), frames: bufio.NewReader(in), shape: shape}, imageio.NPY)
	}
	pixels := &io.LimitedReader{R: in, N: int64(shape.NumBytes())}
	first, err := imageio.NewReader(io.MultiReader(&header, pixels), t.reading()...)
	if errors.Is(err, imageio.ErrCorrupt) {
		return cutShort(shape.NumBytes()-int(pixels.N), shape)
	} else if err != nil {
		return engine.AdviseOnLimit(err)
	}
	model := t.forFrame(0)
	model.reader, model.Extension = first, imageio.NPY.Extension()
	if err := model.fitToInput(ctx); err != nil {
		return err
	}
	model.Report.Input = describeFile(t.In, imageio.NPY, stack.Written{Shape: first.Shape()}, 1)
	model.Report.Output = describeFile(t.Out, imageio.NPY, stack.Written{Shape: model.shape}, 1)
	model.Report.Output.Format, model.Report.Verified = Raw, t.job.Verify != nil
	runner, _, err := model.start(ctx, t.Prepare(ctx, model.route.In, model.variant))
	if err != nil {
		return err
	}
	return t.flow(ctx, rawAtOnce, func(ctx context.Context) iter.Seq2[step, error] { return model.rawSteps(ctx, runner, in.Direct()) })
}

// rawSteps gives a step for each frame, once the one before has read its own. The first is t's.
func (t *Task) rawSteps(ctx context.Context, runner *pipeline.Runner, in io.Reader) iter.Seq2[step, error] {
	return func(yield func(step, error) bool) {
		for index, frame := 0, t; ; index++ {
			own, read := frame, make(chan bool, 1)
			frame = own.forFrame(index + 1) // before the step changes its report
			do := func(ctx context.Context, emit func(*Task, io.Reader)) error {
				return own.inFrame(own.filterRawFrame(ctx, runner, in, read, emit))
			}
			if !yield(do, nil) {
				return
			}
			if whole, _ := receive(ctx, read); !whole {
				return
			}
		}
	}
}

// filterRawFrame reads straight into the memory that the device copies from, and emits that
// which it copies to. It tells on read whether there was a whole frame.
func (t *Task) filterRawFrame(ctx context.Context, runner *pipeline.Runner, in io.Reader, read chan<- bool, emit func(*Task, io.Reader)) error {
	defer close(read)
	release, err := t.Memory.Reserve(ctx, t.route.In, t.shape)
	if err != nil {
		return err
	}
	defer release()
	return t.Memory.Lend(ctx, t.route.In, func(src *imageops.Image) error {
		if err := trace.Do(ctx, "read", func() error { return t.readRaw(ctx, src, in) }); err != nil {
			return err
		}
		read <- true
		return t.Memory.Lend(ctx, t.shape, func(dst *imageops.Image) error {
			if err := t.compute(ctx, runner, dst, src); err != nil {
				return err
			}
			defer trace.Span(ctx, "write")()
			emit(t, bytes.NewReader(dst.Pix))
			return nil
		})
	})
}

func (t *Task) readRaw(ctx context.Context, src *imageops.Image, in io.Reader) error {
	if t.frame == 0 {
		return t.route.DecodeInto(ctx, src)
	}
	switch n, err := io.ReadFull(in, src.Pix); {
	case errors.Is(err, io.EOF):
		return errEnded
	case errors.Is(err, io.ErrUnexpectedEOF):
		return cutShort(n, src.Shape)
	default:
		return err
	}
}

func cutShort(bytes int, frame imageops.Shape) error {
	return fmt.Errorf("the stream ends after %d of the %d bytes of a frame of %v: it was cut short, or --raw is wrong", bytes, frame.NumBytes(), frame)
}

// reading returns how to read the input. The last of a raw frame's two or four channels is alpha.
func (t *Task) reading() []imageio.ReadOption {
	if t.job.Raw == (imageops.Shape{}) {
		return t.job.Reading
	}
	return slices.Concat([]imageio.ReadOption{imageio.WithAlpha(true)}, t.job.Reading)
}

// arrays reads frames of one size, with a header before each.
type arrays struct {
	header []byte
	frames *bufio.Reader
	shape  imageops.Shape

	unread []byte // of the header
	left   int64  // of the frame
}

func (a *arrays) Read(p []byte) (n int, err error) {
	if a.left == 0 {
		if _, err := a.frames.Peek(1); err != nil {
			return 0, err
		}
		a.unread, a.left = a.header, int64(a.shape.NumBytes())
	}
	if n = copy(p, a.unread); n > 0 {
		a.unread = a.unread[n:]
		return n, nil
	}
	n, err = a.frames.Read(p[:min(int64(len(p)), a.left)])
	if a.left -= int64(n); errors.Is(err, io.EOF) && a.left > 0 {
		err = cutShort(a.shape.NumBytes()-int(a.left), a.shape)
	}
	return n, err
}
