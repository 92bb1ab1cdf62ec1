package lazy

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/exprcl"
	"github.com/clkit-go/clkit/internal/array/fft"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A Device is where arrays lie and are computed: a queue of an OpenCL device, or plain Go.
type Device struct {
	queue   *cl.Queue
	runner  *exprcl.Runner
	float64 bool
	turn    chan struct{} // full during an evaluation
	slack   int64         // the bytes of garbage that are always borne

	tables    fft.Tables
	summaries summaries

	mu       sync.Mutex
	buffers  []tracked
	held     int64 // the bytes of those
	lastHeld int64 // the same after the last collection
	lastLen  int
}

// storage is memory that is freed when it cannot be reached.
type storage struct{ expr.Memory }

type tracked struct {
	owner  weak.Pointer[storage]
	buffer cl.Memory
	bytes  int64
}

// spareBuffers is how many unreachable buffers are always borne. A pool keeps that many.
const spareBuffers = 240

// NewDevice returns a device that works in a queue, or in plain Go if that is nil.
func NewDevice(q *cl.Queue) *Device {
	on := &Device{queue: q, float64: true, turn: make(chan struct{}, 1)}
	if q != nil {
		info := q.Device().Info()
		on.runner = exprcl.NewRunner(q)
		on.float64, on.slack = info.Float64, info.GlobalMemory/16
		if info.UnifiedMemory {
			on.slack = min(on.slack, 128<<20)
		}
	}
	return on
}

// Queue returns the queue of all the device's work, or nil for plain Go.
func (on *Device) Queue() *cl.Queue { return on.queue }

// String returns the device's name, or "host".
func (on *Device) String() string {
	if on.queue == nil {
		return "host"
	}
	return on.queue.Device().Info().Name
}

// Close frees the buffers of all arrays.
func (on *Device) Close() {
	on.free(func(tracked) bool { return true })
	_ = on.tables.Close()
}

// allocate returns memory for n elements. Go's collector does not see device memory, and so
// might never run. It is run here whenever that memory has about doubled, as it would for
// its own, and before a lack of memory is believed.
func (on *Device) allocate(ctx context.Context, t dtype.Type, n int) (*storage, error) {
	if on.queue != nil && on.isCrowded(int64(n*t.Size())) {
		on.collect()
		if err := on.checkBudget(int64(n * t.Size())); err != nil {
			return nil, err
		}
	}
	memory, err := expr.Allocate(ctx, on.queue, t, n)
	if errors.Is(err, cl.ErrOutOfMemory) {
		on.collect()
		memory, err = expr.Allocate(ctx, on.queue, t, n)
	}
	if err != nil {
		return nil, err
	}
	return on.track(memory, n*t.Size()), nil
}

func (on *Device) isCrowded(bytes int64) bool {
	dev := on.queue.Device()
	room := dev.Info().GlobalMemory
	if budget := dev.Budget(); budget > 0 {
		room = min(room, budget)
	}
	on.mu.Lock()
	defer on.mu.Unlock()
	return on.held+bytes > room/2 || on.held > 2*on.lastHeld+on.slack || len(on.buffers) > 2*on.lastLen+spareBuffers
}

// checkBudget refuses what would wait for the device's own arrays, and so for ever.
// A pool rounds sizes up by at most an eighth.
func (on *Device) checkBudget(bytes int64) error {
	on.mu.Lock()
	defer on.mu.Unlock()
	if budget, all := on.queue.Device().Budget(), on.held+bytes; budget > 0 && all+all/8 > budget {
		return fmt.Errorf("%w: arrays hold %d bytes of the budget's %d, and %d more do not fit", cl.ErrOutOfMemory, on.held, budget, bytes)
	}
	return nil
}

func (on *Device) track(memory expr.Memory, bytes int) *storage {
	s := &storage{memory}
	if memory.Buffer != nil {
		t := tracked{weak.Make(s), memory.Buffer, int64(max(bytes, 4096))} // a pool's least
		on.mu.Lock()
		defer on.mu.Unlock()
		on.buffers, on.held = append(on.buffers, t), on.held+t.bytes
	}
	return s
}

// collect closes the buffers that no array refers to. Unlike a cleanup, which runs some time
// later, a weak pointer tells as soon as the collector returns.
func (on *Device) collect() {
	runtime.GC()
	on.free(func(t tracked) bool { return t.owner.Value() == nil })
}

func (on *Device) free(isDone func(tracked) bool) {
	on.mu.Lock()
	defer on.mu.Unlock()
	on.buffers = slices.DeleteFunc(on.buffers, func(t tracked) bool {
		done := isDone(t)
		if done {
			_ = t.buffer.Close() // it goes back to its pool, or has gone with its device
			on.held -= t.bytes
		}
		return done
	})
	on.lastHeld, on.lastLen = on.held, len(on.buffers)
}
