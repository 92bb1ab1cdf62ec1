package describe

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/imageops"
)

var omeTypes = map[imageops.Depth]string{
	imageops.Uint8: "uint8", imageops.Uint16: "uint16", imageops.Float32: "float",
	imageops.Int16: "int16", imageops.Int32: "int32", imageops.Uint32: "uint32",
}

func (d *ome) fit(shapes []imageops.Shape) error {
	layout, err := d.series(len(shapes))
	if image := d.images[0]; len(d.images) == 1 && run(shapes) == len(shapes) && (err != nil || product(image.axes) != len(shapes)) {
		if axes, ok := recounted(image.axes, len(shapes)); ok {
			// Nothing says which of the old planes these are.
			image.removeAll("Plane")
			if index(image.axes, 'C') >= 0 {
				image.removeAll("Channel")
			}
			layout, err = []Series{inOrder(axes)}, d.setAxes(image, axes, 0)
		} else if err == nil {
			err = fmt.Errorf("its OME-XML has %d planes, and the file has %d", product(image.axes), len(shapes))
		}
	}
	if err != nil {
		return err
	}
	d.elements[0].set("UUID", "") // it is the old file's
	d.removePyramid()
	for i, image := range d.images {
		shape := shapes[layout[i].Pages[0]]
		if slices.ContainsFunc(layout[i].Pages, func(page int) bool { return shapes[page] != shape }) {
			return fmt.Errorf("the planes of OME's image %d differ in shape", i)
		}
		image.setShape(shape)
	}
	return nil
}

// removePyramid removes the list of the reduced levels, which a new file lacks.
func (d *ome) removePyramid() {
	gone := map[string]bool{}
	for _, e := range d.elements {
		if e.name == "MapAnnotation" && e.get("Namespace") == "openmicroscopy.org/PyramidResolution" {
			e.removed, gone[e.get("ID")] = true, true
		}
	}
	for _, e := range d.elements {
		e.removed = e.removed || e.name == "AnnotationRef" && gone[e.get("ID")]
	}
}

func (m *omeImage) setShape(shape imageops.Shape) {
	m.set("SizeX", strconv.Itoa(shape.Width))
	m.set("SizeY", strconv.Itoa(shape.Height))
	if m.get("Type") != omeTypes[shape.Depth] {
		m.update("SignificantBits", strconv.Itoa(8*shape.Depth.Size()))
	}
	m.update("Type", omeTypes[shape.Depth])
	m.update("PixelType", omeTypes[shape.Depth]) // its name before 2009
	m.update("BigEndian", "false")
	m.setSamples(shape.Channels)
	m.removeAll("BinData") // the old pixels
	for _, data := range m.all("TiffData") {
		data.removeAll("UUID") // without one, a plane is in the file that holds the XML
	}
}

// setSamples sets the number of samples in a pixel of each plane.
func (m *omeImage) setSamples(samples int) {
	planes := 1
	if c := index(m.axes, 'C'); c >= 0 {
		planes = m.axes[c].Size
	}
	m.set("SizeC", strconv.Itoa(planes*samples))
	channels := m.all("Channel")
	if samples == 1 {
		m.update("Interleaved", "false")
		for _, channel := range channels {
			channel.update("SamplesPerPixel", "1")
		}
		return
	}
	m.set("Interleaved", "true")
	for _, channel := range channels {
		channel.set("SamplesPerPixel", strconv.Itoa(samples))
	}
	if len(channels) == 0 {
		var added []byte
		for c := range planes {
			added = fmt.Appendf(added, `<%sChannel ID="Channel:%d:%d" SamplesPerPixel="%d"/>`, m.prefix, m.number, c, samples)
		}
		m.inside = string(added) + m.inside
	}
}

// setAxes gives an image new sizes, with its planes in order from the page first on.
func (d *ome) setAxes(m *omeImage, axes []Axis, first int) error {
	if err := d.checkUnfolded(m, axes); err != nil {
		return err
	}
	for i, axis := range axes {
		if axis != m.axes[i] {
			m.set("Size"+string(axis.Name), strconv.Itoa(axis.Size))
		}
	}
	m.axes = axes
	m.removeAll("TiffData")
	m.removeAll("MetadataOnly")
	data := fmt.Sprintf(`<%sTiffData IFD="%d" PlaneCount="%d"/>`, m.prefix, first, product(axes))
	if channels := m.all("Channel"); len(channels) > 0 { // the schema has them first
		channels[len(channels)-1].after = data
	} else {
		m.inside = data
	}
	return nil
}

// checkUnfolded refuses a new length for an axis that stands for two.
func (d *ome) checkUnfolded(m *omeImage, axes []Axis) error {
	for i, axis := range axes {
		if axis != m.axes[i] && d.folded[string(axis.Name)] {
			return fmt.Errorf("its OME-XML folds another axis into %c, whose length changes", axis.Name)
		}
	}
	return nil
}

func (d *ome) project(pages int) error {
	if _, err := d.series(pages); err != nil {
		if len(d.images) == 1 {
			return d.flattenUnknown()
		}
		return err
	}
	first := 0
	for _, image := range d.images {
		image.flattenPlanes()
		if err := d.setAxes(image, projected(image.axes), first); err != nil {
			return err
		}
		first += product(image.axes)
	}
	return nil
}

// flattenUnknown describes the one page that is made of pages in no known order.
func (d *ome) flattenUnknown() error {
	image := d.images[0]
	image.removeAll("Plane")
	image.removeAll("Channel")
	axes, _ := recounted(image.axes, 1)
	image.set("SizeC", "1")
	return d.setAxes(image, axes, 0)
}

// flattenPlanes removes what the image says of planes that a projection merges.
func (m *omeImage) flattenPlanes() {
	axis := along(m.axes)
	if axis < 0 {
		if product(m.axes) > 1 { // the channels themselves are merged
			m.removeAll("Plane")
			m.removeAll("Channel")
		}
		return
	}
	name := m.axes[axis].Name
	position := map[byte]string{'Z': "PositionZ", 'T': "DeltaT"}[name]
	for _, plane := range m.all("Plane") {
		plane.removed = count(plane.get("The"+string(name)), 0) != 0
		plane.set(position, "")
		plane.set(position+"Unit", "")
	}
}

func (d *ome) alter(pages int, changeOf func(int) Change, warn func(string)) {
	layout, err := d.series(pages)
	moved := false
	for i, image := range d.images {
		change := changeOf(0)
		if err == nil {
			change = changeOf(layout[i].Pages[0])
		}
		moved = moved || change.Moves()
		if !image.alterPixelSize(change) {
			warn("OME's pixel size is dropped: " + NoResolution)
		}
		if change.Levels != Kept {
			image.update("SignificantBits", strconv.Itoa(8*change.To.Depth.Size()))
		}
		for _, plane := range image.all("Plane") {
			plane.removeAll("HashSHA1")
		}
	}
	if moved && len(d.elements[0].all("ROI")) > 0 {
		for _, e := range d.elements {
			e.removed = e.removed || e.name == "ROI" || e.name == "ROIRef"
		}
		warn("OME's regions of interest are dropped: the pixels have moved")
	}
}

// alterPixelSize reports whether the pixels' size, if it was known, still is.
func (m *omeImage) alterPixelSize(change Change) bool {
	const x, y = "PhysicalSizeX", "PhysicalSizeY"
	if change.exchanged() {
		m.exchange(x, y)
		m.exchange(x+"Unit", y+"Unit")
	}
	if change.aligned() || change.exchanged() {
		m.update(x, scaled(m.get(x), math.Abs(change.StepX[0]+change.StepX[1])))
		m.update(y, scaled(m.get(y), math.Abs(change.StepY[0]+change.StepY[1])))
		return true
	}
	width, _ := strconv.ParseFloat(m.get(x), 64)
	height, _ := strconv.ParseFloat(m.get(y), 64)
	if across, down := change.Resolution(1/width, 1/height); across > 0 && m.get(x+"Unit") == m.get(y+"Unit") {
		m.set(x, strconv.FormatFloat(1/across, 'g', 7, 64))
		m.set(y, strconv.FormatFloat(1/down, 'g', 7, 64))
		return true
	}
	known := m.get(x)+m.get(y) != ""
	for _, name := range []string{x, y, x + "Unit", y + "Unit"} {
		m.set(name, "")
	}
	return !known
}

// OneBit returns a description of 8-bit pages as one of pages with a bit a pixel. Only OME names the type.
func OneBit(text string) string {
	return edit(text, func(string) {}, func(d dialect) error {
		if d, isOME := d.(*ome); isOME {
			for _, image := range d.images {
				image.update("Type", "bit")
				image.update("PixelType", "bit")
				image.update("SignificantBits", "1")
			}
		}
		return nil
	})
}
