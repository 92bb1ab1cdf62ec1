package imageops

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has the stages that are views of their input. They are exact, and fuse into the next stage's load.

// Crop returns the stage that keeps width × height pixels, from (x, y) on. They must all lie in
// the image. Point and window stages before it compute little more than it keeps.
func Crop(x, y, width, height int) Stage {
	return call(cropSpec).With("x", float64(x)).With("y", float64(y)).With("width", float64(width)).With("height", float64(height))
}

// Pad returns the stage that adds a margin of size pixels, or of With("left", pixels) and
// likewise "top", "right" and "bottom". It is filled as the corners of [Rotate] are.
func Pad(size int) Stage { return call(padSpec).With("size", float64(size)) }

// Flip returns the stage that exchanges left and right, or with WithChoice("dir", "y") top and bottom.
func Flip() Stage { return call(flipSpec) }

var cropSpec = stage.Register(&stage.Spec{
	Name: "crop", Kind: stage.Gather,
	Help: "keep a rectangle: crop:100:50:800:600",
	Params: []stage.Param{
		{Name: "x", Type: stage.Integer, Max: maxSide, Help: "its first column, counted from 0"},
		{Name: "y", Type: stage.Integer, Max: maxSide, Help: "its first row"},
		{Name: "width", Type: stage.Integer, Min: 1, Max: maxSide, Unset: "to the edge", Help: "in pixels"},
		{Name: "height", Type: stage.Integer, Min: 1, Max: maxSide, Unset: "to the edge", Help: "in pixels"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		kept := image.Rectangle{Min: image.Pt(c.Int("x"), c.Int("y")), Max: in[0].Bounds().Max}
		if c.Has("width") {
			kept.Max.X = kept.Min.X + c.Int("width")
		}
		if c.Has("height") {
			kept.Max.Y = kept.Min.Y + c.Int("height")
		}
		if kept.Empty() || !kept.In(in[0].Bounds()) {
			return nil, fmt.Errorf("%w: the crop reaches outside the picture, which is %d×%d", ErrShape, in[0].Width, in[0].Height)
		}
		return in[0].Viewed(graph.From(kept.Min), kept.Dx(), kept.Dy(), "crop"), nil
	},
})

var padSides = []string{"left", "top", "right", "bottom"}

var padSpec = stage.Register(&stage.Spec{
	Name: "pad", Kind: stage.Gather, NeedsFractions: fillNeedsWhite,
	Help: "add a margin: pad:20, or pad:bottom=60:fill=white",
	Params: []stage.Param{
		{Name: "size", Type: stage.Integer, Max: maxResizeSide, Unset: "0", Help: "on every side, in pixels"},
		padSide("left"), padSide("top"), padSide("right"), padSide("bottom"), fillParam,
	},
	Check: func(c stage.Call) error {
		if !c.Has("size") && !slices.ContainsFunc(padSides, c.Has) {
			return errors.New("it needs a size, as in pad:20, or a side, as in pad:left=20")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		side := func(name string) int {
			if c.Has(name) {
				return c.Int(name)
			}
			return c.Int("size")
		}
		return framed(c, in[0], image.Pt(-side("left"), -side("top")), in[0].Width+side("left")+side("right"), in[0].Height+side("top")+side("bottom"))
	},
})

func padSide(name string) stage.Param {
	return stage.Param{Name: name, Type: stage.Integer, Max: maxResizeSide, Unset: "size", Help: "on that side"}
}

// framed returns width × height pixels from a corner on, with the call's fill outside the input.
func framed(c stage.Call, in *graph.Node, corner image.Point, width, height int) (*graph.Node, error) {
	if err := checkGrowth(in, width, height); err != nil {
		return nil, err
	}
	if err := checkFill(c, in); err != nil {
		return nil, err
	}
	v := graph.From(corner)
	v.Fill = fillOf(c, in)
	return in.Viewed(v, width, height, c.Spec().Name), nil
}

var flipSpec = stage.Register(&stage.Spec{
	Name: "flip", Kind: stage.Gather,
	Help:   "mirror the image",
	Params: []stage.Param{{Name: "dir", Type: stage.Choice, Choices: []string{"x", "y"}, Help: "x exchanges left and right, and y top and bottom"}},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		v := graph.View{Origin: image.Pt(in[0].Width-1, 0), Step: image.Pt(-1, 1)}
		if c.Text("dir") == "y" {
			v = graph.View{Origin: image.Pt(0, in[0].Height-1), Step: image.Pt(1, -1)}
		}
		return in[0].Viewed(v, in[0].Width, in[0].Height, "flip"), nil
	},
})
