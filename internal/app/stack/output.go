package stack

import (
	"bufio"
	"context"
	"image"
	"io"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/npy"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// An output writes a plan's pages, each with its metadata.
type output struct {
	*plan
	w     *bufio.Writer        // spares small pages a system call each
	stack *imageio.StackWriter // nil unless pages go to TIFF
	warn  func(string)
	file  imageio.Metadata // the first page's, which may speak for all
	pages int              // written so far
	first Written
}

func newOutput(w io.Writer, p *plan) (_ *output, err error) {
	o := &output{plan: p, w: bufio.NewWriterSize(w, 1<<16), warn: once(p.Warn)}
	o.file = o.kept(p.In)
	if len(p.outputs) > 1 && p.Format == imageio.TIFF {
		options := p.Options
		if !p.packed[0] && slices.Contains(p.packed, true) { // behind a plain first page, a fax would take eight bits a pixel
			options = append(slices.Clone(options), imageio.WithCompression(imageio.Best))
		}
		o.stack, err = imageio.NewStackWriter(o.w, p.outputs, options...)
	}
	return o, err
}

// add writes the next page. route is that of the first of the pages that it was made of.
func (o *output) add(ctx context.Context, result *imageops.Image, route *Route) error {
	defer trace.Span(ctx, "write")()
	options := []imageio.WriteOption{imageio.WithWarnings(o.warn)}
	metadata, err := o.metadata(o.kept(route.page))
	if err != nil {
		return err
	}
	img, written, err := route.Finish(result, o.Format, &metadata)
	if err != nil {
		return err
	}
	if o.pages == 0 {
		o.first = written
	}
	options = append(options, imageio.WithMetadata(metadata))
	if o.pages++; o.Format == imageio.NPY && len(o.outputs) > 1 {
		return o.addToArray(ctx, img, options)
	} else if o.stack == nil {
		return imageio.Encode(ctx, o.w, img, o.Format, slices.Concat(o.Options, options)...)
	}
	return o.stack.Add(ctx, img, options...)
}

// addToArray writes a page of a .npy stack, as [imageio.Encode] would write it alone and with its warnings.
func (o *output) addToArray(ctx context.Context, img image.Image, options []imageio.WriteOption) error {
	pixels, err := imageops.FromImage(img)
	if err != nil {
		return err
	}
	if err := imageio.Encode(ctx, io.Discard, pixels, imageio.NPY, options...); err != nil {
		return err
	}
	if pixels.Depth == imageops.Float32 {
		if pixels, err = codec.GapsAsNaN(pixels); err != nil {
			return err
		}
	}
	return npy.EncodePage(ctx, o.w, pixels, o.pages-1, len(o.outputs), !slices.Contains(o.packed, false))
}

func (o *output) kept(page *imageio.Reader) imageio.Metadata {
	m := trueAfter(page.Metadata(), o.Pipeline)
	if o.Strip {
		return m.Stripped()
	}
	return m
}

// metadata corrects what the source of the next page says.
func (o *output) metadata(m imageio.Metadata) (imageio.Metadata, error) {
	if o.pages == 0 {
		extras := imagej.Parse(o.file.ImageJ)
		if o.Project != None {
			extras = extras.Project(o.groups, o.channels, o.warn)
		}
		extras.First = true
		m.Description, m.ImageJ = o.file.Description, extras.Block()
	}
	change := *o.changes[o.groups[o.pages][0]]
	m, err := carryPage(m, o.file.Description, change, o.Format, o.warn)
	switch pages := o.In.Pages(); {
	case o.Format != imageio.TIFF:
	case o.pages == 0:
		m.Description = describe.Alter(m.Description, pages, func(page int) describe.Change { return *o.changes[page] }, o.warn)
		if o.Project != None {
			m.Description = describe.Project(m.Description, pages, o.warn)
		}
	case o.Project != None || describe.OfWholeFile(m.Description):
		m.Description = ""
	default:
		m.Description = describe.Alter(m.Description, 1, func(int) describe.Change { return change }, o.warn)
	}
	return m, err
}

func (o *output) close() error {
	if o.stack != nil {
		if err := o.stack.Close(); err != nil {
			return err
		}
	}
	return o.w.Flush()
}
