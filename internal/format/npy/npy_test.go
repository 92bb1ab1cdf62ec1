package npy

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Package arrayfile tests each kind of header, and files that are broken.
func TestEveryTypeReadsBackInEitherOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		each := rapid.SampledFrom(slices.Collect(dtype.All)).Draw(r, "type")
		rows, cols, depth := rapid.IntRange(1, 40).Draw(r, "rows"), rapid.IntRange(1, 30).Draw(r, "cols"), rapid.IntRange(1, 20).Draw(r, "depth")
		fortran, size := rapid.Bool().Draw(r, "fortran"), each.Size()
		want, stored := make([]byte, rows*cols*depth*size), make([]byte, rows*cols*depth*size)
		for i := range want {
			if want[i] = byte(i % 251); each == dtype.Bool {
				want[i] %= 2
			}
			at := i / size
			if fortran {
				at = at/depth/cols + rows*(at/depth%cols+cols*(at%depth))
			}
			stored[at*size+i%size] = want[i]
		}
		var written bytes.Buffer
		if err := Write(&written, []int{rows, cols, depth}, each.Slice(stored)); err != nil {
			r.Fatal(err)
		}
		file := written.Bytes()
		if fortran {
			file = bytes.Replace(file, []byte("False"), []byte("True "), 1)
		}
		if h, got, err := Read(t.Context(), bytes.NewReader(file), -1); err != nil || h.Type != each || !bytes.Equal(got, want) {
			r.Fatalf("the elements of %+v changed, or: %v", h, err)
		}
	})
}
