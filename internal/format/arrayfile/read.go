package arrayfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/table"
)

// foreign lists files that are likely to be taken for arrays, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{"PK\x03\x04", "a zip archive, such as .xlsx, .ods or .npz: save the sheet as CSV, or the array with numpy.save"},
	{"\xd0\xcf\x11\xe0", "an .xls workbook: save the sheet as CSV"},
	{"\x1f\x8b", "compressed with gzip: unpack it, or pipe it through zcat"},
	{"\x89HDF", "HDF5: save the array with numpy.save"},
	{"\x89PNG", "a PNG picture, not an array"},
	{"\xff\xd8\xff", "a JPEG picture, not an array"},
	{"GIF8", "a GIF picture, not an array"},
	{"II*\x00", "a TIFF picture, not an array"},
	{"MM\x00*", "a TIFF picture, not an array"},
}

// Read reads a .npy file or a table of text, told by its content, as one of [Types].
func Read(ctx context.Context, r io.Reader, options table.Options) (*Array, error) {
	stored, err := read(ctx, r, options, npy.Read)
	if err != nil || stored.Format != NPY {
		return stored, err
	}
	t := stored.Type()
	readAs := cmp.Or(widened[t], t)
	a, err := stored.As(cmp.Or(options.Type, readAs))
	switch {
	case options.Type != 0 || t == readAs:
	case errors.Is(err, hostmem.ErrTooLittle):
	case err != nil:
		err = fmt.Errorf("%v is read as %v, but %w; --type float64 rounds it", t, readAs, err)
	default:
		options.Warnf("%v is read as %v, with no loss", t, readAs)
	}
	return a, err
}

// ReadAsStored is [Read] that leaves a .npy file its own type, which may be complex64.
func ReadAsStored(ctx context.Context, r io.Reader, options table.Options) (*Array, error) {
	return read(ctx, r, options, npy.ReadComplex)
}

func read(ctx context.Context, r io.Reader, options table.Options, readNPY func(context.Context, io.Reader, int64) (npy.Header, []byte, error)) (*Array, error) {
	size := remaining(r)
	buffered := bufio.NewReader(cancellable{ctx, r})
	peeked, err := buffered.Peek(len(npy.Signature))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start := string(peeked)
	if strings.HasPrefix(start, npy.Signature) {
		h, data, err := readNPY(ctx, buffered, size)
		if err != nil {
			return nil, err
		}
		if _, err := buffered.Peek(1); err == nil {
			options.Warnf("more data follows the array, and is ignored")
		}
		return &Array{Shape: h.Shape, Values: h.Type.Slice(data), Format: NPY}, nil
	}
	for _, kind := range foreign {
		if strings.HasPrefix(start, kind.magic) {
			return nil, errors.New("this is " + kind.advice)
		}
	}
	t, err := table.Read(ctx, buffered, size, options)
	if err != nil {
		return nil, err
	}
	a := &Array{Shape: []int{t.Rows, t.Cols}, Values: t.Values, Format: CSV}
	if t.Separator == '\t' {
		a.Format = TSV
	}
	return a, nil
}

// remaining returns the number of bytes left in a regular file, or else -1.
func remaining(r io.Reader) int64 {
	file, ok := r.(*os.File)
	if !ok {
		return -1
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return -1
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return -1
	}
	return info.Size() - at
}

// cancellable reads in pieces, and stops once its context is cancelled.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p[:min(len(p), 16<<20)])
}
