package codec

import (
	"context"
	"math/bits"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Orientation is the value of the Exif and TIFF tag that says how a stored picture
// must be turned and mirrored to stand upright. All but 2 to 8 leave it as it is.
type Orientation uint64

// Moves says whether the stored columns and rows run backwards, and whether
// they then change places.
func (o Orientation) Moves() (mirrorX, mirrorY, transpose bool) {
	return o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7, o >= 5 && o <= 8
}

// Shape returns the upright shape of a stored picture.
func (o Orientation) Shape(stored imageops.Shape) imageops.Shape {
	mirrorX, mirrorY, transpose := o.Moves()
	r := &stored.Reduced // what hangs over the far edge comes first in a mirror
	if mirrorX {
		r.Left = stored.Width*r.Factor - r.Width - r.Left
	}
	if mirrorY {
		r.Top = stored.Height*r.Factor - r.Height - r.Top
	}
	if transpose {
		stored.Width, stored.Height = stored.Height, stored.Width
		r.Width, r.Height, r.Left, r.Top = r.Height, r.Width, r.Top, r.Left
	}
	return stored
}

// Reduced returns the page that is smaller by the largest factor, up to most, that its decoder has.
func (p Page) Reduced(most int) Page {
	if p.DecodeReduced == nil || most < 2 {
		return p
	}
	factor := 1 << (bits.Len(uint(min(most, 8))) - 1)
	p.Shape.Reduced = imageops.Reduction{Factor: factor, Width: p.Shape.Width, Height: p.Shape.Height}
	p.Shape.Width, p.Shape.Height = arith.CeilDiv(p.Shape.Width, factor), arith.CeilDiv(p.Shape.Height, factor)
	p.Decode = func(ctx context.Context, dst *imageops.Image) error { return p.DecodeReduced(ctx, dst, factor) }
	return p
}

// DecodeUpright decodes the page into dst, which has the upright shape.
func (p Page) DecodeUpright(ctx context.Context, dst *imageops.Image) error {
	if err := CheckRows(p.Shape); err != nil {
		return err
	}
	if mirrorX, mirrorY, transpose := p.Orientation.Moves(); !mirrorX && !mirrorY && !transpose {
		return p.Decode(ctx, dst)
	}
	stored, err := NewImage(p.Shape)
	if err != nil {
		return err
	}
	if err := p.Decode(ctx, stored); err != nil {
		return err
	}
	return p.Orientation.apply(ctx, dst, stored)
}

func (o Orientation) apply(ctx context.Context, dst, src *imageops.Image) error {
	mirrorX, mirrorY, transpose := o.Moves()
	// The upright pixel (x, y) is stored at the byte origin + x*stepX + y*stepY.
	size := src.Channels * src.Depth.Size()
	origin, stepX, stepY := 0, size, src.RowBytes()
	if mirrorX {
		origin, stepX = origin+(src.Width-1)*stepX, -stepX
	}
	if mirrorY {
		origin, stepY = origin+(src.Height-1)*stepY, -stepY
	}
	if transpose {
		stepX, stepY = stepY, stepX
	}
	const tile = 64 // a turn walks down columns, and a tile's worth of them stays in the cache
	return parallel.For(ctx, dst.Height, tile, func(top, bottom int) {
		for left := 0; left < dst.Width; left += tile {
			width := min(tile, dst.Width-left)
			for y := top; y < bottom; y++ {
				gather(dst.Pix[(y*dst.Width+left)*size:][:width*size], src.Pix, origin+left*stepX+y*stepY, stepX, size)
			}
		}
	})
}

// gather fills dst with the pixels of src that lie step bytes apart, beginning at from.
func gather(dst, src []byte, from, step, size int) {
	for to := 0; to < len(dst); to, from = to+size, from+step {
		switch size { // a copy of a fixed size is a move or two, not a call
		case 1:
			dst[to] = src[from]
		case 3:
			*(*[3]byte)(dst[to:]) = [3]byte(src[from:])
		case 4:
			*(*[4]byte)(dst[to:]) = [4]byte(src[from:])
		default:
			copy(dst[to:to+size], src[from:])
		}
	}
}
