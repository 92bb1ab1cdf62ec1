package cli

import (
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
)

// describeOutput describes the file that was written, which may hold other
// channels than the chain gave: the encoder has warned of any loss.
func (t *fileTask) describeOutput(shape imageops.Shape, pages int) fileEntry {
	extension, colours := strings.ToLower(t.extension), shape.Channels
	if shape.HasAlpha() {
		colours--
	}
	switch {
	case extension == ".pgm", extension == ".pbm":
		shape.Channels = 1
	case extension == ".ppm":
		shape.Channels = 3
	case extension == ".pnm", t.format == imageio.JPEG, t.format == imageio.PFM:
		shape.Channels = colours
	case t.format == imageio.BMP && shape.HasAlpha():
		shape.Channels = 4
	}
	entry := describeFile(t.out, t.format, shape, pages)
	entry.NoAlpha = t.report.Input.NoAlpha && (t.format == imageio.TIFF || t.format == imageio.NPY)
	if extension == ".pbm" {
		entry.Depth = blackAndWhite
	}
	return entry
}

// blackAndWhite is the depth of a file with one bit a pixel.
const blackAndWhite = "1"
