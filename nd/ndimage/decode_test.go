package ndimage_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/nd/ndimage"
)

func expectDecoded[T ndimage.Sample](t *testing.T, on *nd.Device, data string, sides []int, want ...T) {
	t.Helper()
	file, err := imageio.NewReader(bytes.NewBufferString(data))
	if err != nil {
		t.Fatal(err)
	}
	a, err := ndimage.Decode[T](t.Context(), on, file)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := a.Values(t.Context()); err != nil || !slices.Equal(got, want) || !slices.Equal(a.Shape(), sides) {
		t.Errorf("%q gives %v of %v, %v", data, got, a.Shape(), err)
	}
	if _, err := ndimage.Decode[float32](t.Context(), on, file); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("%q as floats: %v", data, err)
	}
}

func TestDecodeGivesTheStoredValues(t *testing.T) {
	for _, on := range []*nd.Device{nd.On(nil), nd.On(cltest.Device(t).Queue())} {
		expectDecoded[uint8](t, on, "P3 2 1 255 1 2 3 4 5 6\n", []int{1, 2, 3}, 1, 2, 3, 4, 5, 6)
		expectDecoded[int32](t, on, "P2 1 2 65535 300 65000\n", []int{2, 1}, 300, 65000)
	}
}
