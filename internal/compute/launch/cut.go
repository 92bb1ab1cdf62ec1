package launch

import (
	"cmp"
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
)

// Cut is [Enqueue] for work that grows with the input: it launches the work-groups a range
// at a time, in the order of their numbers, and all at once if the cost allows.
//
// The kernel's last parameter is GROUP_RANGE, which Cut supplies. In place of get_group_id
// and get_num_groups the kernel uses GROUP_ID and NUM_GROUPS, which count as if there were
// one launch. All three are in kerneltext's dialect.cl. A global offset would not do: it does
// not move get_group_id, and PoCL compiles a kernel again for it.
func Cut(ctx context.Context, q *cl.Queue, program *cl.Program, kernel string, g Group, across, down int, cost Cost, args ...any) (*cl.Event, error) {
	if err := checkGroups(g, across); err != nil {
		return nil, err
	}
	info := q.Device().Info()
	share := Share(info, across*down, cost)
	if share < across*down && info.LaunchLimit == 0 {
		share = wholeWaves(share, max(info.ComputeUnits, 1))
	}
	// A range is some whole rows of groups, or a part of one row.
	width, height := max(min(share, across), 1), min(max(share/max(across, 1), 1), mostRows)
	inRow := max(arith.CeilDiv(across, width), 1)
	args = append(args[:len(args):len(args)], nil)
	return inTurn(ctx, q, inRow*arith.CeilDiv(down, height), func(i int) (*cl.Event, error) {
		x, y := i%inRow*width, i/inRow*height
		args[len(args)-1] = [4]uint32{uint32(x), uint32(y), uint32(across), uint32(down)}
		return Enqueue(ctx, q, program, kernel, g, min(width, across-x), min(height, down-y), args...)
	})
}

// CutUntimed is [Cut] for a caller that has no use for the event, which costs more than the
// rest of a short launch.
func CutUntimed(ctx context.Context, q *cl.Queue, program *cl.Program, kernel string, g Group, across, down int, cost Cost, args ...any) error {
	if down > mostRows || Share(q.Device().Info(), across*down, cost) < across*down {
		_, err := Cut(ctx, q, program, kernel, g, across, down, cost, args...)
		return err
	}
	if err := cmp.Or(checkGroups(g, across), ctx.Err()); err != nil {
		return err
	}
	args = append(args[:len(args):len(args)], [4]uint32{0, 0, uint32(across), uint32(down)})
	return refusal(q, program, kernel, g, program.Enqueue(q, kernel, g.rangeOf(across, down), args...))
}

// wholeWaves rounds a number of groups so that a launch leaves no compute unit idle at its
// end. A unit holds several groups at once, and how many is unknown: 12 suits 1 to 4, and 6.
func wholeWaves(groups, units int) int {
	if groups >= 12*units {
		units *= 12
	}
	return max(groups/units, 1) * units
}

// mostRows is the work-groups that every GPU takes along the second dimension.
const mostRows = 1<<16 - 1

// InParts cuts work that does not come in more work-groups as it grows, such as a
// grid-stride loop. The work is n equal pieces, which together have that cost. part
// enqueues some of them, and is called once if the cost allows, even if n is 0.
func InParts(ctx context.Context, q *cl.Queue, n int, cost Cost, part func(first, count int) (*cl.Event, error)) (*cl.Event, error) {
	share := Share(q.Device().Info(), n, cost)
	return inTurn(ctx, q, arith.CeilDiv(n, share), func(i int) (*cl.Event, error) {
		return part(i*share, min(share, n-i*share))
	})
}

// inTurn enqueues the parts, and at least one, and returns an event that spans them all.
// It stays two parts ahead of the device, so that the device is never idle, and little
// is left in the queue if ctx ends.
func inTurn(ctx context.Context, q *cl.Queue, parts int, enqueue func(i int) (*cl.Event, error)) (*cl.Event, error) {
	first, err := enqueue(0)
	if err != nil || parts <= 1 {
		return first, err
	}
	var previous *cl.Event
	last := first
	for i := 1; i < parts; i++ {
		if previous != nil {
			err = previous.Wait(ctx)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		previous = last
		if last, err = enqueue(i); err != nil {
			return nil, err
		}
	}
	return q.Span(first, last)
}
