package arraytext

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// cells writes elements of one type, all at the same width.
func cells(elements []reflect.Value) []string {
	re, im := make([]float64, len(elements)), make([]float64, len(elements))
	switch first := elements[0]; {
	case first.CanFloat():
		for i, v := range elements {
			re[i] = v.Float()
		}
		return floats(re, first.Type().Bits(), "")
	case first.CanComplex():
		for i, v := range elements {
			re[i], im[i] = real(v.Complex()), imag(v.Complex())
		}
		texts := floats(re, first.Type().Bits()/2, "")
		for i, padded := range floats(im, first.Type().Bits()/2, "+") {
			digits := strings.TrimRight(padded, " ")
			texts[i] += digits + "j" + padded[len(digits):]
		}
		return texts
	}
	width := 0
	if elements[0].Kind() == reflect.Bool {
		width = len("False")
	}
	return aligned(elements, width, scalar)
}

// aligned writes elements, and pads them on the left to one width, which is at least the given one.
func aligned(elements []reflect.Value, width int, write func(reflect.Value) string) []string {
	texts := make([]string, len(elements))
	for i, v := range elements {
		texts[i] = write(v)
		width = max(width, len(texts[i]))
	}
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%*s", width, text)
	}
	return texts
}

// floats lines numbers up on their points. plus goes before those that are not negative.
func floats(values []float64, bits int, plus string) []string {
	form := notation(values, bits)
	var left, right, power, word int // the widths of a number's parts, and of nan or inf
	for _, v := range values {
		if !isFinite(v) {
			word = max(word, len(notFinite(v, plus)))
			continue
		}
		whole, fraction, exponent := fewestDigits(v, form, bits, plus)
		left, right, power = max(left, len(whole)), max(right, len(fraction)), max(power, len(exponent))
	}
	texts, width := make([]string, len(values)), max(left+1+right+power, word)
	for i, v := range values {
		switch {
		case !isFinite(v):
			texts[i] = notFinite(v, plus)
		case form == 'e':
			whole, fraction, exponent := fewestDigits(v, form, bits, plus)
			if len(fraction) < right {
				whole, fraction, exponent = split(strconv.FormatFloat(v, form, right, bits), plus)
			}
			texts[i] = fmt.Sprintf("%s.%s%s%0*s", whole, fraction, exponent[:2], power-2, exponent[2:])
		default:
			whole, fraction, _ := fewestDigits(v, form, bits, plus)
			texts[i] = fmt.Sprintf("%s.%-*s", whole, right, fraction)
		}
		texts[i] = fmt.Sprintf("%*s", width, texts[i])
	}
	return texts
}

// notation returns strconv's 'e' for numbers that are large, small or far apart, and else 'f'.
func notation(values []float64, bits int) byte {
	least, greatest := math.Inf(1), 0.0
	for _, v := range values {
		if v != 0 && isFinite(v) {
			least, greatest = min(least, math.Abs(v)), max(greatest, math.Abs(v))
		}
	}
	ratio := greatest / least
	if bits == 32 {
		ratio = float64(float32(ratio))
	}
	if greatest >= 1e8 || least < 1e-4 || ratio > 1000 {
		return 'e'
	}
	return 'f'
}

// fewestDigits returns those that tell v from its neighbours, or v rounded to the precision.
func fewestDigits(v float64, form byte, bits int, plus string) (whole, fraction, exponent string) {
	whole, fraction, exponent = split(strconv.FormatFloat(v, form, -1, bits), plus)
	// Before the point, even digits that tell nothing are written as they are.
	if len(fraction) > precision || fraction == "" && form == 'f' {
		whole, fraction, exponent = split(strconv.FormatFloat(v, form, precision, bits), plus)
	}
	return whole, strings.TrimRight(fraction, "0"), exponent
}

// split cuts "-1.5e+03" into "-1", "5" and "e+03".
func split(text, plus string) (whole, fraction, exponent string) {
	if at := strings.IndexByte(text, 'e'); at >= 0 {
		text, exponent = text[:at], text[at:]
	}
	if text[0] != '-' {
		text = plus + text
	}
	whole, fraction, _ = strings.Cut(text, ".")
	return whole, fraction, exponent
}

func isFinite(v float64) bool { return v-v == 0 }

func notFinite(v float64, plus string) string {
	switch {
	case v < 0:
		return "-inf"
	case v > 0:
		return plus + "inf"
	}
	return plus + "nan"
}

// scalar writes a lone number, with all its digits.
func scalar(v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Bool && v.Bool():
		return "True"
	case v.Kind() == reflect.Bool:
		return "False"
	case v.CanFloat():
		text := loneFloat(v.Float(), v.Type().Bits(), "")
		if !strings.ContainsAny(text, ".en") {
			text += ".0"
		}
		return text
	case v.CanComplex():
		re, im, bits := real(v.Complex()), imag(v.Complex()), v.Type().Bits()/2
		if re == 0 && !math.Signbit(re) {
			return loneFloat(im, bits, "") + "j"
		}
		return "(" + loneFloat(re, bits, "") + loneFloat(im, bits, "+") + "j)"
	}
	return fmt.Sprint(v)
}

func loneFloat(v float64, bits int, plus string) string {
	if !isFinite(v) {
		return notFinite(v, plus)
	}
	if math.Signbit(v) {
		plus = ""
	}
	if size := math.Abs(v); size >= 1e16 || size < 1e-4 && size > 0 {
		return plus + strconv.FormatFloat(v, 'e', -1, bits)
	}
	return plus + strconv.FormatFloat(v, 'f', -1, bits)
}
