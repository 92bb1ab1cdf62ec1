package userkernel

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// source is a kernel's file with its headers.
type source struct{ *inspect.Source }

func readSource(path string, folders []string) (*source, error) {
	s, err := inspect.ReadSource(path, folders)
	return &source{s}, err
}

// code returns the text without its comments.
func (s *source) code() string { return inspect.WithoutComments(s.Text) }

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
	for name, lines := range s.Lines {
		if known, _ := filepath.Abs(name); known == absolute && line >= 1 && line <= len(lines) {
			return Place{name, line, strings.TrimRight(lines[line-1], " \t")}
		}
	}
	return Place{File: file, Line: line}
}
