package pipeline_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// ownSource serves all three stages, as one embedded file would.
const ownSource = `
float fold(float v, float at) {
    if (v > at) return 2 * at - v;
    return v;
}

float3 tint(float3 rgb, float red, float blue) { return (float3)(rgb.z * red, rgb.y, rgb.x * blue); }

float slant(const float *window) { return 0.75f * window[1] + 0.25f * window[5]; }
`

var (
	fold = imageops.PointStage(imageops.Custom{Name: "fold", Source: ownSource, Params: []imageops.Param{{Name: "at", Default: 0.5}}},
		func(v float32, params []float32) float32 { return min(v, 2*params[0]-v) })
	tint = imageops.ColorStage(imageops.Custom{Name: "tint", Source: ownSource, Params: []imageops.Param{{Name: "red", Default: 1}, {Name: "Blue", Default: 1}}},
		func(rgb [3]float32, params []float32) [3]float32 {
			return [3]float32{rgb[2] * params[0], rgb[1], rgb[0] * params[1]}
		})
	slant = imageops.WindowStage(imageops.Custom{Name: "slant", Source: ownSource}, 1,
		func(window, _ []float32) float32 { return 0.75*window[1] + 0.25*window[5] })
)

func TestOwnStagesFuse(t *testing.T) {
	p := must(pipeline.Parse("fold:0.75,invert,slant,tint:blue=0.5,Fold", pipeline.WithStages(fold, tint, slant)))(t).WithBorder(mirror)
	folded := func(at float64) defined { return defPoint("", func(v float64) float64 { return min(v, 2*at-v) }) }
	tinted := defined{apply: func(_ setting, g grid) grid {
		return g.recolour(3, func(x, y, c int) float64 { return g.at(x, y, min(2-c, g.colours()-1)) * []float64{1, 1, 0.5}[c] })
	}}
	want := defChain(folded(0.75), defInvert, defConv([][]float64{{0, 0.75, 0}, {0, 0, 0.25}, {0, 0, 0}}, 1, 0), tinted, folded(0.5))

	eachExplainer(t, func(t *testing.T, explain explainer) {
		if passes := explain(p, shapeOf(37, 9, 4, u16)); len(passes) != 1 {
			t.Errorf("the passes are %q", descriptions(passes))
		}
	})
	check := func(t *testing.T, apply form, channels int) {
		in := noise(shapeOf(37, 9, channels, u16), 1)
		out := apply(t, p, in)
		if err := nearGrid(out, want.of(in, mirror)); err != nil {
			t.Error(err)
		}
		expectVerified(t, p, in, out)
	}
	check(t, onHost, 1) // grey becomes colour
	eachForm(t, func(t *testing.T, apply form) { check(t, apply, 4) })
}

func TestOwnParametersAreArguments(t *testing.T) {
	eachExplainer(t, func(t *testing.T, explain explainer) {
		at := func(v float64) []pipeline.Pass {
			return explain(must(pipeline.New(fold.With("at", v)))(t), shapeOf(8, 6, 1, u8))
		}
		if !sameSources(at(0.1), at(0.9)) {
			t.Error("a parameter changes the source")
		}
	})
}

func TestAnOwnStageHidesABuiltInOne(t *testing.T) {
	halve := imageops.PointStage(imageops.Custom{Name: "invert", Source: "float invert(float v) { return v / 2; }"},
		func(v float32, _ []float32) float32 { return v / 2 })
	p := must(pipeline.Parse("invert", pipeline.WithStages(halve)))(t)
	expectStored(t, "invert", onHost(t, p, flat(shapeOf(2, 2, 1, f32), 1)), 0, everywhere(0.5))
}

func TestABuildErrorNamesTheUsersLine(t *testing.T) {
	broken := imageops.PointStage(imageops.Custom{Name: "broken", Source: "float broken(float v) {\n\n    return v * missing;\n}"}, nil)
	_, err := runnerOn(t, cltest.Device(t), must(pipeline.New(imageops.Invert(), broken))(t)).Apply(t.Context(), noise(shapeOf(8, 6, 1, u8), 1))
	if e, ok := errors.AsType[*cl.BuildError](err); !ok || !strings.Contains(e.Log, "broken.cl:3") || !strings.Contains(e.Log, "missing") {
		t.Errorf("got %v, want a BuildError at broken.cl:3", err)
	}
}

func TestAStageWithoutAGoFormNeedsADevice(t *testing.T) {
	p := must(pipeline.New(imageops.Mul(imageops.PointStage(imageops.Custom{Name: "fold", Source: ownSource}, nil))))(t)
	in := noise(shapeOf(8, 6, 1, u8), 1)
	errs := everyCall(t.Context(), t, p.OnHost(), nil)
	errs["Verify"] = p.Verify(t.Context(), in, in)
	for name, err := range errs {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s: got %v, want ErrUnsupported", name, err)
		}
	}
}

func TestBadOwnStages(t *testing.T) {
	point := func(name string, params ...imageops.Param) imageops.Stage {
		return imageops.PointStage(imageops.Custom{Name: name, Params: params}, nil)
	}
	for i, c := range []struct {
		stage imageops.Stage
		want  string
	}{
		{point(""), "name"},
		{point("two words"), "name"},
		{point("a", imageops.Param{Name: "x-y"}), "x-y"},
		{point("a", imageops.Param{Name: "k"}, imageops.Param{Name: "K"}), "a name of its own"},
		{point("a", make([]imageops.Param, 65)...), "limit of 64"},
		{point("fold"), "two different stages"},
		{imageops.WindowStage(imageops.Custom{Name: "a"}, 0, nil), "limits of 1 to 5"},
		{imageops.WindowStage(imageops.Custom{Name: "a"}, 6, nil), "limits of 1 to 5"},
		{fold.With("et", 1), "it takes at"},
	} {
		if _, err := pipeline.New(fold, c.stage); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}
