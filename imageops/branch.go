package imageops

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Mul multiplies the image so far by the result of chain, which runs on the
// pipeline's original input unless it starts with [This] or [Picture]; no stages mean
// that input itself. Grey spreads over colour, and alpha stays that of the image so far.
// If the image so far is labels, those on the chain's foreground are kept.
func Mul(chain ...Stage) Stage { return branch(mulSpec, chain) }

// Div is like [Mul], and divides by the chain's result. x ÷ 0 is 0.
func Div(chain ...Stage) Stage { return branch(divSpec, chain) }

// Add is like [Mul], and adds the chain's result. Here and in Sub, Min, Max and Mix, 8- or
// 16-bit samples meet signed or 32-bit ones, and floats that are [Counts], by their stored values.
func Add(chain ...Stage) Stage { return branch(addSpec, chain) }

// Sub is like [Mul], and subtracts the chain's result.
func Sub(chain ...Stage) Stage { return branch(subSpec, chain) }

// Min is like [Mul], and takes the smaller sample of the two.
func Min(chain ...Stage) Stage { return branch(minSpec, chain) }

// Max is like [Mul], and takes the larger sample of the two.
func Max(chain ...Stage) Stage { return branch(maxSpec, chain) }

// Mix is like [Mul], and gives (1 − t) × the image so far + t × the chain's result.
func Mix(t float64, chain ...Stage) Stage { return branch(mixSpec, chain).With("t", t) }

func branch(spec *stage.Spec, chain []Stage) Stage {
	calls := make([]stage.Call, len(chain))
	for i, s := range chain {
		calls[i] = stage.CallOf(s)
	}
	return stageOf(stage.NewCall(spec).WithBracket(calls))
}

//go:embed branch.cl
var branchSource string

// A join is how a branch combines two samples.
type join struct {
	name, help string
	f          func(a, b float32) float32
	rounding   graph.Rounding
	// respell is how the stage is written with a number in place of a chain.
	respell string
	// isRatio says that the two images may have any units. Otherwise they are brought to the same.
	isRatio bool
}

var (
	mulSpec = registerBranch(join{
		name: "mul", help: "the image so far × the bracketed one", respell: "gain:%s", isRatio: true,
		f: func(a, b float32) float32 { return a * b },
	})
	divSpec = registerBranch(join{
		name: "div", help: "the image so far ÷ the bracketed one; x ÷ 0 is 0", respell: "gain:1/%s", isRatio: true,
		rounding: graph.Rounding{Gain: steep, Pole: func(low, high []float32) bool { return low[1] < high[1] && low[1] <= 0 && high[1] >= 0 }},
		f: func(a, b float32) float32 {
			if b == 0 {
				return 0
			}
			return a / b
		},
	})
	addSpec = registerBranch(join{
		name: "add", help: "the image so far + the bracketed one", respell: "gain:1:%s",
		f: func(a, b float32) float32 { return a + b },
	})
	subSpec = registerBranch(join{
		name: "sub", help: "the image so far − the bracketed one", respell: "gain:1:-%s", rounding: graph.Rounding{Exact: true},
		f: func(a, b float32) float32 { return a - b },
	})
	minSpec = registerExtreme("min", "the smaller of the image so far and the bracketed one", fmin)
	maxSpec = registerExtreme("max", "the larger of the image so far and the bracketed one", fmax)
)

var mixSpec = stage.Register(&stage.Spec{
	Name: "mix", Kind: stage.Branch,
	Help:   "a blend: (1 − t) × the image so far + t × the bracketed one",
	Params: []stage.Param{{Name: "t", Max: 1, Default: 0.5, Help: "the share of the bracketed image"}},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		t := c.Float("t")
		return joined(in[0], in[1], graph.Averages, &graph.Op{
			Func: graph.Func{Name: "stage_mix", Source: branchSource},
			Args: []float32{t},
			Row:  eachPair(func(a, b float32) float32 { return (1-t)*a + t*b }),
		})
	},
})

func registerBranch(j join) *stage.Spec {
	op := &graph.Op{Func: graph.Func{Name: "stage_" + j.name, Source: branchSource}, Row: eachPair(j.f), Rounding: j.rounding}
	return stage.Register(&stage.Spec{
		Name: j.name, Kind: stage.Branch, Help: j.help, TakesLabels: j.name == "mul",
		Respell: func(number string) string { return strings.Replace(fmt.Sprintf(j.respell, number), "--", "", 1) },
		Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
			a, b := in[0], in[1]
			if !j.isRatio {
				return joined(a, b, graph.Computes, op)
			}
			if err := checkPair(a, b); err != nil {
				return nil, err
			}
			switch {
			case j.name != "mul":
				return combined(a, b, op), nil
			case a.Kind == graph.Labels:
				return within(a, b)
			case b.Kind == graph.Labels && a.IsMask:
				return within(b, a)
			case b.Kind == graph.Labels:
				return nil, fmt.Errorf("%w: the bracketed image is labels, which are no factors; end it with threshold to make a mask", ErrShape)
			}
			out := combined(a, b, op)
			out.IsMask = a.IsMask && b.IsMask
			takeUnits(out, b)
			return out, nil
		},
	})
}

func registerExtreme(name, help string, f func(a, b float32) float32) *stage.Spec {
	op := &graph.Op{Func: graph.Func{Name: "stage_" + name, Source: branchSource}, Row: eachPair(f), Rounding: graph.Rounding{Exact: true}}
	return stage.Register(&stage.Spec{
		Name: name, Kind: stage.Branch, Help: help,
		Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
			if in[0].Bits == 0 {
				return joined(in[0], in[1], graph.Selects, op)
			}
			out, err := joined(in[0], in[1], graph.Selects, in[0].BitsExtreme(name == "max"))
			if err == nil {
				out.Span = in[0].Span // the op takes no bounds that are floats
			}
			return out, err
		},
	})
}

// joined is combined for two images whose samples are to be in the same units. The
// result keeps their type if they have one and op does no more than average. It stays
// an integer if op selects among stored values.
func joined(a, b *graph.Node, effect graph.Effect, op *graph.Op) (*graph.Node, error) {
	if err := checkPair(a, b); err != nil {
		return nil, err
	}
	converted, err := b.InUnitsOf(a)
	if err != nil {
		return nil, err
	}
	out := combined(a, converted, op)
	takeUnits(out, b)
	switch {
	case a.Type == b.Type && effect < graph.Computes:
		out.As(effect).IsMask = a.IsMask && b.IsMask && effect <= graph.Selects
	case effect == graph.Selects && !a.Type.IsFloat() && !b.Type.IsFloat() && (a.Type.IsCounts() || b.Type.IsCounts()):
		if out.As(effect).IsMask = false; converted != b {
			converted.Effect = graph.Moves
		}
		if a.Type == dtype.Int16 && b.Type != dtype.Uint8 {
			out.Type = dtype.Int32
		}
	}
	return out, nil
}

// takeUnits gives float fractions the units of an image that they have met, as when a mask picks counts.
func takeUnits(n, other *graph.Node) {
	if n.Type.IsFloat() && n.Units == graph.Fraction {
		n.Units, n.Leaf = other.Units, other.Leaf
	}
}

func checkPair(a, b *graph.Node) error {
	switch {
	case a.Slices != b.Slices:
		return fmt.Errorf("%w: the image so far has %d slices and the bracketed one %d; it must have as many, or one", ErrShape, a.Slices, b.Slices)
	case a.Width != b.Width || a.Height != b.Height:
		return fmt.Errorf("%w: the image so far is %d×%d and the bracketed one %d×%d; they must be the same size "+
			"(brackets start from the original input, unless they begin with this or file)",
			ErrShape, a.Width, a.Height, b.Width, b.Height)
	case a.Colours()%2 != b.Colours()%2 && min(a.Colours(), b.Colours()) > 1, a.Alpha && b.Colours()%2 == 0:
		return fmt.Errorf("%w: the image so far has %d channels besides alpha and the bracketed one %d; they must be alike, or one of them grey",
			ErrShape, a.Colours(), b.Colours())
	}
	return nil
}

// combined returns the node that applies op to the colours of a and b, and keeps a's alpha.
func combined(a, b *graph.Node, op *graph.Op) *graph.Node {
	out := a.Then(func(in ...graph.Image) graph.Image {
		left, right := in[0].Colour, in[1].Colour
		m := graph.Image{Alpha: in[0].Alpha}
		n := max(len(left), len(right))
		for c := range n { // grey spreads over all; with a band after it, over all but the other's band
			m.Colour = append(m.Colour, op.Of(left[max(c+len(left)-n, 0)], right[max(c+len(right)-n, 0)]))
		}
		return m
	}, b)
	out.Channels += max(b.Colours()-a.Colours(), 0)
	out.Span = graph.Unbounded
	if p, q := ends(a.Span), ends(b.Span); op.Rounding.Pole == nil {
		out.Span = spanOf(op, []float32{p[0], p[0], p[1], p[1]}, []float32{q[0], q[1], q[0], q[1]})
	}
	return out
}
