package host

import (
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Nanoseconds returns about how long one core takes over the Go form. It may be off by a factor of five.
func Nanoseconds(root *graph.Node) (sum float64) {
	const eachPlane, eachTap, wholeOp = 2, 0.4, 40
	p := lower(root, &imageops.Image{})
	for _, plane := range p.order() {
		each := float64(eachPlane)
		if op := plane.Op; op != nil && op.Whole != nil {
			each = wholeOp + 5*float64(op.RadiusX+op.RadiusY)
		} else if op != nil {
			each += eachTap * float64((2*op.RadiusX+1)*(2*op.RadiusY+1))
		}
		sum += each * float64(p.samples[plane])
	}
	return sum
}
