package stack

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/pipeline"
)

// Where two or four channels are dyes, each goes through the pipeline as a grey picture,
// and so gets levels of its own.

// Apart reports whether a page's channels are filtered one at a time. A chain that picks one gets them all.
func Apart(page *imageio.Reader, p *pipeline.Pipeline) bool {
	return HasDyes(page) && !picksChannel(page, p)
}

// HasDyes reports whether a page has two or four channels that are grey pictures of their own.
func HasDyes(page *imageio.Reader) bool { return page.Shape().NoAlpha && page.Metadata().NoAlpha }

// Filtered returns the shape of the pictures that a pipeline is given for a page.
func Filtered(page *imageio.Reader, p *pipeline.Pipeline) imageops.Shape {
	if Apart(page, p) {
		return grey(page.Shape())
	}
	return page.Shape()
}

// Joined returns the shape of a page's result, given that of the pipeline's for what is [Filtered].
func Joined(result imageops.Shape, page *imageio.Reader, p *pipeline.Pipeline) imageops.Shape {
	if Apart(page, p) {
		return joined(result, page.Shape().Channels)
	}
	return result
}

func joined(result imageops.Shape, channels int) imageops.Shape {
	result.Channels, result.NoAlpha, result.Labels = channels, true, false // labels have one channel
	return result
}

// InDepth gives a page's shape the slices and the spacing of the whole that it is part of.
func InDepth(page, whole imageops.Shape) imageops.Shape {
	page.Slices, page.Spacing = whole.Slices, whole.Spacing
	return page
}

func grey(shape imageops.Shape) imageops.Shape {
	shape.Channels, shape.NoAlpha = 1, false
	return shape
}

// changeApart is [changeBy] for a page whose channels are filtered one at a time.
func changeApart(p *pipeline.Pipeline, in imageops.Shape) (describe.Change, error) {
	change, err := changeBy(p, grey(in))
	if err == nil && change.To.Channels != 1 {
		err = fmt.Errorf("%w: the file's %d channels are filtered as grey pictures, and the chain makes colour of one", imageops.ErrShape, in.Channels)
	}
	change.From, change.To = joined(change.From, in.Channels), joined(change.To, in.Channels)
	return change, err
}

// allChannels stands for a channel's number where a page is filtered whole.
const allChannels = -1

// part returns the page, or one of its channels in memory that the next call reuses.
func (s *slot) part(channel int) *imageops.Image {
	if channel == allChannels {
		return &s.in
	}
	reshape(&s.greyIn, grey(s.in.Shape))
	CopyChannel(&s.greyIn, 0, &s.in, channel)
	return &s.greyIn
}

// CopyChannel copies one channel of an image into one of another with the same size and depth.
func CopyChannel(dst *imageops.Image, to int, src *imageops.Image, from int) {
	size := src.Depth.Size()
	for pixel := range src.NumPixels() {
		copy(dst.Pix[(pixel*dst.Channels+to)*size:][:size], src.Pix[(pixel*src.Channels+from)*size:])
	}
}

// picksChannel reports whether p takes one of the page's channels.
func picksChannel(page *imageio.Reader, p *pipeline.Pipeline) bool {
	effect, _ := p.Effect(page.Shape()) // a chain that does not fit is refused later
	return effect.Channel
}

func hasStage(p *pipeline.Pipeline, name string) bool {
	return slices.ContainsFunc(p.Steps(), func(step pipeline.Step) bool { return step.Stage == name })
}
