package tiff

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// A scanned slide holds its picture at several sizes, a thumbnail, and photographs
// of the glass and its label. Most scanners mark few of those as reduced.

// A picture is a directory that is not marked as reduced, or as a mask.
type picture struct {
	offset, width, height uint64
	tiled                 bool
}

// mainPictures returns the directories of a file's own pages, without the levels of
// a pyramid and a slide's other pictures.
func (s *stack) mainPictures(all []picture) ([]picture, error) {
	d, err := s.file.Directory(all[0].offset)
	if err != nil {
		return nil, err
	}
	description := d.Entry(tagDescription).Text()
	if s.slide, err = isSlide(d, description); err != nil {
		return nil, err
	}
	if _, pages, err := describe.WithoutSidePictures(description, len(all)); err != nil || pages < len(all) {
		s.allPages = len(all)
		return all[:pages], err
	}
	largest := slices.MaxFunc(all, func(a, b picture) int { return cmp.Compare(a.width*a.height, b.width*b.height) })
	switch {
	case describe.IsAperio(description):
		// A label can be larger than a small scan, and a thumbnail as large.
		largest = all[0]
	case !s.slide && (describe.OfWholeFile(description) || !isPyramid(all)):
		return all, nil
	}
	// Pages of the main picture's size are its channels or its focal planes.
	return slices.DeleteFunc(all, func(p picture) bool {
		return p != largest && (p.width != largest.width || p.height != largest.height || p.tiled != largest.tiled)
	}), nil
}

// isPyramid reports whether the first picture is tiled, and each after it is a smaller copy by its size.
func isPyramid(all []picture) bool {
	for i, level := range all[1:] {
		factor := float64(all[0].width) / float64(level.width)
		off := float64(all[0].height)/factor - float64(level.height)
		if slack := 1 + float64(level.height)/float64(level.width); 3*level.width > 2*all[i].width || !(off*off <= slack*slack) {
			return false
		}
	}
	return all[0].tiled
}

// isSlide tells a scanner's file by its first directory, and refuses those whose main picture is not one page.
func isSlide(d *ifd.Directory, description string) (bool, error) {
	software := d.Entry(tagSoftware).Text()
	switch {
	case bytes.Contains(d.Entry(tagXMP).Data, []byte("<iScan")):
		return true, codec.Unsupported("Ventana slide, whose tiles can overlap: convert it with OpenSlide or libvips")
	case strings.Contains(description, "leica-microsystems.com/scn"):
		if scans := strings.Count(description, "<image ") - 1; scans > 1 { // one is of the whole glass
			return true, codec.Unsupported("Leica slide of %d scanned regions: convert it with OpenSlide or libvips", scans)
		}
		return true, nil
	}
	return describe.IsAperio(description) || d.Has(tagHamamatsu) || strings.HasPrefix(software, "PerkinElmer-QPI") ||
		strings.Contains(description, "<PerkinElmer-QPI-ImageDescription") || strings.Contains(description, `"DPUfsImport"`) ||
		strings.HasPrefix(software, "MedScan"), nil
}

// philipsSpacing finds the millimetres between rows and between columns, which Philips gives for each level.
var philipsSpacing = regexp.MustCompile(`"DICOM_PIXEL_SPACING"[^>]*>\s*(?:"|&quot;)([^"&]+)(?:"|&quot;)\s+(?:"|&quot;)([^"&]+)`)

// slideMetadata returns just the colours and the scale of a slide. Its other fields can name the patient.
func slideMetadata(m codec.Metadata, p *page) codec.Metadata {
	kept := codec.Metadata{ICC: m.ICC, XResolution: m.XResolution, YResolution: m.YResolution, Unit: m.Unit, NoAlpha: m.NoAlpha, Packing: m.Packing}
	var width, height float64 // of a pixel, in microns
	if describe.IsAperio(m.Description) {
		kept.Description, width = describe.Slide(m.Description, p.shape)
		height = width
	}
	for _, match := range philipsSpacing.FindAllStringSubmatch(m.Description, -1) {
		rows, _ := strconv.ParseFloat(match[1], 64)
		if columns, _ := strconv.ParseFloat(match[2], 64); width == 0 || 1000*columns < width {
			width, height = 1000*columns, 1000*rows
		}
	}
	if width > 0 && height > 0 {
		kept.XResolution, kept.YResolution, kept.Unit = 1e4/width, 1e4/height, codec.Centimetre
	}
	return kept
}
