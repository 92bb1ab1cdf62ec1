package npy

import (
	"context"
	"errors"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// readMeaning settles, for all pages, what the header leaves open: which 32-bit type
// holds int64 elements, and whether the last channel is alpha.
func (a *array) readMeaning() {
	if a.Type == dtype.Int64 && errors.Is(a.scan(func(int, []byte) error { return nil }), imageops.ErrRange) {
		a.element, a.shape.Depth = newElement(codec.Narrow[uint32, int64]), imageops.Uint32
	}
	switch a.shape.Channels {
	case 2:
		a.shape.NoAlpha = true
	case 4:
		a.shape.NoAlpha = a.Type.Class() == dtype.Signed || a.Type.IsFloat() && !a.fourthIsFraction()
	}
}

func (a *array) fourthIsFraction() bool {
	errOutside := errors.New("outside 0…1")
	pixels := a.pages * a.shape.Height * a.shape.Width
	return a.scan(func(first int, run []byte) error {
		for i, v := range dtype.Cast[float32](run) {
			channel := i % 4
			if a.Fortran {
				channel = (first + i) / pixels
			}
			if channel == 3 && !(v >= 0 && v <= 1) {
				return errOutside
			}
		}
		return nil
	}) == nil
}

// scan calls use, on all cores, with runs of samples in the file's order, and the index of each run's first.
func (a *array) scan(use func(first int, run []byte) error) error {
	if err := codec.CheckRows(a.shape); err != nil {
		return err
	}
	n := a.shape.Width * a.shape.Channels
	return a.source.ReadRows(context.Background(), uint64(a.Length), a.rowBytes(), a.pages*a.shape.Height, func(index int, stored []byte) error {
		run := make([]byte, a.shape.RowBytes())
		if err := a.element.load(a.Header, run, 1, stored, 1, n); err != nil {
			return err
		}
		return use(index*n, run)
	})
}
