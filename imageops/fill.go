package imageops

import (
	"fmt"
	"math"

	"golang.org/x/image/colornames"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has what stages share that bring in places from outside their input.

var fillParam = stage.Param{
	Name: "fill", Type: stage.Fill, Min: -largestLevel, Max: largestLevel,
	Unset: "black, or transparent", Help: "what lies outside the input, unless a border rule is given",
}

// namesFill reports whether the call has a fill, other than the no-data value.
func namesFill(c stage.Call, in *graph.Node) bool {
	return c.Has("fill") && (!in.Gaps || c.Text("fill") != "" || float32(c.Stored("fill", in)) != float32(*in.NoData))
}

// fillNeedsWhite reports whether the call's fill is a colour's name, and not black.
func fillNeedsWhite(c stage.Call) bool {
	named := colornames.Map[c.Text("fill")]
	return max(named.R, named.G, named.B) > 0
}

// checkFill refuses a level that the samples cannot hold, and a colour among floats that have no white.
func checkFill(c stage.Call, in *graph.Node) error {
	if in.Type.IsFloat() && fillNeedsWhite(c) {
		if units, err := in.DecidedUnits(); err != nil {
			return err
		} else if units == graph.Counts {
			return fmt.Errorf("%w: these floats are counts, which have no %s: give the fill as a level, such as 500counts", ErrShape, c.Text("fill"))
		}
	}
	least, most := in.Type.Range()
	if stored := c.Stored("fill", in); namesFill(c, in) && (stored < least || stored > most) {
		return fmt.Errorf("%w: the fill must be from %.0f to %.0f, or a stored level of up to %.0fcounts",
			ErrRange, least, most/float64(in.Type.FullScale()), most)
	}
	return nil
}

// fillOf returns each channel's value outside the input, as its planes hold it, or nil if
// the border rule applies. Unless the call names a fill, it is blank: transparent black,
// or a gap in an image that has gaps.
func fillOf(c stage.Call, in *graph.Node) []float32 {
	fill := make([]float32, in.Channels)
	if !namesFill(c, in) {
		if in.BorderGiven && !c.Has("fill") {
			return nil
		}
		if in.Gaps {
			for i := range in.Colours() {
				fill[i] = math.Float32frombits(in.Gap)
			}
		}
		return fill
	}
	least, most := in.Type.Range()
	white := most
	if in.Type.IsFloat() {
		white = 1
	}
	for i := range fill {
		stored := white
		if i < in.Colours() {
			stored = fillLevel(c, in, i, white)
		}
		if !in.Type.IsFloat() {
			stored = math.Round(min(max(stored, least), most))
		}
		if fill[i] = float32(stored) / in.Type.FullScale(); in.Bits != 0 {
			fill[i] = graph.BitsOf(stored)
		}
	}
	return fill
}

// fillLevel returns the stored value of one colour channel of the call's fill.
func fillLevel(c stage.Call, in *graph.Node, channel int, white float64) float64 {
	named, isColour := colornames.Map[c.Text("fill")]
	if !isColour {
		return c.Stored("fill", in)
	}
	rgb := [3]float64{float64(named.R), float64(named.G), float64(named.B)}
	if in.Colours() >= 3 && channel < 3 {
		return rgb[channel] / 255 * white
	}
	return (299*rgb[0] + 587*rgb[1] + 114*rgb[2]) / 255000 * white
}
