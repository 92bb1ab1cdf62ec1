package imageops

import (
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Split returns the stage that labels a mask, and parts round objects that touch where they
// are narrowest. No pixel is lost. It is a watershed of the distances from their summits.
func Split() Stage { return call(splitSpec) }

// VoronoiOtsu returns the stage that labels bright, blob-like objects such as nuclei. The
// maxima of a blur at σ = spot are grown to fill Otsu's mask of a blur at σ = outline.
func VoronoiOtsu(spot, outline float64) Stage {
	return call(voronoiOtsuSpec).With("spot", spot).With("outline", outline)
}

var (
	bothOp   = maskOp("both", fmin)
	seedsOp  = maskOp("seeds", func(marked, unmarked float32) float32 { return max(oneIf(marked == 1), unmarked) })
	markedOp = maskOp("marked", func(mask, marks float32) float32 { return oneIf(mask != 0) * max(oneIf(marks != 0), member) })
)

var splitSpec = registerObjects(stage.Spec{
	Name: "split", Help: "label a mask, and part round objects that touch",
}, func(_ stage.Call, in *graph.Node) (*graph.Node, error) {
	mask := maskOf(in)
	depths, err := distances(mask)
	if err != nil {
		return nil, err
	}
	// Where the seeds miss a small or thin object, it is a seed as a whole.
	marked := joinedBy(markedOp, mask, summits(mask, exactBlur(depths, 1))).AsMarks()
	seeds := joinedBy(seedsOp, marked, components(marked, region.Unmarked, true)).AsMask()
	return renumbered(flooded(depths, components(seeds, region.Numbered, true), true)), nil
})

// gentle is a rise, from one pixel to the next, that is as good as level. The grid alone makes
// such ripples along the ridge of an oval, each with a maximum of its own.
const gentle = 0.2

var summitOp = &graph.Op{
	Func: graph.Func{Name: "stage_summit", Source: masksSource}, Args: []float32{gentle}, Rounding: graph.Rounding{Exact: true},
	Row: func(dst []float32, in [][]float32) {
		for x, mask := range in[0] {
			v, top, widerTop := in[1][x], in[2][x], in[3][x]
			dst[x] = oneIf(mask != 0 && v >= top-gentle) * max(oneIf(v >= widerTop), member)
		}
	},
}

// summits returns the mask of the gentle ground that leads to a highest point of 5 × 5 pixels.
// A saddle is gentle too, but has no such point.
func summits(mask, depths *graph.Node) *graph.Node {
	top := ranked(depths, rank.Dilate, 3)
	ground := mask.Then(func(m ...graph.Image) graph.Image {
		return m[0].MapColour(summitOp, m[1].Colour[0], m[2].Colour[0], m[3].Colour[0])
	}, depths, top, ranked(top, rank.Dilate, 3))
	return components(ground.AsMarks(), region.Marked, true)
}

var voronoiOtsuSpec = registerObjects(stage.Spec{
	Name: "voronoiotsu", Help: "label bright blobs: the maxima of one blur, grown to fill Otsu's mask of another",
	Params: []stage.Param{
		{Name: "spot", Type: stage.Positive, Max: maxSigma, Default: 2, Help: "σ of the blur whose maxima are the objects; larger merges more"},
		{Name: "outline", Type: stage.Positive, Max: maxSigma, Default: 2, Help: "σ of the blur that is thresholded; larger is smoother"},
	},
	Measures: func(stage.Call) bool { return true },
}, func(c stage.Call, in *graph.Node) (*graph.Node, error) {
	in = asSamples(in)
	spots := exactBlur(in, c.Number("spot"))
	outlines := spots
	if c.Number("outline") != c.Number("spot") {
		outlines = exactBlur(in, c.Number("outline"))
	}
	mask := maskOf(otsuMask(outlines))
	seeds := joinedBy(bothOp, mask, maxima(spots, 3)).AsMask()
	return renumbered(flooded(mask, components(seeds, region.Numbered, true), true)), nil
})

// exactBlur is a Gaussian blur that gives the same bits on every device, and so the same maxima.
func exactBlur(in *graph.Node, sigma float64) *graph.Node {
	along := func(in *graph.Node, width, height int, weights []float32) *graph.Node {
		op := exactSum(width, height, weights)
		out := in.Then(everyPlane(op))
		out.Kernel = &graph.Kernel{Name: "convolve", Params: graph.Convolution{Width: width, Height: height, Weights: weights, Exact: true}}
		return out.As(graph.Averages).Reaching()
	}
	weights, deep := gaussWeights(sigma, 3*sigma), gaussWeights(sigma/in.Spacing, 3*sigma/in.Spacing)
	out := in.Averaged(0, func(in *graph.Node, _ bool) *graph.Node {
		out := along(along(in, len(weights), 1, weights), 1, len(weights), weights)
		if in.IsVolume() {
			return out.AlongZ(exactSum(1, len(deep), deep)).As(graph.Averages).Reaching()
		}
		return out
	})
	if in.Gaps {
		return out.KeepGaps(in)
	}
	return out
}

// exactSum is [weightedSum] with a fused multiply-add for each term.
func exactSum(width, height int, weights []float32) *graph.Op {
	op := weightedSum(width, height, weights)
	op.Func, op.Rounding = graph.Func{Name: "stage_exact_sum", Source: masksSource}, graph.Rounding{Exact: true}
	op.Row = func(dst []float32, rows [][]float32) {
		clear(dst)
		for k, w := range weights {
			for x, v := range rows[k/width][k%width:][:len(dst)] {
				dst[x] = fma(w, v, dst[x])
			}
		}
	}
	return op
}
