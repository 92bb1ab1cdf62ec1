package driver

import (
	"regexp"
	"strings"
)

// optionWord matches one word of a compiler's options. Quotes keep spaces in it.
var optionWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

// spellOptions returns a compiler's options in the one spelling that Apple's takes,
// as all others do: with one space between words, and with one after -I.
func spellOptions(options string) string {
	words := optionWord.FindAllString(options, -1)
	for i, word := range words {
		if folder, found := strings.CutPrefix(word, "-I"); found && folder != "" {
			words[i] = "-I " + folder
		}
	}
	return strings.Join(words, " ")
}
