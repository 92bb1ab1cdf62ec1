package imageops

import (
	_ "embed"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Mul multiplies the image so far by the result of chain, which runs on the
// pipeline's original input; no stages mean that input itself. Grey spreads
// over colour, and alpha stays that of the image so far.
func Mul(chain ...Stage) Stage { return branch(mulSpec, chain) }

// Div is like [Mul], and divides by the chain's result. x ÷ 0 is 0.
func Div(chain ...Stage) Stage { return branch(divSpec, chain) }

// Add is like [Mul], and adds the chain's result.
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

var (
	mulSpec = registerBranch("mul", "the image so far × the bracketed one", graph.Rounding{},
		func(a, b float32) float32 { return a * b })
	addSpec = registerBranch("add", "the image so far + the bracketed one", graph.Rounding{},
		func(a, b float32) float32 { return a + b })
	subSpec = registerBranch("sub", "the image so far − the bracketed one", graph.Rounding{Exact: true},
		func(a, b float32) float32 { return a - b })
	minSpec = registerBranch("min", "the smaller of the image so far and the bracketed one", graph.Rounding{Exact: true}, fmin)
	maxSpec = registerBranch("max", "the larger of the image so far and the bracketed one", graph.Rounding{Exact: true}, fmax)
	divSpec = registerBranch("div", "the image so far ÷ the bracketed one; x ÷ 0 is 0",
		graph.Rounding{Gain: steep, Pole: func(low, high []float32) bool { return low[1] < high[1] && low[1] <= 0 && high[1] >= 0 }},
		func(a, b float32) float32 {
			if b == 0 {
				return 0
			}
			return a / b
		})
)

var mixSpec = stage.Register(&stage.Spec{
	Name: "mix", Kind: stage.Branch,
	Help:   "a blend: (1 − t) × the image so far + t × the bracketed one",
	Params: []stage.Param{{Name: "t", Max: 1, Default: 0.5, Help: "the share of the bracketed image"}},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		t := c.Float("t")
		return joined(in[0], in[1], &graph.Op{
			Func: graph.Func{Name: "stage_mix", Source: branchSource},
			Args: []float32{t},
			Row:  eachPair(func(a, b float32) float32 { return (1-t)*a + t*b }),
		})
	},
})

func registerBranch(name, help string, rounding graph.Rounding, f func(a, b float32) float32) *stage.Spec {
	op := &graph.Op{Func: graph.Func{Name: "stage_" + name, Source: branchSource}, Row: eachPair(f), Rounding: rounding}
	return stage.Register(&stage.Spec{
		Name: name, Kind: stage.Branch, Help: help,
		Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) { return joined(in[0], in[1], op) },
	})
}

// joined is combined for two images that may not be of one size.
func joined(a, b *graph.Node, op *graph.Op) (*graph.Node, error) {
	if a.Width != b.Width || a.Height != b.Height {
		return nil, fmt.Errorf("%w: the image so far is %d×%d and the bracketed one %d×%d; they must be the same size "+
			"(brackets, also those in a preset, start from their file or else from the original input)",
			ErrShape, a.Width, a.Height, b.Width, b.Height)
	}
	return combined(a, b, op), nil
}

// combined returns the node that applies op to the colours of a and b, and keeps a's alpha.
func combined(a, b *graph.Node, op *graph.Op) *graph.Node {
	out := a.Then(func(in ...graph.Image) graph.Image {
		left, right := in[0].Colour, in[1].Colour
		m := graph.Image{Alpha: in[0].Alpha}
		for c := range max(len(left), len(right)) {
			m.Colour = append(m.Colour, op.Of(left[c%len(left)], right[c%len(right)]))
		}
		return m
	}, b)
	if a.Channels < 3 && b.Channels >= 3 {
		out.Channels += 2
	}
	out.Peak = math.Inf(1)
	if p, q := float32(a.Peak), float32(b.Peak); op.Rounding.Pole == nil {
		out.Peak = peakOf(op, []float32{-p, -p, p, p}, []float32{-q, q, -q, q})
	}
	return out
}
