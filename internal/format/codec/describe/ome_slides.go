package describe

import (
	"regexp"
	"slices"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// sidePicture matches the names that Bio-Formats and the scanners give a slide's other pictures.
var sidePicture = regexp.MustCompile(`(?i)^(.* - )?((label|macro|thumbnail|overview) image|macro|thumbnail|overview|label)$`)

// WithoutSidePictures takes a slide's label, overview and thumbnail out of OME-XML, and
// returns how many of the file's first pages are left. Other text stays as it is.
func WithoutSidePictures(text string, pages int) (kept string, left int, err error) {
	parsed, _ := parse(text)
	d, ok := parsed.(*ome)
	if !ok || len(d.images) < 2 {
		return text, pages, nil
	}
	layout, err := d.series(pages)
	if err != nil {
		return text, pages, nil //nolint:nilerr // a description that is false says nothing
	}
	gone, lastKept := map[string]bool{}, 0
	left = pages
	for i, image := range d.images {
		// Labels of the same size as the first picture are a segmentation.
		resized := image.get("SizeX") != d.images[0].get("SizeX") || image.get("SizeY") != d.images[0].get("SizeY")
		if resized && sidePicture.MatchString(image.owner.get("Name")) {
			gone[image.owner.get("ID")], left = true, min(left, slices.Min(layout[i].Pages))
		} else {
			lastKept = max(lastKept, slices.Max(layout[i].Pages))
		}
	}
	switch {
	case len(gone) == 0:
		return text, pages, nil
	case lastKept >= left:
		return "", 0, codec.Unsupported("OME-TIFF slide whose label or overview lies among its pages")
	}
	d.removeImages(gone)
	for _, image := range d.images {
		image.owner.set("Name", "") // it is the slide's, or its file's
	}
	d.elements[0].removeAll("StructuredAnnotations") // they repeat the scanner's own fields
	for _, e := range d.elements {
		e.removed = e.removed || e.name == "AnnotationRef"
	}
	return d.String(), left, nil
}
