package imageio

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/private"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// Metadata is what a file says of its picture. The zero Metadata says nothing.
//
// Writing fits it to the image (see [WithMetadata]): the profile is made to suit
// grey or RGB, Exif and a panorama get the image's size, previews and private data
// are left out, and a description gets the image's shape and number of pages. Writing
// cannot know how the image was scaled or turned, so tell it with [Metadata.Moved].
type Metadata struct {
	// ICC is the colour profile.
	ICC []byte
	// Colors has the bodies of PNG's chunks sRGB, gAMA, cHRM, cICP and mDCV, by name.
	// JPEG, TIFF and WebP get a profile made from them.
	Colors map[string][]byte
	// Exif is the camera's data: a TIFF structure, without JPEG's "Exif\0\0".
	Exif []byte
	// XMP is a packet of XML, and IPTC the datasets of the older standard. They
	// hold the rights, the creator, the caption and the keywords.
	XMP, IPTC []byte
	// Text has PNG's texts by keyword, and a JPEG file's comments as "Comment". The key of
	// a translation adds a zero byte, the language, a zero byte and the translated keyword.
	Text map[string]string
	// XResolution and YResolution are the pixels in one Unit, or 0 if unknown.
	XResolution, YResolution float64
	Unit                     Unit
	// Description is a TIFF file's ImageDescription, in which ImageJ and OME
	// keep a stack's axes and calibration.
	Description string
	// NoAlpha says that the channels are grey pictures of their own, as the dyes in a
	// microscope's TIFF file are: none is alpha, and they are no colours. To give each
	// its own levels, hand it to a pipeline as a grey image.
	NoAlpha bool
	// Packing is the file's palette, or its few bits or its maxval.
	Packing Packing
	// GeoTIFF is the place on the map: a TIFF structure with the keys, pixel scale, tie
	// points, matrix and sensor model (RPC). One that was read is written only after
	// [Metadata.Moved], since a turned image would otherwise get a false place.
	GeoTIFF []byte
	// GDAL is GDAL's XML, with each band's scale, offset and unit. Clear it if the stored
	// values change their meaning. Its statistics are never written.
	GDAL string
	// ImageJ is a TIFF structure with ImageJ's colour tables, display ranges, labels,
	// regions, Info and properties. A stack's first page has those of all its pages.
	ImageJ []byte
}

// Unit is the length for which a resolution counts pixels.
type Unit int

// The units. With NoUnit, a resolution gives only the pixels' proportions, or
// goes with a unit that the description names.
const (
	NoUnit     = Unit(codec.NoUnit)
	Inch       = Unit(codec.Inch)
	Centimeter = Unit(codec.Centimetre)
)

// Metadata returns a copy of the metadata of the upright image, or of a stack's
// first page. Exif's orientation is 1, and after a quarter turn the two
// resolutions have changed places. Exif's resolution stands in for a missing one.
func (r *Reader) Metadata() Metadata {
	m, upright := r.page.Metadata, r.turn().To
	m.ICC, m.Exif = bytes.Clone(m.ICC), bytes.Clone(m.Exif)
	m.Packing.Palette = slices.Clone(m.Packing.Palette)
	m.XMP, m.IPTC, m.Text, m.Colors = bytes.Clone(m.XMP), bytes.Clone(m.IPTC), maps.Clone(m.Text), maps.Clone(m.Colors)
	for name, body := range m.Colors {
		m.Colors[name] = bytes.Clone(body)
	}
	block, err := exif.Parse(m.Exif)
	if err == nil && !describe.Measured(m.XResolution, m.YResolution, m.Unit, m.Description) {
		x, y, unit := block.Resolution()
		if describe.Measured(x, y, unit, "") || x > 0 && m.Unit == codec.NoUnit {
			m.XResolution, m.YResolution, m.Unit = x, y, unit
		}
	}
	r.uprightMeaning(&m)
	if turn := r.turn(); turn.Moves() {
		m.XResolution, m.YResolution = turn.Resolution(m.XResolution, m.YResolution)
		// One that cannot be read stays, for writing to warn of.
		m.Description = cmp.Or(describe.Alter(m.Description, r.Pages(), func(int) describe.Change { return turn }, func(string) {}), m.Description)
	}
	if err == nil {
		correctExif(block, m, upright)
		m.Exif = block.Bytes()
	}
	return metadataOf(m)
}

// orientationSteps has the ways through a stored picture that are right and down in the upright one.
var orientationSteps = map[codec.Orientation][2][2]float64{
	2: {{-1, 0}, {0, 1}}, 3: {{-1, 0}, {0, -1}}, 4: {{1, 0}, {0, -1}},
	5: {{0, 1}, {1, 0}}, 6: {{0, -1}, {1, 0}}, 7: {{0, -1}, {-1, 0}}, 8: {{0, 1}, {-1, 0}},
}

func correctExif(block *exif.Block, m codec.Metadata, shape imageops.Shape) {
	block.SetUpright(shape.Width, shape.Height)
	if m.XResolution > 0 {
		block.SetResolution(m.XResolution, m.YResolution, m.Unit)
	}
}

// fit returns what of m is true of an image of this shape, for a codec to write.
func (m Metadata) fit(shape imageops.Shape, format Format, o codec.Options) codec.Metadata {
	switch format {
	case TIFF:
	case PNG, JPEG, WebP:
		m.Description = ""
	default:
		if made, err := profile.ForChunks(m.Colors, m.ICC, profile.RGB); len(made) > 0 || err != nil {
			o.Warn(fmt.Sprintf("%v is written without the colour profile (PNG, JPEG, TIFF and WebP keep it)", format))
		}
		return codec.Metadata{}
	}
	return m.fitPage([]imageops.Shape{shape}, format, o)
}

// fitPage is fit for the first of a file's remaining pages.
func (m Metadata) fitPage(shapes []imageops.Shape, format Format, o codec.Options) codec.Metadata {
	warn := o.Warn
	fitted := codec.Metadata{Description: describe.Fit(m.Description, shapes, warn), NoAlpha: m.NoAlpha}
	m.fitMeaning(&fitted, shapes, o)
	x, y := cmp.Or(m.XResolution, m.YResolution), cmp.Or(m.YResolution, m.XResolution)
	if min(x, y) > 0 && max(x, y) < math.Inf(1) && m.Unit >= NoUnit && m.Unit <= Centimeter {
		fitted.XResolution, fitted.YResolution, fitted.Unit = x, y, codec.Unit(m.Unit)
	} else if x != 0 {
		warn(fmt.Sprintf("the resolution is dropped: %g × %g in unit %d is none", x, y, m.Unit))
	}
	if !o.Private {
		fitted.Description, fitted.GDAL = publicDescription(fitted.Description, warn), private.WithoutFields(fitted.GDAL)
		fitted.ImageJ = imagej.Parse(fitted.ImageJ).Public().Block()
	}
	fitted.ICC, fitted.Colors = m.fitColors(shapes[0], format, warn)
	fitted.Exif = fitExif(m.Exif, fitted, shapes[0], o)
	m.fitCaptions(&fitted, shapes[0], format, o)
	return fitted
}

func metadataOf(m codec.Metadata) Metadata {
	return Metadata{
		ICC: m.ICC, Colors: m.Colors, Exif: m.Exif, XMP: m.XMP, IPTC: m.IPTC, Text: m.Text,
		XResolution: m.XResolution, YResolution: m.YResolution, Unit: Unit(m.Unit), Description: m.Description, NoAlpha: m.NoAlpha,
		Packing: Packing(m.Packing), GeoTIFF: m.GeoTIFF, GDAL: m.GDAL, ImageJ: m.ImageJ,
	}
}

func (m Metadata) stored() codec.Metadata {
	return codec.Metadata{
		ICC: m.ICC, Colors: m.Colors, Exif: m.Exif, XMP: m.XMP, IPTC: m.IPTC, Text: m.Text,
		XResolution: m.XResolution, YResolution: m.YResolution, Unit: codec.Unit(m.Unit), Description: m.Description, NoAlpha: m.NoAlpha,
		Packing: codec.Packing(m.Packing), GeoTIFF: m.GeoTIFF, GDAL: m.GDAL, ImageJ: m.ImageJ,
	}
}
