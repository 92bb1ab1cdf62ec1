package pipeline_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

var defAbs = defPoint("abs", math.Abs)

func defSaturate(by float64) defined {
	return defined{fmt.Sprint("saturate:", by), func(s setting, g grid) grid {
		grey := defLum(601).apply(s, g)
		return g.recolour(g.colours(), func(x, y, c int) float64 { return grey.at(x, y, 0) + by*(g.at(x, y, c)-grey.at(x, y, 0)) })
	}}
}

func defFlat(stages ...defined) defined {
	bracket := defChain(stages...)
	return defined{"flat(" + bracket.text + ")", func(s setting, g grid) grid {
		samples, sum := bracket.apply(s, s.input).sortedColours(), 0.0
		for _, v := range samples {
			sum += v
		}
		return defGain(sum/float64(len(samples)), 0).apply(s, defBranch("div", stages...).apply(s, g))
	}}
}

// Cells without data, and what lies under no alpha, must leave no trace in the rest.
func TestHiddenSamplesTakeNoPartInLooks(t *testing.T) {
	shape := shapeOf(40, 30, 1, u8)
	isHidden := func(x, y int) bool { return x > 10 && x < 17 && y > 5 }
	marked := func(mark float64) *imageops.Image {
		img := draw(shape, func(x, y, _ int) float64 {
			if isHidden(x, y) {
				return mark
			}
			return 0.2 + 0.1*float64((x/4+y/5)%6)
		})
		img.NoData = imageops.NoDataValue(255 * mark)
		return img
	}
	for _, chain := range []string{"bilateral:2:1", "canny", "canny:0", "clahe:2", "sauvola:7", "flat(box)"} {
		p := chainOf(t, chain).WithDepth(f32)
		dark, light := onHost(t, p, marked(0)), onHost(t, p, marked(1))
		for i := range shape.NumPixels() {
			x, y := i%shape.Width, i/shape.Width
			mark, _ := dark.NoData.Value()
			if a, b := stored(dark, x, y, 0), stored(light, x, y, 0); isHidden(x, y) && a != mark || !isHidden(x, y) && !(math.Abs(a-b) < 1e-30) {
				t.Fatalf("%s gives %v or %v at (%d, %d), by the value of the gaps", chain, a, b, x, y)
			}
		}
		if !cltest.Full() {
			continue
		}
		for _, kind := range schedules(t) {
			ctx, run := schedule.Force(t.Context(), kind), must(p.On(cltest.Device(t)))(t)
			if err := errors.Join(run.Verify(ctx, marked(0), must(run.Apply(ctx, marked(0)))(t)), run.Close()); err != nil {
				t.Errorf("%s, %v: %v", chain, kind, err)
			}
		}
	}
	// Black ink on nothing, where the hidden samples have edges of their own.
	isInk := func(x, y int) bool { return x/3 == 5 && y > 4 }
	page := draw(shape, func(x, y, _ int) float64 { return float64(arith.OneIf(!isInk(x, y))) })
	cutOut := draw(shapeOf(shape.Width, shape.Height, 2, u8), func(x, y, c int) float64 {
		return float64(arith.OneIf(c == 1 && isInk(x, y) || c == 0 && x < 6))
	})
	for _, chain := range []string{"canny", "sauvola:7"} {
		if got := onHost(t, chainOf(t, chain), cutOut).Pix; !slices.Equal(got, onHost(t, chainOf(t, chain), page).Pix) || slices.Min(got) == slices.Max(got) {
			t.Errorf("%s does not see a cut-out as it looks on white", chain)
		}
	}
	in := must(imageops.FromSamples([]byte{100, 255, 110, 0, 100, 255}, 3, 1, 2))(t)
	if got := onHost(t, chainOf(t, "bilateral"), in).Pix; !slices.Equal(got, []byte{100, 255, 100, 0, 100, 255}) {
		t.Errorf("beside a transparent pixel, bilateral gives %v", got)
	}
}

func TestLooksRefuseWhatTheyCannotMean(t *testing.T) {
	volume := shapeOf(8, 8, 1, u8).WithSlices(3)
	for _, c := range []struct {
		chain, want string
		in          imageops.Shape
	}{
		{"canny", "volume", volume}, {"clahe", "volume", volume}, {"canny:1:0.3", "low must not be above high", shapeOf(8, 8, 1, u8)},
		{"clahe", "normalize", shapeOf(8, 8, 1, i16)}, {"sauvola", "normalize", shapeOf(8, 8, 1, i32)}, {"sauvola", "lum", shapeOf(8, 8, 3, u8)},
	} {
		if _, err := chainOf(t, c.chain).Output(c.in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %v: got %v, want an error that says %q", c.chain, c.in, err, c.want)
		}
	}
}

// One strong pixel keeps a weak edge of any length, and the blur's rounding makes no edges on an even slope.
func TestCannyFollowsALongEdge(t *testing.T) {
	const width, height = 1104, 130 // so that some work-groups are aligned, and away from the edges
	coil := func(x, y, _ int) float64 {
		if y%8 >= 4 && x >= 8 && x < width-8 || y%16 < 8 && x >= 8 && x < 12 || y%16 >= 8 && x >= width-12 && x < width-8 {
			return 0.1
		}
		return 0
	}
	weak := draw(shapeOf(width, height, 1, u8), coil)
	seeded := draw(weak.Shape, func(x, y, _ int) float64 {
		return coil(x, y, 0) * (1 + 4*math.Exp(-math.Hypot(float64(x-50), float64(y-5))/9))
	})
	p := chainOf(t, "canny:0:0.1:0.8").WithBorder(wrap) // the program of a trial
	if slices.Max(onHost(t, p, weak).Pix) != 0 {
		t.Error("weak ridges alone make edges")
	}
	want := onHost(t, p, seeded)
	if slices.Max(want.Pix[100*width:]) == 0 {
		t.Error("the edge ends early")
	}
	for _, kind := range schedules(t) {
		if got := runGuarded(schedule.Force(t.Context(), kind), t, cltest.Device(t), p, seeded); !slices.Equal(got.Pix, want.Pix) {
			t.Errorf("%v differs from the Go form", kind)
		}
	}
	slope := draw(shapeOf(50, 20, 1, u8), func(x, _, _ int) float64 { return float64(5*x) / 255 })
	if row := onHost(t, chainOf(t, "canny:1:0.01:0.02"), slope).Pix[10*50:][:50]; slices.Max(row[8:42]) != 0 {
		t.Errorf("an even slope has edges: %v", row)
	}
}

func TestFlatOnDevicesAndInStacks(t *testing.T) {
	in := noise(shapeOf(301, 130, 3, u8), 1)
	p := chainOf(t, "flat(gain:1:1)")
	eachForm(t, func(t *testing.T, apply form) {
		if err := p.Verify(t.Context(), in, apply(t, p, in)); err != nil {
			t.Error(err)
		}
	})
	// Each page has its own mean, even where other levels are shared.
	pages := []*imageops.Image{draw(shapeOf(2, 2, 1, f32), func(x, _, _ int) float64 { return float64(1 + 2*x) }), draw(shapeOf(2, 2, 1, f32), func(_, _, _ int) float64 { return 6 })}
	shared := must(chainOf(t, "flat(),normalize").OnHost().Measure(t.Context(), func(yield func(*imageops.Image, error) bool) {
		_ = yield(pages[0], nil) && yield(pages[1], nil)
	}))(t)
	for want, page := range pages {
		if got := stored(must(shared.Apply(t.Context(), page))(t), 1, 1, 0); got != float64(want) {
			t.Errorf("page %d becomes %v", want, got)
		}
	}
}

func TestOverKeepsTheColoursOfThePictureOnTop(t *testing.T) {
	adobe := string(profile.AdobeRGB())
	linear := string(must(profile.ForChunks(map[string][]byte{"gAMA": {0, 1, 0x86, 0xa0}}, nil, profile.RGB))(t))
	flat := func(side int, icc string, pixel ...uint8) *imageops.Image {
		img := must(imageops.FromSamples(slices.Repeat(pixel, side*side), side, side, len(pixel)))(t)
		img.Profile.ICC = icc
		return img
	}
	withinALevel := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 1 }
	// The pairs of colours are littleCMS's.
	for _, c := range []struct {
		chain        string
		below, above *imageops.Image
		want         []uint8
	}{
		{"over(file:a)", flat(8, adobe, 9, 9, 9), flat(2, "", 40, 200, 60), []uint8{117, 199, 75}},
		{"over(file:a)", flat(8, "", 9, 9, 9), flat(2, adobe, 150, 120, 60), []uint8{162, 121, 53}},
		{"over(file:a)", flat(8, adobe, 9, 9, 9), flat(2, adobe, 0, 255, 0), []uint8{0, 255, 0}},
		{"srgb,over(file:a)", flat(8, adobe, 9, 9, 9), flat(2, adobe, 150, 120, 60), []uint8{162, 121, 53}},
		{"srgb,over(crop:4:4)", flat(8, adobe, 150, 120, 60), nil, []uint8{162, 121, 53}},
		{"over(file:a),srgb", flat(8, adobe, 9, 9, 9), flat(2, "", 140, 200, 60), []uint8{140, 200, 60}},
		{"over(file:a)", flat(8, linear, 9), flat(2, "", 188, 255), []uint8{128}},
		{"over(file:a)", flat(8, linear, 9), flat(2, "", 188, 0, 255), []uint8{128, 0, 255}},
	} {
		p := must(pipeline.Parse(c.chain, pipeline.WithImageReader(func(string) (image.Image, error) { return c.above, nil })))(t)
		if got := onHost(t, p, c.below).Pix[:len(c.want)]; !slices.EqualFunc(got, c.want, withinALevel) {
			t.Errorf("%s with a profile of %d bytes below: got %v, want %v", c.chain, len(c.below.Profile.ICC), got, c.want)
		}
	}
	damaged := flat(8, "", 9, 9, 9)
	damaged.Profile.Fault = "it is cut short"
	if _, err := must(pipeline.New(imageops.Over(0, 0, imageops.Picture("a", flat(2, "", 9)))))(t).OnHost().Apply(t.Context(), damaged); !errors.Is(err, imageops.ErrProfile) {
		t.Errorf("a damaged profile below gives %v", err)
	}
	logo, photo := noise(shapeOf(9, 5, 4, u8), 1), noise(shapeOf(70, 9, 3, u8), 2)
	logo.Profile.ICC, photo.Profile.ICC = linear, adobe
	p := must(pipeline.New(imageops.Over(3, 2, imageops.Picture("logo", logo))))(t)
	if err := p.Verify(t.Context(), photo, runGuarded(t.Context(), t, cltest.Device(t), p, photo)); err != nil {
		t.Error("on the device:", err)
	}
}

func TestFloatsThatAreCountsAreNotTakenForLevels(t *testing.T) {
	heights := must(imageops.FromSamples([]float32{310, 420, 530, 640}, 2, 2, 1))(t)
	for _, chain := range []string{"clahe", "gauss,sauvola", "mul(sauvola)", "resize:3:light=linear", "fit:1:light=linear", "cover:1:1:light=linear"} {
		if _, err := chainOf(t, chain).OnHost().Apply(t.Context(), heights); err == nil || !strings.Contains(err.Error(), "counts") {
			t.Errorf("%s gives %v", chain, err)
		}
		onHost(t, chainOf(t, chain).WithUnits(imageops.Fraction), heights)
	}
	onHost(t, chainOf(t, "normalize,clahe,sauvola"), heights)
}

func TestSRGBTakesEachPicturesProfile(t *testing.T) {
	plain := noise(shapeOf(70, 9, 4, u16), 1)
	tagged := func(icc []byte) *imageops.Image {
		return &imageops.Image{Shape: plain.Shape, Pix: plain.Pix, Profile: imageops.Profile{ICC: string(icc)}}
	}
	adobe, linear := tagged(profile.AdobeRGB()), tagged(must(profile.ForChunks(map[string][]byte{"gAMA": {0, 1, 0x86, 0xa0}}, nil, profile.RGB))(t))
	p := chainOf(t, "srgb")
	for _, kind := range schedules(t) {
		ctx, run := schedule.Force(t.Context(), kind), must(p.On(cltest.Device(t)))(t)
		for _, in := range []*imageops.Image{adobe, plain, linear} {
			got := must(run.Apply(ctx, in))(t)
			if err := p.Verify(ctx, in, got); err != nil || slices.Equal(got.Pix, in.Pix) != (in == plain) || got.Profile != (imageops.Profile{Converted: true}) {
				t.Errorf("%v, with a profile of %d bytes: the result has %+v, and the error %v", kind, len(in.Profile.ICC), got.Profile, err)
			}
		}
		_ = run.Close()
	}
	want := onHost(t, p, adobe)
	if err := p.Verify(t.Context(), adobe, runGuarded(t.Context(), t, cltest.Device(t), p, adobe)); err != nil {
		t.Error("on the device:", err)
	}
	second := must(pipeline.Parse("mix:1(file:a,srgb)", pipeline.WithImageReader(func(string) (image.Image, error) { return adobe, nil })))(t)
	for name, got := range map[string]*imageops.Image{
		"twice": onHost(t, chainOf(t, "srgb,srgb"), adobe), "after a pipeline": onHost(t, p, onHost(t, chainOf(t, "gain"), adobe)), "in brackets": onHost(t, second, plain),
	} {
		if !slices.Equal(got.Pix, want.Pix) {
			t.Errorf("%s, srgb gives other colours", name)
		}
	}
	grey := must(imageops.FromSamples([]uint16{0, 32768, 65535}, 3, 1, 1))(t)
	grey.Profile = linear.Profile
	if got := dtype.Cast[uint16](onHost(t, p, grey).Pix); !slices.Equal(got, []uint16{0, 48192, 65535}) {
		t.Errorf("linear grey becomes %v", got)
	}
	for size := 1; size < len(adobe.Profile.ICC)-4; size += 37 {
		if _, err := p.OnHost().Apply(t.Context(), tagged(profile.AdobeRGB()[:size])); !errors.Is(err, imageops.ErrProfile) {
			t.Errorf("a profile cut to %d bytes gives %v", size, err)
		}
	}
}

func TestWhatIsTransparentIsNoObject(t *testing.T) {
	const width = 12
	img := draw(shapeOf(width, 4, 2, u8), func(x, _, c int) float64 { // white all over, and seen in two stripes
		if c == 0 || x%6 < 3 {
			return 1
		}
		return 0
	})
	for chain, second := range map[string]float64{"label": 2, "otsu": 255, "fillholes": 255} {
		p := chainOf(t, chain)
		if out := onHost(t, p, img); stored(out, 4, 1, 0) != 0 || stored(out, 7, 1, 0) != second {
			t.Errorf("%s gives %v between the stripes, and %v in the second", chain, stored(out, 4, 1, 0), stored(out, 7, 1, 0))
		}
	}
}

// The blur's rounding could move an edge, so Verify computes it apart on the device.
func TestVerifyGoesOnFromTheDevicesBlur(t *testing.T) {
	run, in := must(chainOf(t, "canny").On(cltest.Device(t)))(t), noise(shapeOf(40, 30, 1, u8), 1)
	defer run.Close()
	out := must(run.Apply(t.Context(), in))(t)
	if err := run.Verify(t.Context(), in, out); err != nil {
		t.Error(err)
	}
	if out.Pix[0] ^= 255; run.Verify(t.Context(), in, out) == nil {
		t.Error("a wrong pixel passed")
	}
}
