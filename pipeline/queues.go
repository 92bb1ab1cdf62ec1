package pipeline

import (
	"context"
	"sync"

	"github.com/clkit-go/clkit/cl"
)

// callsInFlight is how many of a runner's calls use the device at once: one to
// upload, one to compute, one to download, and one that is between two of those.
// More would only hold more memory.
const callsInFlight = 4

// queues lends each call a queue of its own, since a device overlaps only the
// commands of different queues.
type queues struct {
	dev   *cl.Device
	turns chan struct{} // holds a token for each call in flight

	mu     sync.Mutex
	idle   []*cl.Queue
	closed bool
}

func newQueues(dev *cl.Device) *queues {
	return &queues{dev: dev, turns: make(chan struct{}, callsInFlight)}
}

// with waits for a turn, and calls use with a queue that nothing else uses.
func (s *queues) with(ctx context.Context, use func(*cl.Queue) error) error {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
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
