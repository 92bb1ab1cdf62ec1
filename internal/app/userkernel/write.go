package userkernel

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/table"
)

// An encoder writes an array in one format.
type encoder func(ctx context.Context, w io.Writer, a array, warn func(string)) error

// encoderFor goes by a path's extension. It refuses a shape that the format cannot hold.
func encoderFor(path string, like array) (encoder, error) {
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".npy" && like.record != nil && (like.scalar == 0 || like.origin == fromRecords):
		return writeRecords, nil
	case extension == ".npy":
		return writeNPY, nil
	case extension == ".csv" && like.scalar == dtype.Uint64:
		return textEncoder(", "), nil
	case extension == ".csv":
		return textEncoder(","), nil
	case extension == ".tsv", extension == ".txt", path == work.StandardStream, extension == "" && atomicfile.InPlace(path):
		return textEncoder("\t"), nil
	}
	format, err := imageio.FormatOf(path)
	if err != nil {
		return nil, fmt.Errorf("%q does not end in .npy, .csv, .tsv or the extension of a picture that can be written, and is not - for standard output", path)
	}
	if like.channels() == 0 || like.scalar == 0 {
		return nil, fmt.Errorf("a picture is height × width with up to 4 channels, and the buffer is %v: use --global WxH, or save it as .npy", like)
	}
	return func(ctx context.Context, w io.Writer, a array, warn func(string)) error {
		samples, err := pictureSamples(a, format, warn)
		if err != nil {
			return err
		}
		switch alpha := samples.mostAlpha(); {
		case alpha == 0:
			warn("its alpha is 0 everywhere, so it looks blank; a result whose --arg is a picture without alpha has none")
		case a.isImage && a.scalar != samples.scalar && samples.scalar == dtype.Uint16 && alpha < 1<<12:
			warn("some values pass 255, so it has 16 bits and looks blank; an image whose --arg is uchar:zeros stops them at 255")
		}
		img := &imageops.Image{Shape: imageops.Shape{Width: a.shape[1], Height: a.shape[0], Channels: a.channels()}, Pix: samples.data}
		img.Depth = imageops.Depth(samples.scalar.Depth())
		return imageio.Encode(ctx, w, img, format, imageio.WithExtension(filepath.Ext(path)), imageio.WithWarnings(warn))
	}, nil
}

// mostAlpha returns the greatest magnitude in the fourth channel, or infinity if there is none.
func (a array) mostAlpha() (most float64) {
	if a.channels() != 4 {
		return math.Inf(1)
	}
	for i := 3; i < a.len(); i += 4 {
		most = max(most, math.Abs(a.at(i).float))
	}
	return most
}

// pictureSamples brings an array to a type that the format takes. Integers are
// levels, and floats run from 0 to 1.
func pictureSamples(a array, format imageio.Format, warn func(string)) (array, error) {
	a, err := a.plain()
	if err != nil {
		return a, err
	}
	a.origin = 0
	switch {
	case a.scalar == dtype.Uint16, format.Keeps(imageops.Depth(a.scalar.Depth())):
		return a, nil
	case !a.scalar.IsFloat():
		levels, _, err := a.as(dtype.Uint8)
		if err != nil {
			levels, _, err = a.as(dtype.Uint16)
		}
		if err != nil {
			err = fmt.Errorf("%w, the deepest level of a picture: save it as .npy", err)
		}
		return levels, err
	case format.Keeps(imageops.Float32):
		floats, _, err := a.as(dtype.Float32)
		return floats, err
	}
	return floatLevels(a, warn)
}

// floatLevels rounds floats to 8 bits. It refuses data of which that would leave little but the two limits.
func floatLevels(a array, warn func(string)) (array, error) {
	levels, clamped := array{scalar: dtype.Uint8, shape: a.shape, data: make([]byte, a.len())}, 0
	values := units.Survey{Count: int64(a.len()), Low: math.Inf(1), High: math.Inf(-1)}
	for i := range levels.data {
		v := a.at(i).float
		level := math.Round(255 * v)
		if !(level >= 0 && level <= 255) {
			clamped++
		}
		if level > 0 {
			levels.data[i] = byte(min(level, 255))
		}
		if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
			values.Zeros++ // they say nothing of the data's scale
			continue
		}
		if values.Low, values.High = min(values.Low, v), max(values.High, v); level < 0 || level > 255 {
			values.Saturated++
		}
	}
	if values.IsMostlySaturated() && values.PassesOvershoot() {
		return array{}, fmt.Errorf("%w: a picture's levels are 0…1, and most of the values from %.6g to %.6g lie outside: "+
			"save them as .tif or .npy, or scale or clamp them in the kernel", imageops.ErrRange, values.Low, values.High)
	}
	if clamped > 0 {
		warn(fmt.Sprintf("%d of %d values are not within 0…1, and were clamped; .npy and .tif keep them", clamped, a.len()))
	}
	return levels, nil
}

func writeNPY(_ context.Context, w io.Writer, a array, _ func(string)) error {
	a, err := a.plain()
	if err != nil {
		return err
	}
	return npy.Write(w, a.shape, a.scalar.Slice(a.data))
}

func writeRecords(_ context.Context, w io.Writer, a array, _ func(string)) error {
	return npy.WriteRecords(w, a.shape[:len(a.shape)-1], a.record, a.data)
}

// plain returns structs of one type of number as rows of those.
func (a array) plain() (array, error) {
	rows, _, err := a.as(a.scalar)
	return rows, err
}

// textEncoder writes a line for each run of the last index, and a vector as a column.
func textEncoder(separator string) encoder {
	return func(_ context.Context, w io.Writer, a array, _ func(string)) error {
		if a.record != nil {
			columns := make([]any, len(a.columns))
			for j := range columns {
				column := a.column(j)
				columns[j] = column.scalar.Slice(column.data)
			}
			return table.WriteColumns(w, columns, separator)
		}
		shape := []int{a.len(), 1}
		if len(a.shape) > 1 {
			shape = []int{a.len() / a.lastSide(), a.lastSide()}
		}
		return table.Write(w, shape, a.scalar.Slice(a.data), separator)
	}
}
