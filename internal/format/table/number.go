package table

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/x448/float16"
	"golang.org/x/text/width"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func countDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// isPlain reports whether text is a number as programs write it: -12.5e3.
func isPlain(text string) bool {
	unsigned := func(text string) string {
		if text != "" && (text[0] == '-' || text[0] == '+') {
			return text[1:]
		}
		return text
	}
	text = unsigned(text)
	digits := countDigits(text)
	if text = text[digits:]; text != "" && text[0] == '.' {
		fraction := countDigits(text[1:])
		text, digits = text[1+fraction:], digits+fraction
	}
	if digits == 0 || text == "" {
		return digits > 0
	}
	exponent := unsigned(text[1:])
	return (text[0] == 'e' || text[0] == 'E') && exponent != "" && countDigits(exponent) == len(exponent)
}

var (
	// typography replaces the minus signs, spaces and apostrophes of word processors.
	typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
	// grouped matches a whole part in thousands, or in India's lakhs, and what follows.
	grouped = regexp.MustCompile(`^([-+]?[1-9](?:\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+|(?:'\d{3})+)|\d?(?:,\d\d)+,\d{3}))(\.\d*)?$`)
	// fortranExponent matches 1.5D+03.
	fortranExponent = regexp.MustCompile(`^([-+]?\d*\.\d*)[dD]([-+]\d+)$`)
	swapMarks       = strings.NewReplacer(",", ".", ".", ",")
	ungroup         = strings.NewReplacer(",", "", " ", "", "'", "")
	nonFinite       = map[string]string{"nan": "nan", "inf": "inf", "infinity": "inf", "∞": "inf"}
)

// canonical rewrites a cell with that decimal mark in the form that strconv
// reads, and reports whether it is a number.
func canonical(cell string, mark byte) (string, bool) {
	if mark == '.' && isPlain(cell) {
		return cell, true
	}
	if strings.ContainsFunc(cell, func(c rune) bool { return c > unicode.MaxASCII }) {
		cell = typography.Replace(width.Fold.String(cell)) // East Asian input has wide digits
	}
	if mark == ',' {
		cell = swapMarks.Replace(cell)
	}
	if isPlain(cell) {
		return cell, true
	}
	unsigned := strings.TrimLeft(cell, "+-")
	if name, ok := nonFinite[strings.ToLower(unsigned)]; ok && len(cell)-len(unsigned) <= 1 {
		if name == "inf" && cell[0] == '-' {
			name = "-inf"
		}
		return name, true
	}
	if parts := grouped.FindStringSubmatch(cell); parts != nil {
		return ungroup.Replace(parts[1]) + parts[2], true
	}
	if parts := fortranExponent.FindStringSubmatch(cell); parts != nil {
		cell = parts[1] + "e" + parts[2]
	}
	return cell, isPlain(cell)
}

// reading says with which decimal mark a cell is a number.
type reading int

const (
	noNumber  reading = iota
	eitherWay         // 12: the same with both
	pointOnly         // 1.5
	commaOnly         // 1,5
	twoWays           // 1,234 or 1.234
)

func readingOf(cell string) reading {
	withPoint, pointWorks := canonical(cell, '.')
	if pointWorks && !strings.ContainsAny(cell, ".,") {
		return eitherWay
	}
	withComma, commaWorks := canonical(cell, ',')
	switch {
	case pointWorks && commaWorks && withPoint != withComma:
		return twoWays
	case pointWorks:
		return pointOnly
	case commaWorks:
		return commaOnly
	}
	return noNumber
}

// ErrNotNumber is the error of [ParseNumber] for text that is no number of any type.
var ErrNotNumber = errors.New("not a number")

// ParseNumber reads one number, as programs write it, into a slice of t.
func ParseNumber(text string, t dtype.Type) (any, error) {
	number, ok := canonical(text, '.')
	if !ok || strings.ContainsAny(text, ", '") {
		return nil, fmt.Errorf("%s is %w", phrase.Quote(text), ErrNotNumber)
	}
	list := newList(t)
	if !list.add(number) {
		return nil, fmt.Errorf("%s does not fit %v", text, t)
	}
	return list.slice(), nil
}

// A list collects canonical numbers in a slice of one type.
type list interface {
	reserve(n int) error
	add(number string) (fits bool)
	slice() any
}

type listOf[T dtype.Number] struct {
	values []T
	parse  func(number string) (T, bool)
}

func (l *listOf[T]) slice() any { return l.values }

// reserve makes room for n numbers in all, so that the list need not copy itself to grow.
func (l *listOf[T]) reserve(n int) error {
	if err := hostmem.Check(float64(n) * float64(dtype.SizeOf[T]())); err != nil {
		return fmt.Errorf("a table of up to %d numbers: %w", n, err)
	}
	l.values = slices.Grow(l.values, n)
	return nil
}

func (l *listOf[T]) add(number string) bool {
	v, fits := l.parse(number)
	l.values = append(l.values, v)
	return fits
}

func newList(t dtype.Type) list {
	switch t {
	case dtype.Uint8:
		return &listOf[uint8]{parse: parseInteger[uint8]}
	case dtype.Int32:
		return &listOf[int32]{parse: parseInteger[int32]}
	case dtype.Uint32:
		return &listOf[uint32]{parse: parseInteger[uint32]}
	case dtype.Int64:
		return &listOf[int64]{parse: parseInteger[int64]}
	case dtype.Half:
		return &listOf[float16.Float16]{parse: func(number string) (float16.Float16, bool) {
			v, fits := parseFloat[float64](number)
			half, fitsHalf := dtype.ToHalf(v)
			return half, fits && fitsHalf
		}}
	case dtype.Float32:
		return &listOf[float32]{parse: parseFloat[float32]}
	default:
		return &listOf[float64]{parse: parseFloat[float64]}
	}
}

func parseFloat[T float32 | float64](number string) (T, bool) {
	v, err := strconv.ParseFloat(number, 8*dtype.SizeOf[T]())
	return T(v), err == nil
}

// parseInteger also takes 3.0 and 1.5e3, and loses none of their digits.
func parseInteger[T dtype.Number](number string) (T, bool) {
	if v, err := strconv.ParseInt(number, 10, 64); err == nil {
		return dtype.ToInteger[T](v)
	}
	// The rough value keeps an exponent such as 1e999999 from the exact arithmetic.
	rough, err := strconv.ParseFloat(number, 64)
	if size := math.Abs(rough); err != nil || size < 1 || size > 1<<63 {
		digits, _, _ := strings.Cut(strings.ToLower(number), "e")
		return 0, strings.Trim(digits, "+-0.") == ""
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return dtype.ToInteger[T](exact.Num().Int64())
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
