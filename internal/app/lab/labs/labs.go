// Package labs holds the labs. Each is NAME.go with its experiments, .cl files
// with its kernels, and NAME.md with its explanation.
package labs

import (
	"embed"

	"github.com/clkit-go/clkit/internal/app/lab"
)

//go:embed *.cl *.md
var sources embed.FS

// All returns the labs, in the order in which they are best taken.
func All() []lab.Lab {
	all := []lab.Lab{
		bandwidthLab, addLab, reverseLab, transposeLab, heatLab, dotLab, sortLab, matmulLab,
		memoryLab, layoutLab, divergenceLab, atomicsLab, streamsLab, precisionLab, filtersLab, terrainLab,
	}
	for i := range all {
		all[i].Sources = sources
	}
	return all
}
