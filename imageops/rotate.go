package imageops

import (
	"cmp"
	"math"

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
	Name: "rotate", Kind: stage.Gather, NeedsFractions: fillNeedsWhite,
	Help: "turn about the centre; quarter turns are exact, and the corners are left blank",
	Params: []stage.Param{
		{Name: "angle", Min: -1e6, Max: 1e6, Default: 90, Help: "degrees, anticlockwise"},
		placeFilterParam,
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
		return warpedAmongData(c, in, warp, width, height, sin*cos != 0 || sin != 0 && width != in.Height), nil
	},
})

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
	w := graph.Warp{StepX: [3]int64{c, s}, StepY: [3]int64{-s, c}}
	farU, farV := w.At(outWidth-1, outHeight-1)
	w.Origin = [3]int64{(int64(inWidth-1)*graph.WarpOne - farU) / 2, (int64(inHeight-1)*graph.WarpOne - farV) / 2}
	w.Nearest = (s|c)%graph.WarpOne == 0
	return w
}
