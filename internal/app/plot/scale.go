package plot

import (
	"math"
	"strconv"
	"strings"
)

// scale maps the values of an axis to places on the canvas.
type scale struct {
	log       bool
	low, high float64 // the values at the ends
	from, to  float64 // the places of the ends
	ticks     []tick
	title     string
}

type tick struct {
	value float64
	label string
}

// newScale returns a scale between round numbers that takes in the values and,
// unless it is logarithmic, zero. The caller sets its places.
func newScale(a Axis, values []float64) scale {
	low, high := extent(a, values)
	if low > high {
		low, high = 1, 1
	}
	// Past these, the arithmetic of the ticks would overflow.
	const tiny, huge = 1e-300, 1e300
	if a.Log {
		return logScale(a, min(max(low, tiny), huge), min(max(high, tiny), huge))
	}
	low, high = max(min(low, 0), -huge), min(max(high, 0), huge)
	if high-low < tiny {
		high = 1
	}
	return linearScale(a, low, high)
}

func linearScale(a Axis, low, high float64) scale {
	unit := multipleFor(max(-low, high), a.Unit)
	step := roundStep((high - low) / unit.size / 5)
	first, last := math.Floor(low/unit.size/step), math.Ceil(high/unit.size/step)
	s := scale{low: first * step * unit.size, high: last * step * unit.size, title: axisTitle(a.Name, unit.name)}
	for i := first; i <= last; i++ {
		s.ticks = append(s.ticks, tick{i * step * unit.size, tickNumber(i * step)})
	}
	return s
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}

func logScale(a Axis, low, high float64) scale {
	first := math.Floor(math.Log10(low))
	last := max(math.Ceil(math.Log10(high)), first+1)
	step := math.Ceil((last - first) / 7)
	last = first + step*math.Ceil((last-first)/step)
	s := scale{log: true, low: math.Pow(10, first), high: math.Pow(10, last), title: ownUnitsTitle(a)}
	for power := first; power <= last; power += step {
		value := math.Pow(10, power)
		s.ticks = append(s.ticks, tick{value, tickLabel(value, a.Unit)})
	}
	return s
}

// scaleAt returns a scale with a tick at each value, which are sorted and not
// empty. It suits a swept parameter, whose values are round in their own way.
func scaleAt(a Axis, values []float64) scale {
	s := scale{log: a.Log, low: values[0], high: values[len(values)-1], title: ownUnitsTitle(a)}
	for _, value := range values {
		s.ticks = append(s.ticks, tick{value, tickLabel(value, a.Unit)})
	}
	return s
}

// place returns where a value lies. One that is off the scale lies at its end.
func (s scale) place(value float64) float64 {
	low, high := s.low, s.high
	if s.log {
		low, high, value = math.Log(low), math.Log(high), math.Log(value)
	}
	share := (value - low) / (high - low)
	if math.IsNaN(share) {
		share = 0.5
	}
	return s.from + min(max(share, 0), 1)*(s.to-s.from)
}

func takesPrefix(unit string) bool { return unit == "s" || unit == "B" }

// ownUnitsTitle is for an axis whose ticks are labelled by tickLabel.
func ownUnitsTitle(a Axis) string {
	var remarks []string
	if a.Unit != "" && !takesPrefix(a.Unit) {
		remarks = append(remarks, a.Unit)
	}
	if a.Log {
		remarks = append(remarks, "log scale")
	}
	return axisTitle(a.Name, strings.Join(remarks, ", "))
}

func axisTitle(name, remark string) string {
	if remark == "" {
		return name
	}
	return name + " (" + remark + ")"
}

// tickLabel gives seconds and bytes their own prefix, and writes large powers of two as such.
func tickLabel(value float64, unit string) string {
	if takesPrefix(unit) {
		m := multipleFor(value, unit)
		return tickNumber(value/m.size) + " " + m.name
	}
	if fraction, exponent := math.Frexp(value); fraction == 0.5 && value > 1e4 {
		return "2" + strings.Map(func(digit rune) rune { return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[digit-'0'] }, strconv.Itoa(exponent-1))
	}
	return tickNumber(value)
}

// tickNumber is Number without the zeros at the end of a fraction.
func tickNumber(value float64) string {
	text := Number(value + 0) // adding zero turns −0 into 0
	if strings.Contains(text, ".") && !strings.Contains(text, "e") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
