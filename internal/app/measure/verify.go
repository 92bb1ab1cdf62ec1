package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// verify checks the chain's result, and that the Go form finds the same objects in it.
func verify(ctx context.Context, runner *pipeline.Runner, source *imageops.Image, intensities []image.Image, found finding) error {
	result, err := runner.Apply(ctx, source)
	if err == nil {
		err = runner.Verify(ctx, source, result)
	}
	if err != nil {
		return err
	}
	noStages, err := pipeline.New()
	if err != nil {
		return err
	}
	want, labels, err := noStages.OnHost().ObjectsAndLabels(ctx, result, intensities...)
	switch {
	case err != nil:
		return err
	case want.Len() != found.objects.Len():
		return fmt.Errorf("there are %d objects, and the Go form has %d", found.objects.Len(), want.Len())
	case found.labels != nil && !bytes.Equal(found.labels.Pix, labels.Pix):
		return errors.New("the labels differ from the Go form's")
	}
	var got, wanted []byte
	for i := range want.Len() {
		got, wanted = found.appendRow(got[:0], found.objects.At(i), ','), found.appendRow(wanted[:0], want.At(i), ',')
		if !bytes.Equal(got, wanted) {
			return fmt.Errorf("an object has the row %s, and in the Go form %s", got, wanted)
		}
	}
	return nil
}
