package nd

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// FromBuffer returns an array of a buffer's own memory, row by row, without a copy. The shape is as
// for [From]. The buffer may be closed at once, since the array keeps the memory alive.
//
// Arrays are computed late, so nothing may write to the buffer while this array, or one that is
// made from it, is still to be used. A write that is already in [Device.Queue] comes in time. Wait
// for one in another queue.
func FromBuffer[T Number](on *Device, b *cl.Buffer[T], shape ...int) Array[T] {
	if on.Queue() == nil || b.Device() != on.Queue().Device() {
		return Array[T]{lazy.Refuse("frombuffer", "the buffer is nil, or is not on the array's OpenCL device")}
	}
	own, err := cl.Reinterpret[T](b)
	if err != nil {
		return Array[T]{lazy.Failed(err)}
	}
	a := Array[T]{lazy.Adopt(on.graph(), dtype.Of[T](), expr.Memory{Buffer: own}, []int{own.Len()})}
	if a.Err() != nil {
		_ = own.Close() // fails only for nil
	}
	if len(shape) == 0 {
		return a
	}
	return a.Reshape(shape...)
}

// Buffer computes an array, and returns its memory, row by row, for work in [Device.Queue]. Only a
// view that skips or reorders elements is copied. The buffer is yours to close, and outlives the
// array. Do not write to it, since other arrays may share it. In plain Go the error is an
// [errors.ErrUnsupported].
func Buffer[T Number](ctx context.Context, a Array[T]) (*cl.Buffer[T], error) {
	data, err := onDevice(ctx, "buffer", a.lazy)
	if err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(data)
	return cl.Reinterpret[T](lazy.Buffer[T](data))
}

func onDevice(ctx context.Context, operation string, a lazy.Array) (lazy.Data, error) {
	if a.Err() == nil && a.Device().Queue() == nil {
		return lazy.Data{}, fmt.Errorf("%s: %w: an array in plain Go has no OpenCL buffer", operation, errors.ErrUnsupported)
	}
	return a.Whole().Data(ctx)
}

// Launch queues a kernel of your own, as [cl.Program.Launch] does, but an argument may be an array.
// That is computed, and the kernel reads it row by row, with uchar for bool and float2 for complex64.
// The kernel must not write to it. Give it a [cl.Buffer] for its result, and that to [FromBuffer].
func (on *Device) Launch(ctx context.Context, prog *cl.Program, kernel string, r cl.Range, args ...any) (*cl.Event, error) {
	if on.Queue() == nil {
		return nil, fmt.Errorf("launch: %w: a kernel needs an OpenCL device", errors.ErrUnsupported)
	}
	args = slices.Clone(args)
	var stored []lazy.Data // their buffers must stay open until the launch holds them
	for i, arg := range args {
		a, isArray := arg.(AnyArray)
		if !isArray {
			continue
		}
		array := graphOf(a)
		if array.Err() == nil && array.Device() != on.lazy {
			return nil, lazy.Refuse("launch", "argument %d belongs to another device", i).Err()
		}
		data, err := onDevice(ctx, "launch", array)
		if err != nil {
			return nil, err
		}
		args[i], stored = data.Buffer, append(stored, data)
	}
	defer runtime.KeepAlive(stored)
	return prog.Launch(on.Queue(), kernel, r, args...)
}
