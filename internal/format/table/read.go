// Package table reads and writes numbers in CSV and TSV, as people and spreadsheets save them.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Options say how a file is read. Errors that one of them would mend name the
// command's flag for it, unless NoFlags is set.
type Options struct {
	Type     dtype.Type   // of the result. If zero, a .npy file keeps its own and text is float64
	Decimal  byte         // the decimal mark of text, '.' or ','. If zero, a point unless a cell shows otherwise
	SkipRows int          // lines to pass over at the top of text
	Warn     func(string) // hears of what was skipped, widened or assumed; may be nil
	NoFlags  bool         // the caller is no command
	// KeepDigits makes text int64, where Type is zero, if it holds only integers and float64 would round one.
	KeepDigits bool
	// Records, unless it is nil, has the rows read as records of mixed types, and is filled in.
	Records *Records
}

// Records is what a table of float64 loses of rows whose columns have names and types of their own.
type Records struct {
	Header   []string       // the row above the numbers, if it names each column
	Integers map[int]string // the digits of those that float64 may round, by their places among the values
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

// Read reads a table of size bytes, or with -1 of an unknown size.
func Read(ctx context.Context, r io.Reader, size int64, options Options) (*Table, error) {
	return (&sheet{Options: options}).read(ctx, r, size)
}

// ReadWeights reads the rows of a table whose cells may also be fractions, such as 1/9.
func ReadWeights(data []byte) ([][]float64, error) {
	t, err := (&sheet{Options: Options{NoFlags: true}, weights: true}).read(context.Background(), bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return slices.Collect(slices.Chunk(t.Values.([]float64), t.Cols)), nil
}

// A sheet is a text, and what has been settled about the table in it.
type sheet struct {
	Options
	cutter
	weights bool
	text    string
	start   row   // the first row of data
	indexed bool  // the first column names the rows
	proof   place // the cell that showed the decimal mark, if one did
}

// A place is a cell, and where it stands.
type place struct {
	line, column int
	cell         string
}

func (p place) String() string {
	if p.cell == "" {
		return fmt.Sprintf("row %d, column %d: the cell", p.line, p.column+1)
	}
	return fmt.Sprintf("row %d, column %d: %s", p.line, p.column+1, phrase.Quote(p.cell))
}

// advise chooses the advice that the reader can follow.
func (s *sheet) advise(withFlags, without string) string {
	if s.NoFlags {
		return without
	}
	return withFlags
}

// ifMissing returns advice on missing values, which weights cannot have.
func (s *sheet) ifMissing(advice string) string {
	if s.weights {
		return ""
	}
	return advice
}

func (s *sheet) read(ctx context.Context, r io.Reader, size int64) (*Table, error) {
	decoded := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	start, err := decoded.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if slices.Contains(start, 0) {
		return nil, errors.New("this is " + s.advise("neither a .npy file nor", "not") + " text in UTF-8, or in UTF-16 with a byte-order mark")
	}
	text, err := hostmem.ReadAll(decoded, size)
	if err != nil {
		return nil, err
	}
	s.KeepDigits = s.KeepDigits && s.Type == 0
	s.text, s.Type = unsafe.String(unsafe.SliceData(text), len(text)), cmp.Or(s.Type, dtype.Float64) // nothing else holds the bytes
	if err = s.findData(); err == nil {
		err = s.settleColumns()
	}
	if err == nil && s.Decimal == 0 {
		err = s.findDecimal()
	}
	if err != nil {
		return nil, err
	}
	return s.readRows(ctx)
}

func (s *sheet) readRows(ctx context.Context) (*Table, error) {
	first, most := s.tally(s.start.text), 0
	if s.indexed {
		first.first = 1
	}
	cols := first.end - first.first
	for r := range rows(s.text, s.start) {
		most += min(cols, (len(r.text)+1)/2)
	}
	if err := hostmem.Check(float64(most) * float64(s.Type.Size())); err != nil {
		return nil, fmt.Errorf("a table of up to %d numbers: %w", most, err)
	}
	values, n := reflect.ValueOf(s.Type.Slice(make([]byte, most*s.Type.Size()))), 0
	if s.Records != nil {
		*s.Records = Records{s.header(first.first, cols), map[int]string{}}
	}
	var hole int      // the first row of empty cells
	var rounded place // the first integer that float64 cannot hold
	for r := range rows(s.text, s.start) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next := first.first
		for column, cell := range s.cells(r.text) {
			switch {
			case s.indexed && column == 0:
				continue
			case hole > 0:
				return nil, s.refuse(place{hole, first.first, ""})
			case column < first.first:
				return nil, s.refuse(place{s.start.line, column, ""})
			case column > next:
				return nil, s.refuse(place{r.line, next, ""})
			}
			if next++; column < first.end {
				here := place{r.line, column, cell}
				number, ok := s.storeCell(values.Index(n), cell)
				if !ok {
					return nil, s.refuse(here)
				}
				if s.Records != nil && len(number) > 15 && !strings.Contains(number, ".") {
					s.Records.Integers[n] = strings.Clone(number)
				}
				if n++; s.Type == dtype.Float64 && s.Records == nil && rounded.line == 0 && losesDigits(number) {
					rounded = here
				}
			}
		}
		// A missing value is saved as "" in a lone column, and a row of them may keep its index.
		switch {
		case next == first.first && (r.text == `""` && cols <= 1 || !r.isBare()):
			return nil, s.refuse(place{r.line, next, ""})
		case next == first.first:
			if hole == 0 && r.text == r.whole && (s.separator == '\t' || strings.TrimSpace(r.text) != "") {
				hole = r.line
			}
		case next != first.end:
			return nil, s.refuseRagged(r, next, first.end)
		}
	}
	if n == 0 {
		return nil, s.refuse(place{s.start.line, 0, ""})
	}
	if rounded.line > 0 && s.KeepDigits {
		s.Type = dtype.Int64
		if exact, err := s.readRows(ctx); err == nil || errors.Is(err, hostmem.ErrTooLittle) {
			return exact, err
		}
	}
	if s.warnOfSkipped(first.first, cols); rounded.line > 0 {
		s.Warnf("%v is rounded in float64; --type int64 keeps every digit", rounded)
	}
	return &Table{n / cols, cols, values.Slice(0, n).Interface(), s.separator}, nil
}

// refuse says why a cell is no number of the type.
func (s *sheet) refuse(p place) error {
	fix := s.ifMissing(", or nan for a missing value")
	if p.line == s.start.line {
		fix += "; if the row is a header, " + s.advise(fmt.Sprintf("give --skip-rows %d", p.line), "begin it with #")
	}
	switch _, ok := s.plain(p.cell, s.Decimal); {
	case ok:
		return fmt.Errorf("%v does not fit %v: correct it%s", p, s.Type, s.advise(", or give another --type", ""))
	case p.cell == "":
		return fmt.Errorf("%v is empty: write a number%s", p, fix)
	case !s.isNumber(p.cell):
		return fmt.Errorf("%v is not a number: write it like -1234.5%s", p, fix)
	case s.proof.line > 0:
		return fmt.Errorf("%v does not go with the decimal mark of %v; use one mark throughout", p, s.proof)
	}
	return fmt.Errorf("%v is not a number with the decimal mark %q: correct it%s", p, s.Decimal, s.advise(", or give another --decimal", ""))
}

func (s *sheet) refuseRagged(r row, got, want int) error {
	fix := s.ifMissing("; write nan for a missing value")
	if s.separator == ',' && max(got, want) == 2 {
		fix += s.advise(", or give --decimal comma if the commas are decimal marks", "")
	}
	return fmt.Errorf("row %d, column %d: the row ends after column %d, and row %d after column %d: every row needs the same number%s",
		r.line, min(got, want)+1, got, s.start.line, want, fix)
}

// warnOfSkipped names what is not in the result: headings, comments, columns at the left, and gaps in a lone column.
func (s *sheet) warnOfSkipped(margin, cols int) {
	const shown = 3
	var skipped []string
	var count, last, gap, named int
	for r := range rows(s.text, row{line: 1}) {
		isRead := r.line == s.start.line-1 && s.Records != nil && s.Records.Header != nil
		if r.line > s.SkipRows && !isRead && (r.line < s.start.line || r.text == "") && strings.Trim(r.whole, separators) != "" {
			if count++; count <= shown {
				skipped = append(skipped, fmt.Sprintf("row %d (%s)", r.line, phrase.Quote(r.whole)))
			}
		}
		if r.line == s.start.line-1 && s.separator != spaces {
			named = s.tally(r.text).end
		}
		if gap == 0 && r.line > s.start.line && r.line > last+1 {
			gap = last + 1
		}
		last = r.line
	}
	if count > shown {
		skipped = append(skipped, fmt.Sprintf("%d more", count-shown))
	}
	if count > 0 {
		s.Warnf("skipped as title, header or comment: %s", strings.Join(skipped, ", "))
	}
	if s.indexed {
		s.Warnf("skipped column 1 as an index, since the header leaves it unnamed")
	} else if margin > 0 {
		s.Warnf("skipped the empty columns before column %d", margin+1)
	}
	if named > margin+cols {
		s.Warnf("row %d names %d columns, and the numbers end after column %d", s.start.line-1, named, margin+cols)
	}
	if cols == 1 && gap > 0 {
		s.Warnf("skipped empty rows within the column, from row %d; write nan for a missing value", gap)
	}
}
