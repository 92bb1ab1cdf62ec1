// Package kerneltext holds the kernels that have tunable settings, so that
// winners stored for other kernels can be told from those for this build's.
package kerneltext

import "embed"

// Files is set by the module's root package: only one above the kernels'
// folders can embed them all. The linker keeps one copy of each file.
var Files embed.FS
