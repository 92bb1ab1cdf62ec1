package arrayfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Options say how a file is read. Errors that one of them would mend name the
// command's flag for it.
type Options struct {
	Type     Type         // of the result. If zero, a .npy file keeps its own and text is float64
	Decimal  byte         // the decimal mark of text, '.' or ','. If zero, the text must settle it
	SkipRows int          // lines to pass over at the top of text
	Warn     func(string) // hears of what was skipped, widened or assumed; may be nil
}

func (o Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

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

// Read reads a .npy file or a table of text, told by its content.
func Read(ctx context.Context, r io.Reader, options Options) (*Array, error) {
	size := remaining(r)
	buffered := bufio.NewReader(cancellable{ctx, r})
	peeked, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start := string(peeked)
	if strings.HasPrefix(start, npyMagic) {
		return readNPY(ctx, buffered, size, options)
	}
	for _, kind := range foreign {
		if strings.HasPrefix(start, kind.magic) {
			return nil, errors.New("this is " + kind.advice)
		}
	}
	text, err := readCharacters(buffered, start, size)
	if err != nil {
		return nil, err
	}
	return parseText(ctx, text, options)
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
