package stage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/clkit-go/clkit/internal/base/suggest"
)

// Type is the kind of value that a parameter takes.
type Type int

// The types of parameter.
const (
	Number      Type = iota // from Min to Max
	Level                   // the same, or with the suffix "counts" a stored level of the input
	Fill                    // a Level, or one of CSS's named colours
	Positive                // above 0, up to Max
	Integer                 // a whole number from Min to Max
	Odd                     // an odd number from Min to Max
	Choice                  // one of Choices
	Weights                 // a Matrix, written in the chain
	Transform               // a Matrix of 2 × 3 or 3 × 3, written in the chain
	WeightsFile             // a Matrix, read from the named file
	PictureFile             // an image, read from the named file
)

// Param declares a parameter of a stage.
type Param struct {
	Name     string
	Type     Type
	Min, Max float64
	Choices  []string // the first is the default
	Default  float64
	// Unset, where there is no default, says in a few words what leaving the
	// parameter out means.
	Unset string
	Help  string
}

// IsNumber reports whether the parameter takes a number.
func (p Param) IsNumber() bool { return p.Type <= Odd }

// DefaultText returns the default as the help shows it.
func (p Param) DefaultText() string {
	switch {
	case p.Unset != "":
		return p.Unset
	case p.Type == Choice:
		return p.Choices[0]
	default:
		return FormatNumber(p.Default)
	}
}

// Range says in words which values are valid.
func (p Param) Range() string {
	span := FormatNumber(p.Min) + " to " + FormatNumber(p.Max)
	switch p.Type {
	case Number, Level:
		return span
	case Fill:
		return "a level, or a colour's name such as white"
	case Positive:
		return "above 0, up to " + FormatNumber(p.Max)
	case Integer:
		return "whole, " + span
	case Odd:
		return "odd, " + span
	case Choice:
		return strings.Join(p.Choices, ", ")
	case Weights:
		return fmt.Sprintf("odd sides, up to %d × %[1]d", MaxMatrixSide)
	case Transform:
		return "2 or 3 rows of 3 numbers"
	default:
		return "a file's name"
	}
}

func (p Param) checkNumber(v float64) error {
	var problem string
	switch {
	case !p.IsNumber():
		problem = "is not valid"
	case v > p.Max:
		problem = "is past the limit"
	case !(v >= p.Min), p.Type == Positive && v <= 0: // the first catches NaN too
		problem = "is out of range"
	case p.Type == Integer && v != math.Trunc(v):
		problem = "is not a whole number"
	case p.Type == Odd && math.Mod(v, 2) != 1:
		problem = "is not an odd number"
	default:
		return nil
	}
	return fmt.Errorf("%s=%s %s (%s)", p.Name, FormatNumber(v), problem, p.Range())
}

func (p Param) checkChoice(choice string) error {
	choices := p.Choices
	if p.Type == Fill {
		choices = colornames.Names
	}
	if slices.Contains(choices, choice) {
		return nil
	}
	return fmt.Errorf("%s=%s is not valid (%s)%s", p.Name, Excerpt(choice), p.Range(), Suggestion(choice, choices))
}

// Suggestion returns "; did you mean NAME?" for the nearest name, or "".
func Suggestion(word string, names []string) string {
	if near := suggest.Nearest(word, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// Excerpt quotes a user's text for an error, cut short if it is long.
func Excerpt(text string) string {
	const longest = 40
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return strconv.Quote(text)
}

// FormatNumber writes v so that [ParseNumber] reads it back exactly.
func FormatNumber(v float64) string {
	if size := math.Abs(v); v == 0 || size >= 1e-6 && size < 1e10 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strings.Replace(strconv.FormatFloat(v, 'g', -1, 64), "e+", "e", 1)
}

// ParseNumber reads a finite decimal number, or a fraction of two such as 500/65535.
func ParseNumber(text string) (float64, error) {
	above, below, isFraction := strings.Cut(text, "/")
	v, err := parseDecimal(above)
	if err == nil && isFraction {
		var divisor float64
		divisor, err = parseDecimal(below)
		v /= divisor
	}
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%s is not a finite number", Excerpt(text))
	}
	return v, nil
}

func parseDecimal(text string) (float64, error) {
	text = strings.TrimSpace(text)
	// ParseFloat alone would also take "inf", "nan" and hexadecimal.
	if strings.Trim(text, "0123456789.+-eE") != "" {
		return 0, errors.New("not decimal")
	}
	return strconv.ParseFloat(text, 64)
}
