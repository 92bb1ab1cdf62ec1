package describe

import (
	"errors"
	"slices"
	"strconv"
)

var errSeveralFiles = errors.New("it is of an OME data set in several files, and this one's part is no array")

// keepOwnFile reduces a data set in several files, each of which bears the whole
// XML, to the part that is in this one. The others' names would lead a reader to
// planes that have not been filtered.
func (d *ome) keepOwnFile(pages int) error {
	own := d.elements[0].get("UUID")
	foreign := func(data *element) bool {
		files := data.all("UUID")
		if len(files) > 0 && own == "" {
			own = d.content(files[0])
		}
		return len(files) > 0 && d.content(files[0]) != own
	}
	var kept []*omeImage
	gone := map[string]bool{} // the IDs of images
	for _, image := range d.images {
		all := image.all("TiffData")
		switch local := slices.DeleteFunc(slices.Clone(all), foreign); {
		case len(local) == len(all):
			kept = append(kept, image)
		case d.elements[0].get("UUID") == "": // nothing says which file this is
			return errSeveralFiles
		case len(local) == 0:
			gone[image.owner.get("ID")] = true
		default:
			if err := d.crop(image, local, pages); err != nil {
				return err
			}
			kept = append(kept, image)
		}
	}
	if len(kept) == 0 {
		return errSeveralFiles
	}
	d.removeImages(gone)
	d.images = kept
	return nil
}

// removeImages removes the images with these IDs, and what refers to them.
func (d *ome) removeImages(ids map[string]bool) {
	if len(ids) == 0 {
		return
	}
	for _, e := range d.elements {
		e.removed = e.removed || (e.name == "Image" || e.name == "ImageRef") && ids[e.get("ID")]
	}
}

// crop reduces an image to the planes in some of its TiffData elements.
func (d *ome) crop(m *omeImage, local []*element, pages int) error {
	low, axes, ok := m.bounds(local, pages)
	if !ok {
		return errSeveralFiles
	}
	if err := d.checkUnfolded(m, axes); err != nil {
		return err
	}
	m.removeAll("TiffData")
	for _, data := range local {
		_, _, n := m.block(data, pages)
		data.removed = false
		data.set("PlaneCount", strconv.Itoa(n))
	}
	for i, axis := range axes {
		name := string(axis.Name)
		m.set("Size"+name, strconv.Itoa(count(m.get("Size"+name), 0)/m.axes[i].Size*axis.Size))
		shift := func(e *element, attribute string) {
			at := count(e.get(attribute), 0) - low[i]
			e.removed = at < 0 || at >= axis.Size
			e.update(attribute, strconv.Itoa(at))
		}
		for _, data := range local {
			shift(data, "First"+name)
		}
		for _, plane := range m.all("Plane") {
			shift(plane, "The"+name)
		}
		for c, channel := range m.all("Channel") {
			channel.removed = axis.Name == 'C' && (c < low[i] || c >= low[i]+axis.Size)
		}
	}
	m.axes = axes
	return nil
}

// bounds returns the corner and the sides of the box around the planes of some
// TiffData elements, and whether they fill it.
func (m *omeImage) bounds(blocks []*element, pages int) (low []int, axes []Axis, ok bool) {
	low, high := slices.Repeat([]int{maxCount}, len(m.axes)), make([]int, len(m.axes))
	total := 0
	for _, data := range blocks {
		first, _, n := m.block(data, pages)
		if total += n; total > pages {
			return nil, nil, false
		}
		for plane := first; plane < first+n; plane++ {
			for i, axis := range m.axes {
				at := plane / product(m.axes[i+1:]) % axis.Size
				low[i], high[i] = min(low[i], at), max(high[i], at)
			}
		}
	}
	for i, axis := range m.axes {
		axes = append(axes, Axis{axis.Name, high[i] - low[i] + 1})
	}
	return low, axes, total > 0 && product(axes) == total
}
