package stage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
)

// Limits on a matrix of weights.
const (
	MaxMatrixSide = 51
	maxWeight     = 1e9
)

// Matrix is a rectangle of weights with odd sides, row by row.
type Matrix [][]float64

// Check refuses a matrix that is empty, ragged, too large or without a centre.
func (m Matrix) Check() error {
	if len(m) == 0 {
		return errors.New("there are no weights")
	}
	for y, row := range m {
		if len(row) != len(m[0]) {
			return fmt.Errorf("row %d has %d weights and row 1 has %d", y+1, len(row), len(m[0]))
		}
		for x, w := range row {
			if !(math.Abs(w) <= maxWeight) {
				return fmt.Errorf("row %d, column %d: %v is past the limit of ±%g", y+1, x+1, w, maxWeight)
			}
		}
	}
	width, height := len(m[0]), len(m)
	if max(width, height) > MaxMatrixSide {
		return fmt.Errorf("%d × %d weights are past the limit of %d × %[3]d", width, height, MaxMatrixSide)
	}
	if width%2 == 0 || height%2 == 0 {
		return fmt.Errorf("%d × %d weights have no centre: both sides must be odd", width, height)
	}
	return nil
}

// String writes the matrix as a chain does: "0 1 0/1 -4 1/0 1 0".
func (m Matrix) String() string {
	rows := make([]string, len(m))
	for y, row := range m {
		cells := make([]string, len(row))
		for x, w := range row {
			cells[x] = FormatNumber(w)
		}
		rows[y] = strings.Join(cells, " ")
	}
	return strings.Join(rows, "/")
}

// parseInlineMatrix reads what String writes. A semicolon ends a row too.
func parseInlineMatrix(text string) (Matrix, error) {
	var rows [][]string
	for row := range strings.SplitSeq(strings.ReplaceAll(text, ";", "/"), "/") {
		rows = append(rows, strings.Fields(row))
	}
	return matrixOf(rows)
}

// parseMatrixFile reads a row of weights from each line that is not empty or a
// # comment. A line has one kind of separator, so that a decimal comma among
// others is an error and not two numbers.
func parseMatrixFile(data []byte) (Matrix, error) {
	var rows [][]string
	for _, line := range strings.FieldsFunc(decodeText(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimRight(strings.ReplaceAll(line, `"`, ""), ",; \t")
		switch {
		case strings.TrimSpace(line) == "":
		case strings.Contains(line, ";"):
			rows = append(rows, strings.Split(line, ";"))
		case strings.Contains(line, ","):
			rows = append(rows, strings.Split(line, ","))
		default:
			rows = append(rows, strings.Fields(line))
		}
	}
	return matrixOf(rows)
}

// decodeText drops a byte-order mark, and decodes UTF-16 where the mark says so.
func decodeText(data []byte) string {
	var order binary.ByteOrder
	switch string(data[:min(len(data), 2)]) {
	case "\xff\xfe":
		order = binary.LittleEndian
	case "\xfe\xff":
		order = binary.BigEndian
	default:
		return strings.TrimPrefix(string(data), "\ufeff")
	}
	var units []uint16
	for i := 2; i+1 < len(data); i += 2 {
		units = append(units, order.Uint16(data[i:]))
	}
	return string(utf16.Decode(units))
}

func matrixOf(rows [][]string) (Matrix, error) {
	m := make(Matrix, len(rows))
	for y, row := range rows {
		for x, cell := range row {
			w, err := ParseNumber(cell)
			if err != nil {
				hint := ""
				if strings.Contains(cell, ",") || strings.ContainsAny(strings.TrimSpace(cell), " \t") {
					hint = " (write decimals with a point, and use one kind of separator)"
				}
				return nil, fmt.Errorf("row %d, column %d: %w%s", y+1, x+1, err, hint)
			}
			m[y] = append(m[y], w)
		}
	}
	return m, m.Check()
}
