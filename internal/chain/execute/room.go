package execute

import (
	"context"

	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

const (
	// tableAllowance is reserved beside the images, for counters and tables.
	tableAllowance = 64 << 10
	// leastShare: bands are not shrunk to less than this fraction of the room.
	leastShare = 16
)

// footprint is the device memory that a run on whole images takes, in bytes.
type footprint struct {
	largest int // the largest image
	total   int // the most at once, of all images
	between int // the most at once, of the images between passes
	onHost  int // the same in a run in bands
}

func footprintOf(p *plan.Plan) (f footprint) {
	live := map[*plan.Slot]bool{p.Input: true, p.Output: true}
	for i, step := range p.Steps {
		if _, makesImage := step.Pass.(pass.Filter); makesImage {
			live[step.Dst] = true
		}
		for _, s := range step.Src {
			live[s] = true
		}
		total, between := step.Scratch, step.Scratch
		for s := range live {
			total, f.largest = total+s.Shape.NumBytes(), max(f.largest, s.Shape.NumBytes())
			if s != p.Input && s != p.Output && s.Picture == nil {
				between += s.Shape.NumBytes()
			}
		}
		onHost := between - step.Scratch
		if global, isGlobal := step.Pass.(pass.Global); isGlobal {
			onHost += global.HostScratch()
		}
		f.largest, f.onHost = max(f.largest, step.Scratch), max(f.onHost, onHost)
		f.total, f.between = max(f.total, total), max(f.between, between)
		for _, s := range p.LastUses(i) {
			if s != p.Input && s.Picture == nil {
				delete(live, s)
			}
		}
	}
	return f
}

// room returns the most bytes that all the images of a run may have. Some of
// the device's memory, or of its budget, is left for tables, scratch and other users.
func (e *Executor) room() int {
	memory := e.Target.Info.GlobalMemory
	if limit := e.Target.Device.Budget(); limit > 0 {
		memory = min(memory, limit)
	}
	return int(memory / 4 * 3)
}

// Banded reports whether the images are too large to be whole on the device.
func (e *Executor) Banded() bool {
	return e.footprint.largest > e.Target.LargestBuffer() || e.footprint.total > e.room()
}

// reserve calls run with a share of the budget for so many bytes of images. need
// learns what the passes take besides.
func (e *Executor) reserve(ctx context.Context, need *budget.Need, images int, run func(context.Context) error) error {
	dev := e.Target.Device
	estimate := int64(images+images/8) + min(tableAllowance, dev.Budget()/16) // a pool rounds sizes up
	return need.Run(ctx, dev, min(estimate, dev.Budget()), run)
}

// Admit waits for a share of the device's budget, and calls run, which calls Apply or
// Count with the given room. Scratch memory, and what runners keep, can leave too little
// for that: run is then called again, with less room.
func (e *Executor) Admit(ctx context.Context, run func(ctx context.Context, room Room) error) error {
	share := e.room() / 2
	if !e.Banded() {
		images := e.footprint.between
		if !e.Target.SharesMemory() {
			images += e.Input.Shape.NumBytes() + e.Output.Shape.NumBytes()
		}
		err := e.reserve(ctx, &e.applyNeed, images, func(ctx context.Context) error { return run(ctx, whole) })
		if !budget.IsExceeded(err) {
			return err
		}
		share = min(share, e.footprint.total/2)
	}
	for least := share / leastShare; ; share /= 2 {
		err := e.reserve(ctx, new(budget.Need), min(share, e.footprint.total), func(ctx context.Context) error {
			return run(ctx, Room(max(share, 1)))
		})
		if !budget.IsExceeded(err) || share/2 <= least {
			return err
		}
	}
}

// Room is the most bytes that the parts of images in one band may have.
type Room int

// whole is the Room of a run without bands.
const whole Room = 0
