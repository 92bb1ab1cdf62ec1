package filter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// input is an open file, or standard input.
type input struct {
	io.Reader
	io.Closer
	isPipe bool // or anything else that is no regular file
}

// openInput opens path, or for "-" reads stdin.
func openInput(ctx context.Context, path string, stdin io.Reader) (in input, err error) {
	in = input{Reader: stdin, Closer: io.NopCloser(nil)}
	if path != work.StandardStream {
		// Opening a named pipe waits for its writer.
		file, err := work.Background(ctx, func() (*os.File, error) { return os.Open(path) })()
		if err != nil {
			return in, err
		}
		in.Reader, in.Closer = file, file
	}
	if in.Reader, err = interruptible(ctx, in.Reader); err != nil {
		return in, errors.Join(err, in.Close())
	}
	_, in.isPipe = in.Reader.(streamReader)
	return in, nil
}

// adviseOnLimit names the flag that lifts the limit which a header has met, if it has.
func adviseOnLimit(err error) error {
	if errors.Is(err, imageio.ErrLimit) && !errors.Is(err, hostmem.ErrTooLittle) {
		return fmt.Errorf("%w; --max-pixels sets the limit on a picture's pixels", err)
	}
	return err
}

// interruptible returns a reader that stops waiting once ctx is cancelled. A
// regular file never waits for long, and stays as it is so that it can seek.
func interruptible(ctx context.Context, r io.Reader) (io.Reader, error) {
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		if err != nil || info.Mode().IsRegular() {
			return r, err
		}
		if info.IsDir() {
			return nil, errors.New("this is a folder: add --out-dir DIR to filter its images")
		}
	}
	return streamReader{ctx, r}, nil
}

type streamReader struct {
	ctx    context.Context
	stream io.Reader
}

// Read uses a buffer of its own, which a read that was given up may still fill.
func (r streamReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	data, err := work.Background(r.ctx, func() ([]byte, error) {
		buffer := make([]byte, min(len(p), 64<<10))
		n, err := r.stream.Read(buffer)
		return buffer[:n], err
	})()
	return copy(p, data), err
}

// LoadPicture is [imageio.Load] for a file that may be a pipe.
func LoadPicture(ctx context.Context, path string, options []imageio.ReadOption) (*imageops.Image, error) {
	if path == work.StandardStream {
		path = "./-" // standard input is for IN
	}
	in, err := openInput(ctx, path, nil)
	if err != nil {
		return nil, work.Naming(path, err)
	}
	defer in.Close()
	file, err := imageio.NewReader(in.Reader, options...)
	if err != nil {
		return nil, work.Naming(path, adviseOnLimit(err))
	}
	img, err := file.Decode(ctx)
	if err != nil {
		return nil, work.Naming(path, err)
	}
	return img, nil
}
