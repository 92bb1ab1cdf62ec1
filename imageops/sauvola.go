package imageops

import (
	"cmp"
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Sauvola returns the stage that makes a mask of the samples above m × (1 + k × (2s − 1)), where m
// and s are the mean and the standard deviation of the odd square around each. On a page, that is
// the paper. It is scikit-image's threshold_sauvola with r = 0.5, and needs grey from 0 to 1.
func Sauvola(size int, k float64) Stage {
	return call(sauvolaSpec).With("size", float64(size)).With("k", k)
}

//go:embed sauvola.cl
var sauvolaSource string

var sauvolaSpec = stage.Register(&stage.Spec{
	Name: "sauvola", Kind: stage.Window,
	NeedsFractions: func(stage.Call) bool { return true },
	Help:           "a local threshold for pages: 1 above mean × (1 + k × (2 × deviation − 1)) of a square",
	Params: []stage.Param{
		{Name: "size", Type: stage.Odd, Min: 3, Max: rank.MaxSize, Default: 31, Help: "the square's side; a few strokes wide"},
		{Name: "k", Min: -1, Max: 1, Default: 0.2, Help: "more gives less ink"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		grey, err := oneChannel(onWhite(in[0]))
		if err = cmp.Or(err, needFractions(in[0])); err != nil {
			return nil, err
		}
		powers := grey.Then(func(m ...graph.Image) graph.Image {
			return graph.Image{Colour: []*graph.Plane{m[0].Colour[0], squareOp.Of(m[0].Colour[0])}}
		})
		powers.Channels, powers.Span = 2, grey.Span.With(0, grey.Span.Peak()*grey.Span.Peak())
		if grey.Gaps {
			powers = powers.KeepGaps(grey)
		}
		threshold := sauvolaOp(c.Float("k"))
		return grey.Then(func(m ...graph.Image) graph.Image {
			return m[0].MapColour(aboveOp, threshold.Of(m[1].Colour...))
		}, boxMean(powers, c.Int("size"))).AsMask(), nil
	},
})

var squareOp = &graph.Op{
	Func: graph.Func{Name: "stage_square", Source: sauvolaSource},
	Row:  eachSample(func(v float32) float32 { return v * v }),
}

func sauvolaOp(k float32) *graph.Op {
	return &graph.Op{
		Func: graph.Func{Name: "stage_sauvola", Source: sauvolaSource}, Args: []float32{k},
		Row: eachPair(func(mean, meanSquare float32) float32 {
			deviation := float32(math.Sqrt(float64(fmax(meanSquare-mean*mean, 0))))
			return mean * (1 + k*(2*deviation-1))
		}),
		Rounding: graph.Rounding{Gain: steep},
	}
}
