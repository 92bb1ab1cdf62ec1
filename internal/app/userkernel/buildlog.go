package userkernel

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// diagnostic matches a compiler's message. PoCL puts the severity before the
// place, where others put it after, and adds where a macro was spelt.
var diagnostic = regexp.MustCompile(`^(?:((?:fatal )?error|warning|note): )?(.+?):(\d+):\d+(?: <Spelling=.*?>)?: (?:((?:fatal )?error|warning|note): )?(.*)$`)

// excerpt matches what a compiler adds to its messages: carets, and counts.
var excerpt = regexp.MustCompile(`^[\s~^|]*$|^\d+ (error|warning)s?.* generated\.$|^In file included from|failed to build the program`)

// tidyLog gives every driver's messages one form: FILE:LINE: SEVERITY: TEXT, over
// the line itself. If it knows none of them as an error, it drops nothing else.
func (s *source) tidyLog(log string) string {
	var known, all []string
	placedError := false
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, "\r\n\x00 ")
		found := diagnostic.FindStringSubmatch(line)
		if found == nil || found[1]+found[4] == "" {
			if !excerpt.MatchString(line) {
				all = append(all, line)
			}
			continue
		}
		number, _ := strconv.Atoi(found[3])
		place, severity := s.place(found[2], number), strings.TrimPrefix(found[1]+found[4], "fatal ")
		message := fmt.Sprintf("%v: %s: %s", place, severity, found[5])
		if place.Source != "" {
			message += "\n" + place.quote()
		} else if severity == "note" {
			continue // about the driver's own header, such as each overload that did not match
		}
		known, all = append(known, message), append(all, message)
		placedError = placedError || severity == "error"
	}
	if placedError {
		all = known
	}
	return strings.Join(all, "\n")
}

// warnings returns the compiler's warnings about the user's own files.
func (s *source) warnings(log string) (messages []string) {
	for line := range strings.Lines(log) {
		if found := diagnostic.FindStringSubmatch(strings.TrimSpace(line)); found != nil && found[1]+found[4] == "warning" {
			number, _ := strconv.Atoi(found[3])
			if place := s.place(found[2], number); place.Source != "" {
				messages = append(messages, fmt.Sprintf("%v: %s", place, found[5]))
			}
		}
	}
	return messages
}
