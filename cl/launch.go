package cl

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// launchPrefix and the kernel's name are what a launch is called in errors.
const launchPrefix = "launch "

// kernel is one of the driver's kernel objects.
type kernel struct {
	handle driver.Handle
	symbol string // the driver's name for it
	op     string
	info   KernelInfo

	// Arguments are state of the driver's object, so mu is held from setting the
	// first until the launch is enqueued, which copies them.
	mu       sync.Mutex
	slots    []slot
	scratch  []byte        // a value on its way to the driver
	object   driver.Handle // the same for a handle
	spare    []*view       // room for a launch's views
	launched bool
	hidden
}

// LocalMemory is the argument for a __local pointer. [Local] makes one.
type LocalMemory struct {
	element reflect.Type
	n       int
}

// Local asks for n elements of local memory in each work-group.
func Local[T Element](n int) LocalMemory {
	return LocalMemory{reflect.TypeFor[T](), n}
}

// Launch queues a kernel and returns without waiting for it. The arguments must
// match the kernel's parameters, or the error is [ErrArgument]:
//
//	float, uint, long, …   float32, uint32, int64, …; half takes uint16
//	any integer type       also an int that it can hold
//	float, double          also a float64 or an int that it can hold, such as 2.5 or 2
//	float4, int2, …        [4]float32, [2]int32, …
//	a struct               a Go struct with the same layout
//	float*, float4*, …     *Buffer[float32], …, or Local[float32](n) if __local
//	a pointer to a struct  *Structs, or LocalStructs if __local
//	a null pointer         nil, for a __global or __constant parameter
//	image2d_t, image3d_t   an *Image with the kind of sample that the kernel reads or writes
//	sampler_t              *Sampler
//
// A typedef counts as the type that it stands for. In place of a struct, a buffer or
// an array may hold the one type of number that all its members have, or if they
// have several, integers into which you have packed them. Bytes serve for any typedef
// or struct, and any buffer for a pointer to void or to a union.
//
// Drivers tell only the name of such a type. So a kernel's first launch with one, or
// with an image, may wait for two small programs that ask the compiler.
//
// Arguments may be closed as soon as Launch returns.
func (p *Program) Launch(q *Queue, name string, r Range, args ...any) (*Event, error) {
	return p.launch(q, name, r, args, false)
}

func (p *Program) launch(q *Queue, name string, r Range, args []any, untimed bool) (*Event, error) {
	k, err := p.find("launch", name)
	if err != nil {
		return nil, err
	}
	if err := q.enter(k.op); err != nil {
		return nil, err
	}
	defer q.leave()
	if q.dev != p.dev {
		return nil, badArgument(k.op, "the queue belongs to another device")
	}
	if len(args) != len(k.slots) {
		return nil, badArgument(k.op, "%v takes %d arguments, not %d", k.info, len(k.slots), len(args))
	}
	r, problem := r.fit(&k.info, &p.dev.info, p.dev.limits)
	if problem != "" {
		return nil, badArgument(k.op, "%s", problem)
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	l := launch{kernel: k, dev: p.dev, program: p, views: k.spare[:0]}
	defer l.release()
	for i, arg := range args {
		if err := l.set(i, arg); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(l.checkLocalMemory(), l.checkSamplers()); err != nil {
		return nil, err
	}
	return l.submit(q, r, untimed)
}

// launch collects a kernel's arguments, and keeps them open until it is queued.
type launch struct {
	*kernel
	dev        *Device
	program    *Program
	views      []*view
	samplers   []*Sampler
	localBytes int64

	hasFloatImage, hasIntegerImage bool
}

func (l *launch) release() {
	for _, v := range l.views {
		v.release()
	}
	clear(l.views)
	l.spare = l.views
	releaseSamplers(l.samplers)
}

func (l *launch) submit(q *Queue, r Range, untimed bool) (*Event, error) {
	e := &Event{op: l.op, program: l.program, private: untimed, untimed: untimed, blocks: make([]*block, len(l.views))}
	for i, v := range l.views {
		e.blocks[i] = v.block
	}
	if trace.On() {
		e.launched = new(r)
	}
	if samplers := l.samplers; len(samplers) > 0 {
		e.cleanUp, l.samplers = func() { releaseSamplers(samplers) }, nil
	}
	if r.isEmpty() {
		return q.submit(e, driver.Command.Marker)
	}
	if !l.launched {
		// A driver may finish compiling now, even in a thread of its own.
		l.launched = true
		restore, cleanUp := driver.GuardSignals(), e.cleanUp
		e.cleanUp = func() {
			restore()
			if cleanUp != nil {
				cleanUp()
			}
		}
	}
	var status driver.Status
	e, err := q.submit(e, func(c driver.Command) (driver.Handle, error) {
		event, err := c.Kernel(l.handle, r.dimensions, r.offset, r.global, r.group)
		status = driver.StatusOf(err)
		return event, err
	})
	if (status == driver.InvalidGroupSize || status == driver.OutOfResources) && r.groupSize() > l.info.MaxGroupSize && !l.dev.isLost() {
		return nil, fmt.Errorf("%w: %w: %s", err, ErrArgument, r.tooLarge(&l.info, &l.dev.info))
	}
	return e, err
}

func (l *launch) checkLocalMemory() error {
	needed := l.localBytes
	if hasExactKernelLimits(l.dev.info) || l.dev.limits.local != 0 {
		needed += l.info.LocalMemory
	}
	if limit := l.dev.info.LocalMemory; needed > limit {
		return failed(l.op, fmt.Errorf("%w: a work-group needs %s of local memory, and the device has %s",
			ErrArgument, byteCount(needed), byteCount(limit)))
	}
	return nil
}

// checkSamplers refuses what OpenCL leaves undefined: integers cannot be blended.
func (l *launch) checkSamplers() error {
	if l.hasIntegerImage && !l.hasFloatImage && slices.ContainsFunc(l.samplers, func(s *Sampler) bool { return s.filter == Linear }) {
		return badArgument(l.op, "a linear sampler cannot read an image of integers")
	}
	return nil
}
