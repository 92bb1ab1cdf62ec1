// Package along has the operations along an axis that do not fuse: cumulative sums, sorts,
// top-k, gathering, scatter-add and selection by a mask. Each is a function on slices, which
// is its Go form, and a method of [Device] with the same name and results.
//
// Arrays are dense, and none is empty. The caller has checked that their lengths fit the
// shapes. Indices are checked here.
package along

import (
	"context"
	"embed"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/array/along", kernelFiles) }

var (
	operation = schedule.Register(schedule.Operation{
		Name: "along", Help: "nd's cumulative sums, sorts, top-k, gathering and scatter-add", Kernels: []string{"internal/array/along/*.cl"},
	})

	groupSize = operation.Declare(schedule.Setting{Name: "along.group", Help: "GPU: work-items in a group",
		Default: 256, Min: 1, Max: 1024, PowerOfTwo: true})
	fill = operation.Declare(schedule.Setting{Name: "along.items", Help: "lines are cut into parts until each compute unit has so many work-items",
		Varies: "1024 on a GPU; 1 on a CPU", Min: 1, Max: 1 << 16})
)

// Shape is an array as an operation along one axis sees it: the axis has N elements, and the
// axes before and after it have Outer and Inner in all.
type Shape struct{ Outer, N, Inner int }

func (s Shape) size() int { return s.Outer * s.N * s.Inner }

// Device runs the operations on a queue, for elements of one type. Its buffers may be of any
// type that arrays have, and indices and places are int64.
type Device struct {
	Queue *cl.Queue
	Type  dtype.Type
}

// job is one operation on a device. After an error its methods do nothing, so that a
// sequence of launches reads as one.
type job struct {
	schedule.Settings
	ctx    context.Context
	q      *cl.Queue
	info   cl.Info
	limits launch.Limits
	forCPU bool
	group  int // work-items in a group of a kernel that has no reason for another number
	held   []cl.Memory
	err    error
}

// run does the work within the device's limits and budget. It may start again, and so must not change its inputs.
func (d Device) run(ctx context.Context, work func(*job)) error {
	dev := d.Queue.Device()
	_, err := budget.Whole(ctx, dev, func(ctx context.Context) (struct{}, error) {
		return launch.Fit(launch.LimitsOf(dev.Info()), func(l launch.Limits) (struct{}, error) {
			j := &job{Settings: schedule.For(ctx, dev), ctx: ctx, q: d.Queue, info: dev.Info(), limits: l}
			j.forCPU = j.Kind(j.info.Kind == cl.CPU) == schedule.CPU
			j.group = arith.PowerOfTwo(min(l.Width(), l.LocalMemory/128), 1, j.Get(groupSize))
			if j.forCPU {
				j.group = min(j.group, 16)
			}
			defer func() {
				for _, memory := range j.held {
					_ = memory.Close() // fails only for nil
				}
			}()
			work(j)
			return struct{}{}, j.err
		})
	})
	return err
}

// items returns how many work-items keep the device busy.
func (j *job) items() int {
	if j.forCPU {
		return j.GetOr(fill, 1) * j.info.ComputeUnits
	}
	return j.GetOr(fill, 1024) * j.info.ComputeUnits
}

// alone is the work-group of a kernel whose work-items do much each on a CPU.
func (j *job) alone() int {
	if j.forCPU {
		return 1
	}
	return j.group
}

// hold keeps a buffer until the job ends.
func hold[T cl.Element](j *job, get func() (*cl.Buffer[T], error)) (b *cl.Buffer[T]) {
	if j.err == nil {
		if b, j.err = get(); j.err == nil {
			j.held = append(j.held, b)
		}
	}
	return b
}

func scratch[T cl.Element](j *job, n int) *cl.Buffer[T] {
	return hold(j, func() (*cl.Buffer[T], error) { return cl.Get[T](j.ctx, j.q.Device().Pool(), j.q, n) })
}

// as returns a buffer's memory as elements of type T.
func as[T cl.Element](j *job, memory cl.Memory) *cl.Buffer[T] {
	return hold(j, func() (*cl.Buffer[T], error) {
		switch b := memory.(type) {
		case *cl.Buffer[int32]:
			return cl.Reinterpret[T](b)
		case *cl.Buffer[uint32]:
			return cl.Reinterpret[T](b)
		case *cl.Buffer[int64]:
			return cl.Reinterpret[T](b)
		case *cl.Buffer[float32]:
			return cl.Reinterpret[T](b)
		case *cl.Buffer[float64]:
			return cl.Reinterpret[T](b)
		}
		return cl.Reinterpret[T](memory.(*cl.Buffer[byte]))
	})
}

// do takes a step that is no kernel of this package.
func (j *job) do(step func() (*cl.Event, error)) {
	if j.err == nil {
		_, j.err = step()
	}
}

// launch runs a kernel on at least so many work-items, in groups of a size.
func (j *job) launch(p launch.Program, kernel string, items, group int, cost launch.Cost, args ...any) {
	j.do(func() (*cl.Event, error) {
		return p.Call(kernel, arith.CeilDiv(items, group), args...).Cut(cost).Enqueue(j.ctx, j.q, launch.Exactly(group, 1))
	})
}

// orNull returns a kernel's argument for a buffer that may be nil.
func orNull[T cl.Element](b *cl.Buffer[T]) any {
	if b == nil {
		return nil
	}
	return b
}

// programOf returns the program of these files, after those that all share.
func programOf(files ...string) launch.Program {
	source := kerneltext.Dialect
	for _, file := range append([]string{"along.cl"}, files...) {
		text, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		source += fmt.Sprintf("#line 1 %q\n%s\n", file, text)
	}
	return launch.Program{File: files[len(files)-1], Source: source, FewBuiltins: true}
}

// bitsOf returns the unsigned type that is as large as t. Elements that are only moved or compared
// travel in it, and so do integers that are added, since only unsigned overflow is defined.
func bitsOf(t dtype.Type) dtype.Type {
	return [...]dtype.Type{1: dtype.Uint8, 4: dtype.Uint32, 8: dtype.Uint64}[t.Size()]
}

// with gives a program the macros of along.cl, for arithmetic on t, and more.
func (j *job) with(p launch.Program, t dtype.Type, more ...launch.Define) launch.Program {
	if !t.IsFloat() {
		t = bitsOf(t)
	}
	return p.With(append(more, launch.Text("ELEMENT", t.OpenCL()), launch.Bool("FLOAT", t.IsFloat()),
		launch.Int("GROUP", j.group), launch.Bool("FOR_CPU", j.forCPU))...)
}
