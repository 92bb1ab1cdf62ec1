package graph

import (
	_ "embed"
	"math"
	"slices"
)

//go:embed units.cl
var unitsSource string

// Scaled returns n in other units: its colours times a factor, and its alpha times another.
func (n *Node) Scaled(by, alphaBy float32) *Node {
	isStored := !slices.ContainsFunc(n.Nodes(), func(n *Node) bool { return n.Effect > Selects || n.Type.IsFloat() })
	colour, alpha := scaleOp(by, isStored && by > 1), scaleOp(alphaBy, false)
	next := n.Then(func(in ...Image) Image {
		out := in[0].MapColour(colour)
		if out.Alpha != nil {
			out.Alpha = alpha.Of(out.Alpha)
		}
		return out
	})
	next.Span = Span{n.Span.Low * float64(by), n.Span.High * float64(by)}
	return next
}

func scaleOp(by float32, isWhole bool) *Op {
	op := &Op{Func: Func{Name: "stage_scale", Source: unitsSource}, Args: []float32{by}, Rounding: Rounding{Gain: float64(by)}}
	if isWhole {
		op.Func.Name, op.Rounding.Exact = "stage_scale_whole", true
	}
	op.Row = func(dst []float32, in [][]float32) {
		for x, v := range in[0] {
			if dst[x] = v * by; isWhole {
				dst[x] = float32(math.RoundToEven(float64(dst[x])))
			}
		}
	}
	return op
}

// InUnitsOf returns n as it compares with another image by their stored values. That
// changes it only if one has 8 or 16 bits, which mean 0…1, and the other holds counts.
func (n *Node) InUnitsOf(other *Node) (*Node, error) {
	own, theirs := n.Type.FullScale(), other.Type.FullScale()
	if own > 1 == (theirs > 1) {
		return n, nil
	}
	unscaled := n
	if own > 1 {
		unscaled = other
	}
	if units, err := unscaled.DecidedUnits(); err != nil || units != Counts {
		return n, err
	}
	return n.Scaled(own/theirs, 1), nil
}
