package stack

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
)

// HoldsRow reports whether other programs, such as ffmpeg, read pictures of a format that follow one another.
func HoldsRow(format imageio.Format) bool {
	return slices.Contains([]imageio.Format{imageio.PNG, imageio.JPEG, imageio.BMP, imageio.PNM, imageio.PFM}, format)
}

// checkArray refuses pages that do not make one array, if that is the output.
func (p *plan) checkArray() error {
	first := p.outputs[0].Layout()
	i := slices.IndexFunc(p.outputs, func(s imageops.Shape) bool { return s.Layout() != first })
	if i < 0 || p.Format != imageio.NPY {
		return nil
	}
	return fmt.Errorf("%w: an array needs pages of one shape, but page 1 is %v and page %d is %v: write TIFF", imageops.ErrShape, first, i+1, p.outputs[i].Layout())
}
