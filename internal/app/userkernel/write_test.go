package userkernel

import (
	"errors"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

func TestFloatsThatAPictureWouldFlattenAreRefused(t *testing.T) {
	asPNG := func(values ...float32) ([]byte, error) {
		a := array{scalar: dtype.Float32, shape: []int{1, len(values)}, data: make([]byte, 4*len(values))}
		copy(dtype.Cast[float32](a.data), values)
		levels, err := pictureSamples(a, imageio.PNG, func(string) {})
		return levels.data, err
	}
	if levels, err := asPNG(0, 0.2, 1, 9); !slices.Equal(levels, []byte{0, 51, 255, 255}) {
		t.Errorf("a highlight gives %v and the error %v", levels, err)
	}
	for _, values := range [][]float32{{0, 0, 0, 40, 200}, {-30, -7, 0.5}} {
		if _, err := asPNG(values...); !errors.Is(err, imageops.ErrRange) {
			t.Errorf("%v give the error %v", values, err)
		}
	}
}
