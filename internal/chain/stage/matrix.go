package stage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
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

func (p Param) checkMatrix(m Matrix) error {
	if p.Type != Transform {
		return m.Check()
	}
	isBad := func(row []float64) bool {
		return len(row) != 3 || slices.ContainsFunc(row, func(v float64) bool { return !(math.Abs(v) <= maxWeight) })
	}
	if len(m) < 2 || len(m) > 3 || slices.ContainsFunc(m, isBad) {
		return fmt.Errorf("the matrix %s is not %s within ±%g, as 1 0 20/0 1 0 is", Excerpt(m.String()), p.Range(), maxWeight)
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
	var m Matrix
	for row := range strings.SplitSeq(strings.ReplaceAll(text, ";", "/"), "/") {
		var weights []float64
		for x, cell := range strings.Fields(row) {
			w, err := ParseNumber(cell)
			if err != nil {
				return nil, fmt.Errorf("row %d, column %d: %w", len(m)+1, x+1, err)
			}
			weights = append(weights, w)
		}
		m = append(m, weights)
	}
	return m, nil
}
