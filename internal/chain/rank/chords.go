package rank

import (
	"context"
	"math"
)

// chords erodes and dilates by discs and balls. A disc is a stack of horizontal chords. Each
// row of the image gives its extremes over longer and longer runs, and a run that has reached
// a chord's length goes into the two rows of results that have the chord there. A ball is a
// stack of discs.
type chords struct{ row, run []uint32 }

// extreme leaves in t the results for a block of one slice at (x, y, z).
func (c *chords) extreme(ctx context.Context, t *tile, in source, x, y, z int, block box, w Window) {
	t.box, t.keys = block, resize(t.keys, block.width*block.height)
	largest, neutral := w.Op == Dilate, uint32(math.MaxUint32)
	if largest {
		neutral = 0
	}
	for i := range t.keys {
		t.keys[i] = neutral
	}
	_, _, depth := w.Extent()
	for dz := -(depth / 2); dz <= depth/2 && ctx.Err() == nil; dz++ {
		radiusSquared := w.Size/2*(w.Size/2) - dz*dz
		radius := HalfChord(radiusSquared, 0)
		c.row = resize(c.row, block.width+2*radius)
		for row := -radius; row < block.height+radius; row++ {
			in.read(c.row, x-radius, y+row, z+dz)
			c.scatter(t, row, radiusSquared, largest)
		}
	}
}

// scatter takes c.row, which lies level with the tile's row y, into all the discs that cross it.
func (c *chords) scatter(t *tile, y, radiusSquared int, largest bool) {
	radius := HalfChord(radiusSquared, 0)
	c.run = append(c.run[:0], c.row[radius:][:t.width]...)
	for dx, dy := 1, radius; dy >= max(-y, y-t.height+1, 0); dy-- {
		for ; dx*dx+dy*dy <= radiusSquared; dx++ {
			merge(c.run, c.row[radius-dx:], largest)
			merge(c.run, c.row[radius+dx:], largest)
		}
		for _, to := range [...]int{y - dy, y + dy} {
			if to >= 0 && to < t.height {
				merge(t.row(to), c.run, largest)
			}
		}
	}
}
