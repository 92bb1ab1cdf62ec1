package cl

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// bufferArgument and imageArgument are a Buffer or Structs, and an Image, of any type.
type (
	bufferArgument interface {
		Memory
		elementType() reflect.Type
	}
	imageArgument interface {
		Memory
		Spec() ImageSpec
		sampleType() dtype.Type
	}
)

func (*Buffer[T]) elementType() reflect.Type { return reflect.TypeFor[T]() }

func (l *launch) set(i int, arg any) error {
	s := &l.slots[i]
	switch arg := arg.(type) {
	case nil:
		if s.Space == GlobalSpace || s.Space == ConstantSpace {
			return l.setHandle(i, 0)
		}
	case bufferArgument:
		if !s.takesPointer(arg.elementType(), GlobalSpace, ConstantSpace) {
			return l.mismatch(i, "a buffer of "+arg.elementType().String())
		}
		if err := l.checkLayout(i, arg.elementType(), false); err != nil {
			return err
		}
		return l.setMemory(i, "buffer", arg.memory())
	case imageArgument:
		if s.Space != ImageSpace && !s.isUnknown() {
			return l.mismatch(i, "an image")
		}
		if err := l.checkImage(i, arg); err != nil {
			return err
		}
		l.hasIntegerImage, l.hasFloatImage = l.hasIntegerImage || arg.Spec().Integer, l.hasFloatImage || !arg.Spec().Integer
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
	l.views = append(l.views, v)
	s, info := &l.slots[i], &l.dev.info
	if s.Space == ConstantSpace && int64(v.size) > info.ConstantMemory {
		return l.refuse(i, "the buffer has %s, and the device's constant memory %s", byteCount(int64(v.size)), byteCount(info.ConstantMemory))
	}
	// A CPU's aligned vector load from any other address ends the process.
	if v.block.root.loan != nil && info.UnifiedMemory && s.size > 0 && v.start()%uintptr(s.size) != 0 {
		return l.refuse(i, "the borrowed slice does not start at a multiple of %d bytes", s.size)
	}
	if s.memory == v.block.serial {
		return nil
	}
	err := l.setHandle(i, v.block.handle)
	if err == nil {
		s.memory = v.block.serial
	}
	return err
}

// setHandle skips no repeat, since a new object can have an old one's address. setMemory
// tells repeats by their serial numbers.
func (l *launch) setHandle(i int, handle driver.Handle) error {
	l.object = handle
	return l.setBytes(i, int(unsafe.Sizeof(handle)), unsafe.Pointer(&l.object))
}

func (l *launch) setLocal(i int, local LocalMemory) error {
	if local.element == nil || !l.slots[i].takesPointer(local.element, LocalSpace, LocalSpace) {
		return l.mismatch(i, fmt.Sprint("local memory of ", local.element))
	}
	if err := l.checkLayout(i, local.element, false); err != nil {
		return err
	}
	size := int(local.element.Size())
	if limit := l.dev.info.LocalMemory; local.n < 1 || int64(local.n) > limit/int64(size) {
		return l.refuse(i, "%d elements of local memory were asked for; the least is 1, and the device has %s", local.n, byteCount(limit))
	}
	l.localBytes += int64(local.n * size)
	return l.setBytes(i, local.n*size, nil)
}

// setValue skips the driver if the kernel has the value from its last launch.
func (l *launch) setValue(i int, arg any) error {
	s := &l.slots[i]
	value, ok, err := l.encode(i, arg)
	if err != nil {
		return err
	}
	if !ok {
		switch arg.(type) {
		case int, float64:
			return l.mismatch(i, fmt.Sprintf("the %T %[1]v", arg))
		}
		return l.mismatch(i, fmt.Sprintf("a value of type %v", reflect.TypeOf(arg)))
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
	l.slots[i].current, l.slots[i].memory = l.slots[i].current[:0], 0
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
