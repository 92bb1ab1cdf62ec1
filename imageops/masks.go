package imageops

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has what the stages that find objects share.

// oneChannel returns the grey of an image without its alpha, and refuses colour. What is wholly
// transparent becomes 0, the background.
func oneChannel(in *graph.Node) (*graph.Node, error) {
	if in.Colours() > 1 {
		return nil, fmt.Errorf("%w: it needs a mask or a grey picture, and this has %d channels; put lum before it, or have measure pick one with --channel",
			ErrShape, in.Colours())
	}
	if !in.Alpha {
		return in, nil
	}
	grey := in.Then(func(m ...graph.Image) graph.Image {
		return graph.Image{Colour: m[0].MapColour(whereSeenOp, m[0].Alpha).Colour}
	}).As(graph.Moves)
	grey.Channels, grey.Alpha, grey.Span = 1, false, grey.Span.With(0)
	return grey, nil
}

var whereSeenOp = &graph.Op{
	Func: graph.Func{Name: "stage_where_seen", Source: masksSource},
	Row: eachPair(func(v, alpha float32) float32 {
		if math.Float32bits(alpha) == 0 {
			return 0
		}
		return v
	}),
	Rounding: graph.Rounding{Exact: true},
}

// gapOf returns the bits of an image's cells without data, or 0. They are background.
func gapOf(n *graph.Node) uint32 {
	if n.Gaps {
		return n.Gap
	}
	return 0
}

func sizeOf(n *graph.Node) region.Size {
	return region.Size{Width: n.Width, Height: n.Height, Slices: n.Slices}
}

func wordsOf(f graph.Field) []uint32 { return dtype.Cast[uint32](f.Pix) }

// foreground returns a new plane whose bits are those of n's plane, and 0 for its background.
// If inverted is set they are 1 for the background and 0 elsewhere.
func foreground(env graph.Env, n *graph.Node, plane graph.Field, inverted bool) (graph.Field, error) {
	out, gap, minusZero := env.Like(plane), gapOf(n), uint32(arith.OneIf(n.Bits == 0))<<31
	dst, src := wordsOf(out), wordsOf(plane)
	return out, env.Rows(1, len(src), func(from, to int) {
		for i := from; i < to; i++ {
			if dst[i] = src[i]; src[i] == gap || src[i] == minusZero {
				dst[i] = 0
			}
			if inverted {
				dst[i] = uint32(arith.OneIf(dst[i] == 0))
			}
		}
	})
}

// exactly returns the node of a kernel on images of one channel, whose Go form sees all
// their slices and gives the same bits. The caller gives it its type.
func exactly(name string, params any, reach int, goForm func(env graph.Env, in ...graph.Field) (graph.Field, error), in ...*graph.Node) *graph.Node {
	op := &graph.Op{Whole: goForm, Deep: true, Rounding: graph.Rounding{Exact: true}}
	if p, ok := params.(interface{ Scratch() int }); ok {
		op.Scratch = p.Scratch()
	}
	out := in[0].Alone(graph.Kernel{Name: name, Params: params, AsStored: true}, func(m ...graph.Image) graph.Image {
		var planes []*graph.Plane
		for _, image := range m {
			planes = append(planes, image.Colour[0])
		}
		return graph.Image{Colour: []*graph.Plane{op.Of(planes...)}}
	}, in[1:]...)
	out.Reach, out.Discrete = reach, true
	return out
}

// registerObjects registers a stage that takes one mask, grey picture or image of labels.
func registerObjects(spec stage.Spec, build func(c stage.Call, in *graph.Node) (*graph.Node, error)) *stage.Spec {
	spec.Kind, spec.TakesLabels = cmp.Or(spec.Kind, stage.Objects), true
	spec.Build = func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		grey, err := oneChannel(in[0])
		if err != nil {
			return nil, err
		}
		return build(c, grey)
	}
	return stage.Register(&spec)
}

// asSamples returns labels as floats, and any other image as it is.
func asSamples(in *graph.Node) *graph.Node {
	if in.Kind == graph.Labels {
		return in.LabelsAs(dtype.Float32, false)
	}
	return in
}

//go:embed masks.cl
var masksSource string

// maskOp returns the exact point op stage_NAME of masks.cl. f gets the first input's sample and the last's.
func maskOp(name string, f func(a, b float32) float32) *graph.Op {
	return &graph.Op{
		Func: graph.Func{Name: "stage_" + name, Source: masksSource}, Rounding: graph.Rounding{Exact: true},
		Row: func(dst []float32, in [][]float32) { eachPair(f)(dst, [][]float32{in[0], in[len(in)-1]}) },
	}
}

// joinedBy returns the node that applies such an op to images of one channel. It has no gaps.
func joinedBy(op *graph.Op, in ...*graph.Node) *graph.Node {
	out := in[0].Then(func(m ...graph.Image) graph.Image {
		if len(m) == 1 {
			return m[0].MapColour(op)
		}
		return m[0].MapColour(op, m[1].Colour[0])
	}, in[1:]...)
	out.Gaps = false
	return out
}

func oneIf(condition bool) float32 { return float32(arith.OneIf(condition)) }

var isSetOp = maskOp("is_set", func(v, _ float32) float32 { return oneIf(v != 0) })

// maskOf returns the mask of an image's foreground, without gaps.
func maskOf(in *graph.Node) *graph.Node {
	if in.IsMask && !in.Gaps {
		return in
	}
	return joinedBy(isSetOp, asSamples(in).GapsAsZero()).AsMask()
}
