package stack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/geotiff"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/xmp"
	"github.com/clkit-go/clkit/pipeline"
)

// Carry returns the metadata for p's result on in, to be written in format with
// [imageio.WithMetadata]. It calls warn, unless that is nil, for what it must drop.
func Carry(in *imageio.Reader, p *pipeline.Pipeline, format imageio.Format, warn func(string)) (imageio.Metadata, error) {
	return carry(trueAfter(in.Metadata(), p), in.Shape(), p, format, once(warn))
}

// Strip is [Carry] for only what decides how the picture looks.
func Strip(in *imageio.Reader, p *pipeline.Pipeline, format imageio.Format, warn func(string)) (imageio.Metadata, error) {
	return carry(trueAfter(in.Metadata(), p).Stripped(), in.Shape(), p, format, once(warn))
}

func carry(m imageio.Metadata, in imageops.Shape, p *pipeline.Pipeline, format imageio.Format, warn func(string)) (imageio.Metadata, error) {
	change, err := changeBy(p, in)
	if err != nil {
		return imageio.Metadata{}, err
	}
	if m, err = carryPage(m, m.Description, change, format, warn); err != nil {
		return imageio.Metadata{}, err
	}
	m.Description = describe.Alter(m.Description, 1, func(int) describe.Change { return change }, warn)
	return m, nil
}

// carryPage corrects all of a page's metadata but its description. That of the file may name the unit of the resolution.
func carryPage(m imageio.Metadata, description string, change describe.Change, format imageio.Format, warn func(string)) (_ imageio.Metadata, err error) {
	scale := imageio.Metadata{XResolution: m.XResolution, YResolution: m.YResolution, Unit: m.Unit, Exif: m.Exif}
	if describe.NamesUnit(description) {
		scale.Description = description
	}
	if scale, err = scale.Moved(change.Origin, change.StepX, change.StepY, warn); err != nil {
		return m, err
	}
	if m.XResolution > 0 && scale.XResolution == 0 {
		m.Description = describe.WithoutUnit(m.Description)
	}
	m.XResolution, m.YResolution, m.Exif = scale.XResolution, scale.YResolution, scale.Exif
	m.XMP = xmp.Alter(m.XMP, change, warn)
	m.GDAL, m.ImageJ = describe.AlterGDAL(m.GDAL, change, warn), imagej.Parse(m.ImageJ).Alter(change, warn).Block()
	if format != imageio.TIFF {
		if describe.Calibrates(description) {
			warn(fmt.Sprintf("%v cannot hold the microscope's calibration; TIFF would keep it", format))
		}
		m.Description = ""
		return m, nil // writing warns of the rest
	}
	if m.GeoTIFF, err = geotiff.Alter(m.GeoTIFF, change); err != nil {
		return m, fmt.Errorf("%w; --strip drops it", err)
	}
	return m, nil
}

// levelsAfter lists the stages that leave a sample's meaning as it is.
var levelsAfter = map[string]describe.Levels{
	"box": describe.Kept, "gauss": describe.Kept, "median": describe.Kept, "erode": describe.Kept, "dilate": describe.Kept,
	"open": describe.Kept, "close": describe.Kept,
	"lum": describe.Kept, "rotate": describe.Kept, "scatter": describe.Kept, "clamp": describe.Kept, "bilateral": describe.Kept,
	"crop": describe.Kept, "pad": describe.Kept, "flip": describe.Kept, "channel": describe.Kept, "shift": describe.Kept, "warp": describe.Kept,
	"fit": describe.Overshot, "cover": describe.Overshot, "resize": describe.Overshot, "sharpen": describe.Overshot,
}

// finders lists the stages that give masks, labels or distances, which are no levels of light.
var finders = strings.Fields("otsu triangle label distance fillholes outline maxima expand watershed split voronoiotsu select canny sauvola")

func findsObjects(p *pipeline.Pipeline) bool {
	return slices.ContainsFunc(p.Steps(), func(step pipeline.Step) bool { return slices.Contains(finders, step.Stage) })
}

// trueAfter drops the colour profile and the colour tables, if p's result is not to be shown by them.
func trueAfter(m imageio.Metadata, p *pipeline.Pipeline) imageio.Metadata {
	if slices.ContainsFunc(p.Steps(), func(step pipeline.Step) bool { return step.Stage == "srgb" }) {
		m = m.InSRGB()
	}
	if findsObjects(p) {
		m.ICC, m.Colors, m.ImageJ = nil, nil, imagej.Parse(m.ImageJ).WithoutLook().Block()
	}
	return m
}

// changeBy says what p does to a page, or to each slice of a volume.
func changeBy(p *pipeline.Pipeline, in imageops.Shape) (describe.Change, error) {
	out, err := p.Output(in)
	if err != nil {
		return describe.Change{}, err
	}
	geometry, err := p.Geometry(in)
	return describe.Change{
		From: in.WithSlices(1), To: out.WithSlices(1), Origin: geometry.Origin, StepX: geometry.StepX, StepY: geometry.StepY, Levels: levelsAfterAll(p),
	}, err
}

func levelsAfterAll(p *pipeline.Pipeline) (worst describe.Levels) {
	for _, step := range p.Steps() {
		levels, known := levelsAfter[step.Stage]
		if !known {
			levels = describe.Remapped
		}
		worst = max(worst, levels)
	}
	return worst
}

// RemapsLevels reports whether samples mean something else after p.
func RemapsLevels(p *pipeline.Pipeline) bool { return levelsAfterAll(p) == describe.Remapped }

// once returns a function that passes each message on to warn the first time, if warn is not nil.
func once(warn func(string)) func(string) {
	said := map[string]bool{}
	return func(message string) {
		if warn != nil && !said[message] {
			said[message] = true
			warn(message)
		}
	}
}
