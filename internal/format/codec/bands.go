package codec

import (
	"context"
	"runtime"
	"sync"
)

// EncodeBands encodes bands 0…n−1 on all cores, and writes them in order on the
// caller's goroutine. Each band gets a Work, which holds its buffers and its
// result, and which a later band reuses once it is written. There is one Work
// more than there are cores, so memory does not grow with the image.
func EncodeBands[Work any](ctx context.Context, n int, encode, write func(work *Work, band int) error) error {
	type slot struct {
		work Work
		done chan error
	}
	slots := make([]slot, min(n, runtime.GOMAXPROCS(0)+1))
	var running sync.WaitGroup
	defer running.Wait()
	start := func(band int) {
		s := &slots[band%len(slots)]
		s.done = make(chan error, 1)
		running.Go(func() { s.done <- encode(&s.work, band) })
	}
	for band := range slots {
		start(band)
	}
	for band := range n {
		s := &slots[band%len(slots)]
		if err := <-s.done; err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := write(&s.work, band); err != nil {
			return err
		}
		if next := band + len(slots); next < n {
			start(next)
		}
	}
	return nil
}
