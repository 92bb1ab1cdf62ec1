package imageops

import (
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Outline returns the stage that makes a mask of each label's rim: its pixels that share a
// side with another label or with the background. The image's edge is no rim.
func Outline() Stage { return call(outlineSpec) }

var outlineSpec = registerObjects(stage.Spec{
	Name: "outline", Help: "a mask of each label's rim",
}, func(_ stage.Call, in *graph.Node) (*graph.Node, error) {
	labels, err := labelsOf(in)
	if err != nil {
		return nil, err
	}
	return exactly("outline", struct{}{}, 1, outlineOf, labels).AsMask(), nil
})

func outlineOf(env graph.Env, in ...graph.Field) (graph.Field, error) {
	out, labels := env.Like(in[0]), wordsOf(in[0])
	width, height, slice := out.Width, out.Height, out.Width*out.Height
	return out, env.Rows(width, len(labels)/width, func(from, to int) {
		for row := from; row < to; row++ {
			for x, y := 0, row%height; x < width; x++ {
				i := row*width + x
				differs := func(isThere bool, step int) bool { return isThere && labels[i+step] != labels[i] }
				out.Pix[i] = oneIf(labels[i] != 0 && (differs(x > 0, -1) || differs(x+1 < width, 1) ||
					differs(y > 0, -width) || differs(y+1 < height, width) || differs(i >= slice, -slice) || differs(i+slice < len(labels), slice)))
			}
		}
	})
}
