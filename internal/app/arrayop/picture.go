package arrayop

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/kernels"
)

const (
	heatFrames  = 50  // at most, after the one of the first field
	stripHeight = 64  // of the picture of a vector
	heatLevels  = 255 // the palette's last colour is for NaN
)

// heatPalette runs from black through violet, red and yellow to white, and so
// grows lighter all the way. NaN is green, which no temperature is.
func heatPalette() color.Palette {
	stops := [][3]float64{{0, 0, 8}, {60, 16, 110}, {150, 36, 110}, {225, 75, 55}, {252, 160, 20}, {252, 225, 90}, {255, 255, 240}}
	var palette color.Palette
	for level := range heatLevels {
		at := float64(level*(len(stops)-1)) / (heatLevels - 1)
		below := min(int(at), len(stops)-2)
		mix := func(channel int) uint8 {
			from, to := stops[below][channel], stops[below+1][channel]
			return uint8(math.Round(from + (to-from)*(at-float64(below))))
		}
		palette = append(palette, color.RGBA{mix(0), mix(1), mix(2), 255})
	}
	return append(palette, color.RGBA{0, 200, 120, 255})
}

// planHeatPicture plans a heat whose output is a PNG or a GIF, with a pixel an element.
func planHeatPicture[T kernels.Float](job *Job, field Operand) (Task, error) {
	bounds := image.Rect(0, 0, field.Len(), stripHeight)
	if !field.isVector() {
		bounds = image.Rect(0, 0, field.Shape[1], field.Shape[0])
	}
	switch {
	case bounds.Empty():
		return nil, fmt.Errorf("%v is empty, and so cannot be drawn", field)
	case job.Format == "png":
		return func(ctx context.Context, dev work.Device) (Outcome, error) {
			out, err := heatOperation[T](job, field, job.Steps).run(ctx, dev)
			if err != nil {
				return out, err
			}
			final := out.Array.Values.([]T)
			out.Span, _ = finiteSpan(final)
			out.Draw = func(w io.Writer) error { return imageio.Encode(ctx, w, paint(final, bounds, out.Span), imageio.PNG) }
			return out, nil
		}, hostmem.Check(4 * float64(bounds.Dx()) * float64(bounds.Dy()))
	case max(bounds.Dx(), bounds.Dy()) > math.MaxUint16:
		return nil, fmt.Errorf("a GIF holds %d pixels a side, too few for %v", math.MaxUint16, field)
	}
	return func(ctx context.Context, dev work.Device) (Outcome, error) {
			return animateHeat[T](ctx, dev, job, field, bounds)
		},
		hostmem.Check(float64(min(job.Steps, heatFrames)+1) * float64(bounds.Dx()) * float64(bounds.Dy()))
}

func animateHeat[T kernels.Float](ctx context.Context, dev work.Device, job *Job, field Operand, bounds image.Rectangle) (out Outcome, err error) {
	// A stable step makes each element a weighted mean of old ones. So one scale,
	// of the first field and what lies past its rim, holds every frame.
	span, _ := finiteSpan(field.Values.([]T))
	if job.Border == kernels.BorderZero {
		span = []float64{min(span[0], 0), max(span[1], 0)}
	}
	const frameDelay, endDelay = 8, 100 // in hundredths of a second
	movie := gif.GIF{Config: image.Config{ColorModel: heatPalette(), Width: bounds.Dx(), Height: bounds.Dy()}}
	frames := min(job.Steps, heatFrames)
	for frame, left := 0, job.Steps; frame <= frames; frame++ {
		steps := 0
		if frame > 0 {
			steps = left / (frames + 1 - frame)
		}
		if out, err = heatOperation[T](job, field, steps).run(ctx, dev); err != nil {
			return out, err
		}
		out.Array.Format = field.Format // which says whether it is a vector
		field.Array, left = out.Array, left-steps
		movie.Image, movie.Delay = append(movie.Image, paint(field.Values.([]T), bounds, span)), append(movie.Delay, frameDelay)
	}
	movie.Delay[frames] = endDelay
	out.Span, out.Draw = span, func(w io.Writer) error { return gif.EncodeAll(w, &movie) }
	return out, nil
}

// finiteSpan returns the least and the greatest finite value, or zeros, and how many values are not finite.
func finiteSpan[T kernels.Number](values []T) (span []float64, others int) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if v := float64(v); !math.IsNaN(v) && !math.IsInf(v, 0) {
			low, high = min(low, v), max(high, v)
		} else {
			others++
		}
	}
	if low > high {
		return []float64{0, 0}, others
	}
	return []float64{low, high}, others
}

// paint draws values on a scale from span[0] to span[1]. They repeat to fill the
// bounds, which turns a vector into a strip.
func paint[T kernels.Float](values []T, bounds image.Rectangle, span []float64) *image.Paletted {
	img := image.NewPaletted(bounds, heatPalette())
	low, width := span[0]/2, span[1]/2-span[0]/2 // halves cannot overflow
	for i, v := range values {
		switch share := (float64(v)/2 - low) / width; {
		case math.IsNaN(float64(v)):
			img.Pix[i] = heatLevels
		case math.IsNaN(share): // a flat field
			img.Pix[i] = heatLevels / 2
		default:
			img.Pix[i] = uint8(math.Round(min(max(share, 0), 1) * (heatLevels - 1)))
		}
	}
	for at := len(values); at < len(img.Pix); at += len(values) {
		copy(img.Pix[at:], img.Pix[:len(values)])
	}
	return img
}
