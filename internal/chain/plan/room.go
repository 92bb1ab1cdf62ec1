package plan

import (
	"context"

	"github.com/clkit-go/clkit/internal/chain/pass"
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
}

func (p *Plan) measureFootprint() (f footprint) {
	live := map[*slot]bool{p.input: true, p.output: true}
	for i, step := range p.Steps {
		if _, makesImage := step.Pass.(pass.Filter); makesImage {
			live[step.dst] = true
		}
		for _, s := range step.src {
			live[s] = true
		}
		var total, between int
		for s := range live {
			total, f.largest = total+s.shape.NumBytes(), max(f.largest, s.shape.NumBytes())
			if s != p.input && s != p.output && s.picture == nil {
				between += s.shape.NumBytes()
			}
		}
		f.total, f.between = max(f.total, total), max(f.between, between)
		for _, s := range p.lastUses(i) {
			if s != p.input && s.picture == nil {
				delete(live, s)
			}
		}
	}
	return f
}

// room returns the most bytes that all the images of a run may have. Some of
// the device's memory, or of its budget, is left for tables, scratch and other users.
func (p *Plan) room() int {
	memory := p.Target.Info.GlobalMemory
	if limit := p.Target.Device.Budget(); limit > 0 {
		memory = min(memory, limit)
	}
	return int(memory / 4 * 3)
}

// Banded reports whether the images are too large to be whole on the device.
func (p *Plan) Banded() bool {
	return p.footprint.largest > p.Target.LargestBuffer() || p.footprint.total > p.room()
}

// reserve calls run with a share of the budget for so many bytes of images. need
// learns what the passes take besides.
func (p *Plan) reserve(ctx context.Context, need *budget.Need, images int, run func(context.Context) error) error {
	dev := p.Target.Device
	estimate := int64(images+images/8) + min(tableAllowance, dev.Budget()/16) // a pool rounds sizes up
	return need.Run(ctx, dev, min(estimate, dev.Budget()), run)
}

// Admit waits for a share of the device's budget, and calls run, which calls Apply or
// Count with the given room. Scratch memory, and what runners keep, can leave too little
// for that: run is then called again, with less room.
func (p *Plan) Admit(ctx context.Context, run func(ctx context.Context, room Room) error) error {
	share := p.room() / 2
	if !p.Banded() {
		images := p.footprint.between
		if !p.Target.SharesMemory() {
			images += p.input.shape.NumBytes() + p.output.shape.NumBytes()
		}
		err := p.reserve(ctx, &p.applyNeed, images, func(ctx context.Context) error { return run(ctx, whole) })
		if !budget.IsExceeded(err) {
			return err
		}
		share = min(share, p.footprint.total/2)
	}
	for least := share / leastShare; ; share /= 2 {
		err := p.reserve(ctx, new(budget.Need), min(share, p.footprint.total), func(ctx context.Context) error {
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
