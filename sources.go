// Package clkit exports nothing. The library is the packages below it: cl for
// OpenCL itself, kernels for arrays, imageops, pipeline and imageio for images,
// and terrain.
package clkit

import (
	"embed"

	"github.com/clkit-go/clkit/internal/libsource"
)

//go:embed kernels/*.cl terrain/*.cl
var sources embed.FS

func init() { libsource.Files = sources }
