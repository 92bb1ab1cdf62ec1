package stack

import (
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/pipeline"
)

// Strip is [Carry] for only what decides how the picture looks.
func Strip(in *imageio.Reader, p *pipeline.Pipeline, _ imageio.Format, warn func(string)) (imageio.Metadata, error) {
	change, err := changeBy(p, in.Shape())
	if err != nil {
		return imageio.Metadata{}, err
	}
	return carryResolution(in.Metadata().Stripped(), "", change, once(warn)), nil
}
