package phrase

import (
	"strings"
	"unicode/utf8"
)

// Wrap breaks text at its spaces into lines of at most width characters. A longer
// word has a line of its own.
func Wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
