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

// A wish is what a parameter would have of a file.
type wish struct {
	scalar     dtype.Type // text has no type, and is read in one that loses nothing of this
	isStruct   bool
	dimensions int  // of an image
	takesOne   bool // a lone number is a list
}

// readFile reads an array or a picture as it is stored.
func (job *Job) readFile(ctx context.Context, path string, wanted wish) (a array, err error) {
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
		a, err = readPicture(ctx, r, wanted.dimensions, options.Warn)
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
	header, data, err := npy.ReadAny(ctx, r, -1)
	a := array{scalar: header.Type, shape: header.Shape, data: data, origin: fromNPY}
	if a.scalar == dtype.Bool {
		a.scalar = dtype.Uint8
	}
	if len(a.shape) == 0 {
		a.shape = []int{1}
	}
	if header.Record != nil && err == nil {
		a = a.asStructs(header.Record, header.Record.Columns(), a.shape)
		a.origin = fromRecords
	}
	return a, err
}

func readText(ctx context.Context, r io.Reader, wanted wish, options table.Options) (array, error) {
	var records table.Records
	if wanted.isStruct {
		options.Records = &records
	} else if wanted.scalar == dtype.Int64 || wanted.scalar == dtype.Uint64 {
		options.Type = dtype.Int64
	}
	read, err := arrayfile.Read(ctx, r, options)
	if err != nil {
		return array{}, err
	}
	a := array{shape: read.Shape, origin: fromText, header: records.Header, exact: map[int]number{}}
	for i, digits := range records.Integers {
		a.exact[i], _ = parseNumber(digits) // the table has read it
	}
	a.scalar, a.data = dtype.Memory(read.Values)
	if a.lastSide() == 1 && a.header == nil { // one column is a vector
		a.shape = a.shape[:1]
	}
	return a, nil
}

// readPicture returns height × width, and × channels if there are several. For an image
// in three dimensions, the pages come before those.
func readPicture(ctx context.Context, r io.Reader, dimensions int, warn func(string)) (array, error) {
	reader, err := imageio.NewReader(r)
	if err != nil {
		return array{}, err
	}
	like, pages := reader.Shape(), reader.Pages()
	a := array{scalar: dtype.ForImages[like.Depth], shape: []int{like.Height, like.Width}}
	if like.Channels > 1 {
		a.shape = append(a.shape, like.Channels)
	}
	switch {
	case dimensions == 3 && pages == 1:
		return array{}, errors.New("it is one picture, and an image3d_t takes a stack of pages or a .npy file")
	case dimensions == 3:
		a.shape = append([]int{pages}, a.shape...)
	case dimensions == 2 && pages > 1:
		return array{}, fmt.Errorf("it is a stack of %d pages, and an image2d_t takes one picture", pages)
	case pages > 1:
		warn(fmt.Sprintf("only the first of its %d pages is read", pages))
		pages = 1
	}
	if a, err = newArray(a.scalar, a.shape...); err != nil {
		return array{}, err
	}
	for i := range pages {
		page, err := reader.Page(i)
		if err != nil {
			return array{}, err
		}
		if page.Shape() != like {
			return array{}, fmt.Errorf("page %d is %v, unlike the first, which is %v", i, page.Shape(), like)
		}
		img, err := page.Decode(ctx)
		if err != nil {
			return array{}, err
		}
		copy(a.data[i*len(img.Pix):], img.Pix)
	}
	a.origin = fromPicture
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
