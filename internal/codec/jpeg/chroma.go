package jpeg

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/parallel"
)

// fromPlanes combines the planes, row by row, into RGB. Where chroma has half the samples,
// each lies between two pixels, so a pixel takes ¾ of the nearer and ¼ of the
// farther. libjpeg does the same; repeating them would leave steps at coloured edges.
func fromPlanes(ctx context.Context, src *image.YCbCr, shape imageops.Shape, combine func(dst, luma, cb, cr []byte)) (*imageops.Image, error) {
	across, down := 1, 1
	switch src.SubsampleRatio {
	case image.YCbCrSubsampleRatio422:
		across = 2
	case image.YCbCrSubsampleRatio440:
		down = 2
	case image.YCbCrSubsampleRatio420:
		across, down = 2, 2
	case image.YCbCrSubsampleRatio411:
		across = 4
	case image.YCbCrSubsampleRatio410:
		across, down = 4, 2
	default:
	}
	dst, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	columns, rows := (shape.Width+across-1)/across, (shape.Height+down-1)/down
	return dst, parallel.For(ctx, shape.Height, 32, func(top, bottom int) {
		cb, cr := make([]byte, columns*across), make([]byte, columns*across)
		for y := top; y < bottom; y++ {
			near, far := y/down, y/down
			if down == 2 && across <= 2 {
				far = min(max(near+2*(y%2)-1, 0), rows-1)
			}
			stretch(cb, src.Cb[near*src.CStride:][:columns], src.Cb[far*src.CStride:][:columns])
			stretch(cr, src.Cr[near*src.CStride:][:columns], src.Cr[far*src.CStride:][:columns])
			combine(dst.Pix[y*shape.RowBytes():], src.Y[y*src.YStride:][:shape.Width], cb, cr)
		}
	})
}

// stretch fills a row of pixels from the two rows of chroma that it lies between.
func stretch(dst, near, far []byte) {
	blend := func(i int) int { return 3*int(near[i]) + int(far[i]) }
	if across := len(dst) / len(near); across != 2 {
		for i := range near {
			for j := range across {
				dst[i*across+j] = byte((blend(i) + 2) >> 2)
			}
		}
		return
	}
	before, here := blend(0), blend(0)
	for i := range near {
		after := blend(min(i+1, len(near)-1))
		// Halves round up and down by turns, which leaves the mean as it is.
		dst[2*i], dst[2*i+1] = byte((3*here+before+8)>>4), byte((3*here+after+7)>>4)
		before, here = here, after
	}
}

// toRGB applies JFIF's matrix, in fixed point with 16 bits after the point.
func toRGB(dst, luma, cb, cr []byte) {
	level := func(v int32) byte { return byte(min(max(v>>16, 0), 255)) }
	cb, cr = cb[:len(luma)], cr[:len(luma)]
	for x := range luma {
		y, blue, red := int32(luma[x])<<16+1<<15, int32(cb[x])-128, int32(cr[x])-128
		rgb := dst[3*x : 3*x+3]
		rgb[0], rgb[1], rgb[2] = level(y+91881*red), level(y-22554*blue-46802*red), level(y+116130*blue)
	}
}

func interleave(dst, red, green, blue []byte) {
	for x := range red {
		dst[3*x], dst[3*x+1], dst[3*x+2] = red[x], green[x], blue[x]
	}
}
