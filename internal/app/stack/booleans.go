package stack

import (
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/pipeline"
)

// TrueIsBlack reports whether a file is an array of booleans as tifffile saves one: with one bit
// a pixel, uncompressed and white-is-zero.
func TrueIsBlack(file *imageio.Reader) bool {
	m := file.Metadata()
	return m.Packing.WhiteIsZero && m.Packing.Uncompressed && describe.IsShaped(m.Description)
}

// WarnOfBlackObjects warns if p would take the false cells of such an array for the objects.
func WarnOfBlackObjects(file *imageio.Reader, p *pipeline.Pipeline, warn func(string)) {
	inverts := slices.ContainsFunc(p.Steps(), func(step pipeline.Step) bool { return step.Stage == "invert" })
	if TrueIsBlack(file) && findsObjects(p) && !inverts {
		warn("tifffile saves True as black, which is the background here; begin the chain with invert if the objects are True")
	}
}
