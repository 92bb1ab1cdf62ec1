// Package arraytext lays an array out for people to read, as NumPy's print does.
package arraytext

import (
	"reflect"
	"strings"
)

// NumPy's default print options.
const (
	threshold = 1000 // an array with more elements is summarised
	edgeItems = 3    // the elements at each end of an axis in a summary
	lineWidth = 75
	precision = 8 // digits after the point, at most
)

// Format returns the text of an array whose values are a slice in row-major order.
func Format(shape []int, values any) string {
	all := reflect.ValueOf(values)
	switch {
	case all.Len() == 0:
		return "[]"
	case len(shape) == 0:
		return scalar(all.Index(0))
	}
	l := layout{shape: shape, summary: all.Len() > threshold}
	var shown []reflect.Value
	for _, place := range l.places() {
		shown = append(shown, all.Index(place))
	}
	l.cells = cells(shown)
	return l.block(0)
}

type layout struct {
	shape   []int
	summary bool
	cells   []string // those that are yet to be placed
}

// gap stands among an axis's indices for those that a summary leaves out.
const gap = -1

func (l *layout) indices(axis int) (indices []int) {
	for i, n := 0, l.shape[axis]; i < n; i++ {
		if l.summary && i == edgeItems && n > 2*edgeItems {
			indices, i = append(indices, gap), n-edgeItems
		}
		indices = append(indices, i)
	}
	return indices
}

// places returns where the elements that are shown lie among the values.
func (l *layout) places() []int {
	places := []int{0}
	for axis, side := range l.shape {
		var inner []int
		for _, outer := range places {
			for _, i := range l.indices(axis) {
				if i != gap {
					inner = append(inner, outer*side+i)
				}
			}
		}
		places = inner
	}
	return places
}

// block returns the next part of the array that has the axes from this one on.
func (l *layout) block(axis int) string {
	if axis == len(l.shape) {
		cell := l.cells[0]
		l.cells = l.cells[1:]
		return cell
	}
	var parts []string
	for _, i := range l.indices(axis) {
		if i == gap {
			parts = append(parts, "...")
		} else {
			parts = append(parts, l.block(axis+1))
		}
	}
	indent, breaks := strings.Repeat(" ", axis+1), len(l.shape)-1-axis
	if breaks == 0 {
		parts, breaks = wrap(parts, lineWidth-2*len(indent)), 1 // the brackets stand on both sides
	}
	return "[" + strings.Join(parts, strings.Repeat("\n", breaks)+indent) + "]"
}

// wrap fills lines with words.
func wrap(words []string, width int) []string {
	lines := []string{words[0]}
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+1+len(word) <= width {
			*last += " " + word
		} else {
			*last = strings.TrimRight(*last, " ")
			lines = append(lines, word)
		}
	}
	return lines
}
