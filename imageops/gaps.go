package imageops

import (
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
)

// This file has how window stages pass over cells without data. The chain then puts the
// gaps back into the result of any stage that leaves pixels in their places.

// bridged returns in with the gaps within radius of data filled by the mean of the data
// around them. A window whose weights do not average, such as a gradient's, can read that.
func bridged(in *graph.Node, radius int) *graph.Node {
	if !in.Gaps || radius == 0 {
		return in
	}
	return in.GapsFrom(blur(in, evenWeights(2*radius+1), evenWeights(2*radius+1)))
}

// medianAmongData is the median of an image with gaps.
func medianAmongData(in *graph.Node, size int) *graph.Node {
	w := medianWindow(in, size)
	mend := &graph.Op{
		Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
			return mendMedian(env, in.Scope, w, planes[0], planes[1], planes[2])
		},
		Local: true, Deep: true, RadiusY: size / 2, Rounding: graph.Rounding{Exact: true},
	}
	kernel := graph.Kernel{Name: "gap median", Params: graph.Rank{Window: w, Gap: in.Gap}, AsStored: true}
	// The other two inputs already reach as many slices of the first as this node does.
	return in.Alone(kernel, func(m ...graph.Image) graph.Image {
		out := graph.Image{Alpha: m[1].Alpha}
		for c, samples := range m[0].Colour {
			out.Colour = append(out.Colour, mend.Of(samples, m[1].Colour[c], m[2].Colour[c]))
		}
		return out
	}, ranked(in, rank.Median, size), ranked(in.GapMask(), rank.Dilate, size)).As(graph.Selects).Reaching()
}

// mendMedian is the Go form of gapmedian.cl.
func mendMedian(env graph.Env, scope *graph.Scope, w rank.Window, src, plain, near graph.Field) (graph.Field, error) {
	order, out, radius := rank.Order(scope.Bits), env.Like(src), w.Size/2
	_, _, depth := w.Extent()
	blank := graph.Field{Width: 1, Height: 1, Pix: []float32{0}}
	return out, env.Rows(src.Width, src.Height*src.Slices(), func(from, to int) {
		var keys []uint32
		for row := from; row < to; row++ {
			copy(out.Row(row), plain.Row(row))
			for x, v := range src.Row(row) {
				if near.Row(row)[x] == 0 || scope.IsGap(v) {
					continue
				}
				keys = keys[:0]
				for dz := range depth {
					slice := blank
					if z := env.Border.Index(row/src.Height+dz-depth/2, src.Slices()); z >= 0 {
						slice = src.Slice(z)
					}
					for i := range w.Size * w.Size {
						if v := env.At(slice, x+i%w.Size-radius, row%src.Height+i/w.Size-radius); !scope.IsGap(v) {
							keys = append(keys, order.Key(v))
						}
					}
				}
				slices.Sort(keys)
				out.Row(row)[x] = order.Value(keys[len(keys)/2])
			}
		}
	})
}
