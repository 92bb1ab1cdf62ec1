package record

import (
	"regexp"
	"slices"
	"strings"
)

// A Call is one use of the clkit command.
type Call struct {
	Args          []string // without the program's name
	Input, Output string   // the files after < and >
}

// A Line is a line of a shell script that calls clkit.
type Line struct {
	Piece
	Calls []Call
	// Alone says that the line is only its calls, each piped into the next.
	Alone bool
}

var (
	word = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"|<>;&()])+|&&|[|<>;&()]`)
	// firstArgument tells a call from a name, as in "docker build -t clkit ."
	firstArgument = regexp.MustCompile(`^[a-zA-Z-]`)
	quotes        = strings.NewReplacer(`'`, "", `"`, "")
	respell       = strings.NewReplacer("go run ./cmd/clkit ", "clkit ", `"$(`, "(", `\|`, "|")
)

// Lines returns the lines of a piece that call clkit.
func (p Piece) Lines() (lines []Line) {
	continued := ""
	for i, text := range strings.Split(p.Text, "\n") {
		if start, more := strings.CutSuffix(text, `\`); more {
			continued += start
			continue
		}
		line := parseLine(Piece{p.Path, p.Line + i, strings.TrimSpace(continued + text)})
		if continued = ""; len(line.Calls) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func parseLine(p Piece) Line {
	words := word.FindAllString(respell.Replace(p.Text), -1)
	if i := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); i >= 0 {
		words = words[:i]
	}
	line := Line{Piece: p, Alone: true}
	var call *Call
	for i := 0; i < len(words); i++ {
		switch w := words[i]; {
		case w == "clkit" && i+1 < len(words) && firstArgument.MatchString(words[i+1]):
			line.Alone = line.Alone && call == nil
			line.Calls = append(line.Calls, Call{})
			call = &line.Calls[len(line.Calls)-1]
		case w == "|":
			call = nil
		case call == nil || slices.Contains([]string{";", "&", "&&", "(", ")", ":::"}, w):
			call, line.Alone = nil, false
		case w == "<" && i+1 < len(words):
			i++
			call.Input = words[i]
		case w == ">" && i+1 < len(words):
			i++
			call.Output = words[i]
		default:
			call.Args = append(call.Args, quotes.Replace(w))
		}
	}
	return line
}
