package tiff

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/geotiff"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
)

// descriptiveTags are the fields that a TIFF directory and an Exif block's first
// directory share, and that say nothing of how pixels are stored.
var descriptiveTags = []ifd.Tag{
	269, 271, 272, 285, // DocumentName, Make, Model, PageName
	305, 306, 315, 316, // Software, DateTime, Artist, HostComputer
	18246, 18249, 33432, // Rating, RatingPercent, Copyright
	ifd.TagExif, ifd.TagGPS,
	40091, 40092, 40093, 40094, 40095, // Windows's title, comment, author, keywords and subject
	50735, // CameraSerialNumber
}

// units gives the values of tagResolutionUnit.
var units = [...]int{codec.NoUnit: 1, codec.Inch: 2, codec.Centimetre: 3}

// readMetadata leaves out what is broken: the pixels do not depend on it. Of the
// pages that share a directory, only the first is described.
func readMetadata(d *ifd.Directory, order binary.ByteOrder, described bool) codec.Metadata {
	m := codec.Metadata{ICC: d.Entry(tagICC).Data}
	readCaptions(d, &m)
	m.GeoTIFF, m.GDAL = geotiff.Read(d), d.Entry(tagGDAL).Text()
	if described {
		m.Description = d.Entry(tagDescription).Text()
	}
	if x, y := d.Entry(tagXResolution).Number(), d.Entry(tagYResolution).Number(); x > 0 && y > 0 {
		m.XResolution, m.YResolution, m.Unit = x, y, codec.Inch
		if unit := d.Entry(tagResolutionUnit); unit.Count() > 0 {
			m.Unit = codec.Unit(max(0, slices.Index(units[:], int(unit.Number()))))
		}
	}
	// A file must have a resolution, and this one is what stands for none.
	if m.XResolution == 1 && !describe.Measured(1, m.YResolution, m.Unit, m.Description) && m.Unit == codec.NoUnit {
		m.XResolution, m.YResolution = 0, 0
	}
	if exif := d.Tree(descriptiveTags...); exif != nil {
		m.Exif = exif.Block(order)
	}
	return m
}

// metadataFields returns the metadata as fields of a page's directory, which share no memory with it.
func metadataFields(shape imageops.Shape, options codec.Options) ifd.Tree {
	m := options.Metadata
	fields := append(exifFields(m.Exif, options.Warn), captionFields(m)...)
	if m.Description != "" {
		fields = fields.With(ifd.Text(tagDescription, m.Description))
	}
	if len(m.ICC) > 0 {
		fields = append(fields, ifd.Entry{Tag: tagICC, Type: ifd.Undefined, Data: bytes.Clone(m.ICC)})
	}
	if m.NoAlpha && shape.Channels > 1 {
		fields = append(fields, ifd.Integers(tagPhotometric, ifd.Short, blackIsZero),
			ifd.Integers(tagExtraSamples, ifd.Short, make([]int, shape.Channels-1)...)) // 0 is "unspecified"
	}
	extras := imagej.Parse(m.ImageJ)
	if !options.Packing.IsZero() {
		extras.Inverted, extras.Table = false, nil // the packing says how its values look
	}
	fields = slices.Concat(fields, geotiff.Fields(bytes.Clone(m.GeoTIFF)), extras.Fields(binary.NativeEndian, shape.Depth == imageops.Uint8))
	if m.GDAL != "" {
		fields = append(fields, ifd.Text(tagGDAL, m.GDAL))
	}
	if v, marked := shape.NoData.Value(); marked {
		fields = append(fields, noDataField(v))
	}
	if known := m.XResolution > 0 && m.YResolution > 0 && m.Unit >= 0 && int(m.Unit) < len(units); !known {
		m.XResolution, m.YResolution, m.Unit = 1, 1, codec.NoUnit // baseline readers require the fields
	}
	return append(fields, ifd.Fraction(tagXResolution, m.XResolution), ifd.Fraction(tagYResolution, m.YResolution),
		ifd.Integers(tagResolutionUnit, ifd.Short, units[m.Unit]))
}

// overlay adds metadata to a picture's fields, in place of any with the same tag.
func overlay(picture, metadata ifd.Tree) ifd.Tree {
	for _, field := range metadata {
		picture = picture.With(field)
	}
	return picture
}

func exifFields(block []byte, warn func(string)) ifd.Tree {
	if len(block) == 0 {
		return nil
	}
	fields, _, err := ifd.Parse(block)
	if err != nil {
		warn("the Exif data is broken, and is left out")
		return nil
	}
	fields = slices.DeleteFunc(fields, func(e ifd.Entry) bool {
		return e.Tag != tagDescription && !slices.Contains(descriptiveTags, e.Tag)
	})
	exif, _ := fields.Get(ifd.TagExif)
	if note, ok := exif.Sub.Get(tagMakerNote); ok && !movable(note) {
		warn("the camera's maker note cannot be moved into a TIFF file, and is left out")
		exif.Sub = exif.Sub.Without(tagMakerNote)
		fields = fields.With(exif)
	}
	return fields
}

// movable reports whether a maker note has its own byte order and counts its
// offsets from its own start. The others point at nothing once they are moved.
func movable(note ifd.Entry) bool {
	return slices.ContainsFunc([]string{"Nikon\x00\x02", "FUJIFILM", "OLYMPUS\x00", "OM SYSTEM\x00", "Apple iOS\x00", "PENTAX \x00"},
		func(prefix string) bool { return strings.HasPrefix(string(note.Data), prefix) })
}
