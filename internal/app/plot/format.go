package plot

import (
	"math"
	"strconv"
	"strings"
)

// multiple is a unit with a prefix.
type multiple struct {
	name string
	size float64
}

var (
	timeMultiples = []multiple{{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}}
	byteMultiples = []multiple{{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}}
)

// multipleFor returns the multiple of the unit in which a value reads best.
func multipleFor(value float64, unit string) multiple {
	var choices []multiple
	switch unit {
	case "s":
		choices = timeMultiples
	case "B":
		choices = byteMultiples
	}
	if len(choices) == 0 || value == 0 || !finite(value) {
		return multiple{unit, 1}
	}
	best := choices[0]
	for _, choice := range choices {
		if math.Abs(value) >= choice.size*0.9995 { // what rounds to 1.00
			best = choice
		}
	}
	return best
}

// Format writes a value to three digits, with its unit. Seconds ("s") and bytes
// ("B") take the prefix that suits the value.
func Format(value float64, unit string) string {
	m := multipleFor(value, unit)
	return strings.TrimSpace(Number(value/m.size) + " " + m.name)
}

// Number writes a value to three digits, or with all those of its whole part.
func Number(value float64) string {
	size := math.Abs(value)
	switch {
	case !finite(value):
		return strconv.FormatFloat(value, 'g', -1, 64)
	case size >= 1e12 || size < 1e-3 && size > 0:
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'e', 2, 64), "e")
		power, _ := strconv.Atoi(exponent)
		return strings.TrimSuffix(mantissa, ".00") + "e" + strconv.Itoa(power)
	case size >= 99.95 || size == math.Trunc(size):
		return grouped(strconv.FormatFloat(value, 'f', 0, 64))
	}
	decimals := 2 - int(math.Floor(math.Log10(size*1.0005)))
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// grouped puts commas into a whole number of five digits or more.
func grouped(number string) string {
	first := len(number) - len(strings.TrimPrefix(number, "-"))
	if len(number)-first < 5 {
		return number
	}
	for at := len(number) - 3; at > first; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}
