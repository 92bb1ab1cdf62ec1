package imageops

import (
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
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

// ErrShape is wrapped by every error about an image whose size, channels or
// depth are invalid, or do not fit where it is used.
var ErrShape = errors.New("bad image shape")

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
}

// HasAlpha reports whether the last channel is alpha.
func (s Shape) HasAlpha() bool { return (s.Channels == 2 || s.Channels == 4) && !s.NoAlpha }

// Layout returns the shape without what it says of the samples' meaning: just the
// size, the channels and the depth.
func (s Shape) Layout() Shape {
	return Shape{Width: s.Width, Height: s.Height, Channels: s.Channels, Depth: s.Depth}
}

// RowBytes returns the size of a row. Rows are not padded.
func (s Shape) RowBytes() int { return s.Width * s.Channels * s.Depth.Size() }

// NumBytes returns the size of all the samples.
func (s Shape) NumBytes() int { return s.RowBytes() * s.Height }

// String describes the shape, as in "640×480 RGB 8-bit".
func (s Shape) String() string {
	channels := fmt.Sprintf("%d-channel", s.Channels)
	if s.Channels == 1 || s.Channels == 3 || s.HasAlpha() {
		channels = [...]string{"grey", "grey+alpha", "RGB", "RGBA"}[s.Channels-1]
	}
	return fmt.Sprintf("%d×%d %s %s", s.Width, s.Height, channels, s.Depth)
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
	case int64(s.Width)*int64(s.Height) > min(1<<36, math.MaxInt/16):
		return fmt.Errorf("%w: %v: past the limit of 2³⁶ pixels", ErrShape, s)
	}
	return nil
}
