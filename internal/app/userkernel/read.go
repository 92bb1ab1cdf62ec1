package userkernel

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/table"
)

// readFile reads an array or a picture as it is stored. Text has no type, and is
// read in one that loses nothing of a wanted value.
func (job *Job) readFile(ctx context.Context, path string, wanted dtype.Type) (a array, err error) {
	r := bufio.NewReader(bytes.NewReader(job.Stdin))
	if path != work.StandardStream {
		file, err := os.Open(path)
		if err != nil {
			return array{}, err
		}
		defer file.Close()
		r.Reset(file)
	}
	options := job.Text
	options.Warn = func(message string) { job.Warn(path + ": " + message) }
	start, _ := r.Peek(len(npy.Signature)) // a failure shows again in the reading
	switch format, notPicture := imageio.ParseFormat(filepath.Ext(path)); {
	case string(start) == npy.Signature:
		a, err = readNPY(ctx, r)
	case notPicture == nil && format != imageio.NPY:
		a, err = readPicture(ctx, r)
	default:
		a, err = readText(ctx, r, wanted, options)
	}
	if err == nil && len(a.data) == 0 {
		err = errors.New("it holds no numbers")
	}
	if err != nil {
		return array{}, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func readNPY(ctx context.Context, r io.Reader) (array, error) {
	header, data, err := npy.Read(ctx, r, -1)
	a := array{scalar: header.Type, shape: header.Shape, data: data, origin: fromNPY}
	if a.scalar == dtype.Bool {
		a.scalar = dtype.Uint8
	}
	if len(a.shape) == 0 {
		a.shape = []int{1}
	}
	return a, err
}

func readText(ctx context.Context, r io.Reader, wanted dtype.Type, options table.Options) (array, error) {
	if wanted == dtype.Int64 || wanted == dtype.Uint64 {
		options.Type = dtype.Int64
	}
	read, err := arrayfile.Read(ctx, r, options)
	if err != nil {
		return array{}, err
	}
	a := array{shape: read.Shape, origin: fromText}
	a.scalar, a.data = dtype.Memory(read.Values)
	if a.lastSide() == 1 { // one column is a vector
		a.shape = a.shape[:1]
	}
	return a, nil
}

// readPicture returns height × width, and × channels if there are several.
func readPicture(ctx context.Context, r io.Reader) (array, error) {
	reader, err := imageio.NewReader(r)
	if err != nil {
		return array{}, err
	}
	img, err := reader.Decode(ctx)
	if err != nil {
		return array{}, err
	}
	a := array{scalar: dtype.ForImages[img.Depth], shape: []int{img.Height, img.Width}, data: img.Pix, origin: fromPicture}
	if img.Channels > 1 {
		a.shape = append(a.shape, img.Channels)
	}
	return a, nil
}

// channels returns how many samples a pixel has, or 0 if the shape is no picture's.
func (a array) channels() int {
	switch {
	case len(a.shape) == 2:
		return 1
	case len(a.shape) == 3 && a.shape[2] <= 4:
		return a.shape[2]
	}
	return 0
}
