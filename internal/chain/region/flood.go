package region

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// Flood describes a watershed: seeds spread through the foreground, from its highest values down.
//
// A path's key has in its upper half the lowest value on the path, as a [Floor], and in its
// lower half the path's length since that value. A pixel takes the label of the neighbour
// that brings it the least key. So the result does not depend on the order of the work.
type Flood struct {
	Size
	Spacing float64
	Corners bool   // as for [Components]
	Gap     uint32 // likewise
}

// Wall is the floor of the background.
const Wall = math.MaxUint32

// Floor returns a sample's place in the order of flooding.
func (f Flood) Floor(v float32) uint32 {
	if v == 0 || math.Float32bits(v) == f.Gap {
		return Wall
	}
	return min(^dtype.Key(v), Wall-1)
}

// Lengths returns those of the steps to a neighbour, in eighths of a pixel. The bits of the
// index say whether x, y and z change.
func (f Flood) Lengths() (lengths [8]uint32) {
	for axes := range lengths {
		squared := float64(axes&1+axes>>1&1) + float64(float64(axes>>2)*f.Spacing*f.Spacing)
		lengths[axes] = uint32(max(math.Round(8*math.Sqrt(squared)), 1))
	}
	return lengths
}

type step struct {
	x, y, z, offset int
	length          uint64
}

// steps returns those to a pixel's neighbours, in the order of memory. The first wins a tie.
func (f Flood) steps() (steps []step) {
	lengths := f.Lengths()
	for k := range 27 {
		x, y, z := k%3-1, k/3%3-1, k/9-1
		if axes := x*x + y*y + z*z; (axes == 1 || axes > 1 && f.Corners) && (z == 0 || f.Slices > 1) {
			steps = append(steps, step{x, y, z, (z*f.Height+y)*f.Width + x, uint64(lengths[x*x+2*y*y+4*z*z])})
		}
	}
	return steps
}

// Scratch returns the bytes for each pixel of the floors and of the keys in [Flood.Run].
func (Flood) Scratch() int { return 4 + 8 }

// Run spreads labels, which hold the seeds, over the floors. It is Dijkstra's algorithm.
func (f Flood) Run(ctx context.Context, labels, floors []uint32) error {
	const unreached = math.MaxUint64 - math.MaxUint32
	var (
		keys    = make([]uint64, len(labels))
		waiting queue
		steps   = f.steps()
	)
	for i, floor := range floors {
		if keys[i] = unreached; floor == Wall {
			labels[i] = 0
		} else if labels[i] != 0 {
			if err := waiting.reserve(1); err != nil {
				return err
			}
			keys[i] = uint64(floor) << 32
			waiting.push(entry{keys[i], i})
		}
	}
	for done := 0; len(waiting) > 0; done++ {
		if done%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		here := waiting.pop()
		if here.key != keys[here.at] {
			continue // it has had a better offer since
		}
		if err := waiting.reserve(len(steps)); err != nil {
			return err
		}
		x, y, z := here.at%f.Width, here.at/f.Width%f.Height, here.at/(f.Width*f.Height)
		best, from := uint64(unreached), here.at
		for _, s := range steps {
			if uint(x+s.x) >= uint(f.Width) || uint(y+s.y) >= uint(f.Height) || uint(z+s.z) >= uint(f.Slices) {
				continue
			}
			next := here.at + s.offset
			if keys[next]+s.length < best {
				best, from = keys[next]+s.length, next
			}
			if offer := max(here.key+s.length, uint64(floors[next])<<32); offer < keys[next] {
				keys[next] = offer
				waiting.push(entry{offer, next})
			}
		}
		if labels[here.at] == 0 {
			labels[here.at] = labels[from]
		}
	}
	return nil
}

type entry struct {
	key uint64
	at  int
}

// queue is a binary heap. That of package container/heap would allocate for each pixel.
type queue []entry

// reserve makes room for so many more entries.
func (q *queue) reserve(more int) (err error) {
	if *q, err = hostmem.Grow(*q, more); err != nil {
		return fmt.Errorf("a flood whose front has %d pixels: %w", len(*q), err)
	}
	return nil
}

func (q *queue) push(e entry) {
	*q = append(*q, e)
	h, i := *q, len(*q)-1
	for ; i > 0 && h[(i-1)/2].key > e.key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = e
}

func (q *queue) pop() entry {
	h := *q
	least, last, i := h[0], h[len(h)-1], 0
	for child := 1; child < len(h)-1; i, child = child, 2*child+1 {
		if h[child+1].key < h[child].key {
			child++
		}
		if h[child].key >= last.key {
			break
		}
		h[i] = h[child]
	}
	h[i], *q = last, h[:len(h)-1]
	return least
}
