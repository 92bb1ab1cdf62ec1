package fuse

import (
	"fmt"
	"strings"
)

const indentation = "    "

// code collects indented lines of OpenCL C.
type code struct {
	lines []string
	depth int
}

func (c *code) line(format string, args ...any) {
	c.lines = append(c.lines, strings.Repeat(indentation, c.depth)+fmt.Sprintf(format, args...))
}

// block writes head, and what body writes in braces after it.
func (c *code) block(head string, body func()) {
	c.line("%s", strings.TrimSpace(head+" {"))
	c.depth++
	body()
	c.depth--
	c.line("}")
}

func (c *code) define(name string, value int, meaning string) {
	c.line("#define %s %d // %s", name, value, meaning)
}

func (c *code) String() string { return strings.Join(c.lines, "\n") + "\n" }

// fillGaps replaces each line of skeleton that reads /* NAME */ by the code of
// that name, indented as the line was.
func fillGaps(skeleton string, gaps map[string]*code) string {
	var out strings.Builder
	for line := range strings.Lines(skeleton) {
		indent, rest, _ := strings.Cut(line, "/* ")
		name, _, _ := strings.Cut(rest, " */")
		gap, isGap := gaps[name]
		if !isGap {
			out.WriteString(line)
			continue
		}
		for _, filling := range gap.lines {
			out.WriteString(strings.TrimRight(indent+filling, " ") + "\n")
		}
	}
	return out.String()
}
