package imageops

import (
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Depth is the type of an image's samples.
type Depth int

// The depths. The zero Depth is none of them.
const (
	Uint8   Depth = iota + 1 // 0…255 means 0…1
	Uint16                   // 0…65535 means 0…1
	Float32                  // this and those below mean what is stored
	Int16
	Int32
	Uint32
)

// Size returns the number of bytes in a sample, or 0 for an unknown depth.
func (d Depth) Size() int {
	if d < 0 || int(d) >= len(dtype.ForImages) {
		return 0
	}
	return dtype.ForImages[d].Size()
}

// String returns "8-bit", "16-bit", "float", "int16", "int32" or "uint32".
func (d Depth) String() string {
	if d.Size() == 0 {
		return fmt.Sprintf("Depth(%d)", int(d))
	}
	return [...]string{Uint8: "8-bit", Uint16: "16-bit", Float32: "float", Int16: "int16", Int32: "int32", Uint32: "uint32"}[d]
}

// Sample is the Go type of a sample at one of the depths.
type Sample interface {
	uint8 | uint16 | float32 | int16 | int32 | uint32
}

// maxSide keeps coordinates, and the periods of the borders, within a kernel's int.
const maxSide = 1 << 28

// maxSpacing bounds a volume's spacing, and its reciprocal.
const maxSpacing = 1000

// ErrShape is wrapped by every error about an image whose size, channels or
// depth are invalid, or do not fit where it is used.
var ErrShape = graph.ErrShape

// Shape is all there is to know about an image but its samples.
type Shape struct {
	Width, Height int
	// Channels is 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGB, alpha).
	Channels int
	Depth    Depth
	// NoAlpha says that the last of 2 or 4 channels is not alpha but data like the
	// others, such as an infrared band. With 1 or 3 channels it means nothing.
	NoAlpha bool
	NoData  NoData

	// Slices, if it is above 1, makes the image a volume of so many pictures, one after
	// another in memory. Windows, labels and distances then reach along z.
	Slices int
	// Spacing is the step from one slice to the next, in pixels. 0 stands for 1.
	Spacing float64
	// Labels says that the samples number objects, with 0 for the background. They are one
	// channel of Uint32, and a stage that would blend them is refused.
	Labels bool
	// Reduced is set for a picture that was decoded at a fraction of its size.
	Reduced Reduction
}

// IsVolume reports whether the image has more than one slice.
func (s Shape) IsVolume() bool { return s.Slices > 1 }

// NumPixels returns the number of pixels in all the slices.
func (s Shape) NumPixels() int { return s.Width * s.Height * max(s.Slices, 1) }

// WithSlices returns the shape with so many slices. One slice is a plain picture.
func (s Shape) WithSlices(n int) Shape {
	if s.Slices = n; n == 1 {
		s.Slices, s.Spacing = 0, 0
	}
	return s
}

// HasAlpha reports whether the last channel is alpha.
func (s Shape) HasAlpha() bool { return (s.Channels == 2 || s.Channels == 4) && !s.NoAlpha }

// Layout returns the shape without what it says of the samples' meaning: just the
// size, the channels and the depth.
func (s Shape) Layout() Shape {
	return Shape{Width: s.Width, Height: s.Height, Channels: s.Channels, Depth: s.Depth}.WithSlices(s.Slices)
}

// RowBytes returns the size of a row. Rows are not padded.
func (s Shape) RowBytes() int { return s.Width * s.Channels * s.Depth.Size() }

// NumBytes returns the size of all the samples.
func (s Shape) NumBytes() int { return s.RowBytes() * s.Height * max(s.Slices, 1) }

// String describes the shape, as in "640×480 RGB 8-bit".
func (s Shape) String() string {
	channels := fmt.Sprintf("%d-channel", s.Channels)
	if s.Channels == 1 || s.Channels == 3 || s.HasAlpha() {
		channels = [...]string{"grey", "grey+alpha", "RGB", "RGBA"}[s.Channels-1]
	}
	size := fmt.Sprintf("%d×%d", s.Width, s.Height)
	if s.IsVolume() {
		size += fmt.Sprint("×", s.Slices)
	}
	if s.Labels && s.Channels == 1 {
		channels = "labels"
	}
	return fmt.Sprintf("%s %s %s", size, channels, s.Depth)
}

// Check returns an error that wraps [ErrShape] unless an image can have this shape.
func (s Shape) Check() error {
	switch {
	case s.Width < 1 || s.Height < 1:
		return fmt.Errorf("%w: %v: width and height must be at least 1", ErrShape, s)
	case s.Channels < 1 || s.Channels > 4:
		return fmt.Errorf("%w: %v: an image has 1 to 4 channels", ErrShape, s)
	case s.Depth.Size() == 0:
		return fmt.Errorf("%w: %v: the depth must be Uint8, Uint16, Float32, Int16, Int32 or Uint32", ErrShape, s)
	case s.Width > maxSide || s.Height > maxSide:
		return fmt.Errorf("%w: %v: past the limit of %d pixels a side", ErrShape, s, maxSide)
	case s.Slices < 0 || s.Slices > maxSide:
		return fmt.Errorf("%w: %v: a volume has up to %d slices, not %d", ErrShape, s, maxSide, s.Slices)
	case s.IsVolume() && int64(s.Width)*int64(s.Height) > maxSide:
		return fmt.Errorf("%w: %v: past the limit of 2²⁸ pixels in a volume's slice", ErrShape, s)
	case s.Spacing != 0 && !(s.Spacing >= 1.0/maxSpacing && s.Spacing <= maxSpacing):
		return fmt.Errorf("%w: %v: the slices are %g pixels apart, and must be from %g to %d", ErrShape, s, s.Spacing, 1.0/maxSpacing, maxSpacing)
	case s.Labels && (s.Channels != 1 || s.Depth != Uint32 || s.NoData != NoData{}):
		return fmt.Errorf("%w: %v: labels are one channel of Uint32, with no NoData", ErrShape, s)
	case s.Reduced != Reduction{} && !s.Reduced.covers(s.Width, s.Height):
		return fmt.Errorf("%w: %v is not the size of the reduction %+v", ErrShape, s, s.Reduced)
	case int64(s.Width)*int64(s.Height)*int64(max(s.Slices, 1)) > min(1<<36, math.MaxInt/16):
		return fmt.Errorf("%w: %v: past the limit of 2³⁶ pixels", ErrShape, s)
	}
	return nil
}
