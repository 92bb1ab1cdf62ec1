package describe

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Scale is the size of a pixel, and the step from one slice to the next.
type Scale struct {
	X, Y float64
	Z    float64 // 0 if it is unknown
	// Unit is that of all three, such as "um". Without one, only their proportions count.
	Unit string
}

// Spacing returns the step between slices in pixels of x, or 0 if it is unknown.
func (s Scale) Spacing() float64 { return tidy(s.Z / s.X) }

// metres has the units of length that can be converted.
var metres = map[string]float64{"pm": 1e-12, "angstrom": 1e-10, "nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "inch": 0.0254, "m": 1, "km": 1e3}

// unitName gives a unit one spelling, in ASCII. It is empty for pixels.
func unitName(text string) string {
	switch text = strings.TrimSpace(text); strings.ToLower(text) {
	case "pixel", "pixels", "px", "reference frame":
		return ""
	case "µm", "μm", `\u00b5m`, `\u03bcm`, "\xb5m", "\ufffdm", "micron", "microns", "micrometer", "micrometre":
		return "um"
	case "å", `\u00c5`:
		return "angstrom"
	case "in", "inches":
		return "inch"
	case "meter", "metre":
		return "m"
	}
	return text
}

// length reads a positive number in one unit, and returns it in another. It is 0 if that cannot be done.
func length(text, from, to string) float64 {
	v, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return converted(math.Abs(v), from, to)
}

func converted(v float64, from, to string) float64 {
	if from != to {
		v *= metres[from] / metres[to]
	}
	if !(v > 0) || math.IsInf(v, 0) {
		return 0
	}
	return v
}

// Scale returns that of a page, which has this resolution.
func (s Stack) Scale(page int, x, y float64, unit codec.Unit) Scale {
	if s.ome != nil {
		if scale := s.ome.images[min(s.Places[page].series, len(s.ome.images)-1)].scale(); scale.X > 0 {
			return scale
		}
	}
	if IsAperio(s.text) {
		if microns := length(parseAperio(s.text).microns, "", ""); microns > 0 {
			return Scale{X: microns, Y: microns, Unit: "um"}
		}
	}
	if !(x > 0 && y > 0) {
		x, y, unit = 1, 1, codec.NoUnit
	}
	scale := Scale{X: 1 / x, Y: 1 / y, Unit: map[codec.Unit]string{codec.Inch: "inch", codec.Centimetre: "cm"}[unit]}
	if isImageJ(s.text) {
		scale = parseImageJ(s.text).scale(scale)
	}
	if scale.isNominal() {
		return Scale{X: 1, Y: 1, Z: length(parseImageJ(s.text).get("spacing"), "", "")}
	}
	return scale
}

// isNominal reports whether the resolution is one that programs write when they do not know.
func (s Scale) isNominal() bool {
	unit, isPrint := map[string]codec.Unit{"inch": codec.Inch, "cm": codec.Centimetre}[s.Unit]
	return isPrint && (!Measured(1/s.X, 1/s.Y, unit, "") || s.X == 1 && s.Y == 1)
}

// scale completes what the resolution says. ImageJ leaves out a spacing of one unit.
func (d *imageJ) scale(s Scale) Scale {
	named := unitName(d.get("unit"))
	if d.find("unit") >= 0 {
		s.Unit = named
	}
	if named == "" {
		s.Z = length(d.get("spacing"), "", "")
		return s
	}
	s.Z = length(cmp.Or(d.get("spacing"), "1"), cmp.Or(unitName(d.get("zunit")), named), named)
	if s.Y = converted(s.Y, cmp.Or(unitName(d.get("yunit")), named), named); s.Y == 0 {
		return Scale{X: 1, Y: 1} // the rows are no length apart, as in a kymograph
	}
	return s
}

func (m *omeImage) scale() Scale {
	unit := func(axis string) string { return unitName(cmp.Or(m.get("PhysicalSize"+axis+"Unit"), "um")) }
	size := func(axis string) float64 { return length(m.get("PhysicalSize"+axis), unit(axis), unit("X")) }
	return Scale{X: size("X"), Y: cmp.Or(size("Y"), size("X")), Z: size("Z"), Unit: unit("X")}
}

// NewStack returns ImageJ's description of so many frames of so many slices. The file's
// resolution must be 1 ÷ scale.X by 1 ÷ scale.Y.
func NewStack(frames, slices int, scale Scale) string {
	d := parseImageJ(Showing("", nil))
	d.setAxes([]Axis{{'Z', slices}, {'T', frames}})
	if frames > 1 && slices > 1 {
		d.set("hyperstack", "true")
	}
	if scale.Unit != "" {
		d.set("unit", strings.Join(strings.Fields(scale.Unit), " "))
	}
	if scale.Z > 0 && slices > 1 {
		d.set("spacing", fmt.Sprint(tidy(scale.Z)))
	}
	return d.String()
}
