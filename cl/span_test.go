package cl

import (
	"errors"
	"os"
	"slices"
	"testing"
)

func TestLongFillsAndCopiesGoInPieces(t *testing.T) {
	t.Setenv(limitsVariable, "launch=1")
	dev, err := Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	const n = 3*1024 + 5
	ctx, q, ramp := t.Context(), dev.Queue(), make([]uint32, n)
	for i := range ramp {
		ramp[i] = uint32(i)
	}
	src, srcErr := Upload(ctx, q, ramp)
	dst, dstErr := Alloc[uint32](ctx, dev, n)
	if err := errors.Join(srcErr, dstErr); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		enqueue func() (*Event, error)
		want    []uint32
	}{
		"fill":           {func() (*Event, error) { return dst.Fill(q, 7) }, slices.Repeat([]uint32{7}, n)},
		"fill by kernel": {func() (*Event, error) { return dst.fillByKernel(q, 9) }, slices.Repeat([]uint32{9}, n)},
		"copy":           {func() (*Event, error) { return Copy(q, dst, src) }, ramp},
	} {
		before, got := q.submitted, make([]uint32, n)
		_, err := c.enqueue()
		commands := q.submitted - before
		if err = errors.Join(err, dst.Download(ctx, q, got)); err != nil || commands != 4+1 || !slices.Equal(got, c.want) {
			t.Errorf("%s: %d commands, with the span's marker, leave %v at the end: %v", name, commands, got[n-8:], err)
		}
	}
	if _, err := q.Span(nil, nil); !errors.Is(err, ErrArgument) {
		t.Errorf("a span of nothing gives %v", err)
	}
}
