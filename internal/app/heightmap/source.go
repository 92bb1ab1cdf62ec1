package heightmap

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/geotiff"
)

// A Source is a heightmap that has been read.
type Source struct {
	Heights []float32 // as stored, with NaN in the gaps
	Width   int
	Gaps    int
	// Levels is the highest level of an unsigned 8- or 16-bit file, and 0 for any other.
	Levels float64
	// Depth is that of a TIFF file's integers, as a [File] names it. It is empty for any other file.
	Depth string

	noData   imageops.NoData
	metadata imageio.Metadata
}

var integerDepths = map[imageops.Depth]string{
	imageops.Uint8: "8", imageops.Uint16: "16", imageops.Int16: "int16", imageops.Int32: "int32", imageops.Uint32: "uint32",
}

// IsRaw reports whether a file's name says that it has no header.
func IsRaw(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".r16" || extension == ".raw"
}

// Read reads a picture, or a raw file of 16-bit levels. That is width × height, or a square if they are 0.
func Read(ctx context.Context, path string, stdin io.Reader, width, height int) (_ *Source, err error) {
	r := stdin
	if path != work.StandardStream {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		r = file
	}
	var source *Source
	if IsRaw(path) {
		source, err = readRaw(r, width, height)
	} else {
		source, err = readPicture(ctx, r)
	}
	if err != nil {
		return nil, work.Naming(work.StreamName(path, "standard input"), err)
	}
	return source, nil
}

func readRaw(r io.Reader, width, height int) (*Source, error) {
	data, err := io.ReadAll(io.LimitReader(r, 2*MaxSide*MaxSide+1))
	if err != nil {
		return nil, err
	}
	if width == 0 {
		width = max(int(math.Sqrt(float64(len(data)/2))), 1)
		height = width
	}
	if int64(len(data)) != 2*int64(width)*int64(height) {
		return nil, fmt.Errorf("%d bytes are not %d × %d levels of 16 bits: --size gives a raw file's size", len(data), width, height)
	}
	source := &Source{Heights: make([]float32, width*height), Width: width, Levels: math.MaxUint16}
	for i := range source.Heights {
		source.Heights[i] = float32(binary.LittleEndian.Uint16(data[2*i:]))
	}
	return source, nil
}

func readPicture(ctx context.Context, r io.Reader) (*Source, error) {
	file, err := imageio.NewReader(r)
	if err != nil {
		return nil, err
	}
	shape := file.Shape()
	if max(shape.Width, shape.Height) > MaxSide {
		return nil, fmt.Errorf("a map of %d × %d is past the limit of %d a side", shape.Width, shape.Height, MaxSide)
	}
	if err := hostmem.Check(float64(shape.NumBytes()) + (8+erosionBytes)*float64(shape.NumPixels())); err != nil {
		return nil, err
	}
	img, err := file.Decode(ctx)
	if err != nil {
		return nil, err
	}
	if p := file.Metadata().Packing; p.Palette == nil { // decoding stretches a PNM's maxval, and grey of under 8 bits
		stored, err := codec.Packing{Bits: p.Bits, MaxValue: p.MaxValue}.Pack(img)
		if err != nil {
			return nil, err
		}
		img = cmp.Or(stored, img)
	}
	source := &Source{Heights: make([]float32, img.NumPixels()), Width: img.Width, noData: img.NoData}
	if source.metadata, err = file.Metadata().Moved([2]float64{}, [2]float64{1, 0}, [2]float64{0, 1}, nil); err != nil {
		return nil, err
	}
	if file.Format() == imageio.TIFF {
		source.Depth = integerDepths[img.Depth]
	}
	switch img.Depth {
	case imageops.Uint8:
		source.Levels, err = math.MaxUint8, take[uint8](source, img)
	case imageops.Uint16:
		source.Levels, err = math.MaxUint16, take[uint16](source, img)
	case imageops.Int16:
		err = take[int16](source, img)
	case imageops.Int32:
		err = take[int32](source, img)
	case imageops.Uint32:
		err = take[uint32](source, img)
	default:
		err = take[float32](source, img)
	}
	if err == nil && source.Gaps == len(source.Heights) {
		err = errors.New("no point has a height")
	}
	return source, err
}

// take copies a grey picture's samples. Those that are transparent or without data become gaps.
func take[T imageops.Sample](source *Source, img *imageops.Image) error {
	samples, err := imageops.Samples[T](img)
	if err != nil {
		return err
	}
	mark, hasMark := img.NoData.Value()
	for i := range source.Heights {
		bands := samples[i*img.Channels:][:img.Channels]
		h := float32(bands[0])
		if img.HasAlpha() {
			if bands[len(bands)-1] == 0 {
				h = float32(math.NaN())
			}
			bands = bands[:len(bands)-1]
		}
		if hasMark && h == float32(mark) || math.IsNaN(float64(h)) || math.IsInf(float64(h), 0) {
			source.Heights[i] = float32(math.NaN())
			source.Gaps++
			continue
		}
		for _, other := range bands[1:] {
			if other != bands[0] {
				return fmt.Errorf("a heightmap is grey, but the channels differ at %d,%d: clkit filter picks one with channel:N", i%img.Width, i/img.Width)
			}
		}
		source.Heights[i] = h
	}
	return nil
}

// Spacing returns the distance between points that the georeferencing gives, in the unit of the stored
// heights. It is 0 if that has no unit of length, or cells that are not square. placed reports whether there is any.
func (s *Source) Spacing() (spacing float64, placed bool) {
	scale, _ := geotiff.Scale(s.metadata.GeoTIFF)
	if step := describe.GDALScale(s.metadata.GDAL); math.Abs(scale.X-scale.Y) <= scale.X/100 && step > 0 {
		spacing = math.Sqrt(scale.X*scale.Y) / step
	}
	return spacing, len(s.metadata.GeoTIFF) > 0
}
