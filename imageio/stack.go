package imageio

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
	"github.com/clkit-go/clkit/internal/format/codec/tiff"
)

// A StackWriter writes a TIFF file page by page, as BigTIFF if it could pass
// 4 GB. It keeps no page's pixels, and is for one goroutine at a time.
type StackWriter struct {
	file    *tiff.StackWriter
	options []WriteOption
	shapes  []imageops.Shape
	added   int
}

// NewStackWriter returns a writer of pages with the given shapes. Knowing them
// beforehand, it never has to seek, so w may be a pipe.
//
// The options hold for every page, but the Exif, XMP, IPTC, text, description and
// ImageJ's labels of [WithMetadata] go on the first alone.
func NewStackWriter(w io.Writer, shapes []imageops.Shape, options ...WriteOption) (*StackWriter, error) {
	if w == nil {
		return nil, errors.New("the writer is nil")
	}
	if len(shapes) == 0 {
		return nil, fmt.Errorf("%w: a stack needs at least one page", imageops.ErrShape)
	}
	for i, shape := range shapes {
		if err := shape.Check(); err != nil {
			return nil, fmt.Errorf("page %d: %w", i, err)
		}
		if shape.IsVolume() {
			return nil, fmt.Errorf("%w: page %d is a volume, %v: add each of its slices, or give it to Encode", imageops.ErrShape, i, shape)
		}
	}
	if _, err := settle(options); err != nil {
		return nil, err
	}
	shapes = slices.Clone(shapes)
	return &StackWriter{file: tiff.NewStackWriter(w, shapes), options: slices.Clone(options), shapes: shapes}, nil
}

// Add writes the next page, which must have the shape promised for it. It has
// done with img when it returns. [WithMetadata] among the options gives this page
// metadata of its own. The compression is that of the first page. Later pages use
// their [Packing] only under [Best], or if the first used its own.
func (s *StackWriter) Add(ctx context.Context, img image.Image, options ...WriteOption) error {
	if s.added == len(s.shapes) {
		return fmt.Errorf("%w: the stack already has its %d pages", imageops.ErrShape, s.added)
	}
	pixels, err := imageops.FromImage(img)
	if err != nil {
		return err
	}
	if want := s.shapes[s.added]; pixels.Shape != want {
		return fmt.Errorf("%w: page %d is %v and should be %v", imageops.ErrShape, s.added, pixels.Shape, want)
	}
	settings, err := settle(slices.Concat(s.options, options))
	if err != nil {
		return err
	}
	fitToProfile(&settings, pixels)
	m := metadataOf(settings.Metadata)
	if s.added > 0 && describe.OfWholeFile(m.Description) {
		m.Description = ""
	}
	if s.added == 0 {
		settings.Metadata = m.fitPage(s.shapes, TIFF, settings)
	} else {
		extras := imagej.Parse(m.ImageJ)
		m.ImageJ = nil
		settings.Metadata = m.fitPage(s.shapes[s.added:], TIFF, settings)
		settings.Metadata.ImageJ = extras.Later(pixels.Shape).Block()
	}
	if s.file.CanPack() {
		if pixels, err = TIFF.pack(img, pixels, codec.Packing(m.Packing), s.shapes[s.added:], &settings); err != nil {
			return err
		}
	}
	if err := s.file.Add(ctx, pixels, settings); err != nil {
		return err
	}
	if s.added++; s.added == 1 {
		s.forgetFirstPage()
	}
	return nil
}

// forgetFirstPage leaves the metadata that holds for every page.
func (s *StackWriter) forgetFirstPage() {
	settings, _ := settle(s.options) // NewStackWriter has checked them
	m := metadataOf(settings.Metadata)
	m.Exif, m.XMP, m.IPTC, m.Text, m.Description = nil, nil, nil, nil, ""
	m.ImageJ = imagej.Parse(m.ImageJ).Later(s.shapes[0]).Block()
	s.options = append(s.options, WithMetadata(m))
}

// Close completes the file, and fails if pages are missing. It does not close w.
func (s *StackWriter) Close() error { return s.file.Close() }
