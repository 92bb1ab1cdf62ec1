package exif

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// Resolution returns the pixels in a unit, or zeros if the block does not say.
func (b *Block) Resolution() (x, y float64, unit codec.Unit) {
	x, y = b.rational(b.main.find(tagXResolution)), b.rational(b.main.find(tagYResolution))
	if x == 0 || y == 0 {
		return 0, 0, codec.NoUnit
	}
	// Exif counts its units from 1, in the same order, and its default is the inch.
	if units := b.integers(b.main.find(tagUnit)); len(units) > 0 && units[0] >= 1 && units[0] <= 3 {
		return x, y, codec.Unit(units[0] - 1)
	}
	return x, y, codec.Inch
}

// OfResolution returns a block that holds only a resolution.
func OfResolution(x, y float64, unit codec.Unit) []byte {
	return ifd.Tree{ifd.Fraction(tagXResolution, x), ifd.Fraction(tagYResolution, y), ifd.Integers(tagUnit, ifd.Short, int(unit)+1)}.Block(binary.LittleEndian)
}

// IsPhotograph reports whether a camera took the picture, whose resolution is then that of a print.
func (b *Block) IsPhotograph() bool { return b.camera.find(tagExposureTime).tag != 0 }

// SetResolution changes the resolution, if the block has one. Zeros say that it is unknown.
func (b *Block) SetResolution(x, y float64, unit codec.Unit) {
	oldX, oldY, oldUnit := b.Resolution()
	if oldUnit == codec.Inch && unit == codec.Centimetre {
		x, y, unit = x*2.54, y*2.54, codec.Inch
	}
	const rounding = 1e-3 // what a container's whole numbers may add
	if unit == oldUnit && math.Abs(x-oldX) <= rounding*x && math.Abs(y-oldY) <= rounding*y {
		return
	}
	if x == 0 || y == 0 {
		x, y, unit = 72, 72, codec.Inch // what Exif prescribes for that case
	}
	b.setRational(b.main.find(tagXResolution), x)
	b.setRational(b.main.find(tagYResolution), y)
	b.setInteger(b.main, tagUnit, int(unit)+1)
}

// SetUpright makes the block describe an upright picture of this size.
func (b *Block) SetUpright(width, height int) {
	b.scaleFocalPlane(float64(max(width, height)), float64(min(width, height)))
	b.setInteger(b.main, tagOrientation, 1)
	b.setInteger(b.main, tagWidth, width)
	b.setInteger(b.main, tagHeight, height)
	b.setInteger(b.camera, tagPixelWidth, width)
	b.setInteger(b.camera, tagPixelHeight, height)
}

// AlterFocalPlane changes the pixels in a length of the sensor, and reports whether the block has
// them. It forgets the picture's size, from which SetUpright would take a crop for a resize.
func (b *Block) AlterFocalPlane(change func(x, y float64) (float64, float64)) bool {
	across, down := b.camera.find(tagFocalPlaneX), b.camera.find(tagFocalPlaneY)
	if b.rational(across) == 0 || b.rational(down) == 0 {
		return false
	}
	x, y := change(b.rational(across), b.rational(down))
	b.setRational(across, x)
	b.setRational(down, y)
	b.setInteger(b.camera, tagPixelWidth, 0)
	b.setInteger(b.camera, tagPixelHeight, 0)
	return true
}

// scaleFocalPlane keeps the sensor's size, which programs work out from the picture's
// and the pixels in a length of the sensor, if the picture was resized in proportion.
func (b *Block) scaleFocalPlane(long, short float64) {
	widths, heights := b.integers(b.camera.find(tagPixelWidth)), b.integers(b.camera.find(tagPixelHeight))
	if len(widths) == 0 || len(heights) == 0 {
		return
	}
	oldLong, oldShort := float64(max(widths[0], heights[0])), float64(min(widths[0], heights[0]))
	if math.Abs(long*oldShort-short*oldLong) >= oldLong {
		return
	}
	for _, f := range []field{b.camera.find(tagFocalPlaneX), b.camera.find(tagFocalPlaneY)} {
		b.setRational(f, b.rational(f)*(long/oldLong))
	}
}

// SetSRGB has the block name sRGB as the colour space, if it names any.
func (b *Block) SetSRGB() {
	const tagColourSpace, tagIndex = 0xa001, 1
	b.setInteger(b.camera, tagColourSpace, 1)
	at := b.child(b.camera, tagInterop).find(tagIndex).values
	if index := b.data[at.start:at.end]; bytes.HasPrefix(index, []byte("R03")) {
		copy(index, "R98")
	}
}
