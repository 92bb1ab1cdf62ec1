package stack

import (
	"fmt"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
	"github.com/clkit-go/clkit/internal/format/codec/xmp"
	"github.com/clkit-go/clkit/pipeline"
)

// Carry returns the metadata for p's result on in, to be written in format with
// [imageio.WithMetadata]. It calls warn, unless that is nil, for what it must drop.
func Carry(in *imageio.Reader, p *pipeline.Pipeline, format imageio.Format, warn func(string)) (imageio.Metadata, error) {
	change, err := changeBy(p, in.Shape())
	if err != nil {
		return imageio.Metadata{}, err
	}
	m, warn := in.Metadata(), once(warn)
	if m = carryResolution(m, m.Description, change, warn); format != imageio.TIFF {
		m = withoutDescription(m, m.Description, format, warn)
	}
	m.Description = describe.Alter(m.Description, 1, func(int) describe.Change { return change }, warn)
	m.XMP = xmp.Alter(m.XMP, change, warn)
	return m, nil
}

// withoutDescription is for a format that has none. The one that described the
// file may have named the unit of the resolution.
func withoutDescription(m imageio.Metadata, description string, format imageio.Format, warn func(string)) imageio.Metadata {
	if describe.Calibrates(description) {
		warn(fmt.Sprintf("%v cannot hold the microscope's calibration; TIFF would keep it", format))
	}
	m.Description = ""
	return m
}

// carryResolution keeps the picture's physical size, if it has one. A photo's
// nominal 72 dpi stays: at 18 dpi, some viewers would blow a thumbnail up again.
func carryResolution(m imageio.Metadata, description string, change describe.Change, warn func(string)) imageio.Metadata {
	if !describe.Measured(m.XResolution, m.YResolution, codec.Unit(m.Unit), description) {
		return m
	}
	if m.XResolution, m.YResolution = change.Resolution(m.XResolution, m.YResolution); m.XResolution == 0 {
		warn("the resolution is dropped: pixels that are not square have none after an oblique turn")
		m.Description = describe.WithoutUnit(m.Description)
		if block, err := exif.Parse(m.Exif); err == nil {
			block.SetResolution(0, 0, codec.NoUnit)
			m.Exif = block.Bytes()
		}
	}
	return m
}

// levelsAfter lists the stages that leave a sample's meaning as it is.
var levelsAfter = map[string]describe.Levels{
	"box": describe.Kept, "gauss": describe.Kept, "median": describe.Kept, "erode": describe.Kept, "dilate": describe.Kept,
	"lum": describe.Kept, "rotate": describe.Kept, "scatter": describe.Kept, "clamp": describe.Kept,
	"resize": describe.Overshot, "sharpen": describe.Overshot,
}

// changeBy says what p does to a page.
func changeBy(p *pipeline.Pipeline, in imageops.Shape) (describe.Change, error) {
	out, err := p.Output(in)
	if err != nil {
		return describe.Change{}, err
	}
	geometry, err := p.Geometry(in)
	return describe.Change{From: in, To: out, StepX: geometry.StepX, StepY: geometry.StepY, Levels: levelsAfterAll(p)}, err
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
