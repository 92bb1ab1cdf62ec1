package bench

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/clock"
)

// transfers moves the bytes of frames up and down and computes nothing. No
// transfer waits for one in the other direction, so no stream of frames that
// needs these transfers can be faster.
type transfers struct {
	lanes [4]lane // up, down, up, down
}

// A lane is a queue with memory of its own at both ends.
type lane struct {
	q      *cl.Queue
	host   *cl.Pinned[byte]
	device *cl.Buffer[byte]
}

func (t *transfers) open(ctx context.Context, dev *cl.Device, upBytes, downBytes int) (err error) {
	for i := range t.lanes {
		l, size := &t.lanes[i], [2]int{upBytes, downBytes}[i%2]
		if l.q, err = dev.NewQueue(); err != nil {
			return err
		}
		if l.host, err = cl.NewPinned[byte](ctx, dev, size); err != nil {
			return err
		}
		if l.device, err = cl.Upload(ctx, l.q, make([]byte, size)); err != nil {
			return err
		}
	}
	return nil
}

func (t *transfers) close() (err error) {
	if t == nil {
		return nil
	}
	for _, l := range t.lanes {
		err = errors.Join(err, closeIfMade(l.device), closeIfMade(l.host), closeIfMade(l.q))
	}
	return err
}

// time returns the time for so many frames with one queue each way or with two,
// whichever the driver overlaps better.
func (t *transfers) time(ctx context.Context, frames int) (time.Duration, error) {
	one, err := timeLanes(ctx, t.lanes[:2], frames)
	if err != nil {
		return 0, err
	}
	two, err := timeLanes(ctx, t.lanes[:], frames)
	return min(one, two), err
}

func timeLanes(ctx context.Context, lanes []lane, frames int) (time.Duration, error) {
	var group errgroup.Group
	begun := clock.Now()
	for i, l := range lanes {
		transfer := l.device.WritePinned
		if i%2 == 1 {
			transfer = l.device.DownloadPinned
		}
		group.Go(func() error {
			for frame := i / 2; frame < frames; frame += len(lanes) / 2 {
				if _, err := transfer(l.q, 0, l.host, l.host.Len()); err != nil {
					return err
				}
			}
			return l.q.Finish(ctx)
		})
	}
	err := group.Wait()
	return clock.Since(begun), err
}
