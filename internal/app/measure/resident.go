package measure

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// findOnDevice returns the objects of a picture that the device decodes itself. It returns nil
// if Go is the faster decoder, or if the host needs the samples or the labels.
func (t *task) findOnDevice(ctx context.Context, wait func() (*pipeline.Runner, error), v *view) (*pipeline.Objects, error) {
	if t.objects != nil || t.job.Verify || t.paths.Labels.Out != "" || t.paths.Overlay.Out != "" || v.sample != AsItIs ||
		!t.DecodesOnDevice(ctx, t.file) {
		return nil, nil
	}
	runner, err := wait()
	if err != nil {
		return nil, err
	}
	var objects *pipeline.Objects
	done, err := t.OnDevice(ctx, []imageops.Shape{v.input()}, func(q *cl.Queue, images []*pipeline.DeviceImage) error {
		picture := images[0]
		if err := trace.Do(ctx, "read", func() error { return picture.Decode(ctx, q, t.file) }); err != nil {
			return err
		}
		defer trace.Span(ctx, "measure")()
		return t.Compute(ctx, v.input(), v.input(), func() error {
			table, err := runner.RunObjects(t.levels.For(ctx, 0), q, picture, picture)
			if err == nil {
				defer table.Close()
				objects, err = table.Download(ctx, q)
			}
			return err
		})
	})
	if !done {
		return nil, err
	}
	return objects, nil
}
