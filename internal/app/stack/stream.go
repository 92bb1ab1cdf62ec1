package stack

import (
	"context"
	"fmt"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

const (
	// With three slots, one page can decode and one be filtered while one is written.
	fewestSlots = 3
	// Small pages spend their time waiting for the device, so more are under way.
	mostSlots  = 8
	smallBytes = 4 << 20
)

// A slot holds one page on its way. Its memory serves page after page.
type slot struct {
	index   int
	route   *Route
	in, out imageops.Image
	// One channel of each, where they are filtered apart.
	greyIn, greyOut imageops.Image

	ready chan error    // the page is done
	free  chan struct{} // and has been used
}

// stream decodes pages and calls work on each, several at a time. It then calls
// use on each, in order and on the caller's goroutine. No work outlasts it.
func stream(ctx context.Context, p *plan, pages []int, work func(context.Context, *slot) error, use func(*slot) error) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	slots := make([]*slot, p.slots(pages))
	for first := range slots {
		s := &slot{ready: make(chan error, 1), free: make(chan struct{}, 1)}
		slots[first] = s
		workers.Go(func() {
			for i := first; i < len(pages); i += len(slots) {
				s.ready <- p.onPage(pages[i], s.load(ctx, p, pages[i], work))
				select {
				case <-s.free:
				case <-ctx.Done():
					return
				}
			}
		})
	}
	for i := range pages {
		s := slots[i%len(slots)]
		select {
		case err := <-s.ready:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := use(s); err != nil {
			return err
		}
		s.free <- struct{}{}
	}
	return nil
}

func (p *plan) slots(pages []int) int {
	largest := 1
	for _, page := range pages {
		largest = max(largest, p.changes[page].From.NumBytes()+p.changes[page].To.NumBytes())
	}
	return min(max(smallBytes/largest, fewestSlots), mostSlots, len(pages))
}

func (s *slot) load(ctx context.Context, p *plan, index int, work func(context.Context, *slot) error) (err error) {
	ctx, end := trace.Apart(ctx, "page", fmt.Sprint("page ", index+1))
	defer end()
	if err := s.turnTo(p, index); err != nil {
		return err
	}
	reshape(&s.in, s.route.In)
	if err := trace.Do(ctx, "read", func() error { return s.route.DecodeInto(ctx, &s.in) }); err != nil {
		return err
	}
	return work(ctx, s)
}

// turnTo makes the slot that of another page.
func (s *slot) turnTo(p *plan, index int) error {
	page, err := p.In.Page(index)
	if err == nil {
		s.index = index
		s.route, err = p.Route(page, p.whole(page, index))
	}
	return err
}

// reshape gives img a shape, in its own memory if that is enough.
func reshape(img *imageops.Image, shape imageops.Shape) {
	if cap(img.Pix) < shape.NumBytes() {
		const aligned = 16 // Go packs smaller allocations at odd addresses
		img.Pix = make([]byte, max(shape.NumBytes(), aligned))
	}
	img.Shape, img.Pix = shape, img.Pix[:shape.NumBytes()]
}
