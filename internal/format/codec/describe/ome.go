package describe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ome is the XML of an OME-TIFF file. Each of its images has a Pixels element
// with the sizes, and in that, TiffData elements that say which page holds which plane.
type ome struct {
	*document
	images []*omeImage
	folded map[string]bool // the axes that a Modulo annotation makes stand for two
}

type omeImage struct {
	*element          // Pixels
	owner    *element // Image
	number   int      // among the file's images
	axes     []Axis   // C counts planes, and an RGB plane is one
}

var omePattern = regexp.MustCompile(`(?s)^\x{feff}?\s*(<[?!].*?>\s*)*<(\w+:)?OME[\s>]`)

func isOME(text string) bool { return omePattern.MatchString(text) }

func parseOME(text string) (dialect, error) {
	parsed, err := parseXML(strings.TrimRight(text, "\x00"))
	if err != nil {
		return nil, fmt.Errorf("its OME-XML is broken: %w", err)
	}
	d := &ome{document: parsed, folded: map[string]bool{}}
	for _, e := range d.elements {
		if axis, ok := strings.CutPrefix(e.name, "ModuloAlong"); ok {
			d.folded[axis] = true
		}
	}
	for _, image := range d.elements[0].all("Image") {
		for _, pixels := range image.all("Pixels") {
			axes, err := omeAxes(pixels)
			if err != nil {
				return nil, err
			}
			d.images = append(d.images, &omeImage{pixels, image, len(d.images), axes})
		}
	}
	if len(d.images) == 0 {
		return nil, errors.New("its OME-XML has no image, and leaves that to another file")
	}
	return d, nil
}

func omeAxes(pixels *element) ([]Axis, error) {
	order, ok := strings.CutPrefix(pixels.get("DimensionOrder"), "XY")
	if !ok || !isOrder(order) {
		return nil, fmt.Errorf("OME has no dimension order %q", pixels.get("DimensionOrder"))
	}
	var axes []Axis
	for _, name := range slices.Backward([]byte(order)) {
		size := count(pixels.get("Size"+string(name)), 0)
		if channels := pixels.all("Channel"); name == 'C' && len(channels) > 0 {
			size /= max(count(channels[0].get("SamplesPerPixel"), 1), 1)
		}
		if size == 0 {
			return nil, fmt.Errorf("OME's Size%c is %q", name, pixels.get("Size"+string(name)))
		}
		axes = append(axes, Axis{name, size})
	}
	return axes, nil
}

func (d *ome) series(pages int) ([]Series, error) {
	if err := d.keepOwnFile(pages); err != nil {
		return nil, err
	}
	var layout []Series
	taken, planes := make([]bool, pages), 0
	for _, image := range d.images {
		first := planes
		if planes += product(image.axes); planes > pages {
			return nil, fmt.Errorf("its OME-XML has more planes than the %d that the file has", pages)
		}
		s, ok := image.series(first, taken)
		if !ok {
			return nil, errors.New("its OME-XML does not give each plane a page of its own")
		}
		layout = append(layout, s)
	}
	return layout, nil
}

// series finds the page of each plane, and marks it as taken. Without TiffData,
// the planes lie in order from the page first on.
func (m *omeImage) series(first int, taken []bool) (s Series, ok bool) {
	s = Series{Axes: m.axes, Pages: slices.Repeat([]int{-1}, product(m.axes))}
	place := func(plane, page, n int) bool {
		for i := range n {
			if page+i >= len(taken) || taken[page+i] {
				return false
			}
			s.Pages[plane+i], taken[page+i] = page+i, true
		}
		return true
	}
	blocks := m.all("TiffData")
	if len(blocks) == 0 {
		return s, place(0, first, len(s.Pages))
	}
	for _, data := range blocks {
		if !place(m.block(data, len(taken))) {
			return s, false
		}
	}
	return s, !slices.Contains(s.Pages, -1)
}

// block reads a TiffData element: n planes in a row lie on as many pages in a row.
func (m *omeImage) block(data *element, pages int) (plane, page, n int) {
	for _, axis := range m.axes {
		plane = min(plane*axis.Size+count(data.get("First"+string(axis.Name)), 0), maxCount)
	}
	if n = pages; data.get("IFD") != "" {
		n = 1
	}
	n = count(data.get("PlaneCount"), count(data.get("NumPlanes"), n))
	return plane, count(data.get("IFD"), 0), max(min(n, product(m.axes)-plane), 0)
}
