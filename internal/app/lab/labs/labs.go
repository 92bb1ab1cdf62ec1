// Package labs holds the labs. Each is NAME.go with its experiments, .cl files
// with its kernels, and NAME.md with its explanation.
package labs

import (
	"cmp"
	"embed"
	"slices"

	"github.com/clkit-go/clkit/internal/app/lab"
)

//go:embed *.cl *.md
var sources embed.FS

// order is that in which the labs are best taken.
var order = []string{
	"bandwidth", "add", "reverse", "transpose", "heat", "dot", "sort", "matmul",
	"memory", "layout", "divergence", "atomics", "streams", "precision", "filters", "terrain",
}

var registered []lab.Lab

// register is called by each lab's init.
func register(l lab.Lab) {
	l.Sources = sources
	registered = append(registered, l)
}

// All returns the labs, in the order in which they are best taken.
func All() []lab.Lab {
	return slices.SortedStableFunc(slices.Values(registered), func(a, b lab.Lab) int {
		return cmp.Compare(slices.Index(order, a.Name), slices.Index(order, b.Name))
	})
}
