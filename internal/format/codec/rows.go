package codec

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// rowBandBytes is how much of an uncompressed raster is moved at once: little enough to stay in the cache.
const rowBandBytes = 256 << 10

// ReadRows calls use, on all cores and in any order, with each of count rows of
// stride bytes that begin at offset. use may change the row, but not keep it.
func (s *Source) ReadRows(ctx context.Context, offset uint64, stride, count int, use func(index int, row []byte) error) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	perBand := min(max(rowBandBytes/stride, 1), count)
	buffers := sync.Pool{New: func() any { return new(make([]byte, perBand*stride)) }}
	_ = parallel.For(working, count, perBand, func(from, to int) {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		band := (*buffer)[:(to-from)*stride]
		if n, _ := s.ReadAt(band, int64(offset)+int64(from)*int64(stride)); n < len(band) {
			stop(ErrTruncated)
			return
		}
		for i := from; i < to; i++ {
			if err := use(i, band[(i-from)*stride:][:stride]); err != nil {
				stop(err)
				return
			}
		}
	})
	return cmp.Or(ctx.Err(), context.Cause(working))
}

// WriteRows writes header, then count rows of stride bytes as fill makes them.
// Bytes that fill never sets are zero.
func WriteRows(ctx context.Context, w io.Writer, header []byte, stride, count int, fill func(index int, row []byte)) error {
	w = Cancellable(ctx, w)
	if _, err := w.Write(header); err != nil {
		return err
	}
	perBand := min(max(rowBandBytes/stride, 1), count)
	band := make([]byte, perBand*stride)
	for from := 0; from < count; from += perBand {
		rows := min(perBand, count-from)
		for i := range rows {
			fill(from+i, band[i*stride:][:stride])
		}
		if _, err := w.Write(band[:rows*stride]); err != nil {
			return err
		}
	}
	return nil
}

// Cancellable returns a writer that fails once ctx is cancelled.
func Cancellable(ctx context.Context, w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return w.Write(p)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
