package lab

import (
	"cmp"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Kernel is a variant's kernel, or the student's in its place, with the shape of
// its launches.
type Kernel struct {
	s       *Session
	program *cl.Program
	name    string
	items   Size
	shape   launchShape
}

// launchShape says how to cover a problem with work-groups.
type launchShape struct {
	group     Size
	perItem   Size // how many of the problem's items a work-item takes; 0 counts as 1
	maxGroups int  // along x; 0 is no limit
}

// groups returns how many work-groups cover the items along each dimension.
func (l launchShape) groups(items Size) (count Size) {
	for i := range count {
		reach := max(l.group[i], 1) * max(l.perItem[i], 1)
		count[i] = (items[i] + reach - 1) / reach
	}
	count[0] = min(count[0], cmp.Or(l.maxGroups, count[0]))
	return count
}

func (l launchShape) cover(items Size) cl.Range {
	count := l.groups(items)
	x, y := max(l.group[0], 1), max(l.group[1], 1)
	r, sides := cl.Range1D(count[0]*x), []int{x}
	if items[1] != 0 {
		r, sides = cl.Range2D(count[0]*x, count[1]*y), []int{x, y}
	}
	if l.group == (Size{}) {
		return r
	}
	return r.Group(sides...)
}

// Groups returns the number of work-groups that [Kernel.Launch] starts.
func (k *Kernel) Groups() int { return k.shape.groups(k.items).Count() }

// Launch queues the kernel over the variant's items.
func (k *Kernel) Launch(args ...any) (*cl.Event, error) { return k.LaunchOver(k.items, args...) }

// LaunchOver queues the kernel over other items.
func (k *Kernel) LaunchOver(items Size, args ...any) (*cl.Event, error) {
	args, localBytes := plainArguments(args)
	event, err := k.program.Launch(k.s.Queue, k.name, k.shape.cover(items), args...)
	if err != nil {
		// Some drivers run more than they admit to, so the limits only explain a refusal.
		return nil, cmp.Or(k.pastLimits(localBytes), err)
	}
	return event, nil
}

func (k *Kernel) pastLimits(localBytes int64) error {
	info, err := k.program.Kernel(k.name)
	device, group := k.s.Info, k.shape.group
	switch {
	case err != nil:
		return err
	case group.Count() > info.MaxGroupSize:
		return lacks("its work-group has %d work-items, and the device allows this kernel %d", group.Count(), info.MaxGroupSize)
	case group[0] > device.MaxGroupShape[0] || group[1] > device.MaxGroupShape[1]:
		return lacks("its work-group is %v, and the device allows at most %v", group, Size(device.MaxGroupShape[:2]))
	case info.LocalMemory+localBytes > device.LocalMemory:
		return lacks("it needs %d bytes of local memory, and the device has %d", info.LocalMemory+localBytes, device.LocalMemory)
	}
	return nil
}

// Launch queues a kernel other than a variant's own, over whole work-groups. As with
// that one, the variant is skipped if the launch is more than the device allows.
func (s *Session) Launch(program *cl.Program, kernel string, items, group Size, args ...any) (*cl.Event, error) {
	k := Kernel{s: s, program: program, name: kernel, shape: launchShape{group: group}}
	return k.LaunchOver(items, args...)
}

// UsualGroup is the size of work-group that suits most kernels on a GPU.
const UsualGroup = 256

// GroupFor halves the usual size until a kernel allows it.
func (s *Session) GroupFor(program *cl.Program, kernel string) int {
	group := UsualGroup
	// A kernel is absent where the device lacks what it needs, and then is not launched.
	if info, err := program.Kernel(kernel); err == nil {
		for group > max(min(info.MaxGroupSize, s.Info.MaxGroupShape[0]), 1) {
			group /= 2
		}
	}
	return group
}

// LocalMemory is an argument of a [Kernel]. [Local] makes one.
type LocalMemory struct {
	argument cl.LocalMemory
	bytes    int64
}

// Local is [cl.Local] with a size that the lab can see, and so tell a device with
// too little local memory from a wrong launch.
func Local[T cl.Element](n int) LocalMemory {
	return LocalMemory{cl.Local[T](n), int64(n * dtype.SizeOf[T]())}
}

// plainArguments returns args as package cl takes them, and the local memory in them.
func plainArguments(args []any) (plain []any, localBytes int64) {
	plain = slices.Clone(args)
	for i, arg := range args {
		if local, is := arg.(LocalMemory); is {
			plain[i], localBytes = local.argument, localBytes+local.bytes
		}
	}
	return plain, localBytes
}
