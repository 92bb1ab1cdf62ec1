package imageio

import (
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
)

// Metadata is what a file says of its picture. The zero Metadata says nothing.
type Metadata struct {
	// ICC is the colour profile.
	ICC []byte
	// Exif is the camera's data: a TIFF structure, without JPEG's "Exif\0\0".
	Exif []byte
	// XResolution and YResolution are the pixels in one Unit, or 0 if unknown.
	XResolution, YResolution float64
	Unit                     Unit
	// Description is a TIFF file's ImageDescription, in which ImageJ and OME
	// keep a stack's axes and calibration.
	Description string
}

// Unit is the length for which a resolution counts pixels.
type Unit int

// The units. With NoUnit, a resolution gives only the pixels' proportions, or
// goes with a unit that the description names.
const (
	NoUnit     = Unit(codec.NoUnit)
	Inch       = Unit(codec.Inch)
	Centimetre = Unit(codec.Centimetre)
)

// Metadata returns the metadata of the upright image, or of a stack's first page.
func (r *Reader) Metadata() Metadata {
	return metadataOf(r.page.Metadata)
}

// fit returns what of m is true of an image of this shape, for a codec to write.
func (m Metadata) fit(_ imageops.Shape, _ Format, _ func(string)) codec.Metadata {
	return m.stored()
}

func metadataOf(m codec.Metadata) Metadata {
	return Metadata{m.ICC, m.Exif, m.XResolution, m.YResolution, Unit(m.Unit), m.Description}
}

func (m Metadata) stored() codec.Metadata {
	return codec.Metadata{ICC: m.ICC, Exif: m.Exif, XResolution: m.XResolution, YResolution: m.YResolution, Unit: codec.Unit(m.Unit), Description: m.Description}
}
