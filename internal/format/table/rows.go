package table

import (
	"encoding/csv"
	"iter"
	"regexp"
	"strings"
)

const (
	// separators are tried in this order. A comma comes late, as it may be a decimal mark, and spaces last, as they may be padding.
	separators = "\t;|, "
	spaces     = ' ' // stands for any run of spaces and tabs
)

// A row is a line that is not blank.
type row struct {
	line   int    // from 1
	offset int    // where it starts in the whole text
	whole  string // as written
	text   string // without its comment
}

// failedFormula matches what a spreadsheet leaves in a cell, such as #N/A or #DIV/0!. It is no comment.
var failedFormula = regexp.MustCompile(`^#(##+([,;\t|]|$)|N/?[AV]\b|[\pL/0]+[!?])`)

// rows yields the rows of text, from the place of start on. Lines end in LF, CR or both.
func rows(text string, start row) iter.Seq[row] {
	return func(yield func(row) bool) {
		r := start
		for line := range strings.Lines(text[start.offset:]) {
			end := r.offset + len(line)
			for r.whole = range strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\r") {
				r.text = r.whole
				// Old C libraries print infinity as 1.#INF, which must not pass for 1.
				if at := strings.IndexByte(r.text, '#'); at >= 0 && !failedFormula.MatchString(r.text[at:]) && !strings.HasSuffix(r.text[:at], ".") {
					r.text = r.text[:at]
				}
				if r.text = strings.TrimRight(r.text, " "); strings.Trim(r.whole, " ") != "" && !yield(r) {
					return
				}
				r.line, r.offset = r.line+1, r.offset+len(r.whole)+1
			}
			r.offset = end
		}
	}
}

// isBare reports whether a row has nothing but separators and quotes.
func (r row) isBare() bool { return strings.Trim(r.text, separators+`"`) == "" }

var paddedQuote = regexp.MustCompile(` *" *`)

// A cutter cuts rows into cells. It gives package csv one line at a time, so that
// a stray quote in a title cannot swallow the rows below it.
type cutter struct {
	separator byte
	piece     strings.Reader
	csv       *csv.Reader
}

// cells yields the cells that are not empty, with their columns from 0. The loop may not call it again.
func (c *cutter) cells(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if c.csv == nil {
			c.csv = csv.NewReader(&c.piece)
			c.csv.FieldsPerRecord, c.csv.LazyQuotes, c.csv.ReuseRecord = -1, true, true
		}
		c.csv.Comma, c.csv.TrimLeadingSpace = rune(c.separator), c.separator == spaces
		for column, rest := 0, text; rest != ""; {
			var piece string
			if piece, rest = cutPiece(rest, c.separator); c.separator == spaces {
				piece = strings.ReplaceAll(piece, "\t", " ")
			} else if strings.Contains(piece, `"`) && strings.Contains(piece, " ") {
				piece = paddedQuote.ReplaceAllString(piece, `"`)
			}
			c.piece.Reset(piece)
			record, _ := c.csv.Read() // with lazy quotes, every line is a record
			for _, cell := range record {
				if cell = strings.TrimSpace(cell); cell != "" && !yield(column, cell) {
					return
				}
				if cell != "" || c.separator != spaces {
					column++
				}
			}
		}
	}
}

// cutPiece cuts a long row at a separator, since package csv takes 40 bytes for each cell of a
// record. A cell that is longer than a piece ends the row, and its ellipsis makes it no number.
func cutPiece(text string, separator byte) (piece, rest string) {
	const size = 64 << 10
	if len(text) <= 2*size {
		return text, ""
	}
	quoted := false
	for i, c := range []byte(text[:2*size]) {
		if quoted = quoted != (c == '"'); i >= size && !quoted && (c == separator || separator == spaces && c == '\t') {
			return text[:i], text[i+1:]
		}
	}
	return text[:2*size] + "…", ""
}
