// Package describe reads and corrects the descriptions in which ImageJ, OME-TIFF,
// tifffile, Aperio and GDAL keep a stack's axes and calibration. It edits their text in
// place, so what it does not understand survives, except in Aperio's, which can name
// a patient. Other descriptions are left as they are.
package describe

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// A dialect is one kind of description, open for changes.
type dialect interface {
	// series returns the arrays that the description makes of a file's pages.
	series(pages int) ([]Series, error)
	alter(pages int, changeOf func(page int) Change, warn func(string))
	project(pages int) error
	fit(shapes []imageops.Shape) error
	String() string
}

// parse returns nil for free text.
func parse(text string) (dialect, error) {
	switch {
	case isImageJ(text):
		return parseImageJ(text), nil
	case isOME(text):
		return parseOME(text)
	case IsAperio(text):
		return parseAperio(text), nil
	default:
		return parseShaped(text), nil
	}
}

// edit returns the text after change, or none, with a warning, if that fails.
func edit(text string, warn func(string), change func(dialect) error) string {
	d, err := parse(text)
	if err == nil && d == nil {
		return text
	}
	if err == nil {
		err = change(d)
	}
	if err != nil {
		warn(fmt.Sprintf("the description, with its axes and calibration, is dropped: %v", err))
		return ""
	}
	return d.String()
}

// OfWholeFile reports whether text describes all of a file's pages, and so
// belongs on the first alone.
func OfWholeFile(text string) bool { return isImageJ(text) || isOME(text) }

// Calibrates reports whether text gives a pixel's size, or the unit for it.
func Calibrates(text string) bool {
	return NamesUnit(text) || isOME(text) && strings.Contains(text, "PhysicalSize")
}

// Fit makes text true of a new file, whose pages have these shapes from the one
// that bears it on. There is at least one.
func Fit(text string, shapes []imageops.Shape, warn func(string)) string {
	return edit(text, warn, func(d dialect) error { return d.fit(shapes) })
}

// Alter corrects the calibration in text for what was done to a file's pages.
// [Fit] must follow, for the sizes and types.
func Alter(text string, pages int, changeOf func(page int) Change, warn func(string)) string {
	return edit(text, warn, func(d dialect) error {
		d.alter(pages, changeOf, warn)
		return nil
	})
}

// Project corrects text for a file that has one page for each of the
// [Series.Groups] of its [Layout], in their order.
func Project(text string, pages int, warn func(string)) string {
	return edit(text, warn, func(d dialect) error { return d.project(pages) })
}

// maxCount bounds the length of an axis, and a product of such lengths.
const maxCount = 1<<31 - 1

// count reads a whole number from 0 to maxCount, or gives the fallback.
func count(text string, fallback int) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 || n > maxCount {
		return fallback
	}
	return n
}

// scaled returns the number in text times a factor. Other text stays.
func scaled(text string, factor float64) string {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || factor == 1 {
		return text
	}
	return strconv.FormatFloat(v*factor, 'g', 15, 64)
}

// run returns how many of the first shapes are the same.
func run(shapes []imageops.Shape) int {
	n := 1
	for n < len(shapes) && shapes[n] == shapes[0] {
		n++
	}
	return n
}
