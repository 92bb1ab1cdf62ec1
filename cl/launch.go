package cl

import (
	"bytes"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// launchPrefix and the kernel's name are what a launch is called in errors.
const launchPrefix = "launch "

// kernel is one of the driver's kernel objects.
type kernel struct {
	handle driver.Handle
	op     string
	info   KernelInfo

	// Arguments are state of the driver's object, so mu is held from setting the
	// first until the launch is enqueued, which copies them.
	mu       sync.Mutex
	slots    []slot
	scratch  []byte        // a value on its way to the driver
	object   driver.Handle // the same for a handle
	launched bool
}

// LocalMemory is the argument for a __local pointer. [Local] makes one.
type LocalMemory struct {
	element reflect.Kind
	n, size int
}

// Local asks for n elements of local memory in each work-group.
func Local[T Element](n int) LocalMemory {
	return LocalMemory{element: reflect.TypeFor[T]().Kind(), n: n, size: sizeOf[T]()}
}

// Launch queues a kernel and returns without waiting for it. The arguments must
// match the kernel's parameters, or the error is [ErrArgument]:
//
//	float, uint, long, …   float32, uint32, int64, …; half takes uint16
//	any integer type       also an int that it can hold
//	float4, int2, …        [4]float32, [2]int32, …
//	float*, float4*, …     *Buffer[float32], …, or Local[float32](n) if __local
//	image2d_t, sampler_t   *Image, *Sampler
//
// What a typedef or a struct stands for is hidden from the host. A pointer to
// one, or to void, takes any buffer. A value takes any number, or array or struct
// of numbers, of the right size.
//
// Arguments may be closed as soon as Launch returns.
func (p *Program) Launch(q *Queue, name string, r Range, args ...any) (*Event, error) {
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
	l := launch{kernel: k, dev: p.dev, typeSizes: p.code.typeSizes}
	defer l.release()
	for i, arg := range args {
		if err := l.set(i, arg); err != nil {
			return nil, err
		}
	}
	if err := l.checkLocalMemory(); err != nil {
		return nil, err
	}
	return l.submit(p, q, r)
}

// launch collects a kernel's arguments, and keeps them open until it is queued.
type launch struct {
	*kernel
	dev        *Device
	typeSizes  map[string]int
	views      []*view
	samplers   []*Sampler
	localBytes int64
}

func (l *launch) release() {
	for _, v := range l.views {
		v.release()
	}
	releaseSamplers(l.samplers)
}

func (l *launch) submit(p *Program, q *Queue, r Range) (*Event, error) {
	e := &Event{op: l.op, program: p, blocks: make([]*block, len(l.views))}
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
		event, err := c.Kernel(l.handle, r.dimensions, r.global, r.group)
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

// bufferArgument and imageArgument are a Buffer and an Image of any type.
type (
	bufferArgument interface {
		Memory
		elementKind() reflect.Kind
	}
	imageArgument interface {
		Memory
		Channels() int
	}
)

func (*Buffer[T]) elementKind() reflect.Kind { return reflect.TypeFor[T]().Kind() }

func (l *launch) set(i int, arg any) error {
	s := &l.slots[i]
	switch arg := arg.(type) {
	case bufferArgument:
		if !s.takesPointer(arg.elementKind(), GlobalSpace, ConstantSpace) {
			return l.mismatch(i, "a buffer of "+arg.elementKind().String())
		}
		return l.setMemory(i, "buffer", arg.memory())
	case imageArgument:
		if !s.takesImage() {
			return l.mismatch(i, "a 2-D image")
		}
		return l.setMemory(i, "image", arg.memory())
	case *Sampler:
		if !s.takesSampler() {
			return l.mismatch(i, "a sampler")
		}
		if err := arg.acquire(l.op, l.dev); err != nil {
			return l.atArgument(i, err)
		}
		l.samplers = append(l.samplers, arg)
		return l.setHandle(i, arg.handle)
	case LocalMemory:
		return l.setLocal(i, arg)
	}
	return l.setValue(i, arg)
}

func (l *launch) setMemory(i int, what string, v *view) error {
	if err := v.acquire(l.op, what, l.dev); err != nil {
		return l.atArgument(i, err)
	}
	if l.views == nil {
		l.views = make([]*view, 0, 4)
	}
	l.views = append(l.views, v)
	s, info := &l.slots[i], &l.dev.info
	if s.Space == ConstantSpace && int64(v.size) > info.ConstantMemory {
		return l.refuse(i, "the buffer has %s, and the device's constant memory %s", byteCount(int64(v.size)), byteCount(info.ConstantMemory))
	}
	// A CPU's aligned vector load from any other address ends the process.
	if v.block.root.loan != nil && info.UnifiedMemory && s.size > 0 && v.start()%uintptr(s.size) != 0 {
		return l.refuse(i, "the borrowed slice does not start at a multiple of %d bytes", s.size)
	}
	return l.setHandle(i, v.block.handle)
}

// setHandle never skips a repeat: a new object can have an old one's address.
func (l *launch) setHandle(i int, handle driver.Handle) error {
	l.object = handle
	return l.setBytes(i, int(unsafe.Sizeof(handle)), unsafe.Pointer(&l.object))
}

func (l *launch) setLocal(i int, local LocalMemory) error {
	if !l.slots[i].takesPointer(local.element, LocalSpace, LocalSpace) {
		return l.mismatch(i, "local memory of "+local.element.String())
	}
	if limit := l.dev.info.LocalMemory; local.n < 1 || int64(local.n) > limit/int64(local.size) {
		return l.refuse(i, "%d elements of local memory were asked for; the least is 1, and the device has %s", local.n, byteCount(limit))
	}
	l.localBytes += int64(local.n * local.size)
	return l.setBytes(i, local.n*local.size, nil)
}

// setValue skips the driver if the kernel has the value from its last launch.
func (l *launch) setValue(i int, arg any) error {
	s := &l.slots[i]
	value, ok := s.encode(l.scratch[:0], arg)
	if !ok {
		if n, isInt := arg.(int); isInt {
			return l.mismatch(i, fmt.Sprintf("the int %d", n))
		}
		return l.mismatch(i, fmt.Sprintf("a value of type %v", reflect.TypeOf(arg)))
	}
	if s.lanes == 0 {
		if size := l.typeSizes[s.Type]; size != 0 && size != len(value) {
			return l.mismatch(i, fmt.Sprintf("a value of %d bytes", len(value)))
		}
	}
	if l.scratch = value; bytes.Equal(value, s.current) {
		return nil
	}
	if err := l.setBytes(i, len(value), unsafe.Pointer(&value[0])); err != nil {
		return err
	}
	s.current = append(s.current, value...)
	return nil
}

func (l *launch) setBytes(i, size int, value unsafe.Pointer) error {
	l.slots[i].current = l.slots[i].current[:0]
	switch err := l.dev.api.SetKernelArg(l.handle, i, size, value); {
	case err == nil:
		return nil
	case driver.StatusOf(err) == driver.InvalidArgSize:
		return l.mismatch(i, fmt.Sprintf("a value of %d bytes", size))
	default:
		return l.atArgument(i, l.dev.failed(l.op, err))
	}
}

func (l *launch) mismatch(i int, got string) error {
	return l.refuse(i, "wanted %s, got %s", l.slots[i].wants(), got)
}

func (l *launch) refuse(i int, format string, args ...any) error {
	return l.atArgument(i, badArgument(l.op, format, args...))
}

func (l *launch) atArgument(i int, err error) error {
	return fmt.Errorf("%w (argument %d, %s, of %v)", err, i+1, l.slots[i].Name, l.info)
}
