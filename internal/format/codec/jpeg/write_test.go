package jpeg

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// distance returns the root of the mean square difference between the samples.
func distance(a, b *imageops.Image) float64 {
	sum := 0
	for i := range a.Pix {
		difference := int(a.Pix[i]) - int(b.Pix[i])
		sum += difference * difference
	}
	return math.Sqrt(float64(sum) / float64(len(a.Pix)))
}

// image/jpeg has the same tables for a quality, so it should do no better.
func TestAsGoodAsTheStandardLibrary(t *testing.T) {
	for _, img := range []*imageops.Image{drawn(131, 77, 1), drawn(131, 77, 3), drawn(128, 64, 3)} {
		var standard image.Image = img
		if img.Channels == 1 {
			standard = &image.Gray{Pix: img.Pix, Stride: img.Width, Rect: img.Bounds()}
		}
		for _, quality := range []int{1, 30, 75, 94} {
			var theirs bytes.Buffer
			codectest.Must(t, jpeg.Encode(&theirs, standard, &jpeg.Options{Quality: quality}))
			ours, _ := encode(t, img, codec.Options{Quality: quality})
			got, want := distance(decoded(t, ours), img), distance(decoded(t, theirs.Bytes()), img)
			if got > 1.02*want || len(without(ours, markerJFIF)) > theirs.Len()*102/100 {
				t.Errorf("%v at %d: %d bytes with an error of %.2f, against %d with %.2f", img.Shape, quality, len(ours), got, theirs.Len(), want)
			}
		}
	}
}

func TestBandsMakeOnePictureOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, img := range []*imageops.Image{drawn(1, 1, 3), drawn(701, 803, 3), drawn(16500, 8*9+3, 1)} { // more bands than restart markers
		runtime.GOMAXPROCS(1)
		file, warnings := encode(t, img, codec.Options{Quality: 90})
		want := decoded(t, file)
		if got := distance(want, img); got > 3 || len(warnings) > 0 { // the noise alone is 2.3
			t.Errorf("%v came back with an error of %.2f, and the warnings %q", img.Shape, got, warnings)
		}
		if _, err := jpeg.Decode(bytes.NewReader(file)); err != nil {
			t.Errorf("%v: image/jpeg says %v", img.Shape, err)
		}
		runtime.GOMAXPROCS(12)
		if again, _ := encode(t, img, codec.Options{Quality: 90}); !bytes.Equal(again, file) {
			t.Errorf("%v: the bytes depend on the cores", img.Shape)
		}
		codectest.Reads(t, Open, file, want)
	}
}

// Black, white and pure colours at random give the largest coefficients and the longest codes.
func TestExtremesSurviveQuality100(t *testing.T) {
	for _, channels := range []int{1, 3} {
		img := codectest.Noise(imageops.Shape{Width: 161, Height: 99, Channels: channels, Depth: imageops.Uint8})
		for i := range img.Pix {
			if x, y := i/channels%img.Width, i/img.RowBytes(); y < 16 {
				img.Pix[i] = byte(x >> (y / 8 * 3)) // stripes of 1 pixel, and of a block
			}
			img.Pix[i] = img.Pix[i] % 2 * 255
		}
		file, _ := encode(t, img, codec.Options{Quality: 100})
		if got := distance(decoded(t, file), img); got > 0.7 {
			t.Errorf("%v came back with an error of %.2f", img.Shape, got)
		}
	}
}

func TestChromaFollowsQuality(t *testing.T) {
	for quality, want := range map[int]image.YCbCrSubsampleRatio{94: image.YCbCrSubsampleRatio420, 95: image.YCbCrSubsampleRatio444} {
		file, _ := encode(t, drawn(9, 9, 3), codec.Options{Quality: quality})
		img, err := jpeg.Decode(bytes.NewReader(file))
		codectest.Must(t, err)
		if got := img.(*image.YCbCr).SubsampleRatio; got != want {
			t.Errorf("quality %d gives %v, want %v", quality, got, want)
		}
	}
}

// At high qualities, a picture of one grey pixel comes back exactly.
func TestWhatJPEGCannotHold(t *testing.T) {
	for name, c := range map[string]struct {
		img, want *imageops.Image
		warnings  []string
	}{
		"transparent":   {codectest.Row[uint8](t, 4, 200, 0, 0, 0), codectest.Row[uint8](t, 3, 255, 255, 255), []string{"white"}},
		"faint grey":    {codectest.Row[uint8](t, 2, 0, 51), codectest.Row[uint8](t, 1, 204), []string{"white"}},
		"opaque":        {codectest.Row[uint8](t, 4, 9, 9, 9, 255), codectest.Row[uint8](t, 3, 9, 9, 9), nil},
		"rounded down":  {codectest.Row[uint16](t, 1, 257*200+128), codectest.Row[uint8](t, 1, 200), []string{"rounded"}},
		"rounded up":    {codectest.Row[uint16](t, 3, 129, 129, 129), codectest.Row[uint8](t, 3, 1, 1, 1), []string{"rounded"}},
		"deep and thin": {codectest.Row[uint16](t, 4, 0, 0, 0, 13107), codectest.Row[uint8](t, 3, 204, 204, 204), []string{"rounded", "white"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, quality := range []int{90, 100} {
				file, warnings := encode(t, c.img, codec.Options{Quality: quality})
				codectest.Reads(t, Open, file, c.want)
				if !slices.EqualFunc(warnings, c.warnings, strings.Contains) {
					t.Errorf("got the warnings %q, want ones with %q", warnings, c.warnings)
				}
			}
		})
	}
}

func TestSideLimit(t *testing.T) {
	var out bytes.Buffer
	err := Encode(t.Context(), &out, drawn(65536, 1, 1), codec.Options{Quality: 90})
	if !errors.Is(err, codec.ErrLimit) || !strings.Contains(err.Error(), "65535") || out.Len() > 0 {
		t.Errorf("got %v after %d bytes, want the limit and no output", err, out.Len())
	}
	file, _ := encode(t, drawn(65535, 1, 3), codec.Options{Quality: 90})
	if got := decoded(t, file).Width; got != 65535 {
		t.Errorf("the widest picture came back %d wide", got)
	}
}
