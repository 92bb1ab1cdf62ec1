package cl

// Device memory has three layers, so that it can be closed at any time:
//
//	view   what a Buffer or an Image holds; closed once
//	lease  counts the views, and the calls under way; at zero the user has done
//	       with the memory, which goes back to its pool if it has one
//	block  the driver's object; counts its lease or pool and the queued
//	       commands; at zero it is freed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/budget"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Memory is a [Buffer], [Structs] or an [Image], of any element type.
type Memory interface {
	Device() *Device
	Close() error
	memory() *view
}

// block is one of the driver's memory objects.
type block struct {
	dev        *Device
	handle     driver.Handle
	serial     uint64 // which, unlike the handle, no later one has
	references references
	size       int
	allocated  int64          // what it adds to Stats.LiveBytes
	root       *block         // the block that it is a window on, or itself
	window     *window        // nil for a root
	loan       unsafe.Pointer // the Go memory behind a borrowed root
	mapped     atomic.Uintptr // where pinned memory lies
	beforeFree func()
	afterFree  func()

	// Of a root only.
	windows
	mu        sync.Mutex
	uses      []*Event // the newest command in each queue that used it
	inherited []*Event // what any new command waits for, such as the uses by its earlier owners in a pool
}

// newBlock takes over a new memory object, which is a window if root is not nil.
func (d *Device) newBlock(handle driver.Handle, size int, root *block) *block {
	b := &block{dev: d, handle: handle, serial: d.blocks.Add(1), size: size, root: root}
	if root == nil {
		b.root = b
	} else {
		root.references.hold()
	}
	d.own(b)
	d.count(func(s *Stats) { s.LiveBuffers++ })
	return b
}

func (b *block) release() {
	if b.references.drop() {
		b.dev.dispose(b)
	}
}

func (b *block) free() {
	b.freeAround(func() {
		if b.root == b {
			b.releaseRoot()
		} else {
			b.root.closeWindow(b.window)
		}
		b.dev.count(func(s *Stats) {
			s.LiveBuffers--
			s.LiveBytes -= b.allocated
		})
	})
	if b.root != b {
		b.root.release()
	}
}

// freeAround calls release between the block's hooks.
func (b *block) freeAround(release func()) {
	if b.beforeFree != nil {
		b.beforeFree()
	}
	release()
	if b.afterFree != nil {
		b.afterFree()
	}
}

// usedBy keeps the block until a command has been retired.
func (b *block) usedBy(e *Event) {
	b.references.hold()
	root := b.root
	root.mu.Lock()
	defer root.mu.Unlock()
	root.uses = append(slices.DeleteFunc(root.uses, func(old *Event) bool {
		return old.queue == e.queue || old.ended.Load()
	}), e)
}

// currentUses returns the commands after which the block is idle.
func (b *block) currentUses() []*Event {
	b.root.mu.Lock()
	defer b.root.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.root.uses), func(e *Event) bool { return e.ended.Load() })
}

// fence makes all later commands on a root wait for the earlier ones, in any queue.
func (b *block) fence() {
	uses := b.currentUses()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inherited = uses
}

// appendInherited adds the commands that any new one on the block must wait for.
func (b *block) appendInherited(events []*Event) []*Event {
	root := b.root
	root.mu.Lock()
	defer root.mu.Unlock()
	root.inherited = slices.DeleteFunc(root.inherited, func(e *Event) bool { return e.ended.Load() })
	return append(slices.Clip(events), root.inherited...)
}

// lease is the user's hold on a block.
type lease struct {
	references references
	block      *block
	offset     int    // of block within its root, in bytes
	parent     *lease // the root's lease, if block is a window
	pool       *Pool
	claim      budget.Claim
}

func (l *lease) release() {
	if !l.references.drop() {
		return
	}
	if l.pool != nil {
		l.pool.put(l.block)
	} else {
		l.block.release()
	}
	l.claim.Release()
	if l.parent != nil {
		l.parent.release()
	}
}

// view is the first size bytes of a lease's block.
type view struct {
	*lease
	size   int
	closed atomic.Bool
}

func (v *view) device() *Device {
	if v == nil {
		return nil
	}
	return v.block.dev
}

// acquire keeps the memory from being closed until the caller releases it.
// what is the caller's word for it.
func (v *view) acquire(op, what string, dev *Device) error {
	switch {
	case v == nil:
		return badArgument(op, "the %s is nil", what)
	case v.block.dev != dev:
		return badArgument(op, "the %s belongs to another device", what)
	case v.closed.Load() || !v.references.hold():
		return closedError(op, what)
	}
	return nil
}

func (v *view) close(what string) error {
	if v == nil {
		return badArgument("close "+what, "the %s is nil", what)
	}
	// A device that is closed, or closing, frees the memory itself.
	if dev := v.block.dev; !v.closed.Swap(true) && dev.gate.enter() {
		defer dev.gate.leave()
		v.release()
	}
	return nil
}

func (v *view) overlaps(other *view) bool {
	if v == nil || other == nil || v.size == 0 || other.size == 0 {
		return false
	}
	a, b := v.block.root, other.block.root
	if a != b && (a.loan == nil || b.loan == nil) {
		return false
	}
	return v.start() < other.start()+uintptr(other.size) && other.start() < v.start()+uintptr(v.size)
}

// start returns the view's address if it is borrowed, and its offset otherwise.
func (v *view) start() uintptr { return uintptr(v.block.root.loan) + uintptr(v.offset) }

// checkSize returns the size of n elements, if one buffer can hold them.
func (d *Device) checkSize(op string, n, elementSize int) (int, error) {
	if n < 0 {
		return 0, badArgument(op, "the length %d is negative", n)
	}
	if int64(n) > d.info.MaxBuffer/int64(elementSize) {
		asked := fmt.Sprintf("%d elements of %d bytes", n, elementSize)
		if size := n * elementSize; size/elementSize == n {
			asked = byteCount(int64(size))
		}
		return 0, fmt.Errorf("cl: %s: %w: asked for %s, but the largest buffer on %s is %s",
			op, ErrOutOfMemory, asked, d.info.Name, byteCount(d.info.MaxBuffer))
	}
	return n * elementSize, nil
}

// leaseBuffer makes a buffer. OpenCL has no empty ones, so it has at least a byte.
func (d *Device) leaseBuffer(ctx context.Context, op string, flags uintptr, size int) (*lease, error) {
	size = max(size, 1)
	return d.newLease(ctx, op, size, func() (*block, error) { return d.allocateBuffer(ctx, op, flags, size) })
}

func (d *Device) allocateBuffer(ctx context.Context, op string, flags uintptr, size int) (*block, error) {
	return d.allocate(ctx, op, size, func() (driver.Handle, error) {
		return d.api.CreateBuffer(d.context, driver.MemReadWrite|flags|flagToAllocateNow(d.info), size, nil)
	})
}

// allocate makes a memory object, whose size the caller has claimed. When memory
// is short it empties the pools, waits for the commands that keep closed buffers
// alive, and tries once more.
func (d *Device) allocate(ctx context.Context, op string, size int, create func() (driver.Handle, error)) (*block, error) {
	done, err := d.makeRoom(ctx, op, size)
	if err != nil {
		return nil, err
	}
	defer done()
	b, err := d.tryAllocate(op, size, create)
	if !errors.Is(err, ErrOutOfMemory) {
		return b, err
	}
	d.trimPools()
	for _, q := range d.openQueues() {
		if err := q.drain(ctx); err != nil && (ctx.Err() != nil || d.isLost()) {
			return nil, err
		}
	}
	return d.tryAllocate(op, size, create)
}

func (d *Device) tryAllocate(op string, size int, create func() (driver.Handle, error)) (*block, error) {
	if d.info.Kind == CPU { // its memory is the process's, which may have a lower limit
		if err := hostmem.Check(float64(size)); err != nil {
			return nil, fmt.Errorf("cl: %s: %w: %w", op, ErrOutOfMemory, err)
		}
	}
	// Many drivers promise any amount and fail at first use, so keep count here.
	var fits bool
	d.count(func(s *Stats) {
		if fits = s.LiveBytes+int64(size) <= d.info.GlobalMemory; fits {
			s.LiveBytes += int64(size)
		}
	})
	if !fits {
		return nil, fmt.Errorf("cl: %s: %w: asked for %s; %s", op, ErrOutOfMemory, byteCount(int64(size)), d.memoryUse())
	}
	handle, err := create()
	if err != nil {
		d.count(func(s *Stats) { s.LiveBytes -= int64(size) })
		return nil, d.allocationError(op, size, err)
	}
	d.count(func(s *Stats) { s.Allocations, s.PeakBytes = s.Allocations+1, max(s.PeakBytes, s.LiveBytes) })
	b := d.newBlock(handle, size, nil)
	b.allocated = int64(size)
	return b, nil
}

// allocationError also takes CL_OUT_OF_RESOURCES for a lack of memory. From other
// calls that status can mean anything, even a kernel's bad address.
func (d *Device) allocationError(op string, size int, err error) error {
	status, err := driver.StatusOf(err), d.failed(op, err)
	switch status {
	case driver.AllocationFailure, driver.OutOfHostMemory, driver.OutOfResources, driver.InvalidBufferSize:
		if !d.isLost() {
			return fmt.Errorf("%w: %w: asked for %s; %s", err, ErrOutOfMemory, byteCount(int64(size)), d.memoryUse())
		}
	}
	return err
}

func (d *Device) memoryUse() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return fmt.Sprintf("%s has %s, of which this program holds %s",
		d.info.Name, byteCount(d.info.GlobalMemory), byteCount(d.stats.LiveBytes))
}
