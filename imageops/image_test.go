package imageops_test

import (
	"errors"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
)

func TestShapeSizesAndName(t *testing.T) {
	for _, c := range []struct {
		shape    imageops.Shape
		name     string
		rowBytes int
		alpha    bool
	}{
		{imageops.Shape{Width: 5, Height: 3, Channels: 1, Depth: imageops.Uint8}, "5×3 grey 8-bit", 5, false},
		{imageops.Shape{Width: 5, Height: 3, Channels: 2, Depth: imageops.Uint16}, "5×3 grey+alpha 16-bit", 20, true},
		{imageops.Shape{Width: 5, Height: 3, Channels: 3, Depth: imageops.Float32}, "5×3 RGB float", 60, false},
		{imageops.Shape{Width: 5, Height: 3, Channels: 4, Depth: imageops.Uint8}, "5×3 RGBA 8-bit", 20, true},
	} {
		s := c.shape
		if s.String() != c.name || s.RowBytes() != c.rowBytes || s.NumBytes() != 3*c.rowBytes || s.HasAlpha() != c.alpha {
			t.Errorf("%s: got %q, %d bytes a row, %d in all, alpha %v", c.name, s, s.RowBytes(), s.NumBytes(), s.HasAlpha())
		}
		img, err := imageops.NewImage(s)
		if err != nil || len(img.Pix) != s.NumBytes() || img.Bounds() != image.Rect(0, 0, 5, 3) {
			t.Errorf("%s: NewImage gave %v, %v", c.name, img, err)
		}
	}
}

func TestNewImageRefusesBadShapes(t *testing.T) {
	for shape, cause := range map[imageops.Shape]string{
		{Width: 0, Height: 1, Channels: 1, Depth: imageops.Uint8}:             "at least 1",
		{Width: 1, Height: -1, Channels: 1, Depth: imageops.Uint8}:            "at least 1",
		{Width: 1, Height: 1, Channels: 0, Depth: imageops.Uint8}:             "1 to 4 channels",
		{Width: 1, Height: 1, Channels: 5, Depth: imageops.Uint8}:             "1 to 4 channels",
		{Width: 1, Height: 1, Channels: 1}:                                    "depth",
		{Width: 1, Height: 1, Channels: 1, Depth: imageops.Uint32 + 1}:        "depth",
		{Width: math.MaxInt, Height: 2, Channels: 1, Depth: imageops.Uint8}:   "limit",
		{Width: 1 << 20, Height: 1 << 20, Channels: 1, Depth: imageops.Uint8}: "limit",
	} {
		if _, err := imageops.NewImage(shape); !errors.Is(err, imageops.ErrShape) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want ErrShape with %q", shape, err, cause)
		}
	}
}

func TestNewImageRefusesATerabyte(t *testing.T) {
	_, err := imageops.NewImage(imageops.Shape{Width: 1 << 18, Height: 1 << 18, Channels: 4, Depth: imageops.Float32})
	if !errors.Is(err, imageops.ErrHostMemory) {
		t.Errorf("got %v", err)
	}
}

func TestSamplesShareTheImagesMemory(t *testing.T) {
	values := []uint16{1, 2, 3, 4, 5, 6}
	img, err := imageops.FromSamples(values, 3, 1, 2)
	if err != nil {
		t.Fatal(err)
	}
	view, err := imageops.Samples[uint16](img)
	if err != nil {
		t.Fatal(err)
	}
	if view[5] = 600; len(view) != 6 || values[5] != 600 {
		t.Errorf("the view %v is not the memory of %v", view, values)
	}
	if _, err := imageops.Samples[float32](img); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("floats of a 16-bit image: got %v, want ErrShape", err)
	}
	if _, err := imageops.FromSamples(values, 2, 2, 2); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("too few samples: got %v, want ErrShape", err)
	}
}

func TestImageCheckRefusesMisalignedSamples(t *testing.T) {
	aligned, err := imageops.FromSamples(make([]float32, 2), 2, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	img := imageops.Image{Shape: imageops.Shape{Width: 1, Height: 1, Channels: 1, Depth: imageops.Float32}, Pix: aligned.Pix[1:5]}
	if err := img.Check(); !errors.Is(err, imageops.ErrShape) || !strings.Contains(err.Error(), "aligned") {
		t.Errorf("got %v, want ErrShape about alignment", err)
	}
}

func checkOnlyPixel[T imageops.Sample](t *testing.T, want color.Color, samples ...T) {
	t.Helper()
	img, err := imageops.FromSamples(samples, 1, 1, len(samples))
	if err != nil {
		t.Fatal(err)
	}
	if got := img.At(0, 0); got != want || img.ColorModel().Convert(got) != want {
		t.Errorf("%v: At gives %#v, want %#v, and in the image's model", img.Shape, got, want)
	}
	if r, g, b, _ := img.At(1, 0).RGBA(); r|g|b != 0 {
		t.Errorf("%v: outside the bounds is %v, want zero", img.Shape, img.At(1, 0))
	}
}

func TestImageAt(t *testing.T) {
	checkOnlyPixel[uint8](t, color.Gray{Y: 7}, 7)
	checkOnlyPixel[uint8](t, color.NRGBA{7, 7, 7, 9}, 7, 9)
	checkOnlyPixel[uint8](t, color.NRGBA{1, 2, 3, 255}, 1, 2, 3)
	checkOnlyPixel[uint8](t, color.NRGBA{1, 2, 3, 0}, 1, 2, 3, 0)
	checkOnlyPixel[uint16](t, color.Gray16{Y: 0x102}, 0x102)
	checkOnlyPixel[uint16](t, color.NRGBA64{1000, 2, 3, 65535}, 1000, 2, 3)
	checkOnlyPixel(t, color.NRGBA64{0, 32768, 0, 65535}, -1, 0.5, float32(math.NaN()), 2)
}
