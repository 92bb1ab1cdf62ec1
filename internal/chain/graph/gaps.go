package graph

import (
	_ "embed"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// This file has the arithmetic by which cells without data take no part in a stage.

// NaNGap is [Scope.Gap] for planes of floats.
const NaNGap = 0x7fffffff

//go:embed gaps.cl
var gapsSource string

// extremes returns the bits of the least and the greatest sample that a plane can hold.
func (s *Scope) extremes() (least, greatest uint32) {
	if s.Bits == 0 {
		return math.Float32bits(float32(math.Inf(-1))), math.Float32bits(float32(math.Inf(1)))
	}
	low, high := s.Bits.Range()
	return uint32(int64(low)), uint32(int64(high))
}

// op returns the function stage_NAME of gaps.cl. f is its Go form: a is the sample of the
// first input and b that of the last.
func (s *Scope) op(name string, f func(a, b float32) float32, args ...float32) *Op {
	least, greatest := s.extremes()
	constants := fmt.Sprintf("#define GAP ((int)%#xu)\n#define LEAST ((int)%#xu)\n#define GREATEST ((int)%#xu)\n", s.Gap, least, greatest)
	return &Op{
		Func: Func{Name: "stage_" + name, Source: constants + gapsSource}, Args: args, Rounding: Rounding{Exact: true},
		Row: func(dst []float32, in [][]float32) {
			for x := range dst {
				dst[x] = f(in[0][x], in[len(in)-1][x])
			}
		},
	}
}

// IsGap reports whether a plane's cell has no data.
func (s *Scope) IsGap(v float32) bool { return math.Float32bits(v) == s.Gap }

func choose(condition bool, yes, no float32) float32 {
	if condition {
		return yes
	}
	return no
}

// mapped returns the node that applies op to n's colours, and is otherwise like n.
func (n *Node) mapped(op *Op, hasGaps bool) *Node {
	next := n.Then(func(in ...Image) Image { return in[0].MapColour(op) }).As(Moves)
	next.Gaps = hasGaps
	return next
}

// MarkGaps returns a stored image with its cells of the no-data value made gaps.
func (n *Node) MarkGaps(noData float64) *Node {
	mark, gap := float32(noData)/n.Type.FullScale(), math.Float32frombits(n.Gap)
	return n.mapped(n.op("gap_mark", func(v, _ float32) float32 { return choose(v != v || v == mark, gap, v) }, mark), true)
}

// StoreGaps is the reverse of MarkGaps, for an output of the given type. A result that would be
// stored as the no-data value takes the level beside it, unless the samples are to stay exact.
func (n *Node) StoreGaps(as dtype.Type, noData float64, exact bool) *Node {
	mark := float32(noData)
	low, high, beside := mark, mark, math.Nextafter32(mark, 0)
	if least, most := as.Range(); exact {
		low, high = 1, 0 // no result lies there
	} else if !as.IsFloat() {
		step := max(1, float32(math.Abs(noData)*0x1p-22)) // a large integer's neighbour among floats is further off
		low, high, beside = mark-0.51, mark+0.51, mark+step
		if noData == least {
			low = float32(math.Inf(-1))
		} else if float32(most) == mark {
			high, beside = float32(math.Inf(1)), mark-step
		}
	} else if mark == 0 {
		beside = 0x1p-126 // the least float that no device flushes to zero
	}
	scale := as.FullScale()
	mark, low, high, beside = mark/scale, low/scale, high/scale, beside/scale
	op := n.op("gap_store", func(v, _ float32) float32 {
		return choose(v != v, mark, choose(v >= low && v <= high, beside, v))
	}, mark, low, high, beside)
	op.Rounding.Gain = math.Inf(1)
	return n.mapped(op, false)
}

func (n *Node) gapsAs(name string, gap, otherwise func(v float32) float32) *Node {
	return n.mapped(n.op(name, func(v, _ float32) float32 { return choose(n.IsGap(v), gap(v), otherwise(v)) }), false)
}

func constant(c float32) func(float32) float32 { return func(float32) float32 { return c } }
func itself(v float32) float32                 { return v }

// GapMask returns the image that is 1 at n's gaps, and 0 elsewhere.
func (n *Node) GapMask() *Node { return n.gapsAs("gap_mask", constant(1), constant(0)) }

// HasData returns the plane that is 0 at p's gaps, and 1 elsewhere.
func (s *Scope) HasData(p *Plane) *Plane {
	return s.op("gap_weight", func(v, _ float32) float32 { return choose(s.IsGap(v), 0, 1) }).Of(p)
}

// GapsAsZero returns a new node that is n with 0 in its gaps, if it has any.
func (n *Node) GapsAsZero() *Node {
	if !n.Gaps {
		return n.Then(func(in ...Image) Image { return in[0] }).As(Moves)
	}
	return n.gapsAs("gap_zero", constant(0), itself)
}

// GapsAsExtreme returns n with the greatest possible sample in its gaps, or else the least.
func (n *Node) GapsAsExtreme(greatest bool) *Node {
	least, most := n.extremes()
	if greatest {
		return n.gapsAs("gap_greatest", constant(math.Float32frombits(most)), itself)
	}
	return n.gapsAs("gap_least", constant(math.Float32frombits(least)), itself)
}

// paired returns the node that applies op to each colour of n and that of other. Where
// they differ in their colours, each of n's meets all of other's in turn.
func (n *Node) paired(op *Op, other *Node, hasGaps bool) *Node {
	next := n.Then(func(in ...Image) Image {
		out := Image{Alpha: in[0].Alpha}
		for c, p := range in[0].Colour {
			partners := in[1].Colour
			if len(partners) == len(in[0].Colour) {
				partners = partners[c : c+1]
			}
			for _, partner := range partners {
				p = op.Of(p, partner)
			}
			out.Colour = append(out.Colour, p)
		}
		return out
	}, other).As(Moves)
	next.Gaps = hasGaps
	return next
}

// KeepGaps returns n with gaps wherever an image of its size has them.
func (n *Node) KeepGaps(of *Node) *Node {
	return n.paired(n.op("gap_keep", func(v, before float32) float32 { return choose(n.IsGap(before), before, v) }), of, true)
}

// GapsFrom returns n with other's samples in its gaps.
func (n *Node) GapsFrom(other *Node) *Node {
	return n.paired(n.op("gap_else", func(v, other float32) float32 { return choose(n.IsGap(v), other, v) }), other, other.Gaps)
}

// Averaged applies a filter that takes weighted means to the cells that have data: it
// is a normalised convolution. The result has a gap where no more than the share least of
// the weights fell on data. filter is told whether it gets the samples or their weights.
func (n *Node) Averaged(least float32, filter func(in *Node, isWeights bool) *Node) *Node {
	if !n.Gaps {
		return filter(n, false)
	}
	gap := math.Float32frombits(n.Gap)
	mean := n.op("gap_mean", func(sum, weight float32) float32 { return choose(weight > least, sum/weight, gap) }, least)
	mean.Rounding = Rounding{
		Gain: math.Inf(1),
		Pole: func(low, high []float32) bool { return low[1] <= least && high[1] > least },
	}
	sums := filter(n.GapsAsZero(), false)
	out := sums.paired(mean, filter(n.gapsAs("gap_weight", constant(0), constant(1)), true), true)
	out.Effect = Averages
	return out
}
