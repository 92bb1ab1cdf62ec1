package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// These tests read plans, which needs no compiler.

type explainer func(p *pipeline.Pipeline, in imageops.Shape) []pipeline.Pass

func eachExplainer(t *testing.T, test func(t *testing.T, explain explainer)) {
	t.Helper()
	for _, kind := range schedules(t) {
		t.Run(string(kind), func(t *testing.T) {
			ctx, dev := schedule.Force(context.Background(), kind), cltest.Device(t)
			test(t, func(p *pipeline.Pipeline, in imageops.Shape) []pipeline.Pass {
				t.Helper()
				run := must(p.On(dev))(t)
				defer run.Close()
				return must(run.Explain(ctx, in))(t)
			})
		})
	}
}

func descriptions(passes []pipeline.Pass) (all []string) {
	for _, pass := range passes {
		all = append(all, pass.Description)
	}
	return all
}

func sameSources(a, b []pipeline.Pass) bool {
	return slices.EqualFunc(a, b, func(a, b pipeline.Pass) bool { return a.Source == b.Source && a.Source != "" })
}

func TestPlannersCuts(t *testing.T) {
	const rgb, grey, rgbFloat = "64×48 RGB 8-bit", "64×48 grey 8-bit", "64×48 RGB float"
	eachExplainer(t, func(t *testing.T, explain explainer) {
		for _, c := range []struct {
			p    *pipeline.Pipeline
			want []string
		}{
			{chainOf(t, "gauss,sobel,lum"), []string{"gauss, sobel, lum: " + rgb + " → " + grey}},
			{chainOf(t, "gauss,sobel,lum").Unfused(), []string{
				"gauss: " + rgb + " → " + rgbFloat, "sobel: " + rgbFloat + " → " + rgbFloat, "lum: " + rgbFloat + " → " + grey,
			}},
			{chainOf(t, "gauss,sobel,lum,median"), []string{"gauss, sobel, lum: " + rgb + " → " + grey, "median: " + grey + " → " + grey}},
			{chainOf(t, "median:5,invert"), []string{"median: " + rgb + " → " + rgb, "invert: " + rgb + " → " + rgb}},
			// The gain would magnify the rounding.
			{chainOf(t, "gauss,median:5,gain:9"), []string{"gauss: " + rgb + " → " + rgbFloat, "median: " + rgbFloat, "gain: " + rgbFloat}},
			{chainOf(t, "invert,mul(scatter),gamma:2"), []string{"invert, scatter, mul, gamma: " + rgb + " → " + rgb}},
		} {
			if got := descriptions(explain(c.p, shapeOf(64, 48, 3, u8))); !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Errorf("%v: the passes are %q, want %q", c.p, got, c.want)
			}
		}
	})
}

func TestExplainOnTheHost(t *testing.T) {
	passes := must(chainOf(t, "gauss,lum").OnHost().Explain(t.Context(), shapeOf(64, 48, 3, u8)))(t)
	if !slices.EqualFunc(descriptions(passes), []string{"gauss: ", "lum: "}, strings.HasPrefix) || passes[0].Source != "" {
		t.Errorf("the passes are %q", passes)
	}
}

func TestSeparableWeightsAreFound(t *testing.T) {
	weights := make([][]float64, 31)
	for y := range weights {
		for x := range 31 {
			weights[y] = append(weights[y], float64(x%5-1)*0.1*float64(y%7+1))
		}
	}
	separable := must(pipeline.New(imageops.Convolve(weights)))(t)
	weights[3][4] += 0.01
	nearly := must(pipeline.New(imageops.Convolve(weights)))(t)
	eachExplainer(t, func(t *testing.T, explain explainer) {
		isWhole := func(pass pipeline.Pass) bool { return strings.Contains(pass.Source, "void convolve(") }
		if passes := explain(separable, shapeOf(64, 48, 1, u8)); slices.ContainsFunc(passes, isWhole) {
			t.Errorf("a column times a row runs as %q", descriptions(passes))
		}
		if passes := explain(nearly, shapeOf(64, 48, 1, u8)); !slices.ContainsFunc(passes, isWhole) {
			t.Errorf("weights that are not separable run as %q", descriptions(passes))
		}
	})
}

func TestTheLongestChainsPlan(t *testing.T) {
	eachExplainer(t, func(t *testing.T, explain explainer) {
		for _, part := range []string{"invert,gain:2", "gauss,sobel", "mix(box)", "sharpen,median"} {
			passes := explain(chainOf(t, strings.Repeat(part+",", 127)+part), shapeOf(64, 48, 3, f32))
			stages := 0
			for _, pass := range passes {
				names, _, _ := strings.Cut(pass.Description, ":")
				stages += strings.Count(names, ",") + 1
			}
			if stages < 256 || len(passes) > 256 {
				t.Errorf("%s: %d passes hold %d stages", part, len(passes), stages)
			}
		}
	})
}

func TestSizesAndParametersAreNotInTheSource(t *testing.T) {
	// V stands for a number between 0 and 1, and N for a whole one. On a GPU, integers that
	// shrink more than about 40 times take the programs for floats.
	chains := []string{
		"gain:V:V,gain:0.5:0.5,gamma:V,threshold:V", "gauss:V:2,gauss:1:2,sobel:V:offset=V,lum", "sharpen:1:V,mix:V(scatter:N:N)",
		"conv:1 V 1/V -4 1/0 1 0:V:V", "normalize:V:99,normalize:from=V:to=2,equalize", "resize:2N:2N,rotate:V,rotate:size=keep",
		"gauss,resize:N:N", "rotate",
		"gauss:20", "median", "median:5", "median:15", "erode:9",
	}
	eachExplainer(t, func(t *testing.T, explain explainer) {
		for _, chain := range chains {
			var first []pipeline.Pass
			for i, v := range []string{"0.3", "1", "0.5", "0.001", "0.999"} {
				text := strings.NewReplacer("V", v, "N", fmt.Sprint(1+i*i*17)).Replace(chain)
				passes := explain(chainOf(t, text), shapeOf([]int{640, 1, 17, 1024, 2051}[i], []int{480, 1, 2, 1024, 33}[i], 3, u8))
				if i == 0 {
					first = passes
				} else if !sameSources(first, passes) {
					t.Errorf("%s needs other programs: %q after %q", text, descriptions(passes), descriptions(first))
				}
			}
		}
	})
}

func TestNoTextOfAChainReachesTheSource(t *testing.T) {
	eachExplainer(t, func(t *testing.T, explain explainer) {
		withName := func(name string) []pipeline.Pass {
			p, _, err := parseWithFiles(fmt.Sprintf("sub(file:'%s'),conv:file='%[1]s',max(file:'%[1]s',median:5)", name))
			return explain(must(p, err)(t), shapeOf(4, 3, 3, u8))
		}
		if !sameSources(withName("dark.tif"), withName("a */ b\n#error the name is in the source\n")) {
			t.Error("a file's name changes the source")
		}
	})
}
