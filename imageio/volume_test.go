package imageio_test

import (
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestAVolumeIsWrittenWholeOrRefused(t *testing.T) {
	dir := t.TempDir()
	volume := codectest.Noise(imageops.Shape{Width: 6, Height: 5, Slices: 3, Spacing: 2.5, Channels: 1, Depth: imageops.Uint16})
	for _, c := range []struct {
		name    string
		m       imageio.Metadata
		spacing float64
	}{
		{"plain.tif", imageio.Metadata{}, 2.5},
		{"scan.tif", imageio.Metadata{XResolution: 300, YResolution: 300, Unit: imageio.Inch}, 2.5},
		{"screen.tif", imageio.Metadata{XResolution: 72, YResolution: 72, Unit: imageio.Inch}, 2.5},
		{"array.npy", imageio.Metadata{}, 0},
	} {
		path := filepath.Join(dir, c.name)
		codectest.Must(t, imageio.Save(t.Context(), path, volume, imageio.WithMetadata(c.m)))
		got, err := imageio.LoadVolume(t.Context(), path)
		codectest.Must(t, err)
		want := *volume
		want.Spacing = c.spacing
		codectest.Equal(t, got, &want)
	}
	if err := imageio.Encode(t.Context(), io.Discard, volume, imageio.PNG); !errors.Is(err, imageio.ErrUnsupported) {
		t.Errorf("as PNG: got %v", err)
	}
	if _, err := imageio.NewStackWriter(io.Discard, []imageops.Shape{volume.Shape}); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("as a page: got %v", err)
	}
	path := filepath.Join(dir, "dyes.tif")
	codectest.Must(t, imageio.Save(t.Context(), path, volume, imageio.WithMetadata(imageio.Metadata{Description: "ImageJ=1\nimages=3\nchannels=3\n"})))
	if _, err := imageio.LoadVolume(t.Context(), path); !errors.Is(err, imageio.ErrUnsupported) {
		t.Errorf("three channels as one volume: got %v", err)
	}
}

func TestLabelsKeepTheirValuesOrAreRefused(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		name    string
		largest uint32
		want    *imageops.Image // nil if they are refused
	}{
		{"a.png", 255, codectest.Row[uint8](t, 1, 0, 255)},
		{"b.png", 256, codectest.Row[uint16](t, 1, 0, 256)},
		{"c.png", 65536, nil},
		{"d.tif", 1<<24 + 1, codectest.Row[uint32](t, 1, 0, 1<<24+1)},
		{"e.jpg", 2, nil},
	} {
		labels, path := codectest.Row(t, 1, 0, c.largest), filepath.Join(dir, c.name)
		labels.Labels = true
		if err := imageio.Save(t.Context(), path, labels); errors.Is(err, imageops.ErrRange) != (c.want == nil) {
			t.Errorf("%s: got %v", c.name, err)
		} else if c.want != nil {
			got, err := imageio.Load(t.Context(), path)
			codectest.Must(t, err)
			codectest.Equal(t, got, c.want)
		}
	}
}
