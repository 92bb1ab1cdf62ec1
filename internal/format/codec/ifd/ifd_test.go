package ifd_test

import (
	"testing"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func TestExifOrientation(t *testing.T) {
	block := codectest.Exif(6)
	for _, whole := range [][]byte{block, append([]byte(ifd.ExifPrefix), block...)} {
		if got := ifd.ExifOrientation(whole); got != 6 {
			t.Errorf("%q gives %d, want 6", whole, got)
		}
	}
	for n := range len(block) - 4 {
		if got := ifd.ExifOrientation(block[:n]); got != 1 {
			t.Errorf("the first %d bytes give %d, want 1", n, got)
		}
	}
}

func FuzzDirectory(f *testing.F) {
	f.Add(codectest.Exif(6))
	f.Fuzz(func(t *testing.T, block []byte) {
		directory, _, err := ifd.Embedded(block)
		if err == nil {
			if values := directory.Uints(274); len(values) > len(block) {
				t.Fatalf("%d values from %d bytes", len(values), len(block))
			}
			err = directory.Err
		}
		if err != nil && !codectest.Typed(err) {
			t.Fatalf("the error has no kind: %v", err)
		}
	})
}
