package stack

import (
	"context"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/pipeline"
)

// A Route takes one page's samples to the pipeline, and from it to the encoder. Where the
// chain only selects samples, they are stored again as the file had them.
type Route struct {
	// In is the shape that is decoded: the page's, or grey where a palette's entries are filtered.
	In imageops.Shape

	page    *imageio.Reader
	chain   *pipeline.Pipeline
	whole   imageops.Shape
	packing codec.Packing // the output's
	ranking *ranking      // nil unless a palette's entries are filtered
	oneBit  bool
	paints  bool // see [Paints]
	asked   bool // the depth is the user's choice
	toAlpha bool // a channel that was filtered as a band goes back where the file had it
}

// Route returns the route of one of the input's pages. whole is its shape, or that of its volume.
func (job Job) Route(page *imageio.Reader, whole imageops.Shape) (*Route, error) {
	r := &Route{In: page.Shape(), page: page, chain: job.Pipeline, whole: whole, oneBit: job.OneBit, paints: Paints(page, job.Pipeline, job.Format), asked: job.Unpack}
	extension := strings.ToLower(job.Extension)
	holdsAlpha := job.Format == imageio.PNG || job.Format == imageio.BMP || job.Format == imageio.GIF || job.Format == imageio.WebP || extension == ".pam"
	r.toAlpha = holdsAlpha && page.Format() != imageio.TIFF && page.Format() != imageio.NPY
	if job.OneBit {
		r.packing = codec.Packing{Bits: 1, WhiteIsZero: true, MaxValue: 1}.For(job.Format.String(), extension)
		return r, nil
	}
	stored := codec.Packing(page.Metadata().Packing)
	packing := stored.For(job.Format.String(), extension)
	switch {
	case packing.IsZero() || job.Unpack || findsObjects(job.Pipeline):
		return r, nil
	case packing.MaxValue > 0xff && levelsAfterAll(job.Pipeline) == describe.Kept:
		r.packing = packing // averages of such counts stay below maxval, and would look dark under another
		return r, nil
	case job.Project == Mean, packing.Palette != nil && r.In.Channels > 1 && picksChannel(page, job.Pipeline):
		return r, nil
	}
	effect, err := job.Pipeline.Effect(r.Filtered())
	mayNotFit := effect.Pictures || effect.Fills
	if err != nil || !effect.Selects || mayNotFit && job.Format == imageio.NPY { // an array's header cannot wait to see
		return r, err
	}
	if r.packing = packing; packing.Palette == nil || mayNotFit || job.Project != None || r.In.NoAlpha || whole.IsVolume() {
		return r, nil // the encoder keeps the packing if the samples fit it
	}
	if r.ranking = newRanking(stored, effect.Blanks); r.ranking != nil {
		r.In = r.ranking.shape(r.In)
	}
	return r, nil
}

// Filtered returns the shape of the images that the pipeline is given.
func (r *Route) Filtered() imageops.Shape {
	if r.ranking != nil {
		return r.In
	}
	return InDepth(Filtered(r.page, r.chain), r.whole)
}

// Out returns the shape that the pipeline makes of In, given the one that it makes of the page.
func (r *Route) Out(result imageops.Shape) imageops.Shape {
	if r.ranking != nil {
		return r.ranking.shape(result)
	}
	return result
}

// encoded returns the shape that the encoder is given for the pipeline's result on the page.
func (r *Route) encoded(result imageops.Shape) imageops.Shape {
	switch {
	case r.oneBit:
		return imageops.Shape{Width: result.Width, Height: result.Height, Channels: 1, Depth: imageops.Uint8}
	case r.ranking != nil:
		result = result.Layout()
		if result.Channels = 3; r.ranking.transparent {
			result.Channels = 4
		}
	case r.toAlpha:
		result.NoAlpha = false
	}
	return result
}

// Check refuses, before any work is done, a result whose channels the format cannot hold.
func (r *Route) Check(result imageops.Shape, format imageio.Format) error {
	if r.oneBit && result.NoAlpha {
		return fmt.Errorf("%w: %d channels without alpha as one bit a pixel: use --depth 8", imageio.ErrUnsupported, result.Channels)
	}
	if !r.encoded(result).NoAlpha {
		return nil
	}
	pixel := &imageops.Image{Shape: imageops.Shape{Width: 1, Height: 1, Channels: result.Channels, Depth: imageops.Uint8, NoAlpha: true}, Pix: make([]byte, result.Channels)}
	return imageio.Encode(context.Background(), io.Discard, pixel, format, imageio.WithMetadata(imageio.Metadata{NoAlpha: HasDyes(r.page)}))
}

// Page returns the reader of what is decoded.
func (r *Route) Page() *imageio.Reader { return r.page }

// IsPlain reports whether samples go from the decoder to the pipeline, and on to the encoder, as they are.
func (r *Route) IsPlain() bool { return r.packing.IsZero() && !r.oneBit && !r.paints }

// DecodeInto fills dst, which has the shape In.
func (r *Route) DecodeInto(ctx context.Context, dst *imageops.Image) error {
	if r.ranking == nil {
		return r.page.DecodeInto(ctx, dst)
	}
	indexed, err := r.page.DecodePaletted(ctx)
	if err == nil {
		r.ranking.toRanks(dst.Pix, indexed)
	}
	return err
}

// Written says what an encoder is given.
type Written struct {
	Shape           imageops.Shape
	Palette, OneBit bool // how the file stores it
}

// Describe is [Route.Finish] for a plain route, which needs no samples.
func (r *Route) Describe(result imageops.Shape, m *imageio.Metadata) Written {
	m.Packing, m.NoAlpha = imageio.Packing(r.packing), r.page.Metadata().NoAlpha
	written := Written{Shape: r.encoded(result), Palette: r.packing.Palette != nil}
	written.OneBit = r.oneBit || r.packing.Bits == 1 && !written.Palette
	return written
}

// Finish returns the picture to encode for a result of the pipeline, and gives its metadata
// what says how the samples are stored. Even a stripped file needs that.
func (r *Route) Finish(result *imageops.Image, format imageio.Format, m *imageio.Metadata) (_ image.Image, _ Written, err error) {
	if result.Labels && !r.oneBit {
		if result, err = codec.FitLabels(result, format.String()); err != nil {
			return nil, Written{}, err
		}
	}
	written := r.Describe(result.Shape, m)
	if r.paints && (r.oneBit || r.asked && result.Depth == imageops.Uint16) {
		m.ImageJ = nil // the table's colours would have 8 bits
	} else if r.paints && result.Channels == 1 && imagej.Parse(m.ImageJ).Alone().Colours() {
		written.Shape = imageops.Shape{Width: result.Width, Height: result.Height, Channels: 3, Depth: imageops.Uint8}
		return result, written, nil
	}
	switch {
	case r.oneBit:
		result, err = codec.BlackAndWhite(result)
		return result, written, err
	case r.ranking != nil:
		return r.ranking.toIndices(result), written, nil
	}
	result = &imageops.Image{Shape: written.Shape, Pix: result.Pix}
	if written.Palette || written.OneBit {
		stored, err := r.packing.Pack(result) // a fill or a second picture may have brought other colours
		if stored == nil {
			return result, Written{Shape: written.Shape}, err
		}
	}
	return result, written, nil
}

// InGrey returns the route for a step on the way to a result of one bit.
func (r *Route) InGrey() *Route {
	step := *r
	if step.oneBit {
		step.oneBit, step.packing = false, codec.Packing{}
	}
	return &step
}

// Paints reports whether the format gets p's grey result in the colours of the page's ImageJ
// table. Such a result keeps its own depth on the way, which may be far from 8 bits.
func Paints(page *imageio.Reader, p *pipeline.Pipeline, format imageio.Format) bool {
	if !slices.Contains([]imageio.Format{imageio.PNG, imageio.JPEG, imageio.BMP, imageio.GIF, imageio.WebP}, format) || page.Format() != imageio.TIFF {
		return false
	}
	extras := imagej.Parse(trueAfter(page.Metadata(), p).ImageJ)
	extras.First = true
	return extras.Alone().Colours()
}

// MergesChannels reports whether a projection makes one page of a file's channels, which then has no table.
func MergesChannels(file *imageio.Reader) bool {
	first := describe.Layout(file.Metadata().Description, file.Pages())[0]
	return len(first.Groups()) == 1 && first.Channel(len(first.Pages)-1) > 0
}
