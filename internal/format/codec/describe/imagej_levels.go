package describe

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// functionKeys name the function that turns stored integers into a measured quantity:
// its coefficients, its number and its unit.
var functionKeys = []string{"c0", "c1", "c2", "c3", "c4", "cf", "vunit", "zeroclip"}

// alterFunction corrects that function. ImageJ applies it only to 8 and 16 bits.
func (d *imageJ) alterFunction(change Change, warn func(string)) {
	const lastPolynomial = 3 // functions 0 to 3 are polynomials of degree 1 to 4
	if d.find("cf") < 0 || change.Levels != Remapped && change.From.Depth == change.To.Depth {
		return
	}
	function, shift := count(d.get("cf"), maxCount), change.Displayed(0)
	if change.Levels == Remapped || change.To.Depth.Size() > 2 || function > lastPolynomial || function > 0 && shift != 0 {
		d.remove(functionKeys...)
		warn("ImageJ's calibration of values is dropped: it does not hold for the new samples")
		return
	}
	for power, key := range functionKeys[:lastPolynomial+2] {
		d.follow(key, func(c float64) float64 { return c * math.Pow(change.Gain(), -float64(power)) })
	}
	slope, _ := d.number("c1")
	d.follow("c0", func(c float64) float64 { return c - slope*shift })
}

// WithoutBias reports whether text has the function by which ImageJ saves signed
// 16-bit samples as unsigned ones, and returns it without that.
func WithoutBias(text string) (string, bool) {
	if !isImageJ(text) {
		return text, false
	}
	d := parseImageJ(text)
	offset, _ := d.number("c0")
	if slope, _ := d.number("c1"); count(d.get("cf"), 1) != 0 || offset != -Bias(imageops.Int16) || slope != 1 {
		return text, false
	}
	// A unit such as Hounsfield's needs its function, which holds for the signed samples too.
	if unit := strings.ToLower(d.get("vunit")); unit == "" || unit == "gray value" {
		d.remove(functionKeys...)
	}
	return d.String(), true
}

// DisplayRange returns the values that ImageJ shows as black and as white, or nil.
func DisplayRange(text string) []float64 {
	d := parseImageJ(text)
	low, hasLow := d.number("min")
	if high, hasHigh := d.number("max"); isImageJ(text) && hasLow && hasHigh {
		return []float64{low, high}
	}
	return nil
}

// Showing returns text for a picture with one of ImageJ's colour tables, and with a
// display range unless that is nil. It is the description that tells such a table from a palette.
func Showing(text string, shown []float64) string {
	if text == "" {
		text = "ImageJ=1.11a\n" // the version that stands for another program
	}
	if !isImageJ(text) || shown == nil {
		return text
	}
	d := parseImageJ(text)
	for i, key := range []string{"min", "max"} {
		if old, ok := d.number(key); !ok || math.Abs(old-shown[i]) > 1e-12*math.Abs(old) {
			d.set(key, strconv.FormatFloat(shown[i], 'g', 15, 64))
		}
	}
	return d.String()
}

// Look returns the part of ImageJ's description that says which table each page has, and over what range.
func Look(text string) string {
	if !isImageJ(text) {
		return ""
	}
	d := parseImageJ(text)
	d.lines = append(d.lines[:1], slices.DeleteFunc(d.lines[1:], func(line string) bool {
		key, _, _ := strings.Cut(line, "=")
		return !slices.Contains([]string{"images", "channels", "slices", "frames", "order", "hyperstack", "mode", "min", "max"}, key)
	})...)
	return d.String()
}
