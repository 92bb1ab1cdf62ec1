package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

func (con *console) checkTerrainOutputs(job terrainJob) error {
	if con.isStandardOutput(job.out) && con.isStandardOutput(job.preview) {
		return wrongCall("only one of OUT and --preview can go to standard output")
	}
	if err := con.keepApart(slices.Concat(filesAs("OUT", job.out), filesAs("--preview", job.preview)), nil); err != nil {
		return err
	}
	return cmp.Or(checkOutput(job.out), checkOutput(job.preview))
}

// terrainRange returns the heights that the file's lowest and highest levels stand for.
func (con *console) terrainRange(job terrainJob, lowest, highest float64) [2]float64 {
	switch {
	case job.depth == "float":
		if job.levelRange != nil {
			con.warn("--range has no effect on " + job.format + " with float heights, which are saved unscaled")
		}
	case job.levelRange != nil:
		return [2]float64(job.levelRange)
	case job.isTile:
		low, high := job.land.Bounds()
		return [2]float64{float64(low), float64(high)}
	}
	return [2]float64{lowest, highest}
}

// saveTerrain writes OUT, whole or not at all, and counts the heights outside the range.
func (con *console) saveTerrain(ctx context.Context, job terrainJob, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	defer trace.Span(ctx, "write")()
	encode := func(w io.Writer) (err error) {
		switch {
		case job.depth == "8":
			clipped, err = encodeTerrainLevels[uint8](ctx, w, job, heights, levelRange)
		case job.depth == "16":
			clipped, err = encodeTerrainLevels[uint16](ctx, w, job, heights, levelRange)
		case job.format == "npy":
			err = arrayfile.WriteNPY(w, []int{job.height, job.width}, heights)
		case job.format == "obj":
			err = heightfile.WriteOBJ(ctx, w, heights, job.width)
		default:
			err = encodeTerrainImage(ctx, w, job, heights)
		}
		return err
	}
	err = con.writeWhole(ctx, job.out, encode)
	return clipped, err
}

func encodeTerrainLevels[T heightfile.Level](ctx context.Context, w io.Writer, job terrainJob, heights []float32, levelRange [2]float64) (clipped int64, err error) {
	levels, clipped, err := heightfile.Scale[T](ctx, heights, levelRange[0], levelRange[1])
	if err != nil {
		return 0, err
	}
	if job.format == "r16" || job.format == "raw" {
		return clipped, heightfile.WriteRaw(ctx, w, levels)
	}
	return clipped, encodeTerrainImage(ctx, w, job, levels)
}

func encodeTerrainImage[T imageops.Sample](ctx context.Context, w io.Writer, job terrainJob, samples []T) error {
	format, err := imageio.ParseFormat(job.format)
	if err != nil {
		return err
	}
	img, err := imageops.FromSamples(samples, job.width, job.height, 1)
	if err != nil {
		return err
	}
	return imageio.Encode(ctx, w, img, format)
}

// previewStyle spreads the colours over --range, or else the map's own range.
// Tiles must match, so theirs depend on the amplitude alone, with the coast at 0.
func (job *terrainJob) previewStyle(c *cli.Context, lowest, highest float64) heightfile.ReliefStyle {
	style := heightfile.ReliefStyle{Low: lowest, High: highest, Span: float64(int(1) << job.n), Hurst: 1 - c.Float64("roughness")}
	if c.IsSet("feature-size") {
		style.Span = float64(c.Int("feature-size"))
	}
	if job.levelRange != nil {
		style.Low, style.High = job.levelRange[0], job.levelRange[1]
	} else if spread := 2.5 * c.Float64("amplitude"); job.isTile && spread > 0 {
		style.Low, style.High = -heightfile.SeaLevel*spread, (1-heightfile.SeaLevel)*spread
	}
	return style
}

func (con *console) savePreview(ctx context.Context, job terrainJob, heights []float32, style heightfile.ReliefStyle) error {
	defer trace.Span(ctx, "preview")()
	img, err := heightfile.DrawRelief(ctx, heights, job.width, style)
	if err != nil {
		return err
	}
	return con.writeWhole(ctx, job.preview, func(w io.Writer) error { return imageio.Encode(ctx, w, img, job.previewFormat) })
}
