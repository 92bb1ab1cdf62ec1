package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegread"
	"github.com/clkit-go/clkit/pipeline"
)

const (
	photoWidth, photoHeight  = 5312, 2988
	manyFiles, decodeWorkers = 32, 8
)

func decodeCases() []Case {
	return []Case{{Name: "jpeg/decode/one", Kind: Decode, files: 1}, {Name: "jpeg/decode/many", Kind: Decode, files: manyFiles}}
}

// decodeBenchmark decodes a JPEG file from the host's memory into the device's, header and all.
type decodeBenchmark struct {
	Config
	file   []byte
	want   *imageops.Image
	queues []*cl.Queue             // one for each goroutine
	images []*pipeline.DeviceImage // one for each file of a round
}

func newDecodeBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	if config.Device == nil {
		return nil, errors.New("decoding into a device's memory needs an OpenCL device")
	}
	b := &decodeBenchmark{Config: config}
	if b.file, err = config.photoFile(ctx); err != nil {
		return nil, err
	}
	if b.want, err = imageio.Decode(ctx, bytes.NewReader(b.file)); err != nil {
		return nil, err
	}
	count := int(max(min(int64(c.files), b.Device.Info().GlobalMemory/4/int64(b.want.NumBytes())), 1))
	for i := range count {
		m, err := pipeline.NewDeviceImage(ctx, b.Device, b.want.Shape)
		if b.images = append(b.images, m); err == nil && i < decodeWorkers {
			var q *cl.Queue
			q, err = b.Device.NewQueue()
			b.queues = append(b.queues, q)
		}
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b, nil
}

// photoFile reads photo.jpg among the inputs, or makes a file like a camera's, without restart markers.
func (c *Config) photoFile(ctx context.Context) ([]byte, error) {
	if c.Data != "" {
		return os.ReadFile(filepath.Join(c.Data, "photo.jpg"))
	}
	photo, err := Input{3, imageops.Uint8, "photo"}.load(ctx, "", min(c.Width, photoWidth), min(c.Height, photoHeight))
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = jpeg.Encode(&file, photo, &jpeg.Options{Quality: 90})
	return file.Bytes(), err
}

func (b *decodeBenchmark) Close() (err error) {
	for _, m := range b.images {
		err = errors.Join(err, m.Close())
	}
	for _, q := range b.queues {
		err = errors.Join(err, closeIfMade(q))
	}
	return err
}

// round is all that a user of the library writes.
func (b *decodeBenchmark) round(ctx context.Context) error {
	var workers errgroup.Group
	for worker, q := range b.queues {
		workers.Go(func() error {
			for i := worker; i < len(b.images); i += len(b.queues) {
				file, err := imageio.NewReader(bytes.NewReader(b.file))
				if err == nil {
					err = b.images[i].Decode(ctx, q, file)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

func (b *decodeBenchmark) run(ctx context.Context, result *Result) error {
	by, err := b.check(ctx)
	if err != nil {
		return err
	}
	took, err := timing.Measure(ctx, nil, func() error { return b.round(ctx) })
	result.Shape = fmt.Sprintf("%v from %d bytes, decoded %s", b.want.Shape, len(b.file), by)
	result.Seconds = took.Seconds() / float64(len(b.images))
	result.Rate, result.Unit = 1/result.Seconds, "files/s "+by
	return err
}

// check compares a round's images with Go's pixels, and says who decoded them.
func (b *decodeBenchmark) check(ctx context.Context) (by string, err error) {
	q, blank := b.queue(), &imageops.Image{Shape: b.want.Shape, Pix: make([]byte, len(b.want.Pix))}
	for _, m := range b.images { // or the result of other settings would pass
		if err := m.Write(ctx, q, blank); err != nil {
			return "", err
		}
	}
	if err := b.round(ctx); err != nil {
		return "", err
	}
	for i, m := range b.images {
		got, err := m.Download(ctx, q)
		if err != nil {
			return "", err
		}
		if !bytes.Equal(got.Pix, b.want.Pix) {
			return "", fmt.Errorf("file %d: the pixels are not those of the Go decoder", i)
		}
	}
	file, err := imageio.NewReader(bytes.NewReader(b.file))
	if err != nil {
		return "", err
	}
	pix, err := pipeline.Buffer[byte](b.images[0])
	if err != nil {
		return "", err
	}
	defer pix.Close()
	if done, err := jpegread.Decode(ctx, q, pix, file); !done {
		return "in Go", err
	}
	return "on the device", nil
}
