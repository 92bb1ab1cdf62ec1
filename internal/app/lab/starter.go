package lab

import (
	_ "embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Starter describes the kernel that students begin with.
type Starter struct {
	Kernel   string   // the naive kernel, in the lab's Files
	With     []string // the functions and macros there that it needs
	Contract string   // what it must compute, and what it may assume
	Items    string   // what it is launched over, such as "n" or "cols × rows"
	Group    Size
}

// studentKernel is the name that the starter's kernel is given.
const studentKernel = "mine"

//go:embed starter.cl.txt
var starterHeader string

// StarterSource returns the file that a student begins with.
func (l Lab) StarterSource() (string, error) {
	starter := l.Starter
	if starter == nil {
		return "", fmt.Errorf("the lab %s has no kernel to improve", l.Name)
	}
	var source string
	for _, file := range l.Files {
		text, err := fs.ReadFile(l.Sources, file)
		if err != nil {
			return "", err
		}
		source += strings.ReplaceAll(string(text), "\r\n", "\n") + "\n"
	}
	parts := []string{starter.header(l.Name)}
	for _, name := range append(slices.Clip(starter.With), starter.Kernel) {
		part, found := definition(source, name)
		if !found {
			return "", fmt.Errorf("the lab %s does not define %s", l.Name, name)
		}
		parts = append(parts, part)
	}
	kernelName := regexp.MustCompile(`\bvoid(\s+)` + regexp.QuoteMeta(starter.Kernel) + `\b`)
	return kernelName.ReplaceAllString(strings.Join(parts, "\n"), "void${1}"+studentKernel), nil
}

func (s *Starter) header(lab string) string {
	launch := fmt.Sprintf("#define GROUP_X %d\n#define PER_ITEM_X 1\n", s.Group[0])
	if s.Group[1] != 0 {
		launch = fmt.Sprintf("#define GROUP_X %d\n#define GROUP_Y %d\n#define PER_ITEM_X 1\n#define PER_ITEM_Y 1\n", s.Group[0], s.Group[1])
	}
	return strings.NewReplacer("{lab}", lab, "{contract}", comment(s.Contract), "{items}", s.Items, "{launch}", launch).Replace(starterHeader)
}

// comment breaks text into indented lines of a comment.
func comment(text string) string {
	const start, limit = "//   ", 80
	return start + strings.Join(phrase.Wrap(text, limit-len(start)), "\n"+start)
}

// definition cuts a macro or a function out of the source, with the comment and
// the attributes above it. A function ends with its line, or with a brace at the margin.
func definition(source, name string) (text string, found bool) {
	name = regexp.QuoteMeta(name)
	const above = `(?m)^(?:(?://|__kernel\b|__attribute__)[^{}\n]*\n|//.*\n)*`
	macro := `#define ` + name + `\b(?:.*\\\n)*.*\n`
	function := `\w[^\n;{}=]*\b` + name + `\([^;{]*\{(?:.*\}\n|(?s:.*?)\n\}\n)`
	text = regexp.MustCompile(above + `(?:` + macro + `|` + function + `)`).FindString(source)
	return text, text != ""
}
