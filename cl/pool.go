package cl

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
)

const (
	maxIdleBuffers = 256
	smallestClass  = 4096
)

// Pool keeps closed buffers for reuse, since allocating on a device is slow. Its
// idle buffers are limited to a quarter of the device's memory, and are freed
// whenever any allocation on the device runs short.
type Pool struct {
	dev *Device

	mu        sync.Mutex
	idle      []*block // the longest idle first
	idleBytes int64
	limit     int64
	closed    bool
}

// NewPool makes an empty pool.
func NewPool(dev *Device) *Pool {
	p := &Pool{dev: dev, limit: dev.Info().GlobalMemory / 4}
	if dev.enter("create pool") == nil { // otherwise Get reports the error
		defer dev.gate.leave()
		dev.own(p)
	}
	return p
}

// Get returns a buffer of n elements with undefined values, which its Close gives
// back to the pool. It may be closed while commands that use it are still queued:
// the next owner's commands wait for those, in whichever queue they are. Get
// prefers a buffer for which q need not wait.
func Get[T Element](ctx context.Context, pool *Pool, q *Queue, n int) (*Buffer[T], error) {
	const op = "get buffer"
	if pool == nil {
		return nil, badArgument(op, "the pool is nil")
	}
	if err := q.begin(ctx, op); err != nil {
		return nil, err
	}
	q.gate.leave() // closing the queue need not wait for the budget
	dev := q.dev
	defer dev.gate.leave()
	if pool.dev != dev {
		return nil, badArgument(op, "the pool belongs to another device")
	}
	size, err := dev.checkSize(op, n, sizeOf[T]())
	if err != nil {
		return nil, err
	}
	class := sizeClass(dev.info, size)
	l, err := dev.newLease(ctx, op, class, func() (*block, error) {
		switch b, open := pool.take(class, q); {
		case !open:
			return nil, closedError(op, "pool")
		case b != nil:
			b.fence()
			return b, nil
		}
		return dev.allocateBuffer(ctx, op, 0, class)
	})
	if err != nil {
		return nil, err
	}
	l.pool = pool
	return newBuffer[T](l, size), nil
}

// sizeClass rounds a size up by at most an eighth, so that similar sizes share
// buffers. The emulator gets exact sizes, or it would miss accesses past the end.
func sizeClass(info Info, size int) int {
	if isEmulator(info.Platform) {
		return max(size, 1)
	}
	step := max(smallestClass, 1<<bits.Len(uint(size))>>4)
	return int(min(int64((max(size, 1)+step-1)/step*step), info.MaxBuffer))
}

// take removes an idle block of that size from the pool, if there is one.
func (p *Pool) take(size int, q *Queue) (b *block, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	chosen := -1
	for i, candidate := range slices.Backward(p.idle) {
		if candidate.size != size {
			continue
		}
		chosen = i
		if !slices.ContainsFunc(candidate.currentUses(), func(e *Event) bool { return e.queue != q }) {
			break
		}
	}
	if chosen >= 0 {
		b = p.idle[chosen]
		p.idle = slices.Delete(p.idle, chosen, chosen+1)
		p.idleBytes -= int64(b.size)
	}
	return b, !p.closed
}

func (p *Pool) put(b *block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || int64(b.size) > p.limit {
		b.release()
		return
	}
	p.idle = append(p.idle, b)
	p.idleBytes += int64(b.size)
	p.shrink(p.limit)
}

// shrink frees the longest idle blocks. It is called with p.mu held.
func (p *Pool) shrink(limit int64) {
	freed := 0
	for ; p.idleBytes > limit || len(p.idle)-freed > maxIdleBuffers; freed++ {
		p.idleBytes -= int64(p.idle[freed].size)
		p.idle[freed].release()
	}
	p.idle = slices.Delete(p.idle, 0, freed)
}

// SetLimit changes how many bytes of idle buffers the pool keeps.
func (p *Pool) SetLimit(bytes int64) error {
	const op = "limit pool"
	if p == nil {
		return badArgument(op, "the pool is nil")
	}
	if bytes < 0 {
		return badArgument(op, "the limit %d is negative", bytes)
	}
	if err := p.dev.enter(op); err != nil {
		return err
	}
	defer p.dev.gate.leave()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return closedError(op, "pool")
	}
	p.limit = bytes
	p.shrink(bytes)
	return nil
}

// Close frees the idle buffers. Those in use stay valid until they are closed.
// The device's own pool has many users, so it stays open until the device is closed.
func (p *Pool) Close() error {
	if p == nil || p.dev == nil {
		return badArgument("close pool", "the pool or its device is nil")
	}
	if !p.dev.gate.enter() {
		return nil
	}
	defer p.dev.gate.leave()
	if p != p.dev.pool {
		p.dev.dispose(p)
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shrink(0)
	return nil
}

func (p *Pool) free() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.shrink(0)
}

// trimPools frees all idle buffers, and reports whether there were any.
func (d *Device) trimPools() bool { return d.trimPoolsBy(math.MaxInt64) > 0 }

// trimPoolsBy frees at least so many bytes of idle buffers, or all, and returns
// how many that was.
func (d *Device) trimPoolsBy(bytes int64) (freed int64) {
	for _, p := range owned[*Pool](d) {
		if freed >= bytes {
			break
		}
		p.mu.Lock()
		before := p.idleBytes
		p.shrink(max(before-(bytes-freed), 0))
		freed += before - p.idleBytes
		p.mu.Unlock()
	}
	return freed
}
