package batch

import (
	"context"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// DefaultBound returns a bound that keeps every core busy with large photographs,
// halved until it is at most a quarter of what the host allows.
func DefaultBound() int64 {
	const perCore = 256 << 20
	bound := int64(runtime.GOMAXPROCS(0)) * perCore
	for left := hostmem.Left(); bound > 1<<20 && 4*bound > left; {
		bound /= 2
	}
	return bound
}

// Memory lends memory for images, within a bound. It keeps what comes back for
// the next file, which then pays for no zeroing, page faults or pinning.
type Memory struct {
	bound int64
	room  *semaphore.Weighted

	mutex   sync.Mutex
	idle    []*block // the longest idle first
	held    int64    // idle or lent
	dropped int64    // left to the collector since it last ran for us
	pinOn   *cl.Device
	stopped bool // pinning, for good
}

// A block is either ordinary memory or pinned.
type block struct {
	size     int
	ordinary []byte
	pinned   *cl.Pinned[byte]
}

// NewMemory returns a Memory with a bound in bytes.
func NewMemory(bound int64) *Memory {
	return &Memory{bound: bound, room: semaphore.NewWeighted(bound)}
}

// Reserve waits until images of these shapes fit beside the others that are
// reserved. If they are larger than the bound, it waits until they are alone.
// A file reserves all that it needs at once, so no two wait for each other.
func (m *Memory) Reserve(ctx context.Context, shapes ...imageops.Shape) (release func(), err error) {
	var bytes int64
	for _, shape := range shapes {
		bytes += int64(sizeClass(shape.NumBytes()))
	}
	bytes = min(bytes, m.bound)
	if err := m.room.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { m.room.Release(bytes) }, nil
}

// Check refuses images that the host cannot hold, even with no others beside them.
func (m *Memory) Check(shapes ...imageops.Shape) error {
	var bytes float64
	for _, shape := range shapes {
		bytes += float64(shape.NumBytes())
	}
	m.mutex.Lock()
	held := m.held // it is reused, or else dropped
	m.mutex.Unlock()
	return hostmem.Check(bytes - float64(held))
}

// sizeClass rounds up by at most an eighth, so that images of similar sizes
// share blocks. The surplus is never touched.
func sizeClass(bytes int) int {
	step := max(4096, 1<<bits.Len(uint(bytes))>>4)
	return (bytes + step - 1) / step * step
}

// PinOn has later images lie in memory that is pinned for dev, as far as the
// driver allows.
func (m *Memory) PinOn(dev *cl.Device) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.stopped {
		m.pinOn = dev
	}
}

// StopPinning pins no more memory, whatever PinOn says. What is pinned stays in use.
func (m *Memory) StopPinning() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.pinOn, m.stopped = nil, true
}

// Lend calls use with an image of a shape that the caller has reserved. Its
// samples are undefined, and valid only until use returns. Once ctx has ended the
// memory is not lent again, since work that was given up may still touch it.
func (m *Memory) Lend(ctx context.Context, shape imageops.Shape, use func(*imageops.Image) error) error {
	if err := shape.Check(); err != nil {
		return err
	}
	b := m.take(ctx, sizeClass(shape.NumBytes()))
	defer m.put(ctx, b)
	wrap := func(bytes []byte) error {
		return use(&imageops.Image{Shape: shape, Pix: bytes[:shape.NumBytes():shape.NumBytes()]})
	}
	if b.pinned != nil {
		return b.pinned.Use(ctx, wrap)
	}
	return wrap(b.ordinary)
}

func (m *Memory) put(ctx context.Context, b *block) {
	if ctx.Err() != nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.idle = append(m.idle, b)
}

// take returns an idle block, or a new one. An ordinary block gives way to a
// pinned one once there is a device to pin for.
func (m *Memory) take(ctx context.Context, size int) *block {
	b, dev := m.takeIdle(size)
	if b == nil {
		b = &block{size: size}
		m.makeRoom(int64(size))
	}
	if dev != nil && b.pinned == nil {
		if pinned, err := cl.NewPinned[byte](ctx, dev, size); err == nil {
			m.drop(&block{ordinary: b.ordinary})
			return &block{size: size, pinned: pinned}
		}
		m.StopPinning()
	}
	if b.pinned == nil && b.ordinary == nil {
		b.ordinary = make([]byte, size)
		adviseHugePages(b.ordinary)
	}
	return b
}

// takeIdle prefers a pinned block, and then the one most recently used.
func (m *Memory) takeIdle(size int) (b *block, pinOn *cl.Device) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	chosen := -1
	for i, idle := range m.idle {
		if idle.size == size && (b == nil || b.pinned == nil || idle.pinned != nil) {
			chosen, b = i, idle
		}
	}
	if b != nil {
		m.idle = slices.Delete(m.idle, chosen, chosen+1)
	}
	return b, m.pinOn
}

// makeRoom counts a new block, and drops idle ones until all are within the bound.
func (m *Memory) makeRoom(size int64) {
	m.mutex.Lock()
	var surplus []*block
	for m.held += size; m.held > m.bound && len(m.idle) > 0; m.idle = slices.Delete(m.idle, 0, 1) {
		m.held -= int64(m.idle[0].size)
		surplus = append(surplus, m.idle[0])
	}
	m.mutex.Unlock()
	m.drop(surplus...)
}

// drop frees blocks. Left to itself the collector would let the heap double
// first, so it is called once the dropped ones are a fair part of the bound.
func (m *Memory) drop(blocks ...*block) {
	var bytes int64
	for _, b := range blocks {
		if b.pinned != nil {
			_ = b.pinned.Close() // fails only for nil
		}
		bytes += int64(len(b.ordinary))
		b.ordinary = nil
	}
	m.mutex.Lock()
	m.dropped += bytes
	collect := m.dropped > max(m.bound/8, 16<<20)
	if collect {
		m.dropped = 0
	}
	m.mutex.Unlock()
	if collect {
		runtime.GC()
	}
}
