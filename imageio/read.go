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
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
)

// Load reads the image file at path. Its errors name the file.
func Load(ctx context.Context, path string, options ...ReadOption) (*imageops.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	img, err := Decode(ctx, file, options...)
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
func Decode(ctx context.Context, r io.Reader, options ...ReadOption) (*imageops.Image, error) {
	reader, err := NewReader(r, options...)
	if err != nil {
		return nil, err
	}
	return reader.Decode(ctx)
}

// A ReadOption changes how [Load], [Decode] and [NewReader] read. The zero
// ReadOption changes nothing.
type ReadOption struct{ apply func(*Reader) }

// WithMaxPixels sets the most pixels that a page may have. A header with more gives
// [ErrLimit] before anything is allocated. The default is just under a gigapixel.
func WithMaxPixels(n int64) ReadOption {
	return ReadOption{func(r *Reader) { r.source.MaxPixels = uint64(max(n, 0)) }}
}

// A Reader is an image file whose header has been read, so that work which needs
// only its shape can begin while the pixels decode. It is safe for many goroutines.
type Reader struct {
	source *codec.Source
	format Format
	file   codec.File
	page   codec.Page // the first
	alpha  *bool      // see WithAlpha
	inRow  bool
	factor int // see Reduced
}

func init() {
	codec.PageOf = func(reader any) (codec.Page, imageops.Profile) {
		r := reader.(*Reader)
		return r.page.Reduced(r.factor), r.profile()
	}
}

// NewReader reads the header of the image that begins at r's position, and
// decodes no pixels. r must stay open until the last decoding has returned.
// Pictures that follow one another in r are the pages of a stack.
//
// If r cannot seek, the Reader waits for its end and keeps it in memory. [Frames]
// does neither.
func NewReader(r io.Reader, options ...ReadOption) (*Reader, error) {
	var row row
	for frame, err := range Frames(r, options...) {
		if err != nil {
			return nil, err
		}
		row.add(frame)
	}
	return row.reader(), nil
}

// unopened returns a reader of source with r's options.
func (r *Reader) unopened(source *codec.Source) Reader { return Reader{source: source, alpha: r.alpha} }

// open reads the header of the file with which a reader's source begins.
func open(unopened Reader) (*Reader, error) {
	reader, source := &unopened, unopened.source
	name, err := sniff.Format(source)
	if err == nil {
		reader.format, err = ParseFormat(name)
	}
	if err == nil {
		reader.file, err = codec.Guard(func() (codec.File, error) { return formats[reader.format].open(source) })
	}
	if err == nil {
		reader.page, err = reader.readPage(0)
	}
	if err = cmp.Or(source.Err(), err); err != nil {
		return nil, err
	}
	return reader, nil
}

// Format returns the format that the file's content is in.
func (r *Reader) Format() Format { return r.format }

// Pages returns the number of pictures in a stack, and 1 for any other file.
func (r *Reader) Pages() int { return r.file.Pages }

// Page returns a reader of one page of the file, counted from 0.
func (r *Reader) Page(index int) (*Reader, error) {
	if index < 0 || index >= r.Pages() {
		return nil, fmt.Errorf("there is no page %d among %d, counted from 0", index, r.Pages())
	}
	page, err := r.readPage(index)
	file, err := codec.Single(page, cmp.Or(r.source.Err(), err))
	if err != nil {
		return nil, err
	}
	return &Reader{source: r.source, format: r.format, file: file, page: page, factor: r.factor}, nil
}

// Shape returns the shape of the upright image, or of a stack's first page.
func (r *Reader) Shape() imageops.Shape {
	return r.page.Orientation.Shape(r.page.Reduced(r.factor).Shape)
}

// Reduced returns a reader that decodes the picture smaller by up to that factor, where that is
// faster: JPEG at ½, ¼ or ⅛ of its size. The shape's Reduced says what was chosen. A pipeline's
// Reduction gives the factor that its chain allows. Metadata stays that of the full picture.
func (r *Reader) Reduced(most int) *Reader {
	reduced := *r
	reduced.factor = most
	return &reduced
}

// Decode returns the upright image. It stops soon after ctx is cancelled, but
// cannot interrupt a Read that is waiting. A stack is refused: see [Reader.Page] and [Reader.Volumes].
func (r *Reader) Decode(ctx context.Context) (*imageops.Image, error) {
	if err := r.checkDecode(ctx); err != nil {
		return nil, err
	}
	img, err := codec.NewImage(r.Shape())
	if err != nil {
		return nil, err
	}
	if err := r.DecodeInto(ctx, img); err != nil {
		return nil, err
	}
	return img, nil
}

// DecodeInto is like [Reader.Decode], into memory that the caller supplies, such
// as pinned memory or that of an earlier image. dst has the reader's size,
// channels and depth, and is given its NoAlpha, NoData and Profile.
func (r *Reader) DecodeInto(ctx context.Context, dst *imageops.Image) error {
	if err := cmp.Or(r.checkDecode(ctx), dst.Check()); err != nil {
		return err
	}
	if dst.Layout() != r.Shape().Layout() {
		return fmt.Errorf("%w: the destination is %v and the file %v", imageops.ErrShape, dst.Shape, r.Shape())
	}
	dst.Shape, dst.Profile = r.Shape(), r.profile()
	if _, err := codec.Guard(func() (*imageops.Image, error) { return dst, r.page.Reduced(r.factor).DecodeUpright(ctx, dst) }); err != nil {
		// To a decoder, a cancelled or failed read looks like a broken file.
		return cmp.Or(ctx.Err(), r.source.Err(), err)
	}
	return nil
}

func (r *Reader) checkDecode(ctx context.Context) error {
	if r.Pages() > 1 {
		return codec.Unsupported("a stack of %d pages where one picture is needed", r.Pages())
	}
	return ctx.Err()
}
