package imageops

import (
	_ "embed"
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Normalize returns the stage that stretches the smallest colour sample to 0
// and the largest to 1. With("low", 1).With("high", 99) takes percentiles in
// their place, and With("from", a).With("to", b) given levels. The colour
// channels share their levels, and nothing is clamped.
func Normalize() Stage { return call(normalizeSpec) }

//go:embed normalize.cl
var normalizeSource string

var normalizeSpec = stage.Register(&stage.Spec{
	Name: "normalize", Aliases: []string{"normalise"}, Kind: stage.WholeImage,
	Help: "stretch to 0…1: from minimum to maximum, between percentiles, or between given levels",
	Params: []stage.Param{
		{Name: "low", Max: 100, Default: 0, Help: "the percentile that becomes 0"},
		{Name: "high", Max: 100, Default: 100, Help: "the percentile that becomes 1"},
		{Name: "from", Type: stage.Level, Min: -largestLevel, Max: largestLevel, Unset: "measured", Help: "the level that becomes 0"},
		{Name: "to", Type: stage.Level, Min: -largestLevel, Max: largestLevel, Unset: "measured", Help: "the level that becomes 1"},
	},
	Check: func(c stage.Call) error {
		switch {
		case c.Has("from") != c.Has("to"):
			return errors.New("from and to go together")
		case c.Has("from") && (c.Has("low") || c.Has("high")):
			return errors.New("give either percentiles (low, high) or levels (from, to), not both")
		case c.Has("from") && c.InCounts("from") == c.InCounts("to") && c.Float("from") >= c.Float("to"):
			return errors.New("from must be below to")
		case c.Number("low") >= c.Number("high"):
			return errors.New("low must be below high")
		}
		return nil
	},
	Measures: func(c stage.Call) bool { return !c.Has("from") },
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		if !c.Has("from") {
			return stretched(in[0], c.Number("low"), c.Number("high")), nil
		}
		from, to := c.Level("from", in[0]), c.Level("to", in[0])
		if from >= to {
			return nil, fmt.Errorf("%w: from must be below to", ErrRange)
		}
		return asFractions(pointwise(in[0], &graph.Op{
			Func:     graph.Func{Name: "stage_levels", Source: normalizeSource},
			Args:     []float32{from, to},
			Row:      eachSample(func(v float32) float32 { return stretch(v, from, to) }),
			Rounding: graph.Rounding{Gain: 1 / float64(to-from)},
		})), nil
	},
})

func stretch(v, low, high float32) float32 {
	if high > low {
		return (v - low) / (high - low)
	}
	return v
}

var stretchOp = levelsOp(graph.Func{Name: "stage_normalize", Source: normalizeSource}, stretch)

// levelsOp returns the op of a function of a sample and two measured levels.
func levelsOp(device graph.Func, f func(v, low, high float32) float32) *graph.Op {
	return &graph.Op{
		Func: device,
		Row: func(dst []float32, in [][]float32) {
			for x := range dst {
				dst[x] = f(in[0][x], in[1][x], in[2][x])
			}
		},
		Rounding: graph.Rounding{
			Gain: steep,
			Pole: func(low, high []float32) bool { return low[2] <= high[1] && high[2] > low[1] },
		},
	}
}

// stretched returns the node that stretches in between two of its percentiles.
func stretched(in *graph.Node, low, high float64) *graph.Node {
	out := byPercentiles(in, stretchOp, low, high)
	if low > 0 || high < 100 {
		out.Span = graph.Unbounded
	} else if in.Span.Low < in.Span.High { // a flat image stays as it is
		out.Span = in.Span.With(0, 1)
	}
	return asFractions(out)
}

// byPercentiles returns the node that applies a [levelsOp] with two percentiles of in.
func byPercentiles(in *graph.Node, op *graph.Op, low, high float64) *graph.Node {
	percentiles := graph.Percentiles{AreExtremes: low == 0 && high == 100, Ranks: func(count int64) [2]int64 {
		last := float64(count - 1)
		return [2]int64{int64(math.Round(low / 100 * last)), int64(math.Round(high / 100 * last))}
	}}
	levels := in.Measure(graph.Kernel{Name: "percentiles", Params: percentiles}, 2, func(m ...graph.Image) graph.Image {
		return graph.Image{Colour: []*graph.Plane{
			percentileOp(percentiles, 0).Of(m[0].Colour...),
			percentileOp(percentiles, 1).Of(m[0].Colour...),
		}}
	})
	return in.Then(func(m ...graph.Image) graph.Image { return m[0].MapColour(op, m[1].Colour...) }, levels)
}

// percentileOp finds one of the two levels without sorting: a histogram of the
// upper halves of the samples' keys, then one of the lower halves in the bin found.
func percentileOp(p graph.Percentiles, which int) *graph.Op {
	return &graph.Op{
		Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
			upper, total := countKeys(planes, func(key uint32) (uint32, bool) { return key >> 16, true })
			out := env.NewField(1, 1)
			if out.Pix[0] = 0; total == 0 {
				return out, nil
			}
			top, rank := dtype.BinOf(upper, p.Ranks(total)[which])
			lower, _ := countKeys(planes, func(key uint32) (uint32, bool) { return key & 0xffff, key>>16 == top })
			bottom, _ := dtype.BinOf(lower, rank)
			out.Pix[0] = dtype.FromKey(top<<16 | bottom)
			return out, nil
		},
		Deep: true, Rounding: graph.Rounding{Exact: true, Gain: steep},
	}
}

func countKeys(planes []graph.Field, binOf func(key uint32) (bin uint32, counted bool)) (counts []int64, total int64) {
	counts = make([]int64, 1<<16)
	for _, plane := range planes {
		for _, v := range plane.Pix {
			if bin, counted := binOf(dtype.Key(v)); counted && dtype.IsFinite(v) {
				counts[bin]++
				total++
			}
		}
	}
	return counts, total
}
