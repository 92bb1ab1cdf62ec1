package imageops

import (
	_ "embed"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has what the stages that work on a picture's grey share.

// luminanceOf returns one channel: a picture's grey or its luminance, without alpha or a band.
func luminanceOf(in *graph.Node) *graph.Node {
	grey, _ := lumSpec.Build(stage.NewCall(lumSpec), in) // it takes any image
	if grey.Channels == 1 {
		return grey
	}
	first := grey.Then(func(m ...graph.Image) graph.Image { return graph.Image{Colour: m[0].Colour[:1]} }).As(graph.Moves)
	first.Channels, first.Alpha = 1, false
	return first
}

// onWhite returns a picture as it looks on white, without alpha, so that what is transparent leaves no trace.
func onWhite(in *graph.Node) *graph.Node {
	if !in.Alpha {
		return in
	}
	white := highestAlpha(in)
	op := &graph.Op{
		Func: graph.Func{Name: "stage_on_white", Source: greySource}, Args: []float32{white},
		Row: eachPair(func(v, alpha float32) float32 {
			if alpha <= 0 {
				return white
			}
			return v + (1-fmin(alpha/white, 1))*(white-v)
		}),
	}
	out := in.Then(func(m ...graph.Image) graph.Image {
		if m[0].Alpha == graph.Opaque {
			return graph.Image{Colour: m[0].Colour}
		}
		return graph.Image{Colour: m[0].MapColour(op, m[0].Alpha).Colour}
	})
	out.Channels, out.Alpha, out.Span = in.Colours(), false, in.Span.With(float64(white))
	if in.Gaps {
		return out.KeepGaps(in)
	}
	return out
}

// withLuminance returns the node that applies op to each of red, green and blue, or to grey, and
// to an image of one channel. Alpha or a band stays as it is.
func withLuminance(in *graph.Node, op *graph.Op, grey *graph.Node) *graph.Node {
	out := combined(in, grey, op)
	if in.Colours()%2 == 1 {
		return out
	}
	planes := func(m ...graph.Image) graph.Image {
		visible, band := m[0].Visible()
		return graph.Image{Colour: append(graph.Image{Colour: visible}.MapColour(op, m[1].Colour[0]).Colour, band...)}
	}
	out.Planes, out.Fused, out.Span = planes, planes, out.Span.With(in.Span.Low, in.Span.High)
	return out
}

//go:embed grey.cl
var greySource string

// inLevels returns an image without gaps rounded to the levels of 8 or 16 bits, and stored in them.
func inLevels(in *graph.Node, as dtype.Type) *graph.Node {
	if len(in.In) == 0 && in.Type == as {
		return in
	}
	top := as.FullScale()
	out := pointwise(in, &graph.Op{
		Func: graph.Func{Name: "stage_nearest_level", Source: greySource}, Args: []float32{top, 1 / top},
		Row: eachSample(func(v float32) float32 {
			return float32(math.RoundToEven(float64(fmin(fmax(v, 0), 1))*float64(top))) / top
		}),
		Rounding: graph.Rounding{Gain: steep},
	})
	out.Storage = as
	return out
}

// inFloats returns an image that is stored as floats.
func inFloats(in *graph.Node) *graph.Node {
	if len(in.In) == 0 && in.Type == dtype.Float32 {
		return in
	}
	out := in.Then(func(m ...graph.Image) graph.Image { return m[0] })
	out.Storage = dtype.Float32
	return out
}

// needFractions refuses samples whose white is not 1. A stage that calls it has NeedsFractions.
func needFractions(in *graph.Node) error {
	units, err := in.DecidedUnits()
	if units == graph.Counts {
		return fmt.Errorf("%w: it needs samples from 0 to 1, and these are counts; put normalize before it", ErrShape)
	}
	return err
}

// needPicture refuses a volume.
func needPicture(in *graph.Node) error {
	if in.IsVolume() {
		return fmt.Errorf("%w: it works on pictures, and this is a volume; without --volume each slice is a picture", ErrShape)
	}
	return nil
}
