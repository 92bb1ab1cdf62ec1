package heightmap

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A File is where a map goes, and in what form. The zero File is none.
type File struct {
	Path          string
	Format, Depth string // as --format and --depth name them
}

// A Saver writes the files of a job, each whole or not at all.
type Saver struct {
	*Job
	Stdout io.Writer
	Warn   func(message string)
}

// SaveHeights writes the map, and counts the heights outside the range.
func (s Saver) SaveHeights(ctx context.Context, to File, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	var metadata imageio.Metadata
	if s.Source != nil {
		metadata.GeoTIFF = s.Source.metadata.GeoTIFF
		if to.Depth == "float" || to.Depth == "8" && levelRange == [2]float64{0, math.MaxUint8} || to.Depth == "16" && levelRange == [2]float64{0, math.MaxUint16} {
			metadata.GDAL = s.Source.metadata.GDAL // the stored values mean what they did
		}
	}
	return s.save(ctx, to, heights, levelRange, metadata)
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
	var metadata imageio.Metadata
	if s.Source != nil {
		source := *s.Source
		metadata.GeoTIFF, source.noData = source.metadata.GeoTIFF, imageops.NoData{} // its mark, such as 0, may be a slope
		s.Job = &Job{Width: s.Width, Height: s.Height, Source: &source}
	}
	_, err := s.save(ctx, to, values, [2]float64{0, highest}, metadata)
	return err
}

func (s Saver) save(ctx context.Context, to File, values []float32, levelRange [2]float64, metadata imageio.Metadata) (clipped int64, err error) {
	defer trace.Span(ctx, "write")()
	options := []imageio.WriteOption{imageio.WithMetadata(metadata), imageio.WithWarnings(s.Warn)}
	err = work.WriteWhole(ctx, s.Stdout, to.Path, func(w io.Writer) (err error) {
		switch {
		case to.Depth == "8":
			clipped, err = encodeLevels[uint8](ctx, w, s.Job, to.Format, values, levelRange, options)
		case to.Depth == "16":
			clipped, err = encodeLevels[uint16](ctx, w, s.Job, to.Format, values, levelRange, options)
		case to.Format == "npy":
			err = npy.Write(w, []int{s.Height, s.Width}, values)
		case to.Format == "obj":
			err = heightfile.WriteOBJ(ctx, w, values, s.Width)
		default:
			marked, mark := s.Source.markGaps(values)
			err = encodeImage(ctx, w, s.Job, to.Format, marked, mark, options)
		}
		return err
	})
	return clipped, err
}

// markGaps returns the values with the source's mark for no data in place of NaN. s may be nil.
func (s *Source) markGaps(values []float32) ([]float32, imageops.NoData) {
	if s == nil {
		return values, imageops.NoData{}
	}
	mark, ok := s.noData.Value()
	switch {
	case s.Gaps == 0 && !ok:
		return values, imageops.NoData{}
	case !ok || math.IsNaN(mark) || slices.Contains(values, float32(mark)): // erosion may bring a height to the mark
		return values, imageops.NoDataValue(math.NaN())
	}
	values = slices.Clone(values)
	for i, v := range values {
		if math.IsNaN(float64(v)) {
			values[i] = float32(mark)
		}
	}
	return values, s.noData
}

func encodeLevels[T heightfile.Level](ctx context.Context, w io.Writer, job *Job, format string, values []float32, levelRange [2]float64, options []imageio.WriteOption) (clipped int64, err error) {
	levels, clipped, err := heightfile.Scale[T](ctx, values, levelRange[0], levelRange[1])
	if err != nil {
		return 0, err
	}
	if format == "r16" || format == "raw" {
		return clipped, heightfile.WriteRaw(ctx, w, levels)
	}
	return clipped, encodeImage(ctx, w, job, format, levels, imageops.NoData{}, options)
}

func encodeImage[T imageops.Sample](ctx context.Context, w io.Writer, job *Job, name string, samples []T, mark imageops.NoData, options []imageio.WriteOption) error {
	format, err := imageio.ParseFormat(name)
	if err != nil {
		return err
	}
	img, err := imageops.FromSamples(samples, job.Width, job.Height, 1)
	if err != nil {
		return err
	}
	img.NoData = mark
	return imageio.Encode(ctx, w, img, format, options...)
}
