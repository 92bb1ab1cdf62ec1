package table

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
)

// Separators with a meaning of their own.
const (
	spaces    = ' '  // any run of spaces and tabs
	oneColumn = '\n' // a line is a cell
)

// A sheet is text, and the way it is cut into cells.
type sheet struct {
	text      string
	firstLine int // the number of the line that text starts with, from 1
	separator byte
}

// A row is a line of a table, or several if a quoted cell spans them.
type row struct {
	line   int
	offset int      // where it starts in the table's text
	text   string   // as written
	cells  []string // without padding and quotes, or empty ones at the end; valid until the next row
}

// spreadsheetError matches what stands in a cell whose formula failed.
var spreadsheetError = regexp.MustCompile(`^#(#|N/?[AV]\b|[\pL/0]+[!?])`)

// isComment reports whether a line is a remark, as numpy.savetxt writes them, or
// the fence round a table that was pasted from Markdown.
func isComment(line string) bool {
	return strings.HasPrefix(line, "```") ||
		strings.HasPrefix(line, "#") && (strings.HasPrefix(line, "## ") || !spreadsheetError.MatchString(line))
}

// rows yields every row. Empty ones and comments have no cells.
func (t sheet) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		r := row{line: t.firstLine}
		for r.offset < len(t.text) {
			rest := t.text[r.offset:]
			r.text, _, _ = strings.Cut(rest, "\n")
			r.cells = r.cells[:0]
			if !isComment(strings.TrimLeft(r.text, " \t")) {
				var end int
				r.cells, end = split(r.cells, rest, t.separator)
				r.text = rest[:end]
			}
			if !yield(r) {
				return
			}
			r.line += 1 + strings.Count(r.text, "\n")
			r.offset += len(r.text) + 1
		}
	}
}

// from returns the part of the table that starts with r.
func (t sheet) from(r row) sheet {
	return sheet{text: t.text[r.offset:], firstLine: r.line, separator: t.separator}
}

// split appends the cells of the first row of text, and returns where it ends.
func split(cells []string, text string, separator byte) (_ []string, at int) {
	separates := func(c byte) bool { return c == separator || c == '\n' || separator == spaces && c == '\t' }
	for ; ; at++ {
		for at < len(text) && (text[at] == ' ' || text[at] == '\t' && separator != '\t') {
			at++
		}
		start := at
		at += quotedLength(text[at:])
		for at < len(text) && !separates(text[at]) {
			at++
		}
		cells = append(cells, unwrap(text[start:at]))
		if at == len(text) || text[at] == '\n' {
			break
		}
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, at
}

// quotedLength returns the length of the quoted string that text starts with,
// in which a doubled quote stands for one. It is 0 if there is none, or no end.
func quotedLength(text string) (length int) {
	for strings.HasPrefix(text[length:], `"`) {
		end := strings.IndexByte(text[length+1:], '"')
		if end < 0 {
			break
		}
		length += end + 2
	}
	return length
}

// unwrap takes padding and quotes off a cell.
func unwrap(cell string) string {
	if cell == "" || isDigit(cell[len(cell)-1]) && (isDigit(cell[0]) || cell[0] == '-') {
		return cell
	}
	isPadding := func(c rune) bool { return unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) }
	cell = strings.TrimFunc(cell, isPadding)
	// Exports write ="007" to keep a spreadsheet from reading it as a number.
	for _, pair := range [][2]string{{`"`, `"`}, {`="`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inner, opens := strings.CutPrefix(cell, pair[0]); opens && strings.HasSuffix(inner, pair[1]) {
			return strings.TrimFunc(strings.TrimSuffix(inner, pair[1]), isPadding)
		}
	}
	return cell
}
