package pipeline_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// checkSeeded is rapid.Check with a fixed seed and count, which rapid's own
// flags or variables override:
//
//	go test ./pipeline -run TestAllFormsAgree -rapid.seed=7000 -rapid.checks=40
//
// rapid counts up from the seed, so give processes seeds that are far apart.
// The flags are global: a test that calls this cannot be parallel.
func checkSeeded(t *testing.T, checks int, property func(*rapid.T)) {
	t.Helper()
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"seed": "1", "checks": fmt.Sprint(checks), "nofailfile": "true"} {
		if !given["rapid."+name] && os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			if err := flag.Lookup("rapid." + name).Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

var bitsOfAChoice = rapid.Custom(func(t *rapid.T) (n int) {
	for range 12 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return n
})

// oneOf chooses evenly, where rapid.SampledFrom favours the first few: a run
// has too few chains to spare any.
func oneOf[T any](t *rapid.T, choices ...T) T {
	return choices[bitsOfAChoice.Draw(t, "choice")*len(choices)>>12]
}

// chainDrawer draws chains that any image can take.
type chainDrawer struct {
	t *rapid.T
	// large adds long windows, which the definitions are too slow for, and presets.
	large bool
	// alone leaves out second pictures.
	alone bool
	// geometry is the stages that have changed the size, which a bracket repeats.
	geometry []defined
}

func (d *chainDrawer) chain() defined { return defChain(d.stages(oneOf(d.t, 1, 2, 3, 3, 4, 5), 0)...) }

func (d *chainDrawer) stages(count, nesting int) (stages []defined) {
	for range count {
		stages = append(stages, d.stage(nesting))
	}
	return stages
}

func (d *chainDrawer) stage(nesting int) defined {
	t := d.t
	switch kind := oneOf(t, "point", "point", "window", "window", "window", "rank", "rank", "gather", "whole", "branch", "branch", "size", "size", "preset"); {
	case kind == "window":
		return d.window()
	case kind == "rank":
		return defRank(oneOf(t, "median", "median", "erode", "dilate"), oneOf(t, 3, 3, 5, 7, d.orLarge(1, oneOf(t, 9, 15, 31))))
	case kind == "gather":
		return oneOf(t, defScatter(oneOf(t, 0, 1, 4, 20), oneOf[uint32](t, 0, 7, 1<<32-1)), defRotate(oneOf(t, 23.0, 90, -200), oneOf(t, "bilinear", "nearest"), "keep"))
	case kind == "whole":
		return oneOf(t, defNormalize(0, 100), defNormalize(5, 90), defEqualize)
	case kind == "branch" && nesting < 2:
		var start []defined
		if !d.alone && oneOf(t, false, false, true) {
			start = append(start, defFile(oneOf(t, 1, 2, 3, 4), oneOf(t, depths...)))
		}
		return defBranch(oneOf(t, slices.Sorted(maps.Keys(joins))...), slices.Concat(start, d.geometry, d.stages(oneOf(t, 0, 1, 1, 2), nesting+1))...)
	case kind == "size" && nesting == 0 && len(d.geometry) < 2:
		filter := oneOf(t, "lanczos", "bilinear", "nearest")
		d.geometry = append(d.geometry, oneOf(t, defResize(oneOf(t, 0.3, 0.5, 1, 1.6), filter), defResizeTo(17, 5, filter),
			defRotate(oneOf(t, 90.0, 180, -90, 23, 131), oneOf(t, "bilinear", "nearest"), "expand")))
		return d.geometry[len(d.geometry)-1]
	case kind == "preset" && d.large && d.geometry == nil:
		return defined{text: oneOf(t, "paint", "edges", "denoise")}
	default:
		return oneOf(t, defInvert, defClamp, defLum(601), defLum(709), defGain(oneOf(t, 0.5, -1, 3, 100), oneOf(t, 0, 0.25, -1)),
			defGamma(oneOf(t, 0.5, 2.2)), defThreshold(oneOf[float32](t, 0.1, 0.5)), defLevels(0.25, 0.75))
	}
}

func (d *chainDrawer) orLarge(small, large int) int {
	if d.large {
		return large
	}
	return small
}

func (d *chainDrawer) window() defined {
	t := d.t
	switch oneOf(t, "gauss", "box", "sharpen", "sobel", "conv") {
	case "gauss":
		return oneOf(t, defGauss(0.5), defGauss(1), defGaussTo(1, 2), defGaussTo(1, 0), defGauss(float64(d.orLarge(1, oneOf(t, 2, 4, 15)))))
	case "box":
		return defBox(oneOf(t, 3, 5, d.orLarge(1, oneOf(t, 11, 51))))
	case "sharpen":
		return defSharpen(oneOf(t, 0.6, float64(d.orLarge(1, 5))), oneOf(t, 0.5, 2))
	case "sobel":
		return defSobel(oneOf(t, "mag", "mag", "x", "y"), oneOf(t, 1, 0.25), oneOf(t, 0, 0.5))
	}
	weights := make([][]float64, oneOf(t, 1, 3, 5, d.orLarge(3, 13)))
	width, isSeparable := oneOf(t, 1, 3, 5, d.orLarge(3, 17)), oneOf(t, false, true)
	for y := range weights {
		for x := range width {
			w := (x*x+3*x*y+y)%7 - 2
			if isSeparable {
				w = (x%4 - 1) * (y%3 + 1)
			}
			weights[y] = append(weights[y], float64(w))
		}
	}
	return defConv(weights, 1/float64(width*len(weights)), oneOf(t, 0, 0.5))
}

// drawing is a chain and a format, with some inputs.
type drawing struct {
	chain  defined
	border imageops.Border
	out    imageops.Depth
	inputs []*imageops.Image
}

func drawings(large bool, widths, heights []int) *rapid.Generator[drawing] {
	return rapid.Custom(func(t *rapid.T) drawing {
		d := drawing{chain: (&chainDrawer{t: t, large: large}).chain(), border: oneOf(t, borders...), out: oneOf(t, depths...)}
		channels, depth, samples := oneOf(t, 1, 2, 3, 4), oneOf(t, depths...), oneOf(t, noise, noise, opaqueNoise, patches)
		for seed := range uint64(3) {
			d.inputs = append(d.inputs, samples(shapeOf(oneOf(t, widths...), oneOf(t, heights...), channels, depth), seed))
		}
		return d
	})
}

// patches returns flat areas of few levels, where sums cancel and samples tie.
func patches(shape imageops.Shape, seed uint64) *imageops.Image {
	return draw(shape, func(x, y, c int) float64 { return []float64{1, 0, 0.2, 1, 0.5}[(x/7+y/5*3+c+int(seed))%5] })
}

// GoString is how rapid reports a failing draw.
func (d drawing) GoString() string {
	text := fmt.Sprintf("%q, border %v, to %v, of", d.chain.text, d.border, d.out)
	for _, in := range d.inputs {
		text += fmt.Sprintf(" [%v]", in.Shape)
	}
	return text
}

func (d drawing) pipeline(t fataler, in *imageops.Image) *pipeline.Pipeline {
	return parse(t, d.chain.text, in.Width, in.Height).WithBorder(d.border).WithDepth(d.out)
}

func TestAllFormsAgree(t *testing.T) {
	dev, chains := cltest.Device(t), 2
	if cltest.Full() {
		chains = 15
	}
	cases := drawings(true, []int{1, 2, 3, 15, 16, 17, 33, 64, 65, 97, 128, 131, 263}, []int{1, 2, 3, 9, 10, 11, 23, 40, 67})
	checkSeeded(t, chains, func(rt *rapid.T) {
		d, tiles := cases.Draw(rt, "case"), oneOf[schedule.Settings](rt, "", smallTiles)
		t.Logf("%#v %s", d, tiles)
		for _, in := range d.inputs {
			fused := d.pipeline(rt, in)
			var running sync.WaitGroup
			for _, kind := range schedules(t) {
				for name, p := range map[string]*pipeline.Pipeline{"fused": fused, "unfused": fused.Unfused()} {
					running.Go(func() {
						if err := verifyWholeAndBanded(schedule.With(schedule.Force(t.Context(), kind), tiles), dev, p, in); err != nil {
							rt.Errorf("%v, %s schedule, %s, tiles %q: %v", in.Shape, kind, name, tiles, err)
						}
					})
				}
			}
			running.Wait()
		}
	})
}

// typedDrawings have signed and 32-bit samples, bands that are not alpha, and cells without data.
func typedDrawings(widths, heights []int) *rapid.Generator[drawing] {
	return rapid.Custom(func(t *rapid.T) drawing {
		d := drawing{chain: (&chainDrawer{t: t, alone: true}).chain(), border: oneOf(t, borders...)}
		shape := shapeOf(oneOf(t, widths...), oneOf(t, heights...), oneOf(t, 1, 1, 2, 3, 4), oneOf(t, i16, i16, i32, u32, u16, f32))
		shape.NoAlpha = shape.Channels%2 == 0
		scale, offset := 1.0, 0.0
		switch shape.Depth {
		case i16, f32:
			scale, offset = 65535, -32768
		case i32:
			scale, offset = 4e9, -2e9
		case u32:
			scale = 4e9
		}
		plain, gapped := gridOf(noise(shapeOf(shape.Width, shape.Height, shape.Channels, f32), 1)), oneOf(t, false, true)
		in := draw(shape, func(x, y, c int) float64 {
			if gapped && (x/2+y/3+c)%4 == 0 {
				return 0
			}
			return plain.at(x, y, c)*scale + offset
		})
		if gapped {
			in.NoData = imageops.NoDataValue(0)
		}
		d.inputs = append(d.inputs, in)
		return d
	})
}

func TestAllFormsAgreeOnEveryType(t *testing.T) {
	dev, chains := cltest.Device(t), 2
	if cltest.Full() {
		chains = 30
	}
	cases := typedDrawings([]int{1, 3, 17, 64, 131}, []int{1, 2, 11, 40})
	checkSeeded(t, chains, func(rt *rapid.T) {
		d := cases.Draw(rt, "case")
		in := d.inputs[0]
		t.Logf("%#v %v", d, in.NoData)
		for _, kind := range schedules(t) {
			p := parse(rt, d.chain.text, in.Width, in.Height).WithBorder(d.border)
			if err := verifyWholeAndBanded(schedule.Force(t.Context(), kind), dev, p, in); err != nil {
				rt.Errorf("%s schedule: %v", kind, err)
			}
		}
	})
}

// Floats are held to the definitions below. Integers that mean what is stored must give
// the same, and what marks the cells without data must make no difference.
func TestIntegersAndMarksGiveWhatFloatsGive(t *testing.T) {
	cases := typedDrawings([]int{1, 2, 5, 16}, []int{1, 3, 11})
	checkSeeded(t, 300, func(rt *rapid.T) {
		d := cases.Draw(rt, "case")
		in, p := d.inputs[0], parse(rt, d.chain.text, 1, 1).WithBorder(d.border).WithDepth(f32)
		if in.Depth == u16 || in.Depth == i16 && strings.Contains(d.chain.text, "equalize") { // which has levels of its own
			return
		}
		shape := in.Shape
		_, gapped := in.NoData.Value()
		if shape.Depth = f32; gapped {
			shape.NoData = imageops.NoDataValue(math.NaN())
		}
		floats := draw(shape, func(x, y, c int) float64 {
			if v := stored(in, x, y, c); v != 0 || !gapped {
				return v
			}
			return math.NaN()
		})
		got, want := must(p.OnHost().Apply(t.Context(), in))(rt), must(p.OnHost().Apply(t.Context(), floats))(rt)
		for i, w := range dtype.Cast[float32](want.Pix) {
			g := dtype.Cast[float32](got.Pix)[i]
			if isGap := gapped && w != w; isGap != (gapped && g == 0) || !isGap && math.Abs(float64(g-w)) > 1e-30 {
				rt.Fatalf("sample %d is %v, and of floats %v", i, g, w)
			}
		}
	})
}

// The band of a turn reaches past the image's edges, and is filled on the host.
func TestBandsOfATurn(t *testing.T) {
	for _, border := range []imageops.Border{zero, wrap} {
		p := chainOf(t, "rotate:23:nearest").WithBorder(border)
		if err := verifyWholeAndBanded(t.Context(), cltest.Device(t), p, noise(shapeOf(15, 2, 1, u16), 0)); err != nil {
			t.Errorf("border %v: %v", border, err)
		}
	}
}

func verifyWholeAndBanded(ctx context.Context, dev *cl.Device, p *pipeline.Pipeline, in *imageops.Image) error {
	run, err := p.On(dev)
	if err != nil {
		return err
	}
	defer run.Close()
	verify := func(ctx context.Context) error {
		out, err := run.Apply(ctx, in)
		return cmp.Or(err, p.Verify(ctx, in, out))
	}
	if err := verify(ctx); err != nil {
		return fmt.Errorf("whole: %w", err)
	}
	// The limit grows until the smallest band, with its halo, fits.
	for limit := in.NumBytes()/2 + 1; ; limit *= 2 {
		err := verify(schedule.With(ctx, schedule.Settings(fmt.Sprint("limit.buffer=", limit))))
		if err == nil {
			return nil
		}
		if !errors.Is(err, cl.ErrOutOfMemory) || limit > 1<<24 {
			return fmt.Errorf("in bands of %d bytes: %w", limit, err)
		}
	}
}

// The definitions round otherwise than the Go form, as a device does, and need
// no compiler. So this tries the Go form, and Verify's allowances, on many chains.
func TestDefinitionsPassVerify(t *testing.T) {
	cases := drawings(false, []int{1, 2, 5, 16}, []int{1, 3, 11})
	checkSeeded(t, 400, func(rt *rapid.T) {
		d := cases.Draw(rt, "case")
		for _, in := range d.inputs {
			want := d.chain.of(in, d.border)
			out := draw(shapeOf(want.width, want.height, want.channels, d.out), want.at)
			if err := d.pipeline(rt, in).Verify(t.Context(), in, out); err != nil {
				rt.Fatalf("%v: %v", image.Pt(in.Width, in.Height), err)
			}
		}
	})
}
