// Package private finds positions and serial numbers in free text. Fields with a
// defined meaning need no search: packages exif, xmp and iptc list those that may be published.
package private

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var label = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)gps|latitude|longitude|altitude|location|coordinate|serial|maker.?note|(^|[^mx])position|` +
		`(^|[^a-z])(geo(tag)?|lat|lon|lng|place|city|address|s/?n)([^a-z]|$)`)
})

var statement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` +
		`(gps\w*|latitude|longitude|\b(lat|lon|lng|geo))\W{1,4}[nsew]? ?\d` + // GPSLatitude: 48
		`|serial[ _-]?(number|num|no|nr)\b|(serial|\bs/?n)"? ?[:=#]|(serial|\bs/n) [a-z-]*\d{3}` + // Serial No. 123
		`|\d ?(°|deg) ?\d+(\.\d+)? ?['′]` + // 48° 51'
		`|\d\.\d{2,} ?°? ?[ns]\W{1,3}\d+\.\d{2,} ?°? ?[ew]\b` + // 48.85 N, 2.29 E
		`|(^|[^\d.,\s])\s*\b[1-8]?\d\.\d{4,}°?, ?[-+]?\d{1,3}\.\d{4,}($|[^\d,])` + // 48.8584, 2.2945, but no longer list
		`|[-+]\d\d\.\d{3,}[-+]\d{3}\.\d{3,}`) // +48.858+002.294, as ISO 6709 has it
})

// Label reports whether a text's name is one for a position, a serial number or a maker note.
func Label(name string) bool { return label().MatchString(name) }

// Text reports whether a text seems to give a position or a serial number. If so, it
// warns that the text, which it calls what, is left out.
func Text(what, text string, warn func(string)) bool {
	found := text != "" && statement().MatchString(text)
	if found {
		warn(fmt.Sprintf("%s seems to give a position or a serial number, and is left out as private", what))
	}
	return found
}

// fieldLabel is narrower than label: to a microscope, a position is that of its stage.
const fieldLabel = `(?:gps|latitude|longitude|serial|maker.?note|scanscope id)`

// fieldForms has the ways in which descriptions write a field, and what takes its place.
var fieldForms = sync.OnceValue(func() (forms []fieldForm) {
	for _, form := range [][2]string{
		{`\s[\w:]*LABEL\w*=(?:"[^"]*"|'[^']*')`, ""},                                                 // an attribute in XML
		{`\s*<(?:Item name|M K)="[^"]*LABEL[^"]*"[^>/]*>[^<]*</\w+>`, ""},                            // GDAL's items, OME's maps
		{`(<Key>[^<]*LABEL[^<]*</Key>\s*<Value>)[^<]*`, "$1"},                                        // OME's original metadata
		{`("[^"\n]*LABEL[^"\n]*"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|\[[-+\d.,\s]*\]|[-+\w.]+)`, "${1}null"}, // JSON
		{`(?m)^[^=:|\n<>{"]*LABEL[^=:|\n<>"]*[=:][^|\n<]*\n?`, ""},                                   // a line of ImageJ's
		{`\|[^=|\n<>"]*LABEL[^=|\n<>"]*=[^|\n<>"]*`, ""},                                             // a slide scanner's
	} {
		forms = append(forms, fieldForm{regexp.MustCompile("(?i)" + strings.Replace(form[0], "LABEL", fieldLabel, 1)), form[1]})
	}
	return forms
})

type fieldForm struct {
	pattern     *regexp.Regexp
	replacement string
}

// WithoutFields returns an instrument's description without the fields that are
// named for a position on the earth or a serial number.
func WithoutFields(text string) string {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc([]string{"gps", "itude", "serial", "maker", "scanscope"}, func(part string) bool { return strings.Contains(lower, part) }) {
		return text // the patterns are slow on megabytes of XML
	}
	for _, form := range fieldForms() {
		text = form.pattern.ReplaceAllString(text, form.replacement)
	}
	return text
}
