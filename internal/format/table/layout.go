package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/clkit-go/clkit/internal/format/phrase"
)

// newSheet passes over the lines that the user or the file asks to skip, and
// finds the separator.
func newSheet(text string, skip int) sheet {
	t := sheet{text: text, firstLine: 1}
	for ; t.firstLine <= skip && t.text != ""; t.firstLine++ {
		_, t.text, _ = strings.Cut(t.text, "\n")
	}
	if hint := separatorHint.FindStringSubmatch(t.text); hint != nil {
		return sheet{text: t.text[len(hint[0]):], firstLine: t.firstLine + 1, separator: hint[1][0]}
	}
	t.separator = findSeparator(t)
	return t
}

// separatorHint matches the first line by which Excel is told the separator.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([[:punct:]\t ])"? *\n`)

// findSeparator returns the separator that cuts the first rows into the most
// rows of numbers, or failing that finds the most numbers. A comma comes late,
// as it may be a decimal mark, and spaces last, as they may be padding.
func findSeparator(t sheet) byte {
	const sample = 200
	best, most := byte(oneColumn), [2]int{}
	for _, t.separator = range []byte{'\t', ';', '|', ',', spaces} {
		var score [2]int // whole rows, then single numbers
		seen := 0
		for r := range t.rows() {
			if len(r.cells) == 0 {
				continue
			}
			if seen++; seen > sample {
				break
			}
			if whole, _ := split(nil, r.text, oneColumn); slices.Equal(whole, r.cells) {
				continue // the separator does not occur
			}
			kinds := t.classify(r.cells[:min(len(r.cells), sample)])
			if kinds.words+kinds.typos == 0 {
				score[0]++
			} else if t.separator != spaces && t.separator != ',' || kinds.words+kinds.typos <= kinds.numbers {
				score[1] += kinds.numbers
			}
		}
		if score[0] > most[0] || most[0] == 0 && score[1] > most[1] {
			best, most = t.separator, score
		}
	}
	return best
}

// read is readingOf for a cell of this table. Between commas, "5 250" is more
// likely the meeting of 1,5 and 250,5 than a number in thousands.
func (t sheet) read(cell string) reading {
	if t.separator == ',' && strings.Contains(cell, " ") && !strings.Contains(cell, ",") {
		return noNumber
	}
	return readingOf(cell)
}

// cellKinds counts the cells of a row that are not empty.
type cellKinds struct {
	numbers, typos, words int
	opensWithWord         bool
}

var (
	// meantAsNumber matches a number with a slip or a unit, one with a word before
	// it, and signs for a missing one.
	meantAsNumber = regexp.MustCompile(`^[^\pL\pN]*(\p{Nd}|[Ool][.,]?\d)[^\pL]*(\pL[^\pL]*){0,3}$` +
		`|^(\p{Ll}+\.? -?\d+[.,]\d+|(?i:about|approx|ca)\.? -?\d+)$` +
		`|^(?i:n/?a|null|none|[-–—?.])$|` + spreadsheetError.String())
	date = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})`)
)

func (t sheet) classify(cells []string) (kinds cellKinds) {
	for _, cell := range cells {
		switch {
		case cell == "":
		case t.read(cell) != noNumber:
			kinds.numbers++
		case meantAsNumber.MatchString(cell) && !date.MatchString(cell):
			kinds.typos++
		default:
			kinds.opensWithWord = kinds.opensWithWord || kinds == cellKinds{}
			kinds.words++
		}
	}
	return kinds
}

// skipHeadings returns the table from its first row of data, and the rows above
// that. A row of words is a heading. One that also has numbers may be data with
// a typo: it is a title only if it opens with a word, and either stands above a
// row of words or looks nothing like the data. Otherwise the data starts there,
// and reading it finds the fault.
func (t sheet) skipHeadings() (data sheet, headings []row, err error) {
	var above []row
	doubtful := -1 // the first row with numbers that no row of words follows
	start := func(at int) (sheet, []row, error) { return t.from(above[at]), above[:at], nil }
	for r := range t.rows() {
		if len(r.cells) == 0 {
			continue
		}
		r.cells = slices.Clone(r.cells)
		above = append(above, r)
		last := len(above) - 1
		switch kinds := t.classify(r.cells); {
		case kinds.numbers == 0 && (kinds.typos < kinds.words || kinds.words > 0 && !slices.ContainsFunc(r.cells, isSlip)):
			doubtful = -1
		case !kinds.opensWithWord && (doubtful < 0 || doubtful == 0 && t.areTitles(above[:last], r)):
			return start(last)
		case !kinds.opensWithWord, doubtful >= 0 && last-doubtful > 100:
			return start(doubtful)
		case doubtful < 0:
			doubtful = last
		}
	}
	switch {
	case doubtful >= 0:
		return start(doubtful)
	case len(above) > 0:
		return t, nil, fmt.Errorf("there are no numbers: row %d is %s", above[0].line, phrase.Quote(above[0].text))
	}
	return t, nil, errors.New("there are no numbers: the table is empty")
}

// isSlip tells 1O, which speaks for data, from the dash that a row of units may have.
func isSlip(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && meantAsNumber.MatchString(cell) && !date.MatchString(cell)
}

// areTitles reports whether rows such as "Run 7" cannot be rows like data.
func (t sheet) areTitles(rows []row, data row) bool {
	return !slices.ContainsFunc(rows, func(r row) bool {
		kinds := t.classify(r.cells)
		isSentence := t.separator == spaces && kinds.words > kinds.numbers+kinds.typos
		return len(r.cells) == len(data.cells) && !isSentence || isSlip(r.text)
	})
}

// settleColumns deals with rows such as 1,5, which are two numbers or one.
// Where nothing speaks for one they are two, as in any CSV file.
func (t sheet) settleColumns(headings []row, options Options) (sheet, error) {
	if t.separator != ',' && t.separator != spaces {
		return t, nil
	}
	var first row // with several cells
	var thousands, rows int
	var leadingZero bool
	for r := range t.rows() {
		if len(r.cells) == 0 {
			continue
		}
		whole := readingOf(unwrap(r.text))
		if whole == noNumber || t.separator == ',' && whole == pointOnly {
			return t, nil
		}
		if rows++; whole == twoWays {
			thousands++
		}
		if len(r.cells) > 1 {
			leadingZero = leadingZero || len(r.cells[1]) > 1 && r.cells[1][0] == '0'
			if first.line == 0 {
				first = r
			}
		}
	}
	headerWidth := 0
	if len(headings) > 0 {
		headerWidth = len(headings[len(headings)-1].cells)
	}
	switch {
	case first.line == 0:
	case t.separator == spaces:
		options.Warnf("row %d, %s, is read as several columns; if its spaces mark thousands, take them out", first.line, phrase.Quote(first.text))
	case options.Decimal == ',':
		t.separator = oneColumn
	case options.Decimal == '.' || headerWidth == 2:
	case thousands == rows || leadingZero || headerWidth == 1:
		return t, fmt.Errorf("row %d, column 1: %s could be one number or two: give --decimal comma for one with a decimal comma, or --decimal point for two columns", first.line, phrase.Quote(first.text))
	default:
		options.Warnf("row %d, %s, is read as two columns; if it is one number, give --decimal comma", first.line, phrase.Quote(first.text))
	}
	return t, nil
}

// A place is a cell, and where it stands.
type place struct {
	line, column int
	cell         string
}

func (p place) String() string { return fmt.Sprintf("row %d, column %d", p.line, p.column) }

// findDecimal returns the decimal mark, and the cell that shows it, if one does.
func (t sheet) findDecimal() (mark byte, proof place, err error) {
	var doubt place
	for r := range t.rows() {
		for i, cell := range r.cells {
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			// Where commas separate, only a comma within a cell speaks against the point.
			here, trusted := place{r.line, i + 1, cell}, t.separator != ',' || strings.Contains(cell, ",")
			switch how := t.read(cell); {
			case how == pointOnly:
				return '.', here, nil
			case how == commaOnly && trusted:
				return ',', here, nil
			case how == twoWays && trusted && doubt.line == 0:
				doubt = here
			}
		}
	}
	if doubt.line != 0 {
		withPoint, _ := canonical(doubt.cell, '.')
		withComma, _ := canonical(doubt.cell, ',')
		return 0, proof, fmt.Errorf("%v: %s could be read two ways: give --decimal point for %s, or --decimal comma for %s", doubt, phrase.Quote(doubt.cell), withPoint, withComma)
	}
	return '.', proof, nil
}
