package inspect

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Source is a file with the files that it includes put in place. Drivers differ on
// -I, and some cache a program without a look at its headers.
type Source struct {
	Text  string
	Lines map[string][]string // of each file, by its name in messages

	folders []string
}

var (
	includeLine     = regexp.MustCompile(`^\s*#\s*include\s*["<]([^">]+)[">]`)
	onceLine        = regexp.MustCompile(`^\s*#\s*pragma\s+once\b`)
	conditionalEnd  = regexp.MustCompile(`^\s*#\s*(else|elif|endif)\b`)
	commentOrString = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
	folderFlag      = regexp.MustCompile(`(?:^|\s)-I\s*(?:"([^"]+)"|(\S+))`)
)

// WithoutComments turns comments into spaces, so that all else stays where it is.
func WithoutComments(text string) string {
	return commentOrString.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] != '/' {
			return found
		}
		blank := []byte(found)
		for i, c := range blank {
			if c != '\n' {
				blank[i] = ' '
			}
		}
		return string(blank)
	})
}

// Folders returns those that a compiler's flags name with -I.
func Folders(flags string) (folders []string) {
	for _, found := range folderFlag.FindAllStringSubmatch(flags, -1) {
		folders = append(folders, found[1]+found[2])
	}
	return folders
}

// ReadSource reads a file. A header is looked for beside the file that includes it,
// beside the first file, and then in folders.
func ReadSource(path string, folders []string) (*Source, error) {
	content, err := readBounded(path)
	if err != nil {
		return nil, err
	}
	return newSource(path, content, folders)
}

func newSource(path, content string, folders []string) (*Source, error) {
	s := &Source{Lines: map[string][]string{}, folders: folders}
	var text strings.Builder
	err := s.expand(&text, content, []string{path})
	s.Text = text.String()
	return s, err
}

// readBounded keeps a wrong file, such as a device or a video, from the compiler.
func readBounded(path string) (string, error) {
	const largest = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largest+1))
	if len(content) > largest {
		return "", fmt.Errorf("%s is past the limit of %d MiB for a file of source", path, largest>>20)
	}
	return string(content), err
}

// expand writes the content of the last file of a chain in which each includes the next.
func (s *Source) expand(out *strings.Builder, content string, chain []string) error {
	path := chain[len(chain)-1]
	text := strings.ReplaceAll(strings.TrimPrefix(content, "\uFEFF"), "\r\n", "\n")
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%s is not text: OpenCL C source is ASCII or UTF-8", path)
	}
	s.Lines[path] = strings.Split(text, "\n")
	code, shifted := strings.Split(WithoutComments(text), "\n"), false
	if len(chain) > 1 && slices.ContainsFunc(code, onceLine.MatchString) {
		fmt.Fprintf(out, "#ifndef CLKIT_ONCE_%[1]X\n#define CLKIT_ONCE_%[1]X\n", path)
		defer out.WriteString("#endif\n")
	}
	if len(chain) > 1 {
		writeLineDirective(out, path, 1)
	}
	for i, line := range s.Lines[path] {
		if header := s.findHeader(line, chain); header != "" && includeLine.MatchString(code[i]) {
			if err := s.include(out, header, chain); err != nil {
				return err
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

func (s *Source) include(out *strings.Builder, header string, chain []string) error {
	if slices.Contains(chain, header) { // it has a guard, which would leave nothing of it
		return nil
	}
	content, err := readBounded(header)
	if err != nil {
		return err
	}
	return s.expand(out, content, append(slices.Clip(chain), header))
}

// findHeader returns the file that a line includes. One that is not there is left
// for the compiler to report.
func (s *Source) findHeader(line string, chain []string) string {
	found := includeLine.FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	for _, folder := range append([]string{filepath.Dir(chain[len(chain)-1]), filepath.Dir(chain[0])}, s.folders...) {
		path := found[1]
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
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
