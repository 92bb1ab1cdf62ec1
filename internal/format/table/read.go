// Package table reads and writes numbers in CSV and TSV, as people and spreadsheets save them.
package table

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Options say how a file is read. Errors that one of them would mend name the
// command's flag for it.
type Options struct {
	Type     dtype.Type   // of the result. If zero, a .npy file keeps its own and text is float64
	Decimal  byte         // the decimal mark of text, '.' or ','. If zero, the text must settle it
	SkipRows int          // lines to pass over at the top of text
	Warn     func(string) // hears of what was skipped, widened or assumed; may be nil
}

// Warnf formats a message for Warn.
func (o Options) Warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// Table is what was read.
type Table struct {
	Rows, Cols int
	Values     any // a slice of the type that the options name, row after row
	Separator  byte
}

// Read reads a table of size bytes, or with -1 of an unknown size. Each step settles
// one thing for the whole table: the separator, where the data starts, and the decimal mark.
func Read(ctx context.Context, r *bufio.Reader, size int64, options Options) (*Table, error) {
	text, err := readCharacters(r, size)
	if err != nil {
		return nil, err
	}
	whole := newSheet(text, options.SkipRows)
	data, headings, err := whole.skipHeadings()
	if err != nil {
		return nil, err
	}
	whole.text = whole.text[:len(whole.text)-len(data.text)]
	if data, err = data.settleColumns(headings, options); err != nil {
		return nil, err
	}
	reader := cellReader{sheet: data, options: options, mark: options.Decimal}
	for r := range whole.rows() {
		reader.skip(r)
	}
	if len(headings) > 0 {
		reader.header = headings[len(headings)-1]
	}
	reader.options.Type = cmp.Or(options.Type, dtype.Float64)
	if reader.mark == 0 {
		if reader.mark, reader.proof, err = data.findDecimal(); err != nil {
			return nil, err
		}
	}
	return reader.readAll(ctx)
}

// A cellReader turns the rows of data into an array.
type cellReader struct {
	sheet
	options Options
	mark    byte  // the decimal mark
	proof   place // the cell that showed it, if one did
	header  row   // the last heading, if any

	skipped []row // headings and comments
	hole    int   // the first line that is "", as which a missing value is saved in a lone column

	values                    list
	first                     row // sets the width
	margin                    int // empty columns at the left
	saidGrouped, saidRounding bool
}

func (c *cellReader) readAll(ctx context.Context) (*Table, error) {
	c.values = newList(c.options.Type)
	var rows, lastLine, gap int
	for r := range c.rows() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(r.cells) == 0 {
			if c.skip(r); gap == 0 && !isComment(strings.TrimSpace(r.text)) {
				gap = r.line
			}
			continue
		}
		if rows == 0 {
			c.first, c.first.cells = r, slices.Clone(r.cells)
			c.margin = slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
			// All rows are as wide as the first, and a number takes two bytes at least.
			lines := strings.Count(c.text, "\n") + 1
			if err := c.values.reserve(min(lines*len(r.cells), len(c.text)/2+1)); err != nil {
				return nil, err
			}
		}
		if err := c.readRow(r); err != nil {
			return nil, err
		}
		rows, lastLine = rows+1, r.line
	}
	cols := len(c.first.cells) - c.margin
	if cols == 1 && c.hole != 0 {
		return nil, c.refuse(place{c.hole, 1, ""})
	}
	c.reportSkipped()
	if named := len(c.header.cells); named > len(c.first.cells) && c.separator != spaces {
		c.options.Warnf("row %d names %d columns, and the numbers end after column %d", c.header.line, named, len(c.first.cells))
	}
	if c.margin > 0 {
		c.options.Warnf("skipped the empty columns before column %d", c.margin+1)
	}
	if cols == 1 && gap != 0 && gap < lastLine {
		c.options.Warnf("skipped empty rows within the column, from row %d; write nan for a missing value", gap)
	}
	return &Table{rows, cols, c.values.slice(), c.separator}, nil
}

// skip takes note of a row that is not data.
func (c *cellReader) skip(r row) {
	switch text := strings.TrimSpace(r.text); {
	case len(r.cells) > 0 || isComment(text):
		c.skipped = append(c.skipped, r)
	case text == `""` && c.first.line == 0 && len(c.skipped) > 0: // the gap under a title
		c.skipped = append(c.skipped, r)
	case text == `""` && c.hole == 0:
		c.hole = r.line
	}
}

func (c *cellReader) reportSkipped() {
	const shown = 3
	var parts []string
	for _, r := range c.skipped[:min(len(c.skipped), shown)] {
		parts = append(parts, fmt.Sprintf("row %d (%s)", r.line, phrase.Quote(r.text)))
	}
	if more := len(c.skipped) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more, up to row %d", more, c.skipped[len(c.skipped)-1].line))
	}
	if len(parts) > 0 {
		c.options.Warnf("skipped as title, header or comment: %s", strings.Join(parts, ", "))
	}
}

func (c *cellReader) readRow(r row) error {
	for i, cell := range r.cells {
		var err error
		switch {
		case i >= c.margin:
			err = c.readCell(place{r.line, i + 1, cell})
		case cell != "":
			err = c.refuse(place{c.first.line, i + 1, ""})
		}
		if err != nil {
			return err
		}
	}
	got, want := len(r.cells), len(c.first.cells)
	if got == want {
		return nil
	}
	fix := "every row needs the same number; write nan for a missing value"
	if c.separator == ',' && max(got, want) == 2 {
		fix += ", or give --decimal comma if the commas are decimal marks"
	}
	return fmt.Errorf("row %d, column %d: the row ends after column %d, and row %d after column %d: %s", r.line, min(got, want)+1, got, c.first.line, want, fix)
}

func (c *cellReader) readCell(p place) error {
	number, ok := canonical(p.cell, c.mark)
	rewritten := len(number) != len(p.cell)
	if !ok || rewritten && c.read(p.cell) == noNumber {
		return c.refuse(p)
	}
	if !c.values.add(number) {
		fix := "correct it, or give another --type"
		if c.options.Type == dtype.Float64 {
			fix = "write inf for a number past 1.8e308"
		}
		return fmt.Errorf("%v: %s does not fit %v: %s", p, phrase.Quote(p.cell), c.options.Type, fix)
	}
	if rewritten && c.proof.line != 0 && !c.saidGrouped && readingOf(p.cell) == twoWays {
		c.saidGrouped = true
		c.options.Warnf("%v: %s is read as %s, since %s at %v shows the decimal mark", p, phrase.Quote(p.cell), number, phrase.Quote(c.proof.cell), c.proof)
	}
	if c.options.Type == dtype.Float64 && !c.saidRounding && losesDigits(number) {
		c.saidRounding = true
		c.options.Warnf("%v: float64 rounds %s; --type int64 keeps every digit", p, number)
	}
	return nil
}

// refuse says why a cell is no number.
func (c *cellReader) refuse(p place) error {
	marks := map[byte]string{'.': "point", ',': "comma"}
	fix := "correct it, or write nan for a missing value"
	if _, negative := canonical("-"+strings.TrimRight(strings.TrimPrefix(p.cell, "("), ")-"), c.mark); negative {
		fix = "write a negative number with the minus first"
	}
	if p.line == c.first.line {
		fix += fmt.Sprintf("; if the row is a header, give --skip-rows %d", p.line)
	}
	switch how := c.read(p.cell); {
	case p.cell == "":
		return fmt.Errorf("%v: the cell is empty: %s", p, fix)
	case how == noNumber:
		return fmt.Errorf("%v: %s is not a number: %s", p, phrase.Quote(p.cell), fix)
	case c.proof.line != 0:
		return fmt.Errorf("%v: %s does not go with the decimal %s of %s at %v: use one decimal mark throughout", p, phrase.Quote(p.cell), marks[c.mark], phrase.Quote(c.proof.cell), c.proof)
	}
	return fmt.Errorf("%v: %s is not a number with a decimal %s: correct it, or give another --decimal", p, phrase.Quote(p.cell), marks[c.mark])
}
