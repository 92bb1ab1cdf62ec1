package imageops

import (
	"cmp"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Rotate returns the stage that turns the image anticlockwise about its
// centre. Quarter turns are exact. The result grows to hold the whole image,
// unless WithChoice("size", "keep") is given. The choice "filter" is bilinear or nearest.
//
// The corners are black, or transparent, or without data. With("fill", level) and
// WithChoice("fill", "white") fill them, and so does a border rule that the pipeline was given.
func Rotate(degrees float64) Stage { return call(rotateSpec).With("angle", degrees) }

var rotateSpec = stage.Register(&stage.Spec{
	Name: "rotate", Kind: stage.Gather,
	Help: "turn about the centre; quarter turns are exact, and the corners are left blank",
	Params: []stage.Param{
		{Name: "angle", Min: -1e6, Max: 1e6, Default: 90, Help: "degrees, anticlockwise"},
		{Name: "filter", Type: stage.Choice, Choices: []string{"bilinear", "nearest"}, Help: "how a place between pixels is read"},
		{Name: "size", Type: stage.Choice, Choices: []string{"expand", "keep"}, Help: "grow to hold the whole image, or crop to the old size"},
		fillParam,
	},
	Build: func(c stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in := nodes[0]
		sin, cos := sincosDegrees(c.Number("angle"))
		width, height := in.Width, in.Height
		if c.Text("size") == "expand" {
			side := func(along, across int) int {
				return int(math.Ceil(float64(along)*math.Abs(cos) + float64(across)*math.Abs(sin) - 1e-6))
			}
			width, height = side(in.Width, in.Height), side(in.Height, in.Width)
		}
		if err := cmp.Or(checkGrowth(in, width, height), checkFill(c, in)); err != nil {
			return nil, err
		}
		warp := rotation(in.Width, in.Height, width, height, sin, cos)
		warp.Nearest = warp.Nearest || c.Text("filter") == "nearest"
		// A quarter turn has no corners, unless it is cropped.
		if sin*cos != 0 || c.Text("size") == "keep" {
			warp.Fill = fillOf(c, in)
		}
		hasCorners := sin*cos != 0 || sin != 0 && width != in.Height
		if warp.Nearest {
			return warped(in, warp, width, height, hasCorners), nil
		}
		return in.Averaged(mostlyData, func(part *graph.Node, isWeights bool) *graph.Node {
			w := warp
			if in.Gaps && w.Fill != nil && (isWeights || !namesFill(c, in)) {
				w.Fill = slices.Clone(w.Fill)
				for i := range in.Colours() {
					w.Fill[i] = float32(arith.OneIf(namesFill(c, in)))
				}
			}
			return warped(part, w, width, height, hasCorners)
		}), nil
	},
})

// warped returns the node of a warp. hasCorners says that some of it lies outside the input.
func warped(in *graph.Node, w graph.Warp, width, height int, hasCorners bool) *graph.Node {
	out := in.Alone(graph.Kernel{Name: "warp", Params: w}, func(m ...graph.Image) graph.Image {
		source, weighted := m[0], !w.Nearest && in.Alpha
		if weighted {
			source = source.MapColour(weightOp, source.Alpha) // a fill's alpha is 1, or all of it is 0
		}
		planes := source.Planes()
		for c := range planes {
			planes[c] = warpOp(w, c, width, height).Of(planes[c])
		}
		result := graph.ImageOf(planes, in.Alpha)
		if weighted {
			return result.MapColour(unweightOp, result.Alpha)
		}
		return result
	}).As(graph.Averages)
	if out.Width, out.Height = width, height; w.Nearest {
		out.As(graph.Moves).Copies = true
	}
	if out.Blanks = hasCorners && w.Fill != nil; hasCorners {
		out.Reaching()
		for _, v := range w.Fill {
			out.Span, out.Fills = out.Span.With(float64(v)), out.Fills || v > 0
		}
	}
	// The warp maps the centres of pixels, which lie at halves.
	out.Place = new(graph.Affine)
	for i := range 2 {
		x, y := float64(w.StepX[i])/graph.WarpOne, float64(w.StepY[i])/graph.WarpOne
		out.Place.Origin[i], out.Place.StepX[i], out.Place.StepY[i] = float64(w.Origin[i])/graph.WarpOne+(1-x-y)/2, x, y
	}
	return out
}

// sincosDegrees is exact at multiples of 90°.
func sincosDegrees(degrees float64) (sin, cos float64) {
	sin, cos = math.Sincos(math.Mod(degrees, 360) * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

// rotation returns the warp that takes the centre of the output to that of the
// input. A quarter turn is Nearest, so that it stays exact where keeping the size
// puts the two centres half a pixel apart.
func rotation(inWidth, inHeight, outWidth, outHeight int, sin, cos float64) graph.Warp {
	s, c := int64(math.Round(sin*graph.WarpOne)), int64(math.Round(cos*graph.WarpOne))
	w := graph.Warp{StepX: [2]int64{c, s}, StepY: [2]int64{-s, c}}
	farU, farV := w.At(outWidth-1, outHeight-1)
	w.Origin = [2]int64{(int64(inWidth-1)*graph.WarpOne - farU) / 2, (int64(inHeight-1)*graph.WarpOne - farV) / 2}
	w.Nearest = (s|c)%graph.WarpOne == 0
	return w
}

func warpOp(w graph.Warp, channel, width, height int) *graph.Op {
	at := func(env graph.Env, src graph.Field, x, y int) float32 {
		if w.Fill != nil && (uint(x) >= uint(src.Width) || uint(y) >= uint(src.Height)) {
			return w.Fill[channel]
		}
		return env.At(src, x, y)
	}
	// split gives a coordinate's pixel, and its fraction to the 24 bits of a float32.
	split := func(u int64) (int, float32) { return int(u >> 32), float32(uint32(u)>>8) / (1 << 24) }
	read := func(env graph.Env, src graph.Field, u, v int64) float32 {
		if w.Nearest {
			return at(env, src, int((u+graph.WarpOne/2)>>32), int((v+graph.WarpOne/2)>>32))
		}
		x, fx := split(u)
		y, fy := split(v)
		return (1-fy)*((1-fx)*at(env, src, x, y)+fx*at(env, src, x+1, y)) +
			fy*((1-fx)*at(env, src, x, y+1)+fx*at(env, src, x+1, y+1))
	}
	return &graph.Op{
		Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
			return env.Fill(width, height, func(y int, row []float32) {
				for x := range row {
					u, v := w.At(x, y)
					row[x] = read(env, in[0], u, v)
				}
			})
		},
		Rounding: graph.Rounding{Exact: w.Nearest},
	}
}
