package cl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Queue runs commands on a device, one after another. Commands in different
// queues may run at the same time: order them with [Queue.WaitFor].
//
// Once a command has failed on the device, all later ones in its queue report
// that failure, since their input cannot be trusted.
type Queue struct {
	dev     *Device
	handle  driver.Handle
	number  int // among the device's, from 1
	gate    gate
	closing sync.Once
	flushes flushes

	order     sync.Mutex // held while enqueuing, so that pending is in the driver's order
	submitted int

	mu       sync.Mutex
	pending  []*Event // oldest first
	sweepDue bool
	failure  error
}

// NewQueue makes another queue on the device.
func (d *Device) NewQueue() (*Queue, error) {
	const op = "create queue"
	if err := d.enter(op); err != nil {
		return nil, err
	}
	defer d.gate.leave()
	handle, err := d.api.CreateQueue(d.context, d.handle)
	if err != nil {
		return nil, d.failed(op, err)
	}
	q := &Queue{dev: d, handle: handle}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastQueue++
	q.number = d.lastQueue
	d.queues = append(d.queues, q)
	return q, nil
}

// Device returns the queue's device.
func (q *Queue) Device() *Device {
	if q == nil {
		return nil
	}
	return q.dev
}

// Finish waits until the commands queued so far have ended, or ctx does.
func (q *Queue) Finish(ctx context.Context) error {
	const op = "finish"
	if err := q.begin(ctx, op); err != nil {
		return err
	}
	defer q.leave()
	return q.drain(ctx)
}

// Marker returns an event that ends when the commands queued so far have.
func (q *Queue) Marker() (*Event, error) {
	const op = "marker"
	if err := q.enter(op); err != nil {
		return nil, err
	}
	defer q.leave()
	return q.submit(&Event{op: op}, driver.Command.Marker)
}

// WaitFor holds back the commands queued from now on until the events have
// ended. They may come from any queue of the device, and if one of them fails,
// so does this queue. WaitFor does not block.
func (q *Queue) WaitFor(events ...*Event) error {
	const op = "wait for events"
	if err := q.enter(op); err != nil {
		return err
	}
	defer q.leave()
	for _, e := range events {
		if e == nil || e.queue == nil {
			return badArgument(op, "an event is nil")
		}
		if e.queue.dev != q.dev {
			return badArgument(op, "an event belongs to another device")
		}
		if e.ended.Load() && e.err != nil {
			return e.err
		}
	}
	_, err := q.submit(&Event{op: op, private: true, awaited: slices.Clone(events)}, driver.Command.Barrier, events...)
	return err
}

// Close waits for the queue's commands and frees it. The device's own queue has
// many users, so it stays open until the device is closed.
func (q *Queue) Close() error {
	if q == nil || q.dev == nil {
		return badArgument("close queue", "the queue is nil")
	}
	if q == q.dev.queue {
		_ = q.Finish(context.Background()) // a failure stays with its event
		return nil
	}
	q.dev.closeUnlessStuck(q.shutDown)
	return nil
}

func (q *Queue) shutDown() {
	q.closing.Do(func() {
		q.gate.shut()
		_ = q.drain(context.Background()) // a failure stays with its event
		d := q.dev
		q.order.Lock() // a sweep may have yet to flush the marker that has just ended
		d.api.ReleaseQueue(q.handle)
		q.order.Unlock()
		d.mu.Lock()
		defer d.mu.Unlock()
		d.queues = slices.DeleteFunc(d.queues, func(other *Queue) bool { return other == q })
	})
}

// enter keeps the queue and its device open until leave.
func (q *Queue) enter(op string) error {
	if q == nil || q.dev == nil {
		return badArgument(op, "the queue is nil")
	}
	if err := q.dev.enter(op); err != nil {
		return err
	}
	if !q.gate.enter() {
		q.dev.gate.leave()
		return closedError(op, "queue")
	}
	return nil
}

// begin is enter for an operation that has a context.
func (q *Queue) begin(ctx context.Context, op string) error {
	if err := checkContext(ctx, op); err != nil {
		return err
	}
	return q.enter(op)
}

func (q *Queue) leave() {
	q.gate.leave()
	q.dev.gate.leave()
}

// drain waits for the newest command.
func (q *Queue) drain(ctx context.Context) error {
	if newest := q.newest(); newest != nil {
		return newest.wait(ctx)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.failure
}

// newest returns the last pending command, or nil.
func (q *Queue) newest() *Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) == 0 {
		return nil
	}
	return q.pending[len(q.pending)-1]
}

// enqueuer puts one command into the driver's queue.
type enqueuer func(driver.Command) (driver.Handle, error)

// submit enqueues the command that e describes and sends it to the device. The
// caller has entered the queue and holds e's blocks. Whether submit succeeds or
// not, e.cleanUp is called once the driver has done with the command.
func (q *Queue) submit(e *Event, enqueue enqueuer, after ...*Event) (*Event, error) {
	roots := rootsOf(e.blocks)
	e.queue, e.roots = q, roots
	for _, root := range roots {
		root.takeTurn()
	}
	defer func() {
		for _, root := range roots {
			root.endTurn()
		}
	}()
	if alone := e.alone; alone != nil {
		alone.fence()
		defer alone.fence()
	}
	for _, b := range e.blocks {
		after = b.appendInherited(after)
	}
	command := driver.Command{API: q.dev.api, Queue: q.handle}
	for _, earlier := range after {
		if earlier.queue == q {
			continue
		}
		if earlier = earlier.witness(); earlier.references.hold() {
			defer earlier.release()
			earlier.queue.flushOwed()
			command.After = append(command.After, earlier.handle)
		}
	}
	q.order.Lock()
	command.NoEvent = q.mayGoUnseen(e)
	err := q.enqueueInOrder(e, command, enqueue)
	q.order.Unlock()
	if err != nil {
		if e.cleanUp != nil {
			e.cleanUp()
		}
		return nil, q.explain(e, err)
	}
	if err := q.flushSoon(roots); err != nil {
		err = q.dev.failed(e.op, err)
		e.block() // the caller gets no event, and will think its memory free
		return nil, err
	}
	return e, nil
}

// enqueueInOrder is called with q.order held.
func (q *Queue) enqueueInOrder(e *Event, command driver.Command, enqueue enqueuer) (err error) {
	q.traceCommand(e)
	e.handle, err = enqueue(command)
	// Drivers may put off allocating a buffer until its first use.
	if driver.StatusOf(err) == driver.AllocationFailure && q.dev.trimPools() {
		e.handle, err = enqueue(command)
	}
	if err != nil {
		e.traced.End(e.times, err)
		return err
	}
	// Others can find e through its blocks, and must then find it pending.
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, root := range e.roots {
		root.events.Add(1)
	}
	for _, b := range e.blocks {
		b.usedBy(e)
	}
	q.pending = append(q.pending, e)
	if q.submitted++; q.submitted%sweepEvery == 0 {
		q.sweepLocked()
	}
	q.scheduleSweep()
	return nil
}

// explain adds the sizes to a command's failure for lack of memory.
func (q *Queue) explain(e *Event, err error) error {
	err = q.dev.failed(e.op, err)
	if !errors.Is(err, ErrOutOfMemory) {
		return err
	}
	var needed int64
	for _, b := range e.blocks {
		needed += int64(b.size)
	}
	return fmt.Errorf("%w: %w: the command uses %s; %s", err, ErrOutOfMemory, byteCount(needed), q.dev.memoryUse())
}
