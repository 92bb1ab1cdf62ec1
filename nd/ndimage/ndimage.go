// Package ndimage shares memory between arrays and the device images of package pipeline.
// It is apart from package nd, so that a program of arrays links no image code.
//
// An image's array holds its stored values, as rows × columns × channels. A grey picture has
// no axis for its one channel. A volume always has four axes, with the slices first.
package ndimage

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/pipeline"
)

// Sample is a type that both arrays and images hold.
type Sample interface {
	uint8 | int32 | uint32 | float32
}

// From returns an array of the image's own memory, without a copy. T is the type of its samples.
// Arrays have no 16-bit type, so ask for such samples as int32, and they widen as they are read.
// The rules of [nd.FromBuffer] hold: the image may be closed, but not written to.
func From[T Sample](on *nd.Device, m *pipeline.DeviceImage) (nd.Array[T], error) {
	shape := m.Shape()
	sides := sidesOf(shape)
	switch asInt32 := imageops.DepthOf[T]() == imageops.Int32; {
	case asInt32 && shape.Depth == imageops.Uint16:
		bytes, err := share[uint16, uint8](on, m, append(sides, 2))
		return widen[T](bytes, shape.Depth), err
	case asInt32 && shape.Depth == imageops.Int16:
		bytes, err := share[int16, uint8](on, m, append(sides, 2))
		return widen[T](bytes, shape.Depth), err
	}
	return share[T, T](on, m, sides)
}

func sidesOf(shape imageops.Shape) []int {
	switch {
	case shape.IsVolume():
		return []int{shape.Slices, shape.Height, shape.Width, shape.Channels}
	case shape.Channels == 1:
		return []int{shape.Height, shape.Width}
	}
	return []int{shape.Height, shape.Width, shape.Channels}
}

// share returns the memory of an image whose samples are S as an array of T.
func share[S imageops.Sample, T Sample](on *nd.Device, m *pipeline.DeviceImage, sides []int) (a nd.Array[T], err error) {
	samples, err := pipeline.Buffer[S](m)
	if err != nil {
		return a, err
	}
	defer samples.Close()
	elements, err := cl.Reinterpret[T](samples)
	if err != nil {
		return a, err
	}
	defer elements.Close()
	a = nd.FromBuffer(on, elements, sides...)
	return a, a.Err()
}

// widen makes numbers of the pairs of bytes along the last axis, in which the low one is first.
func widen[T Sample](bytes nd.Array[uint8], depth imageops.Depth) nd.Array[T] {
	joined := nd.Cast[int32](bytes.Pick(-1, 1)).Mul(256).Add(nd.Cast[int32](bytes.Pick(-1, 0)))
	if depth == imageops.Int16 {
		joined = joined.Xor(0x8000).Sub(0x8000) // extends the sign
	}
	return nd.Cast[T](joined)
}

// Image computes an array, and returns an image of its memory, as [nd.Buffer] does a buffer. The image
// is yours to close, and may be a pipeline's source but not its destination. The last of two or four
// channels is alpha. For any other meaning, give the array's buffer to [pipeline.FromBufferAs].
func Image[T Sample](ctx context.Context, a nd.Array[T]) (*pipeline.DeviceImage, error) {
	if err := a.Err(); err != nil {
		return nil, err
	}
	sides := a.Shape()
	if len(sides) == 2 {
		sides = append(sides, 1)
	}
	if len(sides) == 3 {
		sides = append([]int{1}, sides...)
	}
	if len(sides) != 4 || sides[0] == 0 {
		return nil, fmt.Errorf("%w: an array of shape %v is no picture and no volume", imageops.ErrShape, a.Shape())
	}
	shape := imageops.Shape{Height: sides[1], Width: sides[2], Channels: sides[3], Depth: imageops.DepthOf[T]()}.WithSlices(sides[0])
	if err := shape.Check(); err != nil {
		return nil, err
	}
	samples, err := nd.Buffer(ctx, a)
	if err != nil {
		return nil, err
	}
	defer samples.Close()
	return pipeline.FromBufferAs(samples, shape)
}
