package ndimage_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/nd/ndimage"
	"github.com/clkit-go/clkit/pipeline"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemoryIsSharedBothWays(t *testing.T) {
	ctx, on := t.Context(), ndtest.Device(t)
	for want, sides := range map[imageops.Shape][]int{
		{Width: 6, Height: 2, Channels: 1, Depth: imageops.Uint8}:            {2, 6},
		{Width: 2, Height: 2, Channels: 3, Depth: imageops.Uint8}:            {2, 2, 3},
		{Width: 2, Height: 3, Channels: 1, Depth: imageops.Uint8, Slices: 2}: {2, 3, 2, 1},
	} {
		a := nd.From(on, []uint8("twelve bytes"), sides...)
		m, err := ndimage.Image(ctx, a)
		must(t, err)
		img, err := m.Download(ctx, on.Queue())
		must(t, err)
		back, err := ndimage.From[uint8](on, m)
		must(t, errors.Join(err, m.Close()))
		before, err1 := nd.Buffer(ctx, a)
		after, err2 := nd.Buffer(ctx, back)
		must(t, errors.Join(err1, err2))
		if img.Shape != want || string(img.Pix) != "twelve bytes" || !slices.Equal(back.Shape(), sides) || !after.Same(before) {
			t.Errorf("%v became %v with %q, and then %v; shared: %v", sides, img.Shape, img.Pix, back.Shape(), after.Same(before))
		}
		must(t, errors.Join(before.Close(), after.Close()))
	}
	for _, sides := range [][]int{{4}, {2, 2, 5}, {0, 2}, {0, 1, 1, 1}} {
		if _, err := ndimage.Image(ctx, nd.Ones[float32](on, sides...)); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("%v gave %v", sides, err)
		}
	}
}

func widens[S uint16 | int16](t *testing.T, samples []S, want string) {
	on := ndtest.Device(t)
	img, err := imageops.FromSamples(samples, len(samples), 1, 1)
	must(t, err)
	m, err := pipeline.Upload(t.Context(), on.Queue(), img)
	must(t, err)
	defer m.Close()
	if a, err := ndimage.From[int32](on, m); a.String() != want {
		t.Errorf("%v gave %v, %v", samples, a, err)
	}
	if _, err := ndimage.From[float32](on, m); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("another type gave %v", err)
	}
}

func TestSixteenBitsWiden(t *testing.T) {
	widens(t, []uint16{1, 258, 65535}, "[[    1   258 65535]]")
	widens(t, []int16{-32768, -2, 32767}, "[[-32768     -2  32767]]")
}
