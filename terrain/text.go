package terrain

import (
	"embed"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("terrain", kernelFiles) }
