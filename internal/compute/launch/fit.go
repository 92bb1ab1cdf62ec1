// Package launch builds and launches the library's kernels within a device's limits.
//
// How large a kernel's work-groups may be, and how much local memory it really takes,
// is known only once it is compiled. So every operation plans within [Limits], and
// [Fit] has it plan again within smaller ones for as long as the device refuses.
// [Run] is all of that for an operation of one kernel.
//
// No launch may grow with the input past about half a second. So an operation states its
// [Cost], and is cut into as many launches as the device needs, which on a fast one is one:
//
//   - Where a larger input means more work-groups, use [Cut] or [Call.Cut]. One group's
//     work must be bounded, to some 10⁸ operations.
//   - Where it means a longer loop in each work-item, use [InParts].
//
// [Enqueue] alone is for a launch whose work is bounded whatever the input.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/cl"
)

// Limits is what one work-group of a plan may use.
type Limits struct {
	Items       int    // work-items in all
	Sides       [2]int // and along each dimension
	LocalMemory int    // in bytes
}

// LimitsOf returns the limits that a device states.
func LimitsOf(info cl.Info) Limits {
	return Limits{info.MaxGroupSize, [2]int(info.MaxGroupShape[:2]), int(info.LocalMemory)}
}

// Width returns the most work-items in a group of one row.
func (l Limits) Width() int { return max(min(l.Items, l.Sides[0]), 1) }

// A Refusal is the error of a plan that is too large for the device.
type Refusal struct {
	Err error
	// Items is the most that the kernel allows in a work-group. It is 0 if local memory
	// is the cause.
	Items int
}

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// LacksLocalMemory returns the refusal of a work-group that cannot be made to fit.
func LacksLocalMemory(info cl.Info, items, bytes int) error {
	return &Refusal{Err: fmt.Errorf("%w: a work-group of %d needs %d bytes of local memory, and %s has %d",
		cl.ErrArgument, items, bytes, info.Name, info.LocalMemory)}
}

// Fit calls try until the error is no [Refusal], with smaller limits each time. It
// returns the last refusal if nothing is left to shrink. try is repeated from its
// start, so it must not be refused after it has changed an input.
func Fit[T any](within Limits, try func(Limits) (T, error)) (T, error) {
	for {
		result, err := try(within)
		switch r, refused := errors.AsType[*Refusal](err); {
		case refused && r.Items == 0 && within.LocalMemory > 1:
			within.LocalMemory = within.LocalMemory * 3 / 4 // the driver takes more than the kernel declares
		case refused && r.Items > 0 && r.Items < within.Items:
			within.Items = r.Items
		default:
			return result, err
		}
	}
}

// Check returns a [Refusal] if a kernel does not admit to running in groups of so many
// work-items. It is for work that is compiled ahead of its launches.
func Check(dev *cl.Device, program *cl.Program, kernel string, items int) error {
	k, err := program.Kernel(kernel)
	switch most := max(k.MaxGroupSize, 1); {
	case err != nil:
		return err
	case k.LocalMemory > dev.Info().LocalMemory:
		return LacksLocalMemory(dev.Info(), items, int(k.LocalMemory))
	case items > most:
		return &Refusal{fmt.Errorf("%w: %s allows work-groups of only %d work-items", cl.ErrArgument, kernel, most), most}
	}
	return nil
}

// Enqueue launches a kernel on across × down work-groups, unless ctx has ended. Some
// drivers run larger groups than they admit to, so the launch decides, and [Check]
// only tells whether a failure is a [Refusal].
func Enqueue(ctx context.Context, q *cl.Queue, program *cl.Program, kernel string, g Group, across, down int, args ...any) (*cl.Event, error) {
	if err := cmp.Or(checkGroups(g, across), ctx.Err()); err != nil {
		return nil, err
	}
	event, err := program.Launch(q, kernel, g.rangeOf(across, down), args...)
	return event, refusal(q, program, kernel, g, err)
}

// refusal returns a launch's error, as a [Refusal] if it is one.
func refusal(q *cl.Queue, program *cl.Program, kernel string, g Group, err error) error {
	if err == nil {
		return nil
	}
	if r, refused := errors.AsType[*Refusal](Check(q.Device(), program, kernel, g.Size())); refused {
		return &Refusal{err, r.Items}
	}
	return err
}

func checkGroups(g Group, across int) error {
	const most = 1<<31 - 1
	if across > most {
		return fmt.Errorf("%w: work-groups of %v are too small for this array: it would take %d, past the limit of %d",
			cl.ErrArgument, g, across, most)
	}
	return nil
}
