package imageops

import (
	"cmp"
	"errors"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Fit returns the stage that shrinks the image into width × height in proportion, and never
// enlarges it. It takes the choices of [Resize]. At the head of a chain, it and [Cover] can
// work from a JPEG file's reduced picture: see [Reduction].
func Fit(width, height int) Stage {
	return call(fitSpec).With("width", float64(width)).With("height", float64(height))
}

// Cover returns the stage that resizes the image to the least size that covers width × height,
// and crops it to that about its centre. It takes the choices of [Resize].
func Cover(width, height int) Stage {
	return call(coverSpec).With("width", float64(width)).With("height", float64(height))
}

// A Reduction says how an image that was decoded at a fraction of its size lies in the full
// picture. [Fit] and [Cover] make of it what they would of that picture, and to any other
// stage it is just a small image. The zero Reduction is none.
type Reduction struct {
	Factor        int // each pixel stands for Factor × Factor of the full picture
	Width, Height int // the full picture's
	// Left and Top are how many of the first column's and row's full pixels lie outside that picture.
	Left, Top int
}

// covers reports whether an image of that size can be the reduced one.
func (r Reduction) covers(width, height int) bool {
	side := func(reduced, full, before int) bool {
		after := reduced*r.Factor - before - full
		return full >= 1 && full <= maxSide && min(before, after) >= 0 && max(before, after) < r.Factor
	}
	return r.Factor <= maxSide && side(width, r.Width, r.Left) && side(height, r.Height, r.Top)
}

func boxParams(unset string) []stage.Param {
	return []stage.Param{
		{Name: "width", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: unset, Help: "of the box, in pixels"},
		{Name: "height", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: unset, Help: "of the box"},
		filterParam, lightParam,
	}
}

var fitSpec = stage.Register(&stage.Spec{
	Name: "fit", Kind: stage.Gather, Params: boxParams("any"), Respell: respellSize("fit"), NeedsFractions: isInLinearLight,
	Help: "shrink into a box in proportion, and never enlarge: fit:1600:1600",
	Check: func(c stage.Call) error {
		if !c.Has("width") && !c.Has("height") {
			return errors.New("it needs a box, as in fit:1600:1200, or one side, as in fit:height=400")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		x, y := fullAxes(in[0])
		scale := min(cmp.Or(c.Number("width"), math.Inf(1))/float64(x.in), cmp.Or(c.Number("height"), math.Inf(1))/float64(y.in))
		if scale >= 1 && x.factor == 1 {
			out := in[0].Then(everyPlane()).As(graph.Moves)
			out.Copies = true
			return out, nil
		}
		x, y = x.to(scaled(x.in, min(scale, 1))), y.to(scaled(y.in, min(scale, 1)))
		return thumbnail(c, in[0], x, y)
	},
})

var coverSpec = stage.Register(&stage.Spec{
	Name: "cover", Kind: stage.Gather, Params: boxParams("required"), Respell: respellSize("cover"), NeedsFractions: isInLinearLight,
	Help: "resize to cover a box, and crop to it about the centre: cover:400:400",
	Check: func(c stage.Call) error {
		if !c.Has("width") || !c.Has("height") {
			return errors.New("it needs a box, as in cover:400:300")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		x, y := fullAxes(in[0])
		scale := max(c.Number("width")/float64(x.in), c.Number("height")/float64(y.in))
		middle := func(a axis, count int) axis {
			a = a.to(scaled(a.in, scale))
			a.first, a.count = (a.out-count)/2, count
			return a
		}
		return thumbnail(c, in[0], middle(x, c.Int("width")), middle(y, c.Int("height")))
	},
})

// fullAxes returns the axes of the picture that n stands for.
func fullAxes(n *graph.Node) (x, y axis) {
	x, y = axisOf(n.Width), axisOf(n.Height)
	if r := n.Reduced; r.Factor > 0 {
		x.in, x.factor, x.before = r.Width, r.Factor, r.Left
		y.in, y.factor, y.before = r.Height, r.Factor, r.Top
	}
	return x, y
}

// leastShrink is how much shrinking a reduced picture must leave to the filter. A decoder
// reduces each block on its own, and the filter takes away what that aliases.
const leastShrink = 2

// thumbnail is resampled for an input that may be reduced.
func thumbnail(c stage.Call, in *graph.Node, x, y axis) (*graph.Node, error) {
	out, err := resampled(c, in, x, y)
	// A decoder averages stored levels, and not light.
	if err == nil && c.Text("light") == "stored" && c.Text("filter") != "nearest" {
		out.Reducible = int(min(float64(x.in)/float64(x.out), float64(y.in)/float64(y.out)) / leastShrink)
	}
	return out, err
}
