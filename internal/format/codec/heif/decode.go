package heif

import (
	"context"
	"slices"
	"unsafe"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	const copies = 4 // the decoder's planes, libheif's, its RGB and ours
	if err := codec.CheckMemory(copies*float64(dst.NumBytes()), "decoding with libheif"); err != nil {
		return err
	}
	data, err := f.unturned(f.source)
	if err != nil {
		return err
	}
	img, err := codec.NewImage(dst.Shape)
	if err != nil {
		return err
	}
	use := func(_ session, h handle) error {
		if img.Depth == imageops.Uint16 {
			return fill(f.lib, h, img.Shape, dtype.Cast[uint16](img.Pix))
		}
		return fill(f.lib, h, img.Shape, img.Pix)
	}
	if _, err = codec.Detach(ctx, func() (any, error) { return nil, f.withPrimary(data, use) }); err == nil {
		copy(dst.Pix, img.Pix)
	}
	return err
}

// fill decodes into the samples of an image of this shape. libheif converts colours, but
// would leave grey in the limited range of video.
func fill[T uint8 | uint16](lib *libheif, h handle, shape imageops.Shape, samples []T) error {
	space, layout, planes := spaceRGB, layoutRGB8+shape.Channels-3, []int32{planeInterleaved}
	if shape.Channels < 3 {
		space, layout, planes = spaceAsCoded, layoutAsCoded, []int32{planeLuma, planeAlpha}[:shape.Channels]
	} else if shape.Depth == imageops.Uint16 {
		layout += layoutRGB16 - layoutRGB8
	}
	var d decoded
	if err := lib.Decode(h, &d, int32(space), int32(layout), 0).err(); err != nil {
		return err
	}
	defer lib.FreeDecoded(d)
	size, inRow := shape.Depth.Size(), shape.Width*shape.Channels/len(planes)
	for channel, plane := range planes {
		var stride int32
		start, bits := lib.Plane(d, plane, &stride), int(lib.DecodedBits(d, plane))
		width, height := int(lib.DecodedWidth(d, plane)), int(lib.DecodedHeight(d, plane))
		if start == nil || width != shape.Width || height != shape.Height || (bits+7)/8 != size || int(stride) < inRow*size {
			return codec.Corrupt("the header promises %v, and the data has %d×%d samples of %d bits", shape, width, height, bits)
		}
		rows := unsafe.Slice(start, (height-1)*int(stride)+inRow*size)
		levels := stretching[T](bits, plane != planeLuma || lib.codePoints(h).fullRange)
		for y := range height {
			to := samples[y*shape.Width*shape.Channels+channel:]
			for x, v := range dtype.Cast[T](rows[y*int(stride):][:inRow*size]) {
				to[x*len(planes)] = levels[v]
			}
		}
	}
	if shape.Channels%2 == 0 && lib.IsPremultiplied(h) != 0 {
		divideByAlpha(samples, shape.Channels)
	}
	return nil
}

// stretching returns the sample for each stored value. Those of 10 or 12 bits get the full
// range of 16, since they are a photograph's levels and no counts.
func stretching[T uint8 | uint16](bits int, fullRange bool) []T {
	black, white, top := 0, 1<<bits-1, int(^T(0))
	if !fullRange {
		black, white = 16<<bits>>8, 235<<bits>>8
	}
	levels := make([]T, top+1)
	for v := range levels {
		levels[v] = T(float64(min(max(v, black), white)-black)*float64(top)/float64(white-black) + 0.5)
	}
	return levels
}

func divideByAlpha[T uint8 | uint16](samples []T, channels int) {
	top := uint32(^T(0))
	for pixel := range slices.Chunk(samples, channels) {
		if alpha := uint32(pixel[channels-1]); alpha > 0 {
			for c, v := range pixel[:channels-1] {
				pixel[c] = T(min((uint32(v)*top+alpha/2)/alpha, top))
			}
		}
	}
}
