package plot

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Cell is a field of a CSV file. The zero Cell is empty.
type Cell struct{ text string }

// Text returns a cell that no spreadsheet takes for a formula: text that starts
// like one gets an apostrophe before it. So does what follows a semicolon, which
// is the separator where the comma is the decimal sign. Control characters,
// tabs and line ends among them, become spaces.
func Text(text string) Cell {
	parts := strings.Split(Printable(text), ";")
	for i, part := range parts {
		start := strings.TrimLeftFunc(part, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return Cell{strings.Join(parts, ";")}
}

// Value returns a cell with a number, which is empty if that is not finite.
func Value(value float64) Cell {
	switch {
	case !finite(value):
		return Cell{}
	case value > -1e15 && value < 1e15 && value == float64(int64(value)):
		return Cell{strconv.FormatInt(int64(value), 10)}
	}
	return Cell{strconv.FormatFloat(value, 'g', 6, 64)}
}

// WriteCSV writes a line of headings, and a line for each row.
func WriteCSV(w io.Writer, headings []string, rows [][]Cell) error {
	lines := make([][]string, 1+len(rows))
	for _, heading := range headings {
		lines[0] = append(lines[0], Text(heading).text)
	}
	for i, row := range rows {
		for _, cell := range row {
			lines[1+i] = append(lines[1+i], cell.text)
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// Printable returns text as one line of valid UTF-8, without the characters that
// XML forbids or that a terminal would obey.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, text)
}
