package tiff

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
)

// imageJStack is what a file's first directory says of all its pages.
type imageJStack struct {
	extras      imagej.Extras
	description string
	biased      bool // 16-bit samples are signed, and stored with 32768 added
}

func (s *stack) readImageJ() imageJStack {
	d, err := s.file.Directory(s.runs[0].directory)
	if err != nil || !s.imageJ && !imagej.In(d) {
		return imageJStack{}
	}
	description, extras := d.Entry(tagDescription).Text(), imagej.Read(d)
	extras.Pages, extras.Range = s.pages, describe.DisplayRange(description)
	_, biased := describe.WithoutBias(description)
	return imageJStack{extras, description, biased}
}

// withImageJ gives the first page the extras of the whole stack, and a later one its own.
func (s *stack) withImageJ(picture codec.Page, p *page, index int) codec.Page {
	file := s.imageJStack()
	if file.extras.Pages == 0 {
		return picture
	}
	extras := file.extras
	if index > 0 {
		extras = extras.Page(index, describe.ChannelOf(file.description, s.pages, index))
	}
	if extras.Inverted = p.inverted; p.shape.Channels > 1 {
		extras.Table = nil // the colours are in the pixels
	}
	picture.Metadata.ImageJ = extras.Block()
	if file.biased && p.bits == 16 && p.shape.Depth == imageops.Uint16 && p.shape.Channels == 1 {
		picture.Metadata.Description, _ = describe.WithoutBias(picture.Metadata.Description)
		picture.Shape.Depth, picture.Decode = imageops.Int16, p.decodeBiased
		if mark, marked := picture.Shape.NoData.Value(); marked {
			picture.Shape.NoData = imageops.NoDataValue(mark - describe.Bias(imageops.Int16))
		}
	}
	return picture
}

func (p *page) decodeBiased(ctx context.Context, dst *imageops.Image) error {
	err := p.decode(ctx, dst)
	samples := dtype.Cast[uint16](dst.Pix)
	for i := range samples {
		samples[i] -= 1 << 15
	}
	return err
}

// imageJMisreads reports whether ImageJ 1.53 would show wrong pixels for compressed
// pages. In 16-bit colour it counts three channels, and seeks no page after the first.
func imageJMisreads(shapes []imageops.Shape) bool {
	first := shapes[0]
	return first.Depth.Size() == 2 && (first.Channels == 4 || first.Channels == 3 && len(shapes) > 1)
}
