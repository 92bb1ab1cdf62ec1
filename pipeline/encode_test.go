package pipeline_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func TestEncodeWritesWhatImageioDoes(t *testing.T) {
	ctx, q := schedule.With(t.Context(), "encode.device=2"), cltest.Device(t).Queue()
	for _, depth := range []imageops.Depth{imageops.Uint8, imageops.Uint16} {
		img := codectest.Noise(imageops.Shape{Width: 37, Height: 21, Channels: 3, Depth: depth})
		m, err := pipeline.Upload(ctx, q, img)
		codectest.Must(t, err)
		defer m.Close()
		for _, format := range []imageio.Format{imageio.JPEG, imageio.PNG} {
			var got, want bytes.Buffer
			codectest.Must(t, m.Encode(ctx, q, &got, format, imageio.WithQuality(70)))
			codectest.Must(t, imageio.Encode(ctx, &want, img, format, imageio.WithQuality(70)))
			if !bytes.Equal(got.Bytes(), want.Bytes()) {
				t.Errorf("%v as %v: the bytes differ", img.Shape, format)
			}
		}
		if err := m.Encode(ctx, nil, new(bytes.Buffer), imageio.JPEG); !errors.Is(err, cl.ErrArgument) {
			t.Errorf("no queue gave %v", err)
		}
		if err := m.Encode(ctx, q, new(bytes.Buffer), imageio.JPEG, imageio.WithQuality(0)); err == nil {
			t.Error("a quality of 0 was taken")
		}
	}
}
