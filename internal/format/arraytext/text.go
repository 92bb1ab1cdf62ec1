// Package arraytext lays an array out for people to read, as NumPy's print does.
package arraytext

import (
	"fmt"
	"reflect"
	"slices"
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
	shown := reflect.Zero(all.Type())
	for _, place := range Places(shape) {
		shown = reflect.Append(shown, all.Index(place))
	}
	return FormatShown(shape, shown.Interface(), "")
}

// FormatShown is [Format] for a slice of only the elements at [Places]. A verb of package fmt,
// such as "%.2f", writes each of them, and "" writes them as NumPy does.
func FormatShown(shape []int, shown any, verb string) string {
	var elements []reflect.Value
	for _, v := range reflect.ValueOf(shown).Seq2() {
		elements = append(elements, v)
	}
	l := newLayout(shape)
	switch {
	case len(elements) == 0:
		return "[]"
	case verb != "":
		l.cells = aligned(elements, 0, func(v reflect.Value) string { return fmt.Sprintf(verb, v) })
	case len(shape) == 0:
		return scalar(elements[0])
	default:
		l.cells = cells(elements)
	}
	return l.block(0)
}

type layout struct {
	shape   []int
	summary bool
	cells   []string // those that are yet to be placed
}

func newLayout(shape []int) *layout {
	size := 1
	for _, side := range shape {
		size *= side
	}
	return &layout{shape: shape, summary: size > threshold}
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

// Places returns where the elements that are shown lie, counted row by row.
func Places(shape []int) []int {
	if slices.Contains(shape, 0) {
		return nil
	}
	l, places := newLayout(shape), []int{0}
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
