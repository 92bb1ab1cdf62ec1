package graph

import (
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// This file has the arithmetic on planes of [Scope.Bits]. Its device forms are in gaps.cl.

// BitsOf returns an integer as a plane of [Scope.Bits] holds it.
func BitsOf(v float64) float32 { return math.Float32frombits(uint32(int64(v))) }

// BitsExtreme returns the op that takes the larger or the smaller of two planes of [Scope.Bits].
func (s *Scope) BitsExtreme(larger bool) *Op {
	least, _ := s.extremes()
	below := func(a, b float32) bool { return math.Float32bits(a)-least < math.Float32bits(b)-least }
	if larger {
		return s.op("bits_max", func(a, b float32) float32 { return choose(below(a, b), b, a) })
	}
	return s.op("bits_min", func(a, b float32) float32 { return choose(below(b, a), b, a) })
}

// AsBits returns a stored image of integers with the type [Scope.Bits], to which its stored
// values saturate. Its cells of the no-data value, if it has one, become gaps.
func (n *Node) AsBits(noData float64, hasNoData bool) *Node {
	convert := func(in *Node, op *Op) *Node {
		out := in.Then(func(m ...Image) Image { return m[0].MapAll(op) }).As(Moves)
		out.Type, out.Units = n.Bits, Counts
		return out
	}
	stored, out := n, n
	if scale := n.Type.FullScale(); n.Type.Size() < 4 {
		stored = convert(n, n.op("bits_widen", func(v, _ float32) float32 { return BitsOf(math.Round(float64(v * scale))) }, scale))
		out = stored
	}
	if least, _ := n.Type.Range(); n.Bits == dtype.Uint32 && least < 0 || n.Bits == dtype.Int32 && n.Type == dtype.Uint32 {
		limit := choose(n.Bits == dtype.Int32, BitsOf(math.MaxInt32), 0)
		out = convert(out, n.op("bits_other_sign", func(v, _ float32) float32 { return choose(math.Float32bits(v) > math.MaxInt32, limit, v) }))
	}
	mark, gap := BitsOf(noData), math.Float32frombits(n.Gap)
	if out == stored && hasNoData && n.IsGap(mark) {
		out.Gaps = true // the stored bits are the mark
		return out
	}
	if n.NoData != nil {
		beside := math.Float32frombits(n.Gap + 1)
		if _, greatest := n.extremes(); n.Gap == greatest {
			beside = math.Float32frombits(n.Gap - 1)
		}
		out = out.mapped(n.op("bits_beside", func(v, _ float32) float32 { return choose(n.IsGap(v), beside, v) }, beside), false)
	}
	if !hasNoData {
		return out
	}
	return out.paired(n.op("bits_mark", func(v, stored float32) float32 {
		return choose(math.Float32bits(stored) == math.Float32bits(mark), gap, v)
	}, mark), stored, true)
}
