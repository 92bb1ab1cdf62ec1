package kernels

import (
	"embed"
	"fmt"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("kernels", kernelFiles) }

// programOf returns the program that is made of these files, after the macros that all
// kernels share. It is called as the last of them.
func programOf(files ...string) launch.Program {
	source := border.ForArrays.Macros() + sourcePart("dialect.cl", kerneltext.Dialect)
	for _, file := range files {
		text, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		source += sourcePart(file, string(text))
	}
	return launch.Program{File: files[len(files)-1], Source: source}
}

// sourcePart marks a part of a program, so that the compiler's messages name its file.
func sourcePart(file, text string) string { return fmt.Sprintf("#line 1 %q\n%s\n", file, text) }
