package graph

import (
	"math"
	"slices"
)

// The sizes of a [Conversion]'s tables. Their entries are evenly spaced from 0 to 1.
const (
	CurveLength = 4097
	GridSide    = 33
)

// Conversion takes grey or RGB to sRGB, by curves and a matrix or by a grid. With
// neither, the samples stay as they are. It is the parameters of the kernel "srgb".
type Conversion struct {
	// Curves has four curves in turn: those that take red, green and blue to light, and the
	// one that takes light to sRGB. Grey goes by the first and the last.
	Curves []float32
	// Matrix mixes the three kinds of light between those curves. It lies row by row.
	Matrix [9]float32
	// Grid has the results for a cube of colours, with red the slowest axis.
	Grid []float32
}

// IsIdentity reports whether the samples stay as they are.
func (c *Conversion) IsIdentity() bool { return c.Curves == nil && c.Grid == nil }

// Equal reports whether two conversions have the same numbers.
func (c *Conversion) Equal(other *Conversion) bool {
	return c.Matrix == other.Matrix && slices.Equal(c.Curves, other.Curves) && slices.Equal(c.Grid, other.Grid)
}

// Inverse returns the conversion back from sRGB. It is nil unless c has a matrix that can be
// inverted, and for all three colours one rising curve, since a conversion ends in only one.
func (c *Conversion) Inverse() *Conversion {
	if c.Curves == nil {
		return nil
	}
	curves := slices.Collect(slices.Chunk(c.Curves, CurveLength))
	isNear := func(a, b float32) bool { return max(a-b, b-a) <= 0.01*b+1e-5 } // about a level of 255
	if !slices.IsSorted(curves[1]) || !slices.EqualFunc(curves[0], curves[1], isNear) || !slices.EqualFunc(curves[2], curves[1], isNear) {
		return nil
	}
	back := &Conversion{Curves: append(slices.Repeat(invertedCurve(curves[3]), 3), invertedCurve(curves[1])...)}
	at := func(row, column int) float32 { return c.Matrix[row%3*3+column%3] }
	cofactor := func(r, k int) float32 { return at(r+1, k+1)*at(r+2, k+2) - at(r+1, k+2)*at(r+2, k+1) }
	determinant := at(0, 0)*cofactor(0, 0) + at(0, 1)*cofactor(0, 1) + at(0, 2)*cofactor(0, 2)
	if math.Abs(float64(determinant)) < 1e-6 {
		return nil
	}
	for i := range back.Matrix {
		back.Matrix[i] = cofactor(i%3, i/3) / determinant
	}
	return back
}

func invertedCurve(rising []float32) []float32 {
	inverse := make([]float32, CurveLength)
	for i := range inverse {
		v := float32(i) / (CurveLength - 1)
		above, _ := slices.BinarySearch(rising, v)
		place := float32(min(above, CurveLength-1))
		if above > 0 && above < CurveLength {
			place -= (rising[above] - v) / (rising[above] - rising[above-1])
		}
		inverse[i] = place / (CurveLength - 1)
	}
	return inverse
}

// Grey converts a grey sample.
func (c *Conversion) Grey(v float32) float32 { return c.curve(3, c.curve(0, v)) }

// Channel converts a colour, and returns one channel of the result.
func (c *Conversion) Channel(channel int, rgb [3]float32) (sum float32) {
	if c.Grid != nil {
		return c.inGrid(channel, rgb)
	}
	for i, v := range rgb {
		sum += c.Matrix[3*channel+i] * c.curve(i, v)
	}
	return c.curve(3, sum)
}

func (c *Conversion) curve(which int, v float32) float32 {
	cell, part := locate(v, CurveLength)
	ends := c.Curves[which*CurveLength+cell:][:2]
	return ends[0] + part*(ends[1]-ends[0])
}

// inGrid interpolates in a tetrahedron, whose edges lead along the axes in the order of their fractions.
func (c *Conversion) inGrid(channel int, rgb [3]float32) float32 {
	at, steps := channel, [3]int{3 * GridSide * GridSide, 3 * GridSide, 3}
	var parts [3]float32
	for i, v := range rgb {
		var cell int
		cell, parts[i] = locate(v, GridSide)
		at += cell * steps[i]
	}
	for _, i := range [...]int{0, 1, 0} {
		if parts[i] < parts[i+1] {
			parts[i], parts[i+1], steps[i], steps[i+1] = parts[i+1], parts[i], steps[i+1], steps[i]
		}
	}
	sum := c.Grid[at]
	for i, step := range steps {
		sum += parts[i] * (c.Grid[at+step] - c.Grid[at])
		at += step
	}
	return sum
}

// locate returns the entry of a table at or before v, and how far v is on to the next. NaN counts as 0.
func locate(v float32, length int) (cell int, part float32) {
	if !(v > 0) {
		return 0, 0
	}
	place := min(v, 1) * float32(length-1)
	cell = min(int(place), length-2)
	return cell, place - float32(cell)
}
