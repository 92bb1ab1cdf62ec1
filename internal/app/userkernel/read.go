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

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
)

// readFile reads an array or a picture as it is stored. Text has no type, and is
// read in one that loses nothing of a wanted value.
func (job *Job) readFile(ctx context.Context, path string, wanted scalar) (a array, err error) {
	r := bufio.NewReader(bytes.NewReader(job.Stdin))
	if path != StandardStream {
		file, err := os.Open(path)
		if err != nil {
			return array{}, err
		}
		defer file.Close()
		r.Reset(file)
	}
	options := job.Text
	options.Warn = func(message string) { job.Warn(path + ": " + message) }
	start, _ := r.Peek(6) // a failure shows again in the reading
	switch format, notPicture := imageio.ParseFormat(filepath.Ext(path)); {
	case string(start) == "\x93NUMPY":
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

// npyScalars gives the types of NumPy's codes, each with one that arrayfile can
// read it as with no loss.
var npyScalars = map[string]struct {
	stored scalar
	readAs arrayfile.Type
}{
	"b1": {ucharType, arrayfile.Uint8}, "i1": {charType, arrayfile.Int32}, "u1": {ucharType, arrayfile.Uint8},
	"i2": {shortType, arrayfile.Int32}, "u2": {ushortType, arrayfile.Int32},
	"i4": {intType, arrayfile.Int32}, "u4": {uintType, arrayfile.Uint32},
	"i8": {longType, arrayfile.Int64}, "u8": {ulongType, arrayfile.Int64},
	"f2": {halfType, arrayfile.Half}, "f4": {floatType, arrayfile.Float32}, "f8": {doubleType, arrayfile.Float64},
}

func readNPY(ctx context.Context, r io.Reader) (array, error) {
	var seen bytes.Buffer
	header, err := arrayfile.ReadNPYHeader(io.TeeReader(r, &seen))
	if err != nil {
		return array{}, err
	}
	types, start := npyScalars[header.Code], seen.Bytes()
	if types.stored == ulongType { // arrayfile has no such type, but long has the same bits
		start = bytes.Replace(start, []byte("u8"), []byte("i8"), 1)
	}
	read, err := arrayfile.Read(ctx, io.MultiReader(bytes.NewReader(start), r), arrayfile.Options{Type: types.readAs})
	if err != nil {
		return array{}, err
	}
	a := adopt(read, fromNPY)
	if types.stored == ulongType {
		a.scalar = ulongType
	}
	a, _, err = a.as(types.stored)
	return a, err
}

func readText(ctx context.Context, r io.Reader, wanted scalar, options arrayfile.Options) (array, error) {
	if wanted == longType || wanted == ulongType {
		options.Type = arrayfile.Int64
	}
	read, err := arrayfile.Read(ctx, r, options)
	if err != nil {
		return array{}, err
	}
	a := adopt(read, fromText)
	if a.lastSide() == 1 { // one column is a vector
		a.shape = a.shape[:1]
	}
	return a, nil
}

func adopt(read *arrayfile.Array, from origin) array {
	a := array{shape: read.Shape, origin: from}
	if len(a.shape) == 0 {
		a.shape = []int{1}
	}
	switch values := read.Values.(type) {
	case []uint8:
		a.scalar, a.data = ucharType, values
	case []int32:
		a.scalar, a.data = intType, dtype.Cast[byte](values)
	case []uint32:
		a.scalar, a.data = uintType, dtype.Cast[byte](values)
	case []int64:
		a.scalar, a.data = longType, dtype.Cast[byte](values)
	case []float16.Float16:
		a.scalar, a.data = halfType, dtype.Cast[byte](values)
	case []float32:
		a.scalar, a.data = floatType, dtype.Cast[byte](values)
	case []float64:
		a.scalar, a.data = doubleType, dtype.Cast[byte](values)
	}
	return a
}

var depthScalars = map[imageops.Depth]scalar{imageops.Uint8: ucharType, imageops.Uint16: ushortType, imageops.Float32: floatType}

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
	a := array{scalar: depthScalars[img.Depth], shape: []int{img.Height, img.Width}, data: img.Pix, origin: fromPicture}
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
