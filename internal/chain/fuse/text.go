package fuse

import (
	"embed"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/chain/fuse", kernelFiles) }
