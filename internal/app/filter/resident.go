package filter

// This file has the device decode a picture, or encode its result, or both.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegwrite"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// needsHost reports whether anything but the codecs would read the input's or the result's samples.
// Between 8-bit images only a chain that selects among second pictures has its values checked.
func (t *Task) needsHost() bool {
	if t.job.Verify != nil || t.job.Steps != "" || !t.route.IsPlain() || t.shape.IsVolume() ||
		t.route.In.Depth != imageops.Uint8 || t.ownDepth != imageops.Uint8 || t.shape.Depth != imageops.Uint8 {
		return true
	}
	effect, err := t.pipeline.Effect(t.input)
	return err != nil || effect.Selects && effect.Pictures
}

func (t *Task) encodesOnDevice(ctx context.Context) bool {
	return t.format == imageio.JPEG && t.EncodesOnDevice(ctx, t.shape)
}

// decodeOnDevice takes the picture to its output, if the device is the faster decoder.
// If it is not done, and there is no error, nothing is written.
func (t *Task) decodeOnDevice(ctx context.Context, waitForRunner func() (*pipeline.Runner, error)) (done bool, err error) {
	if !t.DecodesOnDevice(ctx, t.route.Page()) || t.needsHost() {
		return false, nil
	}
	runner, _, err := t.start(ctx, waitForRunner)
	if err != nil {
		return false, err
	}
	if t.encodesOnDevice(ctx) {
		return t.encodeOnDevice(ctx, runner, nil)
	}
	err = t.Memory.Lend(ctx, t.shape, func(dst *imageops.Image) (err error) {
		done, err = t.runOnDevice(ctx, runner, nil, func(q *cl.Queue, result *cl.Buffer[uint8]) error { return result.Download(ctx, q, dst.Pix) })
		if done {
			err = t.saveResult(ctx, dst)
		}
		return err
	})
	return done, err
}

// runOnDevice runs the chain on src, or else on what the device decodes, and hands on the result's samples.
func (t *Task) runOnDevice(ctx context.Context, runner *pipeline.Runner, src *imageops.Image, take func(*cl.Queue, *cl.Buffer[uint8]) error) (done bool, err error) {
	return t.OnDevice(ctx, []imageops.Shape{t.route.In, t.shape}, func(q *cl.Queue, images []*pipeline.DeviceImage) (err error) {
		in, out, filtering := images[0], images[1], clock.Now()
		if src != nil {
			err = in.Write(ctx, q, src)
		} else {
			err = trace.Do(ctx, "read", func() error { return in.Decode(ctx, q, t.route.Page()) })
			t.Report.Seconds.Read, filtering = clock.Since(t.Begun).Seconds()-t.Report.Seconds.Start, clock.Now()
		}
		if err != nil {
			return err
		}
		run := func() error {
			if _, err := runner.Run(t.levels.For(ctx, t.frame), q, out, in); err != nil {
				return err
			}
			return q.Finish(ctx)
		}
		if err := trace.Do(ctx, "filter", func() error { return t.Compute(ctx, t.route.In, t.shape, run) }); err != nil {
			return err
		}
		t.Report.Seconds.Filter = clock.Since(filtering).Seconds()
		result, err := pipeline.Buffer[uint8](out)
		if err != nil {
			return err
		}
		defer result.Close()
		return take(q, result)
	})
}

var (
	// encodedFiles keeps memory for whole files, so that the device need not wait for the disk.
	encodedFiles = sync.Pool{New: func() any { return new(bytes.Buffer) }}

	errForGo = errors.New("the picture is for the Go encoder")
)

// encodeOnDevice is runOnDevice up to the output.
func (t *Task) encodeOnDevice(ctx context.Context, runner *pipeline.Runner, src *imageops.Image) (done bool, err error) {
	file := encodedFiles.Get().(*bytes.Buffer)
	defer encodedFiles.Put(file)
	file.Reset()
	var written stack.Written
	writing := clock.Now()
	done, err = t.runOnDevice(ctx, runner, src, func(q *cl.Queue, result *cl.Buffer[uint8]) error {
		defer trace.Span(ctx, "encode")()
		writing = clock.Now()
		metadata, err := t.metadata(t.pipeline, t.format)
		if err != nil {
			return err
		}
		written = t.route.Describe(t.shape, &metadata)
		encoded, err := jpegwrite.Encode(ctx, q, file, result, written.Shape, imageops.Profile{}, t.optionsWith(t.Out, metadata))
		if err == nil && !encoded {
			return errForGo
		}
		return err
	})
	if errors.Is(err, errForGo) {
		return false, nil
	} else if !done {
		return false, err
	}
	defer trace.Span(ctx, "write")()
	err = t.write(ctx, t.Out, func(w io.Writer) error {
		_, err := file.WriteTo(w)
		return err
	})
	if err == nil {
		t.noteOutput(written, writing)
	}
	return true, err
}
