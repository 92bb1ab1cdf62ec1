package pipeline

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
)

// callsInFlight is how many of a runner's calls use the device at once: one to
// upload, one to compute, one to download, and one that is between two of those.
// More would only hold more memory.
const callsInFlight = 4

// smallCalls is how many calls on small images count as one. Those spend most of their time in
// waiting for a core to notice that the device is done, which only more of them can hide.
const smallCalls, smallBytes = 4, 2 << 20

// queues lends each call a queue of its own, since a device overlaps only the
// commands of different queues.
type queues struct {
	dev   *cl.Device
	turns *semaphore.Weighted

	mu     sync.Mutex
	idle   []*cl.Queue
	closed bool
}

func newQueues(dev *cl.Device) *queues {
	return &queues{dev: dev, turns: semaphore.NewWeighted(callsInFlight * smallCalls)}
}

// with waits for a turn, and calls use with a queue that nothing else uses. bytes is
// the size of the call's larger image.
func (s *queues) with(ctx context.Context, bytes int, use func(*cl.Queue) error) error {
	weight := int64(smallCalls)
	if bytes <= smallBytes {
		weight = 1
	}
	if err := s.turns.Acquire(ctx, weight); err != nil {
		return err
	}
	defer s.turns.Release(weight)
	q, err := s.take()
	if err != nil {
		return err
	}
	if err := use(q); err != nil {
		// It may have failed for good, or still be busy with a cancelled call.
		go func() { _ = q.Close() }()
		return err
	}
	s.put(q)
	return nil
}

func (s *queues) take() (*cl.Queue, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return s.dev.NewQueue()
	}
	q := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return q, nil
}

func (s *queues) put(q *cl.Queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		_ = q.Close() // fails only for nil
	} else {
		s.idle = append(s.idle, q)
	}
}

func (s *queues) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.idle {
		_ = q.Close()
	}
	s.idle, s.closed = nil, true
}
