// Package trace records what the host and the devices do, and writes it as
// Chrome trace JSON, which Perfetto shows as a timeline.
//
// A process has at most one recording, so nothing has to be handed down to the
// code that reports: package cl adds every command and every build by itself.
// While there is none, each function here costs one atomic load.
package trace

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clkit-go/clkit/internal/base/clock"
)

// DefaultLimit is how many spans a recording keeps of the host, and how many
// commands of the devices. That is at most about 50 MB of JSON.
const DefaultLimit = 100_000

// A Recording collects spans from [Start] until [Recording.Stop].
type Recording struct {
	begun time.Time
	limit int

	mutex    sync.Mutex
	stopped  bool
	length   time.Duration
	spans    []*span // in the order in which they began
	commands []*Command
	dropped  struct{ spans, commands int }
}

var current atomic.Pointer[Recording]

// Start begins the process's recording, which keeps the first limit spans of the
// host and the first limit commands.
func Start(limit int) *Recording {
	r := &Recording{begun: clock.Now(), limit: limit}
	current.Store(r)
	return r
}

// On reports whether there is a recording.
func On() bool { return current.Load() != nil }

// Stop ends the recording. What is still under way is marked as unfinished.
func (r *Recording) Stop() {
	current.CompareAndSwap(r, nil)
	r.update(func(now time.Duration) { r.stopped, r.length = true, now })
}

// update makes a change unless the recording has stopped. Reading the clock under
// the lock keeps the lists in the order of time.
func (r *Recording) update(change func(now time.Duration)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.stopped {
		change(clock.Since(r.begun))
	}
}

// A span is a stretch of the host's work.
type span struct {
	name       string
	group      string // of the tracks on which it may lie
	parent     *span
	start, end time.Duration
	ended      bool
}

type parentKey struct{}

func nothing() {}

// Span begins a span, and returns the function that ends it:
//
//	defer trace.Span(ctx, "read")()
//
// It lies under the span of ctx, or on another track if that place is taken. Any
// goroutine may begin or end one, and only the first end counts.
func Span(ctx context.Context, name string) (end func()) {
	_, end = Nest(ctx, name)
	return end
}

// Nest is [Span] for a span that has others under it: those of the context returned.
func Nest(ctx context.Context, name string) (_ context.Context, end func()) {
	r := current.Load()
	if r == nil {
		return ctx, nothing
	}
	s := &span{name: name, group: "main"}
	if parent, ok := ctx.Value(parentKey{}).(*span); ok {
		s.parent, s.group = parent, parent.group
	}
	return context.WithValue(ctx, parentKey{}, s), r.begin(s)
}

// Apart is [Nest] for work that goes on beside the rest. It takes the first free
// track of a group, such as "file", "file 2" and so on.
func Apart(ctx context.Context, group, name string) (_ context.Context, end func()) {
	r := current.Load()
	if r == nil {
		return ctx, nothing
	}
	s := &span{name: name, group: group}
	return context.WithValue(ctx, parentKey{}, s), r.begin(s)
}

// Do runs work in a span.
func Do(ctx context.Context, name string, work func() error) error {
	defer Span(ctx, name)()
	return work()
}

func (r *Recording) begin(s *span) (end func()) {
	r.update(func(now time.Duration) {
		if s.start = now; len(r.spans) < r.limit {
			r.spans = append(r.spans, s)
		} else {
			r.dropped.spans++
		}
	})
	return func() {
		r.update(func(now time.Duration) {
			if !s.ended {
				s.end, s.ended = now, true
			}
		})
	}
}
