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
}

type omeImage struct {
	*element        // Pixels
	number   int    // among the file's images
	axes     []Axis // C counts planes, and an RGB plane is one
}

var omePattern = regexp.MustCompile(`(?s)^\x{feff}?\s*(<[?!].*?>\s*)*<(\w+:)?OME[\s>]`)

func isOME(text string) bool { return omePattern.MatchString(text) }

func parseOME(text string) (dialect, error) {
	parsed, err := parseXML(strings.TrimRight(text, "\x00"))
	if err != nil {
		return nil, fmt.Errorf("its OME-XML is broken: %w", err)
	}
	d := &ome{document: parsed}
	for _, image := range d.elements[0].all("Image") {
		for _, pixels := range image.all("Pixels") {
			axes, err := omeAxes(pixels)
			if err != nil {
				return nil, err
			}
			d.images = append(d.images, &omeImage{pixels, len(d.images), axes})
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

// checkOneFile refuses a description that names any file but its own.
func (d *ome) checkOneFile() error {
	own := d.elements[0].get("UUID")
	for _, image := range d.images {
		for _, data := range image.all("TiffData") {
			for _, file := range data.all("UUID") {
				if own == "" {
					own = d.content(file)
				}
				if d.content(file) != own {
					return errors.New("it is of an OME data set in several files")
				}
			}
		}
	}
	return nil
}

func (d *ome) series(pages int) ([]Series, error) {
	if err := d.checkOneFile(); err != nil {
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
		for i := range min(n, len(s.Pages)-plane) {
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
		plane, n := 0, len(taken)
		for _, axis := range m.axes {
			plane = plane*axis.Size + min(count(data.get("First"+string(axis.Name)), 0), axis.Size)
		}
		if data.get("IFD") != "" {
			n = 1
		}
		n = count(data.get("PlaneCount"), count(data.get("NumPlanes"), n))
		if !place(plane, count(data.get("IFD"), 0), n) {
			return s, false
		}
	}
	return s, !slices.Contains(s.Pages, -1)
}
