// Package phrase words the parts of messages that several packages share.
package phrase

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote shows a part of a file in a message.
func Quote(text string) string {
	const limit = 60
	if utf8.RuneCountInString(text) > limit {
		text = fmt.Sprintf("%.*s…", limit, text)
	}
	return strconv.Quote(text)
}

// Shape writes the sides of an array, as in "3 × 4", to go before its type.
func Shape(shape []int) string {
	if len(shape) == 0 {
		return "a single"
	}
	return Join(shape, " × ")
}

// Join writes numbers with a separator between them.
func Join(values []int, separator string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = strconv.Itoa(v)
	}
	return strings.Join(texts, separator)
}
