package heightfile

import (
	"slices"
	"strings"
	"testing"
)

func TestScale(t *testing.T) {
	heights := []float32{-2, -1, 0, 1, 3, 4}
	deep, clipped, err := Scale[uint16](t.Context(), heights, -1, 3)
	if want := []uint16{0, 0, 16384, 32768, 65535, 65535}; err != nil || clipped != 2 || !slices.Equal(deep, want) {
		t.Errorf("got %v with %d clipped, %v; want %v with 2", deep, clipped, err, want)
	}
	shallow, _, err := Scale[uint8](t.Context(), heights, -2, 4)
	if want := []uint8{0, 43, 85, 128, 213, 255}; err != nil || !slices.Equal(shallow, want) {
		t.Errorf("got %v, %v; want %v", shallow, err, want)
	}
	flat, clipped, err := Scale[uint16](t.Context(), []float32{5}, 5, 5)
	if err != nil || clipped != 0 || flat[0] != 0 {
		t.Errorf("a flat map gives %v with %d clipped, %v", flat, clipped, err)
	}
}

func TestRawIsLittleEndian(t *testing.T) {
	var file strings.Builder
	if err := WriteRaw(t.Context(), &file, []uint16{0x0102, 0xfffe}); err != nil || file.String() != "\x02\x01\xfe\xff" {
		t.Errorf("got %q, %v", file.String(), err)
	}
}

func TestOBJ(t *testing.T) {
	const want = "v 0 1 0\nv 1 -0.5 0\nv 2 0.1 0\nv 0 4 1\nv 1 5 1\nv 2 6 1\nf 1 4 2\nf 2 4 5\nf 2 5 3\nf 3 5 6\n"
	var file strings.Builder
	if err := WriteOBJ(t.Context(), &file, []float32{1, -0.5, 0.1, 4, 5, 6}, 3); err != nil || file.String() != want {
		t.Errorf("got %q, %v", file.String(), err)
	}
}
