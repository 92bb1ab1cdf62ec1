// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/xrash/smetrics"
)

// Nearest returns the name most like word, or "" if none is close.
func Nearest(word string, names []string) string {
	const longestWord = 64
	if word == "" || len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, bestScore := "", 0.72
	for _, name := range names {
		// Jaro-Winkler forgives swapped letters and favours a common start.
		if score := smetrics.JaroWinkler(word, name, 0.7, 4); score > bestScore {
			best, bestScore = name, score
		}
	}
	return best
}
