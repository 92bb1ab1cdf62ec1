package pipeline_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

func TestConstructorsAgreeWithChains(t *testing.T) {
	in := noise(shapeOf(9, 7, 4, f32), 1)
	blur := imageops.Gaussian(2)
	for chain, s := range map[string]imageops.Stage{
		"gauss:2:radius=1":               blur.With("RADIUS", 1),
		"gauss:2":                        blur, // which With left as it was
		"box:5":                          imageops.Box(5),
		"sharpen:2:amount=0":             imageops.Sharpen(2, 0),
		"sobel:0.5:dir=y":                imageops.Sobel().WithChoice("dir", "Y").With("scale", 0.5),
		"conv:1 2 3:offset=1":            imageops.Convolve([][]float64{{1, 2, 3}}).With("offset", 1),
		"lum":                            imageops.Luminance(),
		"median:5":                       imageops.Median(5),
		"erode":                          imageops.Erode(3),
		"dilate":                         imageops.Dilate(3),
		"open:5:shape=disc":              imageops.Open(5).WithChoice("shape", "disc"),
		"close":                          imageops.Close(3),
		"tophat:301":                     imageops.TopHat(301),
		"scatter:0:seed=9":               imageops.Scatter(0, 9),
		"invert":                         imageops.Invert(),
		"clamp":                          imageops.Clamp(),
		"gain:0:offset=0.5":              imageops.Gain(0, 0.5),
		"gamma:2":                        imageops.Gamma(2),
		"threshold:0":                    imageops.Threshold(0),
		"normalize:1":                    imageops.Normalize().With("low", 1),
		"equalize":                       imageops.Equalize(),
		"resize:4:height=5":              imageops.Resize(4, 5),
		"resize:4":                       imageops.ResizeWidth(4),
		"resize:height=5":                imageops.ResizeHeight(5),
		"resize:scale=2":                 imageops.ResizeBy(2),
		"rotate:0":                       imageops.Rotate(0),
		"mul(div(),add(invert))":         imageops.Mul(imageops.Div(), imageops.Add(imageops.Invert())),
		"mix:0.25(min(gauss:2),max())":   imageops.Mix(0.25, imageops.Min(blur), imageops.Max()),
		"sub(file:3x16,gauss:2,gauss:2)": imageops.Sub(imageops.Picture("3x16", noise(shapeOf(9, 7, 3, u16), 99)), blur, blur),
		"paint":                          imageops.Paint(),
		"edges":                          imageops.Edges(),
		"denoise":                        imageops.Denoise(),
	} {
		p := must(pipeline.New(s))(t)
		if p.String() != chain || !slices.Equal(onHost(t, p, in).Pix, onHost(t, parse(t, chain, 9, 7), in).Pix) {
			t.Errorf("%v differs from the chain %s", p, chain)
		}
	}
}

func TestNewRefusesBadStages(t *testing.T) {
	var none imageops.Stage
	deep, wide := imageops.Mul(), imageops.Mul()
	for range 8 {
		deep = imageops.Mul(deep)
	}
	for range 7 {
		wide = imageops.Mul(slices.Repeat([]imageops.Stage{wide}, 100)...) // 10¹⁴ stages in the end
	}
	for i, c := range []struct {
		stage imageops.Stage
		want  string
	}{
		{none, "zero value"},
		{none.With("sigma", 1).WithChoice("dir", "x"), "zero value"},
		{imageops.Mul(none), "zero value"},
		{imageops.Gaussian(0), "gauss: sigma=0 is out of range"},
		{imageops.Add(imageops.Gaussian(math.NaN())), "out of range"},
		{imageops.Gain(math.Inf(1), 0), "limit"},
		{imageops.Median(-3), "out of range"},
		{imageops.Resize(0, 5), "width=0"},
		{imageops.Gaussian(1).With("radios", 2), `did you mean "radius"`},
		{imageops.Sobel().With("dir", 1), "not valid"},
		{imageops.Sobel().WithChoice("scale", "x"), "not valid"},
		{imageops.Paint().With("size", 1), "no parameters"},
		{imageops.Convolve(nil), "no weights"},
		{imageops.Convolve([][]float64{nil}), "must be odd"},
		{imageops.Convolve([][]float64{{math.NaN()}}), "row 1, column 1"},
		{imageops.Sub(imageops.Picture("dark", nil)), "dark"},
		{imageops.Picture("dark", noise(shapeOf(1, 1, 1, u8), 1)), "first in brackets"},
		{deep, "limit of 8"},
		{wide, "limit of 256"},
	} {
		if p, err := pipeline.New(imageops.Invert(), c.stage); p != nil || !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
	if _, err := pipeline.Parse("lum", pipeline.WithStages(none)); err == nil {
		t.Error("Parse took the zero Stage")
	}
}

func TestConvolveCopiesItsWeights(t *testing.T) {
	weights := [][]float64{{1, 2, 1}}
	s := imageops.Convolve(weights)
	if weights[0][1] = 9; s.String() != "conv:1 2 1" {
		t.Errorf("the stage changed to %v", s)
	}
}

func TestOutputShapes(t *testing.T) {
	for _, c := range []struct {
		p        *pipeline.Pipeline
		in, want imageops.Shape
	}{
		{chainOf(t, "gauss"), shapeOf(7, 5, 4, u16), shapeOf(7, 5, 4, u16)},
		{chainOf(t, "lum").WithDepth(f32), shapeOf(7, 5, 4, u8), shapeOf(7, 5, 2, f32)},
		{chainOf(t, "lum,mul()"), shapeOf(7, 5, 3, u8), shapeOf(7, 5, 3, u8)},
		{parse(t, "sub(file:4x32)", 7, 5), shapeOf(7, 5, 1, u8), shapeOf(7, 5, 3, u8)},
		{chainOf(t, "resize:800"), shapeOf(5312, 2988, 3, u8), shapeOf(800, 450, 3, u8)},
		{chainOf(t, "resize:scale=0.001"), shapeOf(3000, 5, 1, u8), shapeOf(3, 1, 1, u8)},
		{chainOf(t, "rotate:45"), shapeOf(100, 100, 1, u8), shapeOf(142, 142, 1, u8)},
		{chainOf(t, "rotate:270"), shapeOf(100001, 3, 1, u8), shapeOf(3, 100001, 1, u8)},
	} {
		if got, err := c.p.Output(c.in); got != c.want {
			t.Errorf("%v of %v: got %v, %v; want %v", c.p, c.in, got, err, c.want)
		}
	}
	for _, p := range []*pipeline.Pipeline{chainOf(t, "rotate,mul()"), chainOf(t, "lum").WithDepth(0)} {
		if _, err := p.Output(shapeOf(7, 5, 1, u8)); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("%v: got %v, want ErrShape", p, err)
		}
	}
}

func TestWithMethodsCopy(t *testing.T) {
	p, in := chainOf(t, "box"), noise(shapeOf(5, 4, 1, u8), 1)
	before := onHost(t, p, in)
	for _, changed := range []*pipeline.Pipeline{p.WithBorder(zero), p.WithDepth(u16)} {
		if slices.Equal(onHost(t, changed, in).Pix, before.Pix) || !slices.Equal(onHost(t, p, in).Pix, before.Pix) {
			t.Error("the copy should change, and the original not")
		}
	}
}

func TestStepsAreThePrefixes(t *testing.T) {
	p, in := chainOf(t, "blur:2,mul(invert),denoise").WithBorder(wrap).WithDepth(u16), noise(shapeOf(9, 7, 3, u8), 1)
	steps := p.Steps()
	if len(steps) != 2+len(chainOf(t, "denoise").Steps()) || slices.ContainsFunc(steps, func(s pipeline.Step) bool { return s.Stage == "denoise" }) {
		t.Fatalf("the preset is not expanded in %v", steps)
	}
	if steps[0].Stage != "gauss" || steps[1].Stage != "mul" || steps[1].Pipeline.String() != "gauss:2,mul(invert)" {
		t.Errorf("the steps are %v", steps)
	}
	if !slices.Equal(onHost(t, steps[len(steps)-1].Pipeline, in).Pix, onHost(t, p, in).Pix) {
		t.Error("the last step is not the whole pipeline")
	}
}
