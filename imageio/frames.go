package imageio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
)

// Frames gives a reader for each of the files that follow one another in r, as
// ffmpeg's image2pipe and repeated calls of NumPy's save write them. It gives each
// without waiting for the next, and keeps none that it has given, so r may be endless.
// Other goroutines can decode those while it waits for the next.
//
// Frames may differ in shape and format, and a TIFF or .npy frame may have pages.
// Only a TIFF can follow a TIFF. A picture that a JPEG's MPF index names is
// no frame. Padding is passed over, and any other bytes that begin no picture end
// the frames. An error is the last value, and counts the frames from 1.
func Frames(r io.Reader, options ...ReadOption) iter.Seq2[*Reader, error] {
	return func(yield func(*Reader, error) bool) {
		if r == nil {
			yield(nil, errors.New("the reader is nil"))
			return
		}
		first := Reader{source: codec.NewSource(r)}
		for _, option := range options {
			if option.apply != nil {
				option.apply(&first)
			}
		}
		frame, err := open(first)
		for number := 2; (frame != nil || err != nil) && yield(frame, err) && err == nil; number++ {
			if frame, err = frame.next(); err != nil {
				err = fmt.Errorf("frame %d: %w", number, err)
			}
		}
	}
}

// next opens the frame that follows r, and returns nil if none does.
func (r *Reader) next() (*Reader, error) {
	start := r.file.End()
	switch r.format {
	case TIFF:
		start = r.source.SkipToTIFF(start)
	case HEIF, AVIF: // another would begin with zeros
	default:
		start = r.source.SkipPadding(start)
	}
	if !r.source.Has(start, 2) {
		return nil, r.source.Err()
	}
	name, err := sniff.Format(codec.NewSource(r.source.Section(context.Background(), start, sniff.Length)))
	switch {
	case r.format == TIFF && name != "TIFF": // the file may go on, with a preview or a pyramid's tiles
		return nil, r.source.Err()
	case errors.Is(err, codec.ErrTruncated):
		return nil, cmp.Or(r.source.Err(), err)
	case err != nil:
		return nil, r.source.Err()
	}
	next, err := open(r.unopened(r.source.Rest(start)))
	// Any text may begin with "BM" or "P1", and a camera's own data may be laid out as TIFF.
	if errors.Is(err, ErrCorrupt) && name != r.format.String() && slices.Contains([]string{"BMP", "PNM", "PFM", "TIFF"}, name) {
		return nil, nil
	}
	return next, err
}

// InRow reports whether the pages are files that follow one another, as against the
// pages of one TIFF file or one array. [Reader.Format] is then that of the first.
func (r *Reader) InRow() bool { return r.inRow }

// A row joins frames into a stack.
type row struct {
	first  *Reader
	starts []int // each frame's first page
	frames []func() (*Reader, error)
	pages  int
}

func (w *row) add(frame *Reader) {
	reopen := func() (*Reader, error) { return frame, nil }
	if unopened := frame.unopened(frame.source); frame.Pages() == 1 { // a film's headers would add up to much memory
		reopen = func() (*Reader, error) { return open(unopened) }
	}
	w.first, w.starts, w.frames = cmp.Or(w.first, frame), append(w.starts, w.pages), append(w.frames, reopen)
	w.pages += frame.Pages()
}

func (w *row) reader() *Reader {
	if len(w.frames) == 1 {
		return w.first
	}
	joined := *w.first
	joined.file, joined.inRow = codec.File{Pages: w.pages, Page: w.page}, true
	return &joined
}

func (w *row) page(index int) (codec.Page, error) {
	after, _ := slices.BinarySearch(w.starts, index+1)
	frame, err := w.frames[after-1]()
	if err != nil {
		return codec.Page{}, err
	}
	page, err := frame.file.Page(index - w.starts[after-1])
	decode := page.Decode
	page.Decode = func(ctx context.Context, dst *imageops.Image) error {
		if err := decode(ctx, dst); err != nil {
			return cmp.Or(frame.source.Err(), err)
		}
		return nil
	}
	return page, err
}
