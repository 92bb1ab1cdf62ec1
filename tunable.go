package clkit

import (
	"embed"

	"github.com/clkit-go/clkit/internal/schedule/kerneltext"
)

//go:embed kernels/*.cl terrain/*.cl internal/fuse/*.cl internal/rankcl/*.cl
var tunable embed.FS

func init() { kerneltext.Files = tunable }
