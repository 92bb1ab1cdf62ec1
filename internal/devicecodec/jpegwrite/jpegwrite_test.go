package jpegwrite

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// patterns give a sample from its place and a random byte.
var patterns = map[string]func(x, y int, random byte) byte{
	"noise":    func(_, _ int, random byte) byte { return random },
	"extremes": func(_, _ int, random byte) byte { return random % 2 * 255 },           // the longest codes
	"blank":    func(int, int, byte) byte { return 255 },                               // the shortest
	"checks":   func(x, y int, _ byte) byte { return byte(100 + (x+y)%2*40) },          // long runs of zeros
	"blocks":   func(x, y int, _ byte) byte { return byte((x/8 + y/8) % 2 * 255) },     // the largest steps between means
	"smooth":   func(x, y int, random byte) byte { return byte(x/3+y/2) + random%4*2 }, // as a photograph is
}

func drawn(width, height, channels int, pattern string) *imageops.Image {
	img := codectest.Noise(imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.Uint8})
	sample := patterns[pattern]
	for i, random := range img.Pix {
		img.Pix[i] = sample(i/channels%width, i/channels/width, random)
	}
	return img
}

func forced(t *testing.T, settings schedule.Settings) context.Context {
	return schedule.With(t.Context(), "encode.device=2,"+settings)
}

func encode(ctx context.Context, t *testing.T, dev *cl.Device, w io.Writer, img *imageops.Image, options ...imageio.WriteOption) (bool, error) {
	t.Helper()
	pix, err := cl.Upload(ctx, dev.Queue(), img.Pix)
	codectest.Must(t, err)
	defer pix.Close()
	return Encode(ctx, dev.Queue(), w, pix, img.Shape, img.Profile, options)
}

func expectSame(ctx context.Context, t *testing.T, dev *cl.Device, img *imageops.Image, quality int, options ...imageio.WriteOption) {
	t.Helper()
	var got, want bytes.Buffer
	var warnings [2][]string
	with := func(side int) []imageio.WriteOption {
		return append(slices.Clip(options), imageio.WithQuality(quality), imageio.WithWarnings(func(m string) { warnings[side] = append(warnings[side], m) }))
	}
	codectest.Must(t, imageio.Encode(ctx, &want, img, imageio.JPEG, with(0)...))
	if done, err := encode(ctx, t, dev, &got, img, with(1)...); !done || err != nil {
		t.Fatalf("%v at %d: done is %v, with the error %v", img.Shape, quality, done, err)
	}
	if !bytes.Equal(got.Bytes(), want.Bytes()) || !slices.Equal(warnings[0], warnings[1]) {
		t.Errorf("%v at %d: the files differ, with %d bytes against Go's %d; the warnings are %q", img.Shape, quality, got.Len(), want.Len(), warnings)
	}
}

func TestSameBytesAtEveryQuality(t *testing.T) {
	ctx, dev, random := forced(t, ""), cltest.Device(t), rand.New(rand.NewPCG(1, 2))
	for quality := 1; quality <= 100; quality++ {
		for pattern := range patterns {
			expectSame(ctx, t, dev, drawn(1+random.IntN(130), 1+random.IntN(70), 1+random.IntN(4), pattern), quality)
		}
	}
}

func TestSameBytesAtEveryEdge(t *testing.T) {
	ctx, dev := forced(t, ""), cltest.Device(t)
	for size := range 18 * 18 {
		img := drawn(1+size%18, 1+size/18, 3, "noise")
		expectSame(ctx, t, dev, img, 94)
		expectSame(ctx, t, dev, img, 100)
	}
	for _, units := range []int{191, 192, 193} { // a last tile of fewer than 8 bits, and of more
		expectSame(ctx, t, dev, drawn(8*units, 8, 1, "blank"), 90)
	}
}

func TestBands(t *testing.T) {
	dev := cltest.Device(t)
	for _, settings := range []schedule.Settings{"", "encode.scratch=2000"} {
		ctx := forced(t, settings)
		expectSame(ctx, t, dev, drawn(16500, 8*9+3, 1, "smooth"), 90) // more bands than restart markers
		expectSame(ctx, t, dev, drawn(701, 803, 3, "extremes"), 100)
		expectSame(ctx, t, dev, drawn(701, 803, 4, "noise"), 90)
	}
}

func TestMetadataGoesAlong(t *testing.T) {
	img := drawn(30, 20, 3, "smooth")
	img.Profile.Converted = true
	m := imageio.Metadata{ICC: []byte("stale"), Text: map[string]string{"Comment": "hello", "Other": "lost"}, XResolution: 300, YResolution: 300}
	expectSame(forced(t, ""), t, cltest.Device(t), img, 90, imageio.WithMetadata(m))
}

func TestWhatIsLeftToGo(t *testing.T) {
	dev := cltest.Device(t)
	bands := drawn(9, 9, 4, "noise")
	bands.NoAlpha = true
	deep := codectest.Noise(imageops.Shape{Width: 9, Height: 9, Channels: 3, Depth: imageops.Uint16})
	for img, ctx := range map[*imageops.Image]context.Context{
		bands: forced(t, ""), deep: forced(t, ""), drawn(9, 9, 3, "noise"): schedule.Only(t.Context(), ""), drawn(1024, 1024, 1, "blank"): forced(t, "encode.device=0"),
	} {
		var file bytes.Buffer
		if done, err := encode(ctx, t, dev, &file, img); done || err != nil || file.Len() > 0 {
			t.Errorf("%v: done is %v, with %d bytes and the error %v", img.Shape, done, file.Len(), err)
		}
	}
	if _, err := encode(forced(t, ""), t, dev, io.Discard, drawn(1<<16, 1, 1, "blank")); !errors.Is(err, codec.ErrLimit) {
		t.Errorf("a picture that is too wide gave %v", err)
	}
}

func TestWithinABudget(t *testing.T) {
	dev := cltest.Cutting(t, 500_000) // a device of the test's own
	codectest.Must(t, dev.SetBudget(4<<20))
	expectSame(forced(t, ""), t, dev, drawn(1500, 1500, 1, "noise"), 90)
}

func TestLongWorkIsCut(t *testing.T) {
	dev := cltest.Cutting(t, 100)
	cltest.CheckCuts(t, func(scale int) { expectSame(forced(t, ""), t, dev, drawn(300, 100*scale, 3, "noise"), 100) })
}

func TestUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		ctx := forced(t, "encode.blocks=18")
		expectSame(ctx, t, dev, drawn(37, 18, 4, "smooth"), 90)
		expectSame(ctx, t, dev, drawn(25, 11, 3, "extremes"), 100)
		expectSame(ctx, t, dev, drawn(8*18, 3, 1, "blank"), 50)
	})
}
