package imageio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
)

// Load reads the image file at path. Its errors name the file.
func Load(path string) (*imageops.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	img, err := Decode(file)
	return img, naming(path, err)
}

// naming puts path before err, unless err is one that names a file already.
func naming(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named || err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Decode reads an image from r, which need not be able to seek.
func Decode(r io.Reader) (*imageops.Image, error) {
	reader, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	return reader.Decode(context.Background())
}

// A Reader is an image file whose header has been read, so that work which needs
// only its shape can begin while the pixels decode.
type Reader struct {
	source *codec.Source
	format Format
	page   codec.Page
}

// NewReader reads the header of the image that begins at r's position, and
// decodes no pixels. r must stay open until [Reader.Decode] has returned.
//
// If r cannot seek, the Reader keeps what it reads in memory. That can be the
// whole file, since PNG and TIFF allow parts of the header after the pixels.
func NewReader(r io.Reader) (*Reader, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	source := codec.NewSource(r)
	format, err := sniff(source)
	if err != nil {
		return nil, cmp.Or(source.Err(), err)
	}
	page, err := formats[format].open(source)
	if err = cmp.Or(source.Err(), err); err != nil {
		return nil, err
	}
	return &Reader{source: source, format: format, page: page}, nil
}

// Format returns the format that the file's content is in.
func (r *Reader) Format() Format { return r.format }

// Shape returns the shape of the image that [Reader.Decode] gives.
func (r *Reader) Shape() imageops.Shape { return r.page.Orientation.Shape(r.page.Shape) }

// Decode returns the upright image. It stops soon after ctx is cancelled, but
// cannot interrupt a Read that is waiting.
func (r *Reader) Decode(ctx context.Context) (*imageops.Image, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	img, err := r.page.Decode(ctx)
	if err == nil {
		img, err = r.page.Orientation.Apply(ctx, img)
	}
	if err != nil {
		// To a decoder, a cancelled or failed read looks like a broken file.
		return nil, cmp.Or(ctx.Err(), r.source.Err(), err)
	}
	return img, nil
}
