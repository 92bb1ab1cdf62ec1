package kernels

import (
	"embed"
	"fmt"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("kernels", kernelFiles) }

// sourceOf returns the program that is made of these files.
func sourceOf(files ...string) string {
	source := sourcePart("dialect.cl", kerneltext.Dialect)
	for _, file := range files {
		text, _ := kernelFiles.ReadFile(file) // embedded, so it is there
		source += sourcePart(file, string(text))
	}
	return source
}

// sourcePart marks a part of a program, so that the compiler's messages name its file.
func sourcePart(file, text string) string { return fmt.Sprintf("#line 1 %q\n%s\n", file, text) }
