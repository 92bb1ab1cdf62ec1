package heightmap

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A File is where a map goes, and in what form. The zero File is none.
type File struct {
	Path          string
	Format, Depth string // as --format and --depth name them
}

// IsScaled reports whether the file's levels stand for a range of heights.
func (f File) IsScaled() bool { return f.Depth == "8" || f.Depth == "16" }

// KeepsGaps reports whether the file can tell a point without data from a height.
func (f File) KeepsGaps() bool { return f.Format == "tiff" || f.Format == "npy" || f.Format == "png" }

// A Saver writes the files of a job, each whole or not at all.
type Saver struct {
	*Job
	Stdout io.Writer
	Warn   func(message string)
}

// A layer is a map on its way to a file.
type layer struct {
	values     []float32 // with NaN in the gaps
	levelRange [2]float64
	metadata   imageio.Metadata
	noData     imageops.NoData // the file's mark for gaps, if it has one
}

// SaveHeights writes the map, and counts the heights outside the range.
func (s Saver) SaveHeights(ctx context.Context, to File, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	l := layer{values: heights, levelRange: levelRange}
	if s.Source != nil {
		l.metadata.GeoTIFF = s.Source.metadata.GeoTIFF
		if !to.IsScaled() || to.Depth == "8" && levelRange == [2]float64{0, math.MaxUint8} || to.Depth == "16" && levelRange == [2]float64{0, math.MaxUint16} {
			l.metadata.GDAL, l.noData = s.Source.metadata.GDAL, s.Source.noData // the stored values mean what they did
		}
		if s.Source.Gaps > 0 && l.noData == (imageops.NoData{}) {
			l.noData = imageops.NoDataValue(math.NaN())
		}
	}
	return s.save(ctx, to, l)
}

// SaveSlope writes the slope in degrees. Levels run from 0 to 90.
func (s Saver) SaveSlope(ctx context.Context, to File, m Maps) error {
	return s.saveDerived(ctx, to, m, 90, func(i int) float64 { return math.Atan(float64(m.Normals[4*i+3])) * 180 / math.Pi })
}

// SaveFlow writes the number of points that drain through each. Levels follow its
// logarithm, from one point to all of them.
func (s Saver) SaveFlow(ctx context.Context, to File, m Maps) error {
	if to.Depth == "float" {
		return s.saveDerived(ctx, to, m, 0, func(i int) float64 { return float64(m.Flow[i]) })
	}
	return s.saveDerived(ctx, to, m, math.Log2(float64(len(m.Flow))), func(i int) float64 { return math.Log2(float64(m.Flow[i])) })
}

// saveDerived writes a map that has the heights' gaps and their place on the earth.
func (s Saver) saveDerived(ctx context.Context, to File, m Maps, highest float64, value func(i int) float64) error {
	values := slices.Clone(m.Heights)
	for i, h := range values {
		if !math.IsNaN(float64(h)) {
			values[i] = float32(value(i))
		}
	}
	l := layer{values: values, levelRange: [2]float64{0, highest}}
	if s.Source != nil {
		l.metadata.GeoTIFF = s.Source.metadata.GeoTIFF
		if s.Source.Gaps > 0 && to.IsScaled() {
			l.noData = imageops.NoDataValue(math.MaxUint16) // 0 is level ground, or a crest
		} else if s.Source.Gaps > 0 {
			l.noData = imageops.NoDataValue(math.NaN())
		}
	}
	_, err := s.save(ctx, to, l)
	return err
}

func (s Saver) save(ctx context.Context, to File, l layer) (clipped int64, err error) {
	defer trace.Span(ctx, "write")()
	err = work.WriteWhole(ctx, s.Stdout, to.Path, func(w io.Writer) (err error) {
		switch {
		case to.Depth == "8":
			clipped, err = encodeLevels[uint8](ctx, w, s, to.Format, l)
		case to.Depth == "16":
			clipped, err = encodeLevels[uint16](ctx, w, s, to.Format, l)
		case to.Depth == "int16":
			clipped, err = encodeRounded[int16](ctx, w, s, to.Format, l)
		case to.Depth == "int32":
			clipped, err = encodeRounded[int32](ctx, w, s, to.Format, l)
		case to.Depth == "uint32":
			clipped, err = encodeRounded[uint32](ctx, w, s, to.Format, l)
		case to.Format == "npy":
			err = npy.Write(w, []int{s.Height, s.Width}, l.values)
		case to.Format == "obj":
			err = heightfile.WriteOBJ(ctx, w, l.values, s.Width)
		default:
			err = encodeFloats(ctx, w, s, to.Format, l)
		}
		return err
	})
	return clipped, err
}

func encodeFloats(ctx context.Context, w io.Writer, s Saver, format string, l layer) error {
	switch mark, marked := l.noData.Value(); {
	case !marked || math.IsNaN(mark):
	case slices.Contains(l.values, float32(mark)): // erosion may bring a height to the mark
		l.noData = imageops.NoDataValue(math.NaN())
	default:
		l.values = slices.Clone(l.values)
		for i, v := range l.values {
			if math.IsNaN(float64(v)) {
				l.values[i] = float32(mark)
			}
		}
	}
	return encodeImage(ctx, w, s, format, l.values, l)
}

func encodeLevels[T heightfile.Level](ctx context.Context, w io.Writer, s Saver, format string, l layer) (clipped int64, err error) {
	levels, clipped, err := heightfile.Scale[T](ctx, l.values, l.levelRange[0], l.levelRange[1])
	if err != nil {
		return 0, err
	}
	if format == "r16" || format == "raw" {
		return clipped, heightfile.WriteRaw(ctx, w, levels)
	}
	return clipped, encodeIntegers(ctx, w, s, format, levels, l)
}

func encodeRounded[T heightfile.Integer](ctx context.Context, w io.Writer, s Saver, format string, l layer) (clipped int64, err error) {
	rounded, clipped := heightfile.Round[T](l.values)
	return clipped, encodeIntegers(ctx, w, s, format, rounded, l)
}

// encodeIntegers marks the gaps with the lowest value, if T cannot hold the layer's mark.
func encodeIntegers[T heightfile.Integer](ctx context.Context, w io.Writer, s Saver, format string, stored []T, l layer) error {
	if mark, marked := l.noData.Value(); marked {
		if least, most := dtype.Of[T]().Range(); mark != math.Round(mark) || mark < least || mark > most {
			mark = least
		}
		l.noData = imageops.NoDataValue(mark)
		heightfile.MarkGaps(stored, l.values, T(mark))
	}
	return encodeImage(ctx, w, s, format, stored, l)
}

func encodeImage[T imageops.Sample](ctx context.Context, w io.Writer, s Saver, name string, samples []T, l layer) error {
	format, err := imageio.ParseFormat(name)
	if err != nil {
		return err
	}
	img, err := imageops.FromSamples(samples, s.Width, s.Height, 1)
	if err != nil {
		return err
	}
	img.NoData = l.noData
	return imageio.Encode(ctx, w, img, format, imageio.WithMetadata(l.metadata), imageio.WithWarnings(s.Warn))
}
