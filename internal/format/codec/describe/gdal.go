package describe

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// GDAL keeps in XML what GeoTIFF has no field for. Each Item has a name, and may
// have a domain, the number of its band ("sample") and a role, such as "scale".

var gdalCalibration = regexp.MustCompile(`(?i)role\s*=\s*["'](scale|offset|unittype)["']`)

// CalibratesValues reports whether GDAL's XML gives a band a scale, an offset or a unit.
func CalibratesValues(text string) bool { return gdalCalibration.MatchString(text) }

// GDALScale returns what GDAL's XML multiplies the first band's stored values by.
func GDALScale(text string) float64 {
	scale := 1.0
	editGDAL(text, func(string) {}, func(d *document, _ *element) { scale = gdalScale(d, "0") })
	return scale
}

// editGDAL returns the text after change has seen each item, or none if no item is left.
func editGDAL(text string, warn func(string), change func(d *document, item *element)) string {
	if text == "" {
		return ""
	}
	d, err := parseXML(text)
	if err != nil {
		warn(fmt.Sprintf("GDAL's metadata is dropped: its XML is broken: %v", err))
		return ""
	}
	for _, item := range d.elements[0].all("Item") {
		change(d, item)
	}
	if len(d.elements[0].all("Item")) == 0 {
		return ""
	}
	return d.String()
}

// IsCredit reports whether the name of a copied Exif or XMP field is one for the author, the rights or the caption.
func IsCredit(name string) bool {
	return slices.Contains([]string{"artist", "copyright", "imagedescription", "credit"}, strings.ToLower(name))
}

// FitGDAL leaves out what was true only of the old file: statistics, and how it was stored.
// GDAL copies all of a photograph's Exif, with its owner, so that goes along only as private data.
func FitGDAL(text string, private bool, warn func(string)) string {
	return editGDAL(text, warn, func(_ *document, item *element) {
		name, domain := item.get("name"), item.get("domain")
		field, isExif := strings.CutPrefix(name, "EXIF_")
		item.removed = strings.HasPrefix(name, "STATISTICS_") || name == "OVR_RESAMPLING_ALG" || name == "actual_range" ||
			domain == "IMAGE_STRUCTURE" || domain == "TILING_SCHEME" || isExif && !private && !IsCredit(field)
	})
}

// AlterGDAL corrects the scale that turns stored values into a measured quantity.
// It drops what the XML says of the bands if their values mean something else.
func AlterGDAL(text string, change Change, warn func(string)) string {
	lost := change.Levels == Remapped || change.From.Channels != change.To.Channels
	if lost && CalibratesValues(text) {
		warn("the bands' scale, offset and unit are dropped: they do not hold for the new samples")
	}
	scaledBands := map[string]bool{}
	return editGDAL(text, warn, func(d *document, item *element) {
		band, calibrates := item.get("sample"), CalibratesValues(item.tag)
		switch {
		case lost:
			item.removed = calibrates || band != "" && (change.From.Channels != change.To.Channels || item.get("role") == "")
		case calibrates && change.Gain() != 1:
			if item.removed = strings.EqualFold(item.get("role"), "scale"); !scaledBands[band] {
				scaledBands[band] = true
				item.after = fmt.Sprintf(`<Item name="SCALE" sample="%d" role="scale">%s</Item>`,
					count(band, 0), strconv.FormatFloat(gdalScale(d, band)/change.Gain(), 'g', -1, 64))
			}
		}
	})
}

// gdalScale returns a band's scale, which is 1 if it has none.
func gdalScale(d *document, band string) float64 {
	for _, item := range d.elements[0].children {
		if item.get("sample") == band && strings.EqualFold(item.get("role"), "scale") {
			if scale, err := strconv.ParseFloat(d.content(item), 64); err == nil {
				return scale
			}
		}
	}
	return 1
}
