package userkernel

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// source is a kernel's file with the files that it includes put in place. Drivers
// differ on -I, and some cache a program without a look at its headers.
type source struct {
	text  string
	lines map[string][]string // of each file, by its name in messages
}

var (
	includeLine     = regexp.MustCompile(`^\s*#\s*include\s*["<]([^">]+)[">]`)
	onceLine        = regexp.MustCompile(`^\s*#\s*pragma\s+once\b`)
	conditionalEnd  = regexp.MustCompile(`^\s*#\s*(else|elif|endif)\b`)
	commentOrString = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
)

// withoutComments blanks comments, and keeps the lines where they are.
func withoutComments(text string) string {
	return commentOrString.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] != '/' {
			return found
		}
		return " " + strings.Repeat("\n", strings.Count(found, "\n"))
	})
}

func readSource(path string) (*source, error) {
	s := &source{lines: map[string][]string{}}
	var text strings.Builder
	err := s.expand(&text, []string{path})
	s.text = text.String()
	return s, err
}

// readBounded keeps a wrong file, such as a device or a video, from the compiler.
func readBounded(path string) ([]byte, error) {
	const largest = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largest+1))
	if len(content) > largest {
		return nil, fmt.Errorf("%s is past the limit of %d MiB for a file of source", path, largest>>20)
	}
	return content, err
}

// expand writes the last file of a chain in which each includes the next.
func (s *source) expand(out *strings.Builder, chain []string) error {
	path := chain[len(chain)-1]
	content, err := readBounded(path)
	if err != nil {
		return err
	}
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%s is not text: OpenCL C source is ASCII or UTF-8", path)
	}
	s.lines[path] = strings.Split(text, "\n")
	code, shifted := strings.Split(withoutComments(text), "\n"), false
	if len(chain) > 1 && slices.ContainsFunc(code, onceLine.MatchString) {
		fmt.Fprintf(out, "#ifndef CLKIT_ONCE_%[1]X\n#define CLKIT_ONCE_%[1]X\n", path)
		defer out.WriteString("#endif\n")
	}
	if len(chain) > 1 {
		writeLineDirective(out, path, 1)
	}
	for i, line := range s.lines[path] {
		if header := findHeader(line, chain); header != "" && includeLine.MatchString(code[i]) {
			// A file that is already in the chain has a guard, which would leave nothing of it.
			if !slices.Contains(chain, header) {
				if err := s.expand(out, append(slices.Clip(chain), header)); err != nil {
					return err
				}
			}
			writeLineDirective(out, path, i+1)
			line, shifted = includeLine.ReplaceAllString(line, ""), true
		}
		out.WriteString(onceLine.ReplaceAllString(line, "") + "\n")
		// The last directive may have been in a part that was skipped.
		if shifted && conditionalEnd.MatchString(code[i]) && !strings.HasSuffix(line, `\`) {
			writeLineDirective(out, path, i+2)
		}
	}
	return nil
}

// findHeader returns the file that a line includes, from beside the line's own
// file or the kernel's. One that is not there is left for the compiler to report.
func findHeader(line string, chain []string) string {
	found := includeLine.FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	for _, beside := range []string{chain[len(chain)-1], chain[0]} {
		path := found[1]
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(beside), path)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

func writeLineDirective(out *strings.Builder, path string, line int) {
	fmt.Fprintf(out, "#line %d \"%s\"\n", line, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
}

// code returns the text without its comments.
func (s *source) code() string { return withoutComments(s.text) }

// A Place is a line of source.
type Place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Source string `json:"source,omitempty"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// quote shows the line under a message.
func (p Place) quote() string { return fmt.Sprintf("%5d | %s", p.Line, p.Source) }

// place finds a line. Compilers may tidy a file's name, or make it absolute.
func (s *source) place(file string, line int) Place {
	absolute, _ := filepath.Abs(file)
	for name, lines := range s.lines {
		if known, _ := filepath.Abs(name); known == absolute && line >= 1 && line <= len(lines) {
			return Place{name, line, strings.TrimRight(lines[line-1], " \t")}
		}
	}
	return Place{File: file, Line: line}
}
