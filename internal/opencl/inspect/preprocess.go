package inspect

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

//go:embed preprocess.cl
var preprocessSource string

var (
	directive = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	// These say nothing of macros, and some cannot stand inside an expression.
	idleDirective = regexp.MustCompile(`^[ \t]*#[ \t]*(pragma|include|line|warning)\b`)
	assignment    = regexp.MustCompile(`[^=!<>]=[^=]`)
)

// A macro's argument must have its parentheses in pairs, so these stand in for lone ones.
const loneOpen, loneClose = "clkit_open", "clkit_close"

// whole returns the program with its headers in place, its continued lines joined, and no comments.
func (p Program) whole() (string, error) {
	s, err := newSource("program", p.Source, Folders(p.Flags))
	joined := strings.ReplaceAll(s.Text, "\\\n", "")
	return commentOrString.ReplaceAllStringFunc(joined, func(found string) string {
		if found[0] == '/' {
			return " "
		}
		return found
	}), err
}

// preprocess has the device expand text, after edit has seen each stretch of code between directives.
func (p Program) preprocess(text string, edit func(code string) string) (tokens, error) {
	var body strings.Builder
	fmt.Fprintf(&body, "#define CLKIT_OUTPUT_BYTES %d\n", OutputBytes)
	directives := append(directive.FindAllString(text, -1), "")
	for i, code := range directive.Split(text+"\n", -1) {
		if strings.TrimSpace(code) != "" {
			fmt.Fprintf(&body, "CLKIT_TEXT((%s))\n", pairParentheses(edit(code)))
		}
		if !idleDirective.MatchString(directives[i]) {
			body.WriteString(directives[i] + "\n")
		}
	}
	out, err := p.Run(strings.Replace(preprocessSource, "// The program.\n", body.String(), 1))
	if err != nil {
		return nil, err
	}
	expanded, _, isWhole := bytes.Cut(out, []byte{0})
	if !isWhole {
		return nil, fmt.Errorf("its macros expand past the limit of %d bytes", OutputBytes)
	}
	var all tokens
	for line := range strings.Lines(strings.NewReplacer(loneOpen, "(", loneClose, ")").Replace(string(expanded))) {
		all = append(all, tokenize(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "("), ")"))...)
	}
	return all, nil
}

// pairs returns the place of each bracket's partner in code, or -1 if it has none.
func pairs(code string, open, closing byte) map[int]int {
	code = commentOrString.ReplaceAllStringFunc(code, func(literal string) string { return strings.Repeat(" ", len(literal)) })
	partners, unclosed := map[int]int{}, []int{}
	for i, c := range []byte(code) {
		switch last := len(unclosed) - 1; {
		case c == open:
			partners[i], unclosed = -1, append(unclosed, i)
		case c == closing && last < 0:
			partners[i] = -1
		case c == closing:
			partners[i], partners[unclosed[last]], unclosed = unclosed[last], i, unclosed[:last]
		}
	}
	return partners
}

func pairParentheses(code string) string {
	var paired strings.Builder
	partners := pairs(code, '(', ')')
	for i, c := range []byte(code) {
		switch {
		case partners[i] >= 0:
			paired.WriteByte(c)
		case c == '(':
			paired.WriteString(" " + loneOpen + " ")
		default:
			paired.WriteString(" " + loneClose + " ")
		}
	}
	return paired.String()
}

// withoutBodies empties the braces that cannot be a struct's: those of a table, and
// those around an assignment. The text must fit in constant memory, often 64 KiB.
func withoutBodies(code string) string {
	var kept strings.Builder
	partners := pairs(code, '{', '}')
	for i := 0; i < len(code); i++ {
		kept.WriteByte(code[i])
		if end := partners[i]; end > i {
			isTable := strings.HasSuffix(strings.TrimSpace(code[:i]), "=")
			if inside := code[i:end]; isTable || assignment.MatchString(inside) && !strings.Contains(inside, "enum") {
				i = end - 1
			}
		}
	}
	return kept.String()
}
