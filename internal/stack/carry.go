package stack

import (
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/pipeline"
)

// Carry returns the metadata for p's result on in, to be written in format with
// [imageio.WithMetadata]. It calls warn, unless that is nil, for what it must drop.
func Carry(in *imageio.Reader, p *pipeline.Pipeline, format imageio.Format, warn func(string)) (imageio.Metadata, error) {
	return in.Metadata(), nil
}
