package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// This file has the types of masks and of labels.
//
// A float32 would round a label past 2²⁴, so a plane of labels holds their bits, and their
// nodes have a scope with [Scope.Bits]. Stages that move and select then work on them
// unchanged. Only a kernel of its own leads from samples to labels or back, so no fused
// kernel sees both.

// AsLabels gives a new node the type of labels.
func (n *Node) AsLabels() *Node {
	scope := *n.ofSamples()
	scope.Bits, scope.NoData, scope.outer = dtype.Uint32, nil, n.ofSamples()
	n.retype(Labels, dtype.Uint32, Counts, Span{High: math.MaxUint32})
	n.Scope = &scope
	return n
}

// AsMask gives a new node the type of a mask: one channel of 8 bits that is 0 or 1.
func (n *Node) AsMask() *Node {
	n.retype(Samples, dtype.Uint8, Fraction, Span{High: 1})
	n.IsMask, n.Storage = true, dtype.Uint8
	return n
}

// AsMarks is [Node.AsMask] for a mask whose foreground has two levels: the highest marks a pixel out.
func (n *Node) AsMarks() *Node {
	n.AsMask().IsMask = false
	return n
}

// AsNumbers gives a new node the type of one channel of floats that are counts.
func (n *Node) AsNumbers(span Span) *Node {
	n.retype(Samples, dtype.Float32, Counts, span)
	n.Storage = dtype.Float32
	return n
}

func (n *Node) retype(kind Kind, t dtype.Type, units Units, span Span) {
	n.Kind, n.Type, n.Channels, n.Alpha, n.Units, n.Span, n.Gaps = kind, t, 1, false, units, span, false
	n.Scope = n.ofSamples()
}

func (s *Scope) ofSamples() *Scope {
	if s.outer != nil {
		return s.outer
	}
	return s
}

// Narrowing is the parameters of the kernel "narrow", which stores labels as plain numbers.
type Narrowing struct {
	To dtype.Type
	// Checked refuses a label that the type cannot hold exactly. Otherwise To is Float32, and it is rounded.
	Checked bool
}

// Most returns the largest label that is allowed.
func (w Narrowing) Most() uint32 {
	switch _, most := w.To.Range(); {
	case !w.Checked:
		return math.MaxUint32
	case w.To.IsFloat():
		return 1 << 24
	default:
		return uint32(most)
	}
}

// Refusal returns the error for labels of which that one is the largest, or nil.
func (w Narrowing) Refusal(largest uint32) error {
	if largest <= w.Most() {
		return nil
	}
	return fmt.Errorf("%w: the labels reach %d, and %v samples hold them only up to %d; keep them as uint32, in TIFF or .npy", ErrRange, largest, w.To, w.Most())
}

// LabelsAs returns labels as stored values of another type.
func (n *Node) LabelsAs(to dtype.Type, checked bool) *Node {
	w := Narrowing{to, checked}
	convert := &Op{Deep: true, Local: true, Rounding: Rounding{Exact: true}, Whole: func(env Env, in ...Field) (Field, error) {
		out, labels := env.Like(in[0]), dtype.Cast[uint32](in[0].Pix)
		if to == dtype.Int32 {
			copy(out.Pix, in[0].Pix)
		} else {
			for i, label := range labels {
				out.Pix[i] = float32(label) / to.FullScale()
			}
		}
		return out, w.Refusal(slices.Max(labels))
	}}
	out := n.Alone(Kernel{Name: "narrow", Params: w, AsStored: true}, func(in ...Image) Image { return in[0].MapColour(convert) })
	out.AsNumbers(Span{High: float64(w.Most()) / float64(to.FullScale())})
	if out.Type, out.Storage = to, to; to == dtype.Int32 {
		out.Scope = n.Scope // the plane still holds bits
	}
	return out
}
