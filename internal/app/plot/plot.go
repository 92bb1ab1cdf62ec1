// Package plot draws measurements as SVG, and writes them as CSV.
//
// A chart is a plain struct. Its SVG needs no font, script or style sheet, so it
// can stand alone or inside a page. Any text is safe in it, as it is in the CSV,
// and values that are not finite are left out.
package plot

import "math"

// Chart is [Bars], [Lines] or [Timeline].
type Chart interface {
	// SVG returns one <svg> element.
	SVG() string
}

// Axis says what is measured along one side of a chart.
type Axis struct {
	Name string
	Unit string // as for [Format]; may be empty
	Log  bool   // logarithmic, which leaves out values that are not positive
}

// Level is a dashed line across a chart, such as a ceiling.
type Level struct {
	Label string
	Value float64
	Tone  Tone
}

// Tone sets a bar or a line apart from the rest.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Muted      // a baseline
	Vivid      // what the reader looks for
	Dark       // a limit
)

const (
	inkColor   = "#1f2933"
	gridColor  = "#dde2e7"
	mutedColor = "#7b8794"
	vividColor = "#d1005d"
)

// palette stays distinct with the common kinds of colour blindness.
var palette = []string{"#0072b2", "#e08a00", "#009e73", "#7b4fb5", "#56b4e9", "#8c510a", "#cc79a7", "#8a9a00"}

// color returns the tone's colour, which for plain things depends on their number.
func (t Tone) color(number int) string {
	switch t {
	case Muted:
		return mutedColor
	case Vivid:
		return vividColor
	case Dark:
		return inkColor
	}
	return palette[number%len(palette)]
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// shows reports whether a value has a place on the axis.
func (a Axis) shows(value float64) bool { return finite(value) && (!a.Log || value > 0) }

// Wide reports whether the positive values span more than the given factor, and
// so would be better read on a logarithmic axis.
func Wide(values []float64, factor float64) bool {
	low, high := extent(Axis{Log: true}, values)
	return high > low*factor
}

// extent returns the least and the greatest of the values that the axis shows.
// Without any, low is above high.
func extent(a Axis, values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if a.shows(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	return low, high
}
