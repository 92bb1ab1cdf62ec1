package table

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// ErrNotNumber is the error of [ParseNumber] for text that is no number of any type.
var ErrNotNumber = errors.New("not a number")

// ParseNumber reads one number, as programs write it, into a slice of t.
func ParseNumber(text string, t dtype.Type) (any, error) {
	if !isPlain(text) {
		return nil, fmt.Errorf("%s is %w", phrase.Quote(text), ErrNotNumber)
	}
	slice := t.Slice(make([]byte, t.Size()))
	if !store(reflect.ValueOf(slice).Index(0), t, text) {
		return nil, fmt.Errorf("%s does not fit %v", text, t)
	}
	return slice, nil
}

// isPlain reports whether strconv reads text as a decimal number.
func isPlain(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax) && !isGoOnly(text)
}

// isGoOnly reports whether text could be 1_000 or 0x1p4, which are numbers to strconv alone.
func isGoOnly(text string) bool { return strings.Contains(text, "_") || strings.Contains(text, "x") }

var (
	inThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,'’\pZ]\d{3})+(\.\d*)?$`)
	ungroup     = regexp.MustCompile(`[,'’\pZ]`)
	swapMarks   = strings.NewReplacer(",", ".", ".", ",")
)

// plain rewrites a cell with that decimal mark for strconv, and reports whether it is a number.
func (s *sheet) plain(cell string, mark byte) (string, bool) {
	// Between commas, "5 250" is more likely where 1,5 and 250,5 meet than a number in thousands.
	if s.separator == ',' && strings.Contains(cell, " ") && !strings.Contains(cell, ",") {
		return "", false
	}
	if mark == ',' {
		cell = swapMarks.Replace(cell)
	}
	switch {
	case isPlain(cell):
		return cell, true
	case cell == "-nan": // as C prints it
		return "nan", true
	case inThousands.MatchString(cell):
		return ungroup.ReplaceAllString(cell, ""), true
	case s.weights:
		above, below, _ := strings.Cut(cell, "/")
		a, errAbove := strconv.ParseFloat(above, 64)
		b, errBelow := strconv.ParseFloat(below, 64)
		return strconv.FormatFloat(a/b, 'g', -1, 64), errAbove == nil && errBelow == nil
	}
	return "", false
}

// isNumber reports whether a cell is a number with either decimal mark.
func (s *sheet) isNumber(cell string) bool {
	_, ok := s.plain(cell, '.')
	if !ok {
		_, ok = s.plain(cell, ',')
	}
	return ok && !strings.HasSuffix(cell, ",")
}

// storeCell sets an element to a cell, which it returns as a plain number. Most are one already.
func (s *sheet) storeCell(element reflect.Value, cell string) (number string, ok bool) {
	if s.Decimal == '.' && !isGoOnly(cell) && store(element, s.Type, cell) {
		return cell, true
	}
	number, ok = s.plain(cell, s.Decimal)
	return number, ok && store(element, s.Type, number)
}

// store sets an element of type t to a plain number, and reports whether it fits.
func store(element reflect.Value, t dtype.Type, number string) bool {
	if t == dtype.Half {
		v, err := strconv.ParseFloat(number, 64)
		half, fits := dtype.ToHalf(v)
		element.SetUint(uint64(half))
		return err == nil && fits
	}
	if t.IsFloat() {
		v, err := strconv.ParseFloat(number, 8*t.Size())
		element.SetFloat(v)
		return err == nil
	}
	v, whole := parseInteger(number)
	if element.CanInt() {
		element.SetInt(v)
		return whole && element.Int() == v
	}
	element.SetUint(uint64(v))
	return whole && v >= 0 && element.Uint() == uint64(v)
}

// parseInteger also takes 3.0 and 1.5e3, and loses none of their digits.
func parseInteger(number string) (int64, bool) {
	if v, err := strconv.ParseInt(number, 10, 64); err == nil {
		return v, true
	}
	// The rough value keeps an exponent such as 1e999999 from the exact arithmetic.
	rough, err := strconv.ParseFloat(number, 64)
	if size := math.Abs(rough); err != nil || size < 1 || size > 1<<63 {
		digits, _, _ := strings.Cut(strings.ToLower(number), "e")
		return 0, err == nil && strings.Trim(digits, "+-0.") == ""
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok || !exact.IsInt() {
		return 0, false
	}
	return exact.Num().Int64(), exact.Num().IsInt64()
}

// losesDigits reports whether a number is an int64 that float64 has to round.
func losesDigits(number string) bool {
	if len(number) < 16 || strings.Contains(number, ".") {
		return false
	}
	v, err := strconv.ParseInt(number, 10, 64)
	back, fits := dtype.ToInteger[int64](float64(v))
	return err == nil && (!fits || back != v)
}
