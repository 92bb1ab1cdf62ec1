package bench

import (
	"context"
	"image"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// geometryCases have matrices that take nearly all of a result from within the input, at any size.
func geometryCases() (cases []Case) {
	for _, c := range [][2]string{
		{"crop", "crop:13:7"},
		{"flip/x", "flip:x"},
		{"flip/y", "flip:y"},
		{"over/logo", "over:-21:-21(file:logo)"},
		{"over/layer", "over(file:layer)"},
		{"warp/affine", "warp:1.25 -0.25 -2/-0.2 1.3 -2"},
		{"warp/perspective", "warp:1.25 -0.25 -2/-0.2 1.3 -2/-0.00001 -0.000005 1"},
		{"warp/turn", "rotate:30:size=keep"},
	} {
		for _, pixel := range []string{"rgb8", "rgba8"} {
			input := pixel + "/noise"
			if strings.HasPrefix(c[0], "warp") {
				input = pixel + "/photo" // on noise, a peer's rounded places would fail its check
			}
			cases = append(cases, imageCase("geometry/"+c[0]+"/"+pixel, Geometry, c[1], input))
		}
	}
	return cases
}

type geometryBenchmark struct {
	*chainBenchmark
	picture *imageops.Image // that is laid on top, if one is
}

// geometryPipeline parses a case's chain for an input of that size, and draws the picture that it names, if any.
func geometryPipeline(ctx context.Context, chain string, width, height int) (p *pipeline.Pipeline, picture *imageops.Image, err error) {
	p, err = pipeline.Parse(chain, pipeline.WithImageReader(func(name string) (_ image.Image, err error) {
		if name == "logo" {
			width, height = max(width/16, 1), max(height/16, 1)
		}
		picture, err = Input{Channels: 4, Depth: imageops.Uint8, Content: "alpha"}.load(ctx, "", width, height)
		return picture, err
	}))
	return p, picture, err
}

func newGeometryBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &geometryBenchmark{}
	if c.Pipeline, b.picture, err = geometryPipeline(ctx, c.Chain, config.Width, config.Height); err != nil {
		return nil, err
	}
	chain, err := newChainBenchmark(ctx, config, c)
	if err != nil {
		return nil, err
	}
	b.chainBenchmark = chain.(*chainBenchmark)
	b.checkPart = b.checkCorner
	return b, nil
}

// checkCorner checks the chain on a square of the input, since most of what moves would leave a band of rows.
func (b *geometryBenchmark) checkCorner(ctx context.Context, _ *pipeline.Runner, _ *imageops.Image) error {
	corner := lastCorner(b.in, cornerSide(b.in))
	p, _, err := geometryPipeline(ctx, b.Chain, corner.Width, corner.Height)
	if err != nil {
		return err
	}
	runner, err := b.runner(p)
	if err != nil {
		return err
	}
	defer runner.Close()
	return checkOnCorner(ctx, runner, corner, nil)
}

func (b *geometryBenchmark) run(ctx context.Context, result *Result) error {
	if err := b.chainBenchmark.run(ctx, result); err != nil || b.Device == nil {
		return err
	}
	if result.Bytes = float64(2 * b.first.NumBytes()); b.picture != nil { // a crop reads only what it keeps
		result.Bytes += float64(b.picture.NumBytes())
	}
	return b.besideCopy(ctx, result)
}
