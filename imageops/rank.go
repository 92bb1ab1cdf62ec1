package imageops

import (
	_ "embed"
	"fmt"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Median returns the middle sample of an odd square, of side at most 51, in each channel,
// alpha too. NaN counts as the largest value. In a volume it takes a cube, of side at most 21.
func Median(size int) Stage { return call(medianSpec).With("size", float64(size)) }

//go:embed rank.cl
var rankSource string

var sizeParam = stage.Param{Name: "size", Type: stage.Odd, Min: 1, Max: rank.MaxMedian, Default: 3, Help: "the square's side"}

var medianSpec = stage.Register(&stage.Spec{
	Name: "median", Kind: stage.Rank, Help: "the middle sample of a square: removes specks and keeps edges",
	Params: []stage.Param{sizeParam},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		switch size := c.Int("size"); {
		case size == 1:
			return in[0], nil
		case in[0].IsVolume() && size > rank.MaxCubeMedian:
			return nil, fmt.Errorf("%w: in a volume the median takes a cube, whose side is at most %d", ErrShape, rank.MaxCubeMedian)
		case in[0].Gaps:
			return medianAmongData(in[0], size), nil
		default:
			return ranked(in[0], rank.Median, size), nil
		}
	},
})

func medianWindow(in *graph.Node, size int) rank.Window {
	if in.IsVolume() {
		return rank.Window{Op: rank.Median, Size: size, Footprint: rank.Cube}
	}
	return rank.Window{Op: rank.Median, Size: size}
}

// ranked returns a rank filter over squares, or in a volume over cubes.
func ranked(in *graph.Node, op rank.Op, size int) *graph.Node {
	if in.IsVolume() && op == rank.Median {
		return rankedOver(in, medianWindow(in, size))
	}
	out := rankedOver(in, rank.Window{Op: op, Size: size})
	if out.Fused = fusedRank(op, size); in.IsVolume() {
		return rankedOver(out, rank.Window{Op: op, Size: size, Footprint: rank.Column})
	}
	return out
}

// rankedOver returns the node of one window. A column lies along z.
func rankedOver(in *graph.Node, w rank.Window) *graph.Node {
	kernel := graph.Kernel{Name: "rank", Params: graph.Rank{Window: w}, AsStored: true}
	_, height, depth := w.Extent()
	if w.Footprint == rank.Column {
		kernel.Name, height, depth = "rank along z", 1, height
	}
	out := in.Alone(kernel, everyPlane(&graph.Op{
		Whole: func(env graph.Env, src ...graph.Field) (graph.Field, error) {
			dst, width, height := env.Like(src[0]), src[0].Width, src[0].Height
			if w.Footprint == rank.Column {
				width, height = width*height, dst.Slices()
			}
			return dst, rank.Filter(env.Context, dst.Pix, src[0].Pix, rank.Order(in.Bits), width, height, w, env.Border)
		},
		Local: true, Deep: true, RadiusY: height / 2,
		Rounding: graph.Rounding{Exact: true},
	}))
	out.As(graph.Selects).Reaching()
	out.Copies, out.Reach = true, depth/2
	return out
}

// fusedRank returns the arithmetic of a square that a generated kernel can run, or nil.
func fusedRank(op rank.Op, size int) func(...graph.Image) graph.Image {
	point := func(name string) *graph.Op { return &graph.Op{Func: graph.Func{Name: name, Source: rankSource}} }
	window := func(name string, radiusX, radiusY int) *graph.Op {
		w := point(name)
		w.Window, w.Counted, w.RadiusX, w.RadiusY = true, op != rank.Median, radiusX, radiusY
		return w
	}
	toKey, fromKey := point("stage_rank_key"), point("stage_rank_value")
	const largest = 51
	switch r := size / 2; {
	case size > largest:
	case op == rank.Erode:
		return everyPlane(toKey, window("stage_least", r, 0), window("stage_least", 0, r), fromKey)
	case op == rank.Dilate:
		return everyPlane(toKey, window("stage_greatest", r, 0), window("stage_greatest", 0, r), fromKey)
	case size == 3:
		return everyPlane(toKey, window("stage_median_of_nine", 1, 1), fromKey)
	}
	return nil
}

// everyPlane returns the arithmetic that applies the ops in turn to every channel, alpha too.
func everyPlane(ops ...*graph.Op) func(...graph.Image) graph.Image {
	return func(in ...graph.Image) graph.Image { return in[0].MapAll(ops...) }
}
