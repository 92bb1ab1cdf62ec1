package userkernel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
)

// StandardStream is the path of standard input, and of an output that is printed.
const StandardStream = "-"

// An encoder writes an array in one format.
type encoder func(ctx context.Context, w io.Writer, a array, warn func(string)) error

// encoderFor goes by a path's extension. It refuses a shape that the format cannot hold.
func encoderFor(path string, like array) (encoder, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".npy":
		return writeNPY, nil
	case extension == ".csv":
		return textEncoder(arrayfile.CSV), nil
	case extension == ".tsv", extension == ".txt", path == StandardStream, extension == "" && atomicfile.InPlace(path):
		return textEncoder(arrayfile.TSV), nil
	}
	format, err := imageio.FormatOf(path)
	if err != nil {
		return nil, fmt.Errorf("%q does not end in .npy, .csv, .tsv or the extension of a picture that can be written, and is not - for standard output", path)
	}
	if like.channels() == 0 {
		return nil, fmt.Errorf("a picture is height × width with up to 4 channels, and the buffer is %v: use --global WxH, or save it as .npy", like)
	}
	return func(ctx context.Context, w io.Writer, a array, warn func(string)) error {
		samples, err := pictureSamples(a, format, warn)
		if err != nil {
			return err
		}
		img := &imageops.Image{Shape: imageops.Shape{Width: a.shape[1], Height: a.shape[0], Channels: a.channels()}, Pix: samples.data}
		for depth, s := range depthScalars {
			if s == samples.scalar {
				img.Depth = depth
			}
		}
		return imageio.Encode(ctx, w, img, format, imageio.WithExtension(filepath.Ext(path)), imageio.WithWarnings(warn))
	}, nil
}

// pictureSamples brings an array to a type that the format takes. Integers are
// levels, and floats run from 0 to 1.
func pictureSamples(a array, format imageio.Format, warn func(string)) (array, error) {
	a.origin = 0
	switch {
	case a.scalar == ushortType:
		return a, nil
	case !a.scalar.isFloat():
		levels, _, err := a.as(ucharType)
		if err != nil {
			levels, _, err = a.as(ushortType)
		}
		if err != nil {
			err = fmt.Errorf("%w, the deepest level of a picture: save it as .npy", err)
		}
		return levels, err
	case format.Keeps(imageops.Float32):
		floats, _, err := a.as(floatType)
		return floats, err
	}
	levels, clamped := array{scalar: ucharType, shape: a.shape, data: make([]byte, a.len())}, 0
	for i := range levels.data {
		level := math.Round(255 * a.at(i).float)
		if !(level >= 0 && level <= 255) {
			clamped++
		}
		if level > 0 {
			levels.data[i] = byte(min(level, 255))
		}
	}
	if clamped > 0 {
		warn(fmt.Sprintf("%d of %d values are not within 0…1, and were clamped; .npy and .tif keep them", clamped, a.len()))
	}
	return levels, nil
}

// typeNames are those of an array file's elements.
var typeNames = map[scalar]string{
	charType: "int8", ucharType: "uint8", shortType: "int16", ushortType: "uint16",
	intType: "int32", uintType: "uint32", longType: "int64", ulongType: "uint64",
	halfType: "half", floatType: "float32", doubleType: "float64",
}

var npyWriters = map[scalar]func(io.Writer, array) error{
	charType: writeAs[int8], ucharType: writeAs[uint8], shortType: writeAs[int16], ushortType: writeAs[uint16],
	intType: writeAs[int32], uintType: writeAs[uint32], longType: writeAs[int64], ulongType: writeAs[uint64],
	halfType: writeAs[float16.Float16], floatType: writeAs[float32], doubleType: writeAs[float64],
}

func writeAs[T arrayfile.Element](w io.Writer, a array) error {
	return arrayfile.WriteNPY(w, a.shape, dtype.Cast[T](a.data))
}

func writeNPY(_ context.Context, w io.Writer, a array, _ func(string)) error {
	return npyWriters[a.scalar](w, a)
}

// textEncoder writes a line for each run of the last index, and a vector as a column.
func textEncoder(format arrayfile.Format) encoder {
	return func(_ context.Context, w io.Writer, a array, _ func(string)) error {
		table := arrayfile.Array{Shape: []int{a.len(), 1}}
		if len(a.shape) > 1 {
			table.Shape = []int{a.len() / a.lastSide(), a.lastSide()}
		}
		switch a.scalar {
		case halfType:
			table.Values = dtype.Cast[float16.Float16](a.data)
		case floatType:
			table.Values = dtype.Cast[float32](a.data)
		case doubleType:
			table.Values = dtype.Cast[float64](a.data)
		case ulongType:
			return writeUnsigned(w, dtype.Cast[uint64](a.data), table.Shape[1], format)
		default:
			wide, _, err := a.as(longType)
			if err != nil {
				return err
			}
			table.Values = dtype.Cast[int64](wide.data)
		}
		return arrayfile.Write(w, &table, format)
	}
}

// writeUnsigned writes the one type that arrayfile has no room for.
func writeUnsigned(w io.Writer, values []uint64, columns int, format arrayfile.Format) error {
	separator := map[arrayfile.Format]string{arrayfile.CSV: ", ", arrayfile.TSV: "\t"}[format]
	var text bytes.Buffer
	for i, v := range values {
		if (i+1)%columns == 0 {
			fmt.Fprintln(&text, v)
		} else {
			fmt.Fprint(&text, v, separator)
		}
	}
	_, err := text.WriteTo(w)
	return err
}
