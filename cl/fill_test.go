package cl

import (
	"os"
	"slices"
	"testing"
)

// The kernel is what fills gigabytes on NVIDIA, and it must be right everywhere.
func TestFillByKernel(t *testing.T) {
	dev, err := Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	const n = 1<<20 + 5 // a little more than one stride of the kernel
	value, got := uint32(0x01020304), make([]uint32, n+1)
	whole, err := Upload(t.Context(), dev.Queue(), got)
	if err != nil {
		t.Fatal(err)
	}
	part, err := whole.Slice(0, n)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := part.fillByKernel(dev.Queue(), value); err != nil {
		t.Fatal(err)
	}
	if err := whole.Download(t.Context(), dev.Queue(), got); err != nil {
		t.Fatal(err)
	}
	if want := append(slices.Repeat([]uint32{value}, n), 0); !slices.Equal(got, want) {
		t.Errorf("the buffer starts with %x and ends with %x", got[:2], got[n-2:])
	}
}
