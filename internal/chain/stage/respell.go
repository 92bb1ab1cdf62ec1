package stage

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// This file finds the right spelling for what people write by the habits of other tools.

var numberWithUnit = regexp.MustCompile(`^([-+]?[0-9.]+) *(%|px|deg|degrees|°|[xX×*] *([0-9]+))$`)

// respelled returns "; write SPELLING" for a bad argument, or "".
func respelled(spec *Spec, p Param, text string) string {
	spelling := ""
	if spec.Respell != nil {
		spelling = spec.Respell(text)
	}
	if m := numberWithUnit.FindStringSubmatch(text); m != nil && spelling == "" && p.IsNumber() && (m[3] == "" || m[3] == m[1]) {
		number := m[1]
		if fraction, ok := Percent(text); ok && p.Max != 100 {
			number = fraction
		}
		spelling = fmt.Sprintf("%s:%s=%s", spec.Name, p.Name, number)
		if p.Name == spec.Params[0].Name {
			spelling = spec.Name + ":" + number
		}
	}
	if spelling == "" {
		return ""
	}
	return "; write " + spelling
}

// Percent returns the fraction that a text such as "50%" stands for.
func Percent(text string) (fraction string, ok bool) {
	digits, isPercent := strings.CutSuffix(text, "%")
	v, err := ParseNumber(digits)
	return FormatNumber(v / 100), isPercent && err == nil
}

// operandMistake returns the error for a number or a file's name where a branch's chain
// should start, or nil. It reads nothing.
func (s *scanner) operandMistake(spec *Spec) error {
	ahead := *s
	word := ahead.until(",:()")
	_, notNumber := ParseNumber(strings.TrimSuffix(word.text, countsSuffix))
	switch {
	case notNumber == nil && spec.Respell != nil:
		return word.fail(fmt.Errorf("%s takes a chain, and not a number; write %s", spec.Name, spec.Respell(word.text)))
	case notNumber != nil && path.Ext(word.text) != "":
		return word.fail(fmt.Errorf("a picture's name follows file:, so write %s(file:%s)", spec.Name, strings.Trim(Excerpt(word.text), `"`)))
	}
	return nil
}
