package imageio

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/geotiff"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/xmp"
)

// Moved returns the metadata of an image that was moved, scaled or turned, given the three
// fields of the pipeline's Geometry. It corrects the georeferencing, the resolution,
// a panorama and a description's pixel size. It calls warn, unless that is nil, for what it must
// drop, and fails with [ErrUnsupported] if the georeferencing cannot follow.
//
// Georeferencing that was read is written only after this call. If no pixel has
// moved, the origin is (0, 0), and the steps are (1, 0) and (0, 1).
func (m Metadata) Moved(origin, stepX, stepY [2]float64, warn func(message string)) (_ Metadata, err error) {
	change := describe.Change{Origin: origin, StepX: stepX, StepY: stepY}
	if area := stepX[0]*stepY[1] - stepX[1]*stepY[0]; area == 0 || math.IsNaN(0*(area+origin[0]+origin[1])) && !change.InPerspective() {
		return Metadata{}, fmt.Errorf("the origin %v and the steps %v and %v are no geometry", origin, stepX, stepY)
	}
	if warn == nil {
		warn = func(string) {}
	}
	m = m.movedResolution(change, warn)
	if block, err := exif.Parse(m.Exif); err == nil && block.AlterFocalPlane(change.Resolution) {
		m.Exif = block.Bytes()
	}
	m.Description = describe.Alter(m.Description, 1, func(int) describe.Change { return change }, warn)
	m.ImageJ = imagej.Parse(m.ImageJ).Alter(change, warn).Block()
	m.XMP = xmp.Alter(m.XMP, change, warn)
	if m.GeoTIFF, err = geotiff.Alter(m.GeoTIFF, change); err != nil {
		return Metadata{}, err
	}
	return m, nil
}

// movedResolution keeps the picture's physical size, if it has one. A photo's
// nominal 72 dpi stays: at 18 dpi, some viewers would blow a thumbnail up again.
func (m Metadata) movedResolution(change describe.Change, warn func(string)) Metadata {
	if !describe.Measured(m.XResolution, m.YResolution, codec.Unit(m.Unit), m.Description) {
		return m
	}
	if m.XResolution, m.YResolution = change.Resolution(m.XResolution, m.YResolution); m.XResolution == 0 {
		warn("the resolution is dropped: " + describe.NoResolution)
		m.Description = describe.WithoutUnit(m.Description)
		if block, err := exif.Parse(m.Exif); err == nil {
			block.SetResolution(0, 0, codec.NoUnit)
			m.Exif = block.Bytes()
		}
	}
	return m
}

// uprightMeaning turns the georeferencing and ImageJ's extras with the picture, and copies them.
func (r *Reader) uprightMeaning(m *codec.Metadata) {
	turn := r.turn()
	extras := imagej.Parse(m.ImageJ).Alter(turn, func(string) {})
	extras.First = r.Pages() == 1
	m.ImageJ = extras.Block()
	m.GeoTIFF, _ = geotiff.Alter(m.GeoTIFF, turn) // only broken fields cannot follow a quarter turn
	m.GeoTIFF = geotiff.Unchecked(m.GeoTIFF)
}

// turn returns what the orientation does to the stored picture.
func (r *Reader) turn() describe.Change {
	turn := describe.Change{From: r.page.Shape, To: r.page.Orientation.Shape(r.page.Shape), StepX: [2]float64{1, 0}, StepY: [2]float64{0, 1}}
	if steps, turned := orientationSteps[r.page.Orientation]; turned {
		turn.StepX, turn.StepY = steps[0], steps[1]
	}
	for i, side := range []int{turn.From.Width, turn.From.Height} {
		if turn.StepX[i]+turn.StepY[i] < 0 {
			turn.Origin[i] = float64(side)
		}
	}
	return turn
}

// fitMeaning gives a TIFF page what is true of it among the georeferencing and the extras of GDAL and ImageJ.
func (m Metadata) fitMeaning(fitted *codec.Metadata, shapes []imageops.Shape, o codec.Options) {
	fitted.GeoTIFF, fitted.GDAL = geotiff.Fit(m.GeoTIFF, o.Warn), describe.FitGDAL(m.GDAL, o.Private, o.Warn)
	extras := imagej.Parse(m.ImageJ)
	extras, fitted.Description = extras.Fit(fitted.Description, shapes, o.Warn)
	fitted.ImageJ = extras.Block()
}

// withoutMeaning prepares for a format other than TIFF. What that cannot hold
// beside the pixels goes into them, as far as it can, and the rest gives a warning.
func (f Format) withoutMeaning(ctx context.Context, img *imageops.Image, settings *codec.Options) (_ *imageops.Image, err error) {
	m, warn := &settings.Metadata, settings.Warn
	if len(m.GeoTIFF) > 0 {
		warn(fmt.Sprintf("%v cannot hold the place on the map; TIFF would keep it", f))
	}
	if describe.CalibratesValues(m.GDAL) {
		warn(fmt.Sprintf("%v cannot hold the bands' scale, offset and unit; TIFF would keep them", f))
	}
	extras := imagej.Parse(m.ImageJ).WithoutRegions(fmt.Sprintf("%v cannot hold them", f), warn).Alone()
	m.GeoTIFF, m.GDAL, m.ImageJ = nil, "", nil
	switch levels := img.Depth == imageops.Uint8 || img.Depth == imageops.Uint16; {
	case f == NPY || f == PFM || img.Channels > 1:
	case f != PNM && extras.Colours():
		warn(fmt.Sprintf("%v gets the colours that ImageJ shows, and not the stored values; TIFF, PGM and .npy would keep those", f))
		return extras.Paint(ctx, img)
	case extras.Inverts() && levels:
		if img, err = imagej.Invert(img); err != nil {
			return nil, err
		}
	case extras.Inverts() || extras.Colours():
		warn(fmt.Sprintf("%v cannot hold ImageJ's colour table; TIFF would keep it", f))
	}
	return f.withoutNoData(img, warn)
}

// withoutNoData marks the cells without data as the format can: as NaN among floats, and as transparent in PNG.
func (f Format) withoutNoData(img *imageops.Image, warn func(string)) (*imageops.Image, error) {
	mark, marked := codec.GapMark(img)
	if !marked {
		return img, nil
	}
	samples, first := img.NumBytes()/img.Depth.Size(), 0
	for first < samples && codec.Stored(img, first) != mark {
		first++
	}
	switch {
	case first == samples:
		plain := *img
		plain.NoData = imageops.NoData{}
		return &plain, nil
	case f == PFM || f == NPY && img.Depth == imageops.Float32:
		return codec.GapsAsNaN(img)
	case f == NPY:
		warn(fmt.Sprintf("NPY has no mark for integer cells without data: they hold %.0f (a depth of float makes them NaN)", mark))
	case f == PNG && f.Keeps(img.Depth) && img.Channels%2 == 1:
		warn("PNG has no no-data value: the cells without data are transparent; TIFF would keep it")
	default:
		warn(fmt.Sprintf("%v has no no-data value: the cells without data get the level nearest to %g; TIFF would keep it", f, mark))
	}
	return img, nil
}
