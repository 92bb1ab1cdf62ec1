package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/format/phrase"
)

// maxHeadings is the most rows of words that may stand above the numbers.
const maxHeadings = 10000

var (
	// name matches a cell that may be part of a title: one without digits, with a letter before them,
	// with a long word or with a date. Bytes that are not UTF-8 arrive as U+FFFD, and count as letters.
	name = regexp.MustCompile(`^\PN*($|[\pL\x{FFFD}])|[\pL\x{FFFD}]{4}|^\d+[-./]\d+[-./]\d\d`)
	// standIn matches what stands in for a value: a sign that it is missing, or the likes of "about 3.5".
	standIn = regexp.MustCompile(`^((?i:n/?a|null)|[-–—?.]|[a-z]+ -?\d+\.\d+)$|` + failedFormula.String())
	// separatorHint matches the line by which Excel is told the separator.
	separatorHint = regexp.MustCompile(`^"?(?i:sep)=([,;:|\t ])"? *$`)
	// oneWithComma matches 3,05, whose second half nobody would write as a number of its own.
	oneWithComma = regexp.MustCompile(`,0\d`)
)

// A tally says what a row holds.
type tally struct {
	first, end             int // the columns from its first cell to just past its last
	filled, numbers, names int
	opener                 string // its first cell
}

func isName(cell string) bool { return name.MatchString(cell) && !standIn.MatchString(cell) }

func (s *sheet) tally(text string) (t tally) {
	for column, cell := range s.cells(text) {
		if t.filled++; t.filled == 1 {
			t.first, t.opener = column, cell
		}
		if t.end = column + 1; s.isNumber(cell) {
			t.numbers++
		} else if t.names < 100 && isName(cell) {
			t.names++
		}
	}
	return t
}

// findData settles the separator and the first row of data, by the first row that holds only numbers.
func (s *sheet) findData() error {
	candidates := separators
	var above []row
	var data tally
	for r := range rows(s.text, row{line: 1}) {
		// A missing value is saved as "" in a lone column, but so is the gap under a title.
		if r.line <= s.SkipRows || r.isBare() && (r.text != `""` || above != nil) {
			continue
		}
		if hint := separatorHint.FindStringSubmatch(r.whole); hint != nil {
			candidates = hint[1]
		}
		var found bool
		if data, found = s.trySeparators(candidates, r, above); found {
			s.start = r
			break
		}
		if above = append(above, r); len(above) > maxHeadings {
			break
		}
	}
	// Rows just above may be data with a fault, which reading them will then name.
	for ; len(above) > 0 && !s.indexed && !s.isHeading(above[len(above)-1], data); above = above[:len(above)-1] {
		s.start = above[len(above)-1]
	}
	switch {
	case s.start.line > 0:
		return nil
	case len(above) > maxHeadings:
		return fmt.Errorf("there are no numbers within the limit of %d rows of headings%s", maxHeadings, s.advise(": give --skip-rows", ""))
	case len(above) > 0:
		return fmt.Errorf("there are no numbers: row %d is %s", above[0].line, phrase.Quote(above[0].whole))
	}
	return errors.New("there are no numbers: the table is empty")
}

// trySeparators reports whether a separator cuts r into numbers. If none does, it leaves the likeliest.
func (s *sheet) trySeparators(candidates string, r row, above []row) (best tally, found bool) {
	var chosen byte
	for _, s.separator = range []byte(candidates) {
		// A lone number is a column of CSV, in which a later 1,5 is a ragged row.
		if len(candidates) > 1 && s.separator != ',' && strings.IndexByte(strings.TrimSpace(r.text), s.separator) < 0 {
			continue
		}
		t := s.tally(r.text)
		if s.indexed = len(above) > 0 && s.hasIndex(above[len(above)-1], r, t); s.indexed {
			return t, true
		}
		if t.numbers > 0 && t.numbers == t.filled {
			return t, t.first != 1 || !s.countsRowsBelow(r)
		}
		if chosen == 0 || best.numbers == 0 && t.numbers > t.names {
			best, chosen = t, s.separator
		}
	}
	s.separator = chosen
	return best, false
}

// hasIndex reports whether the first column of r is an index, above which pandas and R leave the header empty.
func (s *sheet) hasIndex(header, r row, t tally) bool {
	if t.first > 0 || t.end < 2 || t.numbers < t.filled-1 || t.numbers < t.filled && s.isNumber(t.opener) {
		return false
	}
	h := s.tally(header.whole)
	return h.first == 1 && h.filled == h.end-1 && h.end >= t.end && (h.numbers == 0 || s.countsRowsBelow(header))
}

// countsRowsBelow reports whether the rows below r begin with 0, 1, 2 and so on.
// Only that tells a header of numbers from a row of data that lacks its first cell.
func (s *sheet) countsRowsBelow(r row) bool {
	count := 0
	for below := range rows(s.text, r) {
		if below.line == r.line {
			continue
		}
		if !strings.HasPrefix(below.text, strconv.Itoa(count)+string(s.separator)) {
			return false
		}
		count++
	}
	return count > 0
}

// isHeading reports whether r has names and no numbers, or is a title such as "Run 7" that is unlike the data.
func (s *sheet) isHeading(r row, data tally) bool {
	t := s.tally(r.text)
	if t.numbers == 0 {
		return t.names > 0
	}
	return isName(t.opener) && !s.isNumber(t.opener) && (t.end != data.end || s.separator == spaces && t.names > t.numbers)
}

// header returns the names of cols columns from first on, if the row above the numbers has
// just those. NumPy puts a # before them.
func (s *sheet) header(first, cols int) (names []string) {
	for r := range rows(s.text, row{line: 1}) {
		if r.line >= s.start.line {
			break
		}
		if r.line < s.start.line-1 || r.line <= s.SkipRows {
			continue
		}
		for column, cell := range s.cells(strings.TrimLeft(r.whole, "# ")) {
			if column != first+len(names) {
				return nil
			}
			names = append(names, strings.Clone(cell))
		}
	}
	if len(names) != cols {
		return nil
	}
	return names
}

// settleColumns deals with a table whose every row, such as 1,5 or 1 234, could be one number.
// Where nothing speaks for that they are several, as in any CSV file.
func (s *sheet) settleColumns() error {
	if s.indexed || s.separator != ',' && s.separator != spaces {
		return nil
	}
	var first, odd row
	ragged := false
	for r := range rows(s.text, s.start) {
		text := strings.TrimSpace(r.text)
		if strings.IndexByte(text, s.separator) < 0 {
			ragged = ragged || text != ""
			continue
		}
		if len(text) > 100 || !s.isNumber(text) {
			return nil
		}
		if _, withComma := s.plain(text, ','); s.separator == ',' && !withComma {
			return nil
		}
		if first.line == 0 {
			first = r
		}
		if odd.line == 0 && strings.Contains(text, ",0") && oneWithComma.MatchString(text) {
			odd = r
		}
	}
	switch {
	case first.line == 0:
	case s.separator == spaces:
		s.Warnf("row %d, %s, is read as several columns; if its spaces mark thousands, take them out", first.line, phrase.Quote(first.text))
	case s.Decimal == ',':
		s.separator = ';'
	case s.Decimal == '.':
	case odd.line > 0:
		return fmt.Errorf("%v could be one number or two: %s", place{odd.line, 0, odd.text},
			s.advise("give --decimal comma for one with a decimal comma, or --decimal point for two columns", "write decimals with a point"))
	case !ragged && s.Records == nil:
		s.Warnf("row %d, %s, is read as two columns; if it is one number, give --decimal comma", first.line, phrase.Quote(first.text))
	}
	return nil
}

// findDecimal settles the decimal mark: a point, unless the first cell that has only one reading shows a comma.
func (s *sheet) findDecimal() error {
	marks := ".,"
	if s.separator == ',' {
		marks = `."`
	}
	var doubt place
	for r := range rows(s.text, s.start) {
		if !strings.ContainsAny(r.text, marks) {
			continue
		}
		for column, cell := range s.cells(r.text) {
			if !strings.ContainsAny(cell, ".,") || s.indexed && column == 0 {
				continue
			}
			_, point := s.plain(cell, '.')
			_, comma := s.plain(cell, ',')
			switch here := (place{r.line, column, cell}); {
			case point != comma:
				if s.Decimal, s.proof = '.', here; comma {
					s.Decimal = ','
				}
				return nil
			case point && doubt.line == 0 && (s.separator == ';' || strings.Contains(cell, ",")):
				doubt = here
			}
		}
	}
	if s.Decimal = '.'; doubt.line == 0 {
		return nil
	}
	point, _ := s.plain(doubt.cell, '.')
	comma, _ := s.plain(doubt.cell, ',')
	return fmt.Errorf("%v could be read two ways: %s", doubt,
		s.advise("give --decimal point for "+point+", or --decimal comma for "+comma, "add a 0 to its decimals, or leave out the mark of thousands"))
}
