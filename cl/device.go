package cl

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/opencl/budget"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// Device is an open OpenCL device, with a context of its own. Queues, memory and
// programs belong to the Device that made them, and cannot be used with another,
// even one opened on the same hardware.
type Device struct {
	info    Info
	limits  limits
	api     *driver.API
	handle  driver.Handle
	context driver.Handle
	queue   *Queue
	pool    *Pool
	polls   bool // waits poll the driver instead of blocking in it
	ptx     atomic.Pointer[int]
	blocks  atomic.Uint64 // ever made
	traced  *trace.Device

	gate     gate
	closing  sync.Once
	programs *programCache
	loss     loss
	ring     ring

	ledger     budget.Ledger
	allocating chan struct{} // under a budget, holds a token while memory is allocated

	mu        sync.Mutex // guards the rest; no other lock is taken under it
	resources map[resource]struct{}
	queues    []*Queue
	lastQueue int // the number of the newest
	stats     Stats
}

// Stats counts what a device has done and holds.
type Stats struct {
	Allocations int   // buffers and images ever allocated; reuse by a pool is not one
	LiveBuffers int   // memory objects now held, also slices, borrowed and idle ones
	LiveBytes   int64 // the memory allocated for those
	PeakBytes   int64 // the most that LiveBytes has been
	Waiting     int   // calls now in line for the budget
	Builds      int   // programs compiled or loaded from disk
	DiskHits    int   // the Builds that were loaded from disk
}

// openDevices keeps a device that was never closed from the garbage collector,
// and with it the host memory that its driver may still be using.
var openDevices sync.Map

// Open opens the best of the devices that selector matches:
//
//	""            any
//	"gpu", "cpu"  those of that [Kind]
//	"1"           the one with that index in [Devices]
//	"nvidia"      those with that text in their name, vendor or platform
//
// Letter case does not matter. Best is a discrete GPU, then come an integrated
// one, a CPU, an accelerator and last an emulator. If nothing matches, the error
// is [ErrNoOpenCL] or [ErrNoDevice].
func Open(selector string) (*Device, error) {
	const op = "open device"
	chosen, err := find(selector)
	if err == nil {
		err = distrust(chosen.info)
	}
	if err != nil {
		return nil, failed(op, err)
	}
	defer driver.GuardSignals()()
	d := &Device{
		info:       chosen.info,
		limits:     chosen.limits,
		api:        chosen.platform.API,
		handle:     chosen.handle,
		polls:      spinsWhileWaiting(chosen.info),
		traced:     &trace.Device{Name: chosen.info.Name},
		resources:  map[resource]struct{}{},
		programs:   newProgramCache(),
		loss:       loss{found: make(chan struct{})},
		allocating: make(chan struct{}, 1),
	}
	if d.context, err = d.api.CreateContext(chosen.platform.Handle, d.handle); err != nil {
		return nil, failed("open "+d.info.Name, err)
	}
	if d.loss.queue, err = d.api.CreateQueue(d.context, d.handle); err != nil {
		d.api.ReleaseContext(d.context)
		return nil, failed("open "+d.info.Name, err)
	}
	if d.queue, err = d.NewQueue(); err != nil {
		d.releaseProbe()
		d.api.ReleaseContext(d.context)
		return nil, err
	}
	d.pool = NewPool(d)
	openDevices.Store(d, nil)
	return d, nil
}

// Info describes the device.
func (d *Device) Info() Info {
	if d == nil {
		return Info{}
	}
	return d.info
}

// Queue returns the queue that the device was opened with. It is closed with the device.
func (d *Device) Queue() *Queue {
	if d == nil {
		return nil
	}
	return d.queue
}

// Pool returns the device's own pool, from which libraries take scratch memory.
// It is closed with the device; [Pool.SetLimit] bounds what it keeps.
func (d *Device) Pool() *Pool {
	if d == nil {
		return nil
	}
	return d.pool
}

// Stats returns the device's counts. Memory that has been closed stays live
// until the commands that use it have ended.
func (d *Device) Stats() Stats {
	if d == nil {
		return Stats{}
	}
	for _, q := range d.openQueues() {
		q.sweep()
	}
	waiting := d.ledger.Waiting()
	d.mu.Lock()
	defer d.mu.Unlock()
	stats := d.stats
	stats.Waiting = waiting
	return stats
}

func (d *Device) count(change func(*Stats)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.stats)
}

func (d *Device) openQueues() []*Queue {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append([]*Queue(nil), d.queues...)
}

// Close waits for the queued commands, which OpenCL cannot cancel, and frees all
// that belongs to the device. It does not wait for the compiler, nor for more
// than half a second on a lost device. As with every Close in this package, a
// second call does nothing.
func (d *Device) Close() error {
	if d == nil || d.api == nil {
		return badArgument("close device", "the device is nil")
	}
	d.closing.Do(func() { d.closeUnlessStuck(d.shutDown) })
	return nil
}

func (d *Device) shutDown() {
	d.programs.close()
	d.ledger.End(fmt.Errorf("the device is %w", ErrClosed))
	d.gate.shut()
	for _, q := range d.openQueues() {
		q.shutDown()
	}
	for _, r := range owned[resource](d) {
		d.dispose(r)
	}
	d.releaseProbe()
	d.api.ReleaseContext(d.context)
	openDevices.Delete(d)
}

// enter keeps the device open until the caller leaves its gate.
func (d *Device) enter(op string) error {
	if d == nil || d.api == nil {
		return badArgument(op, "the device is nil")
	}
	if d.isLost() { // also once it is closed, so that every user learns why
		return failed(op, d.loss.err)
	}
	if !d.gate.enter() {
		return closedError(op, "device")
	}
	return nil
}

// begin is enter for an operation that has a context.
func (d *Device) begin(ctx context.Context, op string) error {
	if err := checkContext(ctx, op); err != nil {
		return err
	}
	return d.enter(op)
}
