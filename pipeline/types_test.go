package pipeline_test

import (
	"cmp"
	"errors"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// rowOf returns a grey image of one row.
func rowOf[T imageops.Sample](t *testing.T, samples ...T) *imageops.Image {
	return must(imageops.FromSamples(samples, len(samples), 1, 1))(t)
}

func storedSamples(img *imageops.Image) (samples []float64) {
	for i := range img.Width * img.Height * img.Channels {
		samples = append(samples, stored(img, i/img.Channels%img.Width, i/img.Channels/img.Width, i%img.Channels))
	}
	return samples
}

func expectSamples(t *testing.T, what any, got *imageops.Image, depth imageops.Depth, want ...float64) {
	t.Helper()
	if samples := storedSamples(got); got.Depth != depth || !slices.Equal(samples, want) {
		t.Errorf("%v gives %v samples %.12g, want %v samples %.12g", what, got.Depth, samples, depth, want)
	}
}

// beside parses a chain whose second pictures are all the given one.
func beside(t *testing.T, chain string, picture *imageops.Image) *pipeline.Pipeline {
	t.Helper()
	return must(pipeline.Parse(chain, pipeline.WithImageReader(func(string) (image.Image, error) { return picture, nil })))(t)
}

func TestIntegersKeepTheirTypeUnlessAStageComputes(t *testing.T) {
	for _, depth := range []imageops.Depth{i16, i32, u32} {
		for chain, keeps := range map[string]bool{
			"median,erode,dilate": true, "gauss,box,lum": true, "resize:9,rotate:20,scatter": true, "mix(gauss),max(),min()": true,
			"normalize": false, "gain": false, "sub()": false, "sobel": false, "sharpen": false, "threshold,median": false, "mix(invert)": false,
		} {
			want := f32
			if keeps {
				want = depth
			}
			if got := must(chainOf(t, chain).Output(shapeOf(5, 4, 3, depth)))(t).Depth; got != want {
				t.Errorf("%s of %v is %v, want %v", chain, depth, got, want)
			}
		}
	}
}

func TestSignedSamples(t *testing.T) {
	ct := rowOf[int16](t, slices.Repeat([]int16{-32768, -1000, 30, -1, 32767, 0}, 3)...) // long enough for whole vectors
	eachForm(t, func(t *testing.T, apply form) {
		expectSamples(t, "median", apply(t, chainOf(t, "median").WithBorder(wrap), ct), i16, slices.Repeat([]float64{-1000, -1000, -1, 30, 0, 0}, 3)...)
		expectSamples(t, "box", apply(t, chainOf(t, "box").WithBorder(wrap), ct), i16, slices.Repeat([]float64{-11256, -11246, -324, 10932, 10922, 0}, 3)...)
		expectSamples(t, "equalize", apply(t, chainOf(t, "equalize,gain:5").WithDepth(f32), ct), f32, slices.Repeat([]float64{0, 1, 4, 2, 5, 3}, 3)...)
		if got := storedSamples(apply(t, chainOf(t, "normalize:20:80"), ct)); got[1] != 0 || math.Abs(got[2]-1) > 1e-6 {
			t.Errorf("between the percentiles -1000 and 30, the samples are %v", got)
		}
	})
}

func TestLargeLabelsSurviveMovesAndSelection(t *testing.T) {
	const big = 1 << 31 // and 0x7f800001, which as a float is a signalling NaN
	labels := rowOf[uint32](t, big+1, 0x7f800001, big+3, 1, math.MaxUint32)
	signed := rowOf[int32](t, -1<<30-1, 1<<30+1, -1<<30-2, -1, 1<<30+2)
	eachForm(t, func(t *testing.T, apply form) {
		for chain, want := range map[string][]float64{
			"rotate:90":                  {math.MaxUint32, 1, big + 3, 0x7f800001, big + 1},
			"dilate":                     {big + 1, big + 3, big + 3, math.MaxUint32, math.MaxUint32},
			"resize:2:1:nearest":         {0x7f800001, 1},
			"scatter:0,min(rotate:180)":  {big + 1, 1, big + 3, 1, big + 1},
			"rotate:90:size=keep:fill=7": {7, 7, big + 3, 7, 7},
		} {
			expectSamples(t, chain, apply(t, chainOf(t, chain), labels), u32, want...)
		}
		expectSamples(t, "median", apply(t, chainOf(t, "median,max()"), signed), i32, -1<<30-1, 1<<30+1, -1, -1, 1<<30+2)
		expectSamples(t, "uint32", apply(t, chainOf(t, "dilate").WithDepth(u32), rowOf[int32](t, 1<<30+1, 3)), u32, 1<<30+1, 1<<30+1)
	})
}

func TestLabelsOfTwoTypesMeetExactly(t *testing.T) {
	const big = 1<<30 + 1
	eachForm(t, func(t *testing.T, apply form) {
		for _, c := range []struct {
			p     *pipeline.Pipeline
			in    *imageops.Image
			depth imageops.Depth
			want  []float64
		}{
			{beside(t, "max(file:b)", rowOf[uint16](t, 3, 65535, 2)), rowOf[int32](t, big, -1, 5), i32, []float64{big, 65535, 5}},
			{beside(t, "min(file:b,dilate)", rowOf[int16](t, -9, -7, -8)), rowOf[int32](t, big, -big, 5), i32, []float64{-7, -big, -7}},
			{beside(t, "max(file:b)", rowOf[uint32](t, 3, big+2)), rowOf[int32](t, big, -1), i32, []float64{big, big + 2}},
			{beside(t, "max(file:b)", rowOf[int32](t, big, -9)), rowOf[int16](t, 1, -2), i32, []float64{big, -2}},
			{beside(t, "max(file:b)", rowOf[uint16](t, 65535, 0)), rowOf[int16](t, 1, 2), i32, []float64{65535, 2}},
			{beside(t, "max(file:b)", rowOf[int32](t, 300, 0)), rowOf[uint16](t, 1, 2), u16, []float64{300, 2}},
			{beside(t, "max(file:b)", rowOf[int32](t, big, 0)).WithDepth(u32), rowOf[uint8](t, 1, 255), u32, []float64{big, 255}},
			{beside(t, "max(file:b)", rowOf[int32](t, 0, 5, big)), withNoData(rowOf[int32](t, big, 0, 3), 0), i32, []float64{big, 0, big}},
			{beside(t, "max(file:b)", withNoData(rowOf[int16](t, 0, -1, 0), -1)), withNoData(rowOf[int32](t, big, 4, -3), 0), i32, []float64{big, 0, 1}},
			{chainOf(t, "dilate").WithDepth(u32), withNoData(rowOf[int32](t, big, -9, 0), -9), u32, []float64{big, 0, 1}},
		} {
			expectSamples(t, []any{c.p, c.in.Shape}, apply(t, c.p, c.in), c.depth, c.want...)
		}
	})
	for _, in := range []*imageops.Image{rowOf[uint16](t, 1), rowOf[int32](t, 1)} {
		if _, err := beside(t, "max(file:b)", rowOf[uint32](t, 1<<31)).OnHost().Apply(t.Context(), in); !errors.Is(err, imageops.ErrRange) {
			t.Errorf("a label that %v cannot hold: got %v", in.Depth, err)
		}
	}
}

func TestOutliersDoNotSqueezeAnEqualizedImage(t *testing.T) {
	const n = 401
	for _, depth := range []imageops.Depth{f32, i32} {
		in := draw(shapeOf(n, 1, 1, depth), func(x, _, _ int) float64 {
			return cmp.Or(map[int]float64{0: -2e9, n - 2: 1e9, n - 1: 2e9}[x], float64(1000+x))
		})
		eachForm(t, func(t *testing.T, apply form) {
			for x, v := range storedSamples(apply(t, chainOf(t, "equalize"), in)) {
				if want := float64(x) / (n - 1); math.Abs(v-want) > 1e-6 {
					t.Fatalf("%v: sample %d is %v, want %v", depth, x, v, want)
				}
			}
		})
	}
	for _, v := range []float32{0, 1} {
		expectSamples(t, "one level", onHost(t, chainOf(t, "equalize"), rowOf(t, v, v)), f32, float64(v), float64(v))
	}
}

func TestAveragesOfLargeIntegersSaturate(t *testing.T) {
	eachForm(t, func(t *testing.T, apply form) {
		for _, v := range []float64{math.MinInt32, -77, math.MaxInt32} {
			in := rowOf(t, slices.Repeat([]int32{int32(v)}, 19)...)
			expectSamples(t, v, apply(t, chainOf(t, "mix()"), in), i32, storedSamples(in)...)
		}
		in := rowOf(t, slices.Repeat([]uint32{math.MaxUint32, 3 << 30, 5}, 7)...)
		expectSamples(t, "uint32", apply(t, chainOf(t, "mix()"), in), u32, storedSamples(in)...)
	})
}

func TestPicturesOfOtherTypesMeetByStoredValue(t *testing.T) {
	for _, c := range []struct {
		frame, dark *imageops.Image
		depth       imageops.Depth
	}{
		{rowOf[uint16](t, 1000), rowOf[float32](t, 100), u16},
		{rowOf[uint16](t, 1000), rowOf[float32](t, 100.0/65535), u16},
		{rowOf[uint16](t, 1000), rowOf[int32](t, 100), u16},
		{rowOf[int16](t, 1000), rowOf[uint16](t, 100), f32},
		{rowOf[uint32](t, 1000), rowOf[uint8](t, 100), f32},
		{rowOf[float32](t, 1000), rowOf[uint16](t, 100), f32},
		{rowOf[float32](t, 1000), rowOf[int16](t, 100), f32},
		{rowOf[int16](t, 901), rowOf[float32](t, 1), f32},
	} {
		for chain, want := range map[string]float64{"sub(file:dark)": 900, "sub(file:dark),add(file:dark),sub(file:dark,median)": 900} {
			expectSamples(t, []any{chain, c.frame.Depth, c.dark.Depth}, onHost(t, beside(t, chain, c.dark), c.frame), c.depth, want)
		}
	}
	eachForm(t, func(t *testing.T, apply form) {
		p := beside(t, "sub(file:dark)", rowOf[uint16](t, 100, 101))
		expectSamples(t, "counts", apply(t, p, rowOf[float32](t, 1000, 102)), f32, 900, 1)
		expectSamples(t, "fractions", apply(t, p, rowOf[float32](t, 100.0/65535, 101.0/65535)), f32, 0, 0)
	})
}

func TestFloatsThatCouldBeEitherAreRefused(t *testing.T) {
	frame, unclear := rowOf[uint16](t, 1000, 1000, 1000), rowOf[float32](t, 0, 1, 100)
	_, err := beside(t, "sub(file:dark.tif)", unclear).OnHost().Apply(t.Context(), frame)
	if !errors.Is(err, imageops.ErrUnits) || !strings.Contains(err.Error(), "file:dark.tif:units=counts") {
		t.Errorf("a second picture: %v", err)
	}
	expectSamples(t, "counts", onHost(t, beside(t, "sub(file:dark.tif:units=counts)", unclear), frame), u16, 1000, 999, 900)
	expectSamples(t, "a ratio", onHost(t, beside(t, "mul(file:dark.tif)", unclear), frame), u16, 0, 1000, 65535)

	p := beside(t, "add(file:frame.tif)", frame)
	if _, err := p.OnHost().Apply(t.Context(), unclear); !errors.Is(err, imageops.ErrUnits) || !strings.Contains(err.Error(), "--units") {
		t.Errorf("the input: %v", err)
	}
	expectSamples(t, "WithUnits", onHost(t, p.WithUnits(imageops.Counts), unclear), f32, 1000, 1001, 1100)
	if got := must(p.Units(rowOf[float32](t, 9, 9, 9)))(t); !slices.Equal(got, []pipeline.UnitsTaken{{Units: imageops.Counts}}) {
		t.Errorf("the units are %v", got)
	}
	if got := must(p.Units(frame))(t); got != nil {
		t.Errorf("integers have the units %v", got)
	}
}

func TestLevelsInCounts(t *testing.T) {
	for _, in := range []*imageops.Image{rowOf[uint8](t, 199, 200), rowOf[uint16](t, 199, 200), rowOf[int16](t, 199, 200), rowOf[float32](t, 199, 200)} {
		expectSamples(t, in.Depth, onHost(t, chainOf(t, "threshold:200counts").WithDepth(u8), in), u8, 0, 255)
		expectSamples(t, in.Depth, onHost(t, chainOf(t, "normalize:from=199counts:to=200 COUNTS").WithDepth(u8), in), u8, 0, 255)
	}
	expectSamples(t, "gain", onHost(t, chainOf(t, "gain:1.2:10counts"), rowOf[uint8](t, 100)), u8, 130)
	if got := imageops.Threshold(0).WithCounts("at", 500).String(); got != "threshold:500counts" {
		t.Errorf("the stage is written %s", got)
	}
}

func TestALevelThatLeavesTheOutputBlankIsRefused(t *testing.T) {
	for chain, want := range map[string]string{
		"threshold:500": "write 500counts", "gain:1.2:10": "write 10counts", "gain:1:-20": "write -20counts", "sobel:dir=x:offset=128": "write 128counts",
		"gauss,threshold:500,dilate,invert": "write 500counts", "threshold:500,mul()": "write 500counts", "normalize:from=100:to=4000": "counts",
		"threshold:70000counts": "from 0 to 65535", "threshold:-5counts": "from 0 to 65535", "rotate:30:fill=128": "65535counts",
		"gain:100,threshold:50": "", "gain:1:10,normalize": "", "sobel,threshold:2": "", "gain:-4:2": "", "gain:0": "", "max(threshold:500)": "",
	} {
		_, err := chainOf(t, chain).Output(shapeOf(4, 4, 1, u16))
		if want == "" && err != nil || want != "" && (!errors.Is(err, imageops.ErrRange) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", chain, err, want)
		}
	}
	must(chainOf(t, "gain:1.2:10").WithDepth(f32).Output(shapeOf(4, 4, 1, u8)))(t)
}

func TestAnotherDepthKeepsValuesOrRefuses(t *testing.T) {
	ct, counts := rowOf[int16](t, -1000, 0, 40, 900), rowOf[int32](t, 0, 0, 255, 255)
	expectSamples(t, "8 bits", onHost(t, chainOf(t, "median").WithDepth(u8), counts), u8, 0, 0, 255, 255)
	expectSamples(t, "16 bits", onHost(t, chainOf(t, "box").WithDepth(u16), counts), u16, 0, 85, 170, 255)
	if got := storedSamples(onHost(t, chainOf(t, "resize:6:1").WithDepth(u8), rowOf[int16](t, 0, 255))); got[0] != 0 || got[5] != 255 {
		t.Errorf("a filter's overshoot gives %v", got)
	}
	expectSamples(t, "int32", onHost(t, must(pipeline.New())(t).WithDepth(i32), rowOf[uint16](t, 1, 65535)), i32, 1, 65535)
	withAlpha := must(imageops.FromSamples([]int16{900, 32767, 5, 0}, 2, 1, 2))(t)
	unsigned := onHost(t, chainOf(t, "median:1").WithDepth(u16), withAlpha)
	expectSamples(t, "alpha", unsigned, u16, 900, 65535, 5, 0)
	expectSamples(t, "alpha, and back", onHost(t, chainOf(t, "median:1").WithDepth(i16), unsigned), i16, 900, 32767, 5, 0)
	expectSamples(t, "a mask", onHost(t, chainOf(t, "threshold:1").WithDepth(i16), ct), i16, 0, 0, 1, 1)
	expectSamples(t, "an inverted mask", onHost(t, chainOf(t, "threshold:1,invert").WithDepth(i16), ct), i16, 1, 1, 0, 0)
	expectSamples(t, "scaled fractions", onHost(t, chainOf(t, "normalize,gain:190").WithDepth(i16), ct), i16, 0, 100, 104, 190)
	for _, chain := range []string{"dilate:1", "gain:1/255"} {
		expectSamples(t, chain, onHost(t, chainOf(t, chain).WithDepth(u8), rowOf[float32](t, 0, 255)), u8, 0, 255)
	}
	expectSamples(t, "a window", onHost(t, chainOf(t, "gain:1/1000").WithDepth(u8), ct), u8, 0, 0, 10, 230)
	expectSamples(t, "highlights", onHost(t, chainOf(t, "gain").WithDepth(u8), rowOf[float32](t, 0.2, 0.4, 50)), u8, 51, 102, 255)
	for _, c := range []struct {
		chain string
		in    *imageops.Image
		depth imageops.Depth
	}{
		{"median", ct, u16}, {"gauss", ct, u32}, {"sobel", ct, u8}, {"normalize", ct, i16}, {"gain:1000", ct, i16},
		{"median", rowOf[uint16](t, 40000), i16}, {"gauss", rowOf[uint32](t, 70000), u16}, {"rotate", rowOf[uint32](t, 1<<31), i32},
		{"gauss", rowOf[float32](t, 100, 120), u16}, {"gauss", rowOf[float32](t, -100, -120), u8}, {"gauss", rowOf[float32](t, 0.2, 0.7), i16},
		{"sharpen", rowOf[float32](t, 0.2, 0.3), i16}, {"normalize,add()", rowOf[int16](t, 40, 900), u8}, {"gauss", rowOf[float32](t, 0, 255), u8},
		{"invert", rowOf[int16](t, 40, 900), u8}, {"invert,gauss", rowOf[float32](t, 40, 250), u8},
	} {
		if _, err := chainOf(t, c.chain).WithDepth(c.depth).OnHost().Apply(t.Context(), c.in); !errors.Is(err, imageops.ErrRange) {
			t.Errorf("%s of %v to %v: got %v", c.chain, storedSamples(c.in), c.depth, err)
		}
	}
}

func TestBandsThatAreNotAlpha(t *testing.T) {
	rgbn := must(imageops.FromSamples(slices.Repeat([]uint8{40, 80, 120, 0}, 2), 2, 1, 4))(t)
	flow := must(imageops.FromSamples([]float32{3, -6, 6, 0}, 2, 1, 2))(t)
	rgbn.NoAlpha, flow.NoAlpha = true, true
	eachForm(t, func(t *testing.T, apply form) {
		expectSamples(t, "gauss", apply(t, chainOf(t, "gauss,resize:1"), rgbn), u8, 40, 80, 120, 0)
		got := apply(t, chainOf(t, "lum,invert"), rgbn)
		if expectSamples(t, "lum", got, u8, 182, 255, 182, 255); got.HasAlpha() {
			t.Errorf("the result is %v", got.Shape)
		}
		expectSamples(t, "flow", apply(t, chainOf(t, "resize:1:1:bilinear"), flow), f32, 4.5, -3)
	})
}

func TestBracketsOfPresetsAndThis(t *testing.T) {
	photo := noise(shapeOf(21, 13, 3, f32), 1)
	for chain, steps := range map[string][2]string{
		"rotate:180,paint": {"rotate:180", "paint"}, "resize:9,paint": {"resize:9", "paint"},
		"gauss,sub(this,box:5)": {"gauss", "sub(box:5)"}, "invert,mul(gauss,add(this))": {"", "invert,mul(gauss,add(gauss))"},
	} {
		in := photo
		if steps[0] != "" {
			in = onHost(t, chainOf(t, steps[0]), photo)
		}
		p, want := chainOf(t, chain), onHost(t, chainOf(t, steps[1]), in)
		all := p.Steps()
		if !slices.Equal(onHost(t, p, photo).Pix, want.Pix) || !slices.Equal(onHost(t, all[len(all)-1].Pipeline, photo).Pix, want.Pix) {
			t.Errorf("%s, or its last step, is not %s after %s", chain, steps[1], steps[0])
		}
	}
	if beside(t, "mul(file:a,add(this,normalize))", photo).Measures() || !chainOf(t, "mul(this,normalize)").Measures() {
		t.Error("what this measures is misjudged")
	}
}

func TestCornersOfATurn(t *testing.T) {
	page := draw(shapeOf(20, 20, 4, u8), func(_, _, c int) float64 { return []float64{0.2, 0.4, 0.6, 1}[c] })
	eachForm(t, func(t *testing.T, apply form) {
		for p, want := range map[*pipeline.Pipeline][]float64{
			chainOf(t, "rotate:20,gain"):                 {0, 0, 0, 0},
			chainOf(t, "rotate:20:fill=orange"):          {255, 165, 0, 255},
			chainOf(t, "rotate:20:nearest:fill=9counts"): {9, 9, 9, 255},
			chainOf(t, "rotate:20").WithBorder(clamp):    {51, 102, 153, 255},
		} {
			got := apply(t, p, page)
			if corner := storedSamples(got)[:4]; !slices.Equal(corner, want) || stored(got, 13, 13, 1) != 102 || p.Verify(t.Context(), page, got) != nil {
				t.Errorf("%v: the corner is %v, want %v", p, corner, want)
			}
		}
	})
}

func TestEffectAndOrigin(t *testing.T) {
	in := shapeOf(8, 4, 1, u8)
	for chain, want := range map[string]pipeline.Effect{
		"rotate:90,resize:2:2:nearest": {Moves: true, Selects: true}, "rotate:180:size=keep": {Moves: true, Selects: true},
		"rotate:20:nearest": {Moves: true, Selects: true, Blanks: true}, "median,max(erode)": {Selects: true}, "gauss": {}, "threshold": {},
	} {
		if got := must(chainOf(t, chain).Effect(in))(t); got != want {
			t.Errorf("%s has the effect %+v, want %+v", chain, got, want)
		}
	}
	for chain, want := range map[string][2]float64{"resize:4": {0, 0}, "rotate:90": {8, 0}, "resize:4,rotate:180": {8, 4}, "rotate:90:size=keep": {6, -2}} {
		if got := must(chainOf(t, chain).Geometry(in))(t).Origin; got != want {
			t.Errorf("%s has its origin at %v, want %v", chain, got, want)
		}
	}
}

func TestMistakesShowTheRightSpelling(t *testing.T) {
	for chain, want := range map[string]string{
		"resize:200x100": "write resize:200:100", "resize:200x": "write resize:200", "resize:x100": "write resize:height=100", "resize:50%": "write resize:scale=0.5",
		"mul(2)": "write gain:2", "mul:2": "write gain:2", "div(4)": "write gain:1/4", "sub(100counts)": "write gain:1:-100counts", "sub(-0.1)": "write gain:1:0.1",
		"median:5x5": "write median:5", "threshold:40%": "write threshold:0.4", "rotate:90deg": "write rotate:90", "normalize:1:99%": "write normalize:high=99",
		"sub(dark.tif)": "write sub(file:dark.tif)", "gauss:2counts": "no level", "gauss,this": "first in brackets", "rotate:fill=whte": `"white"`,
	} {
		if _, err := pipeline.Parse(chain); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", chain, err, want)
		}
	}
	if _, err := pipeline.Parse("mosaic"); err == nil || strings.Contains(err.Error(), "did you mean") {
		t.Errorf("mosaic: got %v", err)
	}
}
