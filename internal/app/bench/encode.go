package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegwrite"
	"github.com/clkit-go/clkit/pipeline"
)

// encodeBenchmark encodes a photo from the device's memory to a JPEG file in the host's, header and all.
type encodeBenchmark struct {
	Config
	*pipeline.DeviceImage
	want bytes.Buffer
}

func newEncodeBenchmark(ctx context.Context, config Config) (benchmark, error) {
	if config.Device == nil {
		return nil, errors.New("encoding from a device's memory needs an OpenCL device")
	}
	file, err := config.photoFile(ctx)
	if err != nil {
		return nil, err
	}
	photo, err := imageio.Decode(ctx, bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	b := &encodeBenchmark{Config: config}
	if err := imageio.Encode(ctx, &b.want, photo, imageio.JPEG); err != nil {
		return nil, err
	}
	b.DeviceImage, err = pipeline.Upload(ctx, config.queue(), photo)
	return b, err
}

func (b *encodeBenchmark) run(ctx context.Context, result *Result) error {
	var file bytes.Buffer
	encode := func() error {
		file.Reset()
		return b.Encode(ctx, b.queue(), &file, imageio.JPEG)
	}
	if err := encode(); err != nil {
		return err
	}
	took, err := timing.Measure(ctx, nil, encode)
	if err == nil && !bytes.Equal(file.Bytes(), b.want.Bytes()) {
		return errors.New("the bytes are not those of the Go encoder")
	}
	by := "in Go"
	if jpegwrite.Faster(ctx, b.Device, b.Shape()) {
		by = "on the device"
	}
	result.Shape = fmt.Sprintf("%v to %d bytes, encoded %s", b.Shape(), file.Len(), by)
	result.Seconds, result.Rate, result.Unit = took.Seconds(), 1/took.Seconds(), "files/s "+by
	return err
}
