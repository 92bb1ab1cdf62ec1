package imageops

import (
	_ "embed"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Erode returns the smallest sample of an odd square, of side at most 301, in each channel,
// alpha too. NaN counts as the largest value. With the choice "shape" set to "disc" it takes
// x² + y² ≤ r², with r = (size − 1) ÷ 2. In a volume it takes a cube or a ball of voxels.
func Erode(size int) Stage { return call(erodeSpec).With("size", float64(size)) }

// Dilate is like [Erode] with the largest sample.
func Dilate(size int) Stage { return call(dilateSpec).With("size", float64(size)) }

// Open is [Erode] and then [Dilate], each of which extends its own input by the border rule.
func Open(size int) Stage { return call(openSpec).With("size", float64(size)) }

// Close is [Dilate] and then [Erode].
func Close(size int) Stage { return call(closeSpec).With("size", float64(size)) }

// TopHat returns the image less its [Open]: the bright details into which the window does not
// fit. Alpha stays as it is. As after [Sub], signed and 32-bit integers become floats.
func TopHat(size int) Stage { return call(topHatSpec).With("size", float64(size)) }

var (
	erodeSpec  = registerMorphology("erode", "the smallest sample of a window: bright areas shrink", extremes(rank.Erode))
	dilateSpec = registerMorphology("dilate", "the largest sample of a window: bright areas grow", extremes(rank.Dilate))
	openSpec   = registerMorphology("open", "erode, then dilate: removes bright details smaller than the window", opened)
	closeSpec  = registerMorphology("close", "dilate, then erode: fills dark details smaller than the window", extremes(rank.Dilate, rank.Erode))
	topHatSpec = registerMorphology("tophat", "the image less its opening: removes an uneven background", topHat)

	opened = extremes(rank.Erode, rank.Dilate)
)

// A morphology makes a stage's result from the size and the shape of its window.
type morphology func(in *graph.Node, size int, isRound bool) *graph.Node

func registerMorphology(name, help string, build morphology) *stage.Spec {
	return stage.Register(&stage.Spec{
		Name: name, Kind: stage.Rank, Help: help,
		Params: []stage.Param{
			{Name: "size", Type: stage.Odd, Min: 1, Max: rank.MaxSize, Default: 3, Help: "the window's width"},
			{Name: "shape", Type: stage.Choice, Choices: []string{"square", "disc"}, Help: "in a volume, a cube or a ball"},
		},
		Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
			return build(in[0], c.Int("size"), c.Text("shape") == "disc"), nil
		},
	})
}

// extremes erodes and dilates in turn. Cells without data take no part in any step.
func extremes(ops ...rank.Op) morphology {
	return func(in *graph.Node, size int, isRound bool) *graph.Node {
		if size == 1 {
			return in
		}
		out := in
		for _, op := range ops {
			if in.Gaps {
				if out != in {
					out = out.KeepGaps(in)
				}
				out = out.GapsAsExtreme(op == rank.Erode)
			}
			switch {
			case !isRound:
				out = ranked(out, op, size)
			case in.IsVolume():
				out = rankedOver(out, rank.Window{Op: op, Size: size, Footprint: rank.Ball})
			default:
				out = rankedOver(out, rank.Window{Op: op, Size: size, Footprint: rank.Disc})
			}
		}
		return out
	}
}

//go:embed morphology.cl
var morphologySource string

func topHat(in *graph.Node, size int, isRound bool) *graph.Node {
	op := &graph.Op{
		Func: graph.Func{Name: "stage_top_hat", Source: morphologySource}, Rounding: graph.Rounding{Exact: true},
		Row: eachPair(func(v, opened float32) float32 { return v - opened }),
	}
	isComputed := func(n *graph.Node) bool { return n.Effect > graph.Selects || n.Type != in.Type || n.Fills }
	top := in.Type.FullScale()
	hasLevels := top > 1 && !slices.ContainsFunc(in.Nodes(), isComputed)
	if hasLevels {
		op.Func.Name, op.Args = "stage_top_hat_of_levels", []float32{top, 1 / top, 1 / (top + 1)}
		op.Row = eachPair(func(v, opened float32) float32 { return float32(math.RoundToEven(float64((v-opened)*top))) / top })
	}
	out := combined(in, opened(in, size, isRound), op)
	if in.Span.Low >= 0 { // so that no border of zeros lifts the opening above the image
		out.Span.Low = 0
	}
	if hasLevels && !in.Gaps {
		out.Storage = in.Type
	}
	return out
}
