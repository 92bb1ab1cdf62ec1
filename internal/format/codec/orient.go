package codec

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Orientation is the value of the Exif and TIFF tag that says how a stored picture
// must be turned and mirrored to stand upright. All but 2 to 8 leave it as it is.
type Orientation uint64

// moves says whether the stored columns and rows run backwards, and whether
// they then change places.
func (o Orientation) moves() (mirrorX, mirrorY, transpose bool) {
	return o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7, o >= 5 && o <= 8
}

// Shape returns the upright shape of a stored picture.
func (o Orientation) Shape(stored imageops.Shape) imageops.Shape {
	if _, _, transpose := o.moves(); transpose {
		stored.Width, stored.Height = stored.Height, stored.Width
	}
	return stored
}

// DecodeUpright decodes the page into dst, which has the upright shape.
func (p Page) DecodeUpright(ctx context.Context, dst *imageops.Image) error {
	if err := CheckRows(p.Shape); err != nil {
		return err
	}
	if mirrorX, mirrorY, transpose := p.Orientation.moves(); !mirrorX && !mirrorY && !transpose {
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
	mirrorX, mirrorY, transpose := o.moves()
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
