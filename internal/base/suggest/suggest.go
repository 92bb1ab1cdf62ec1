// Package suggest finds the name that a user probably meant.
package suggest

import (
	"slices"
	"strings"

	"github.com/xrash/smetrics"
)

// Nearest returns the name most like word, or "" if none is near. A name is near if one
// slip of the keys makes word of it, or two in a long one, or if one begins the other.
func Nearest(word string, names []string) string {
	const longestWord, longName, shortestStart = 64, 7, 4
	if word == "" || len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, fewest := "", longestWord
	for _, name := range names {
		slips := smetrics.WagnerFischer(word, name, 1, 1, 1)
		if slips == 2 && slices.Equal(letters(word), letters(name)) {
			slips = 1 // two letters have changed places
		}
		shorter := min(len(word), len(name))
		isNear := slips <= 1+len(name)/longName && slips < shorter || shorter >= shortestStart && word[:shorter] == name[:shorter]
		if isNear && slips < fewest {
			best, fewest = name, slips
		}
	}
	return best
}

func letters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
