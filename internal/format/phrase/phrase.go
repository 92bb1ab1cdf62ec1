// Package phrase words the parts of messages that all readers of arrays share.
package phrase

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote shows a part of a file in a message.
func Quote(text string) string {
	const limit = 60
	if utf8.RuneCountInString(text) > limit {
		text = string([]rune(text)[:limit]) + "…"
	}
	return strconv.Quote(text)
}

// Shape writes the sides of an array, as in "3 × 4", to go before its type.
func Shape(shape []int) string {
	if len(shape) == 0 {
		return "a single"
	}
	sides := make([]string, len(shape))
	for i, side := range shape {
		sides[i] = strconv.Itoa(side)
	}
	return strings.Join(sides, " × ")
}
