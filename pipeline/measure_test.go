package pipeline_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// stackOf returns pages of noise, each with another range of levels.
func stackOf(shape imageops.Shape) (pages []*imageops.Image) {
	for page := range 3 {
		random := noise(shapeOf(shape.Width, shape.Height, shape.Channels, f32), uint64(page))
		pages = append(pages, draw(shape, func(x, y, c int) float64 { return 0.1 + 0.2*float64(page) + 0.3*stored(random, x, y, c) }))
	}
	return pages
}

// joinPages returns pages of one shape, one below the other.
func joinPages(pages []*imageops.Image) *imageops.Image {
	tall := &imageops.Image{Shape: pages[0].Shape}
	tall.Height *= len(pages)
	for _, page := range pages {
		tall.Pix = append(tall.Pix, page.Pix...)
	}
	return tall
}

// sequence yields the pages through one buffer, and counts the sweeps.
func sequence(pages []*imageops.Image, sweeps *int) iter.Seq2[*imageops.Image, error] {
	return func(yield func(*imageops.Image, error) bool) {
		*sweeps++
		var buffer []byte
		for _, page := range pages {
			if buffer = append(buffer[:0], page.Pix...); !yield(&imageops.Image{Shape: page.Shape, Pix: buffer}, nil) {
				return
			}
		}
	}
}

// applyToStack returns the verified results of the pages, with their common levels.
func applyToStack(ctx context.Context, t *testing.T, run *pipeline.Runner, pages []*imageops.Image) (results []*imageops.Image, sweeps int) {
	t.Helper()
	fixed := closeAtEnd(t, must(run.Measure(ctx, sequence(pages, &sweeps)))(t))
	for _, page := range pages {
		result := must(fixed.Apply(ctx, page))(t)
		expectVerified(t, fixed.Pipeline(), page, result)
		results = append(results, result)
	}
	return results, sweeps
}

// Point stages do not notice the seams, so the pages must come out as one tall picture does.
func TestAStackIsMeasuredAsOnePicture(t *testing.T) {
	type row struct {
		chain    string
		channels int
		depth    imageops.Depth
		sweeps   int
	}
	rows := []row{{"normalize:2:97", 1, u8, 1}, {"normalize:2:97", 1, f32, 2}, {"equalize,mul(normalize)", 1, u8, 2}}
	tunings := []schedule.Settings{"", "limit.buffer=700"}
	if cltest.Full() {
		rows = append(rows, row{"normalize", 4, u16, 1}, row{"gamma:2,normalize:5:95,equalize", 3, u8, 3},
			row{"normalize:10:90,sub(equalize,add(invert,normalize)),normalize", 2, f32, 7})
		tunings = append(tunings, "schedule=gpu,memory.shared=0")
	}
	for _, c := range rows {
		pages := stackOf(shapeOf(37, 21, c.channels, c.depth))
		for dev, run := range onDeviceAndHost(t, chainOf(t, c.chain)) {
			for _, tuning := range tunings {
				ctx := schedule.With(t.Context(), tuning)
				results, sweeps := applyToStack(ctx, t, run, pages)
				if want := must(run.Apply(ctx, joinPages(pages)))(t); !slices.Equal(joinPages(results).Pix, want.Pix) || sweeps != c.sweeps {
					t.Errorf("%v, on a device %v, %q: other samples than one picture's, or %d sweeps", c, dev != nil, tuning, sweeps)
				}
				if run.Pipeline().Verify(ctx, pages[1], results[1]) == nil {
					t.Errorf("%v: a page's own levels pass for the stack's", c)
				}
			}
		}
	}
}

// Small pages are counted sample by sample, and large ones by their histograms.
func TestSmallAndLargePagesAreCountedAlike(t *testing.T) {
	pages := stackOf(shapeOf(256, 2, 1, f32))
	pages[1] = stackOf(shapeOf(256, 256, 1, f32))[1]
	whole := joinPages(pages)
	whole.Height = 2 + 256 + 2
	for _, run := range onDeviceAndHost(t, chainOf(t, "normalize:2:97")) {
		results, _ := applyToStack(t.Context(), t, run, pages)
		if !slices.Equal(joinPages(results).Pix, must(run.Apply(t.Context(), whole))(t).Pix) {
			t.Error("other samples than one picture's")
		}
	}
}

func TestPagesOfAnyShapeShareTheirLevels(t *testing.T) {
	flat := func(shape imageops.Shape, v float64) *imageops.Image {
		return draw(shape, func(_, _, _ int) float64 { return v })
	}
	pages := []*imageops.Image{
		flat(shapeOf(5, 3, 1, u8), 0.2), flat(shapeOf(2, 9, 1, u8), 0.4),
		flat(shapeOf(4, 4, 1, f32), 1), flat(shapeOf(1, 1, 1, f32), math.Inf(1)),
	}
	for _, run := range onDeviceAndHost(t, chainOf(t, "normalize")) {
		results, _ := applyToStack(t.Context(), t, run, pages)
		for i, want := range []float64{0, 64, 1} {
			if got := stored(results[i], 0, 0, 0); math.Abs(got-want) > 1e-6 {
				t.Errorf("page %d is %v, want %v", i, got, want)
			}
		}
	}
}

func TestAnotherStackCompilesNothing(t *testing.T) {
	dev := ownDevice(t)
	run := runnerOn(t, dev, chainOf(t, "normalize"))
	applyToStack(t.Context(), t, run, stackOf(shapeOf(37, 21, 1, u8)))
	before := dev.Stats().Builds
	applyToStack(t.Context(), t, run, stackOf(shapeOf(9, 50, 1, u8))[1:])
	if more := dev.Stats().Builds - before; more != 0 {
		t.Errorf("the second stack built %d programs", more)
	}
}

func TestWhichChainsMeasure(t *testing.T) {
	for chain, want := range map[string]bool{
		"gauss": false, "normalize:from=0:to=2": false, "div(file:1x8,normalize)": false, "div(file:1x8,paint,normalize)": false,
		"gauss,normalize": true, "mul(equalize)": true, "div(file:1x8,normalize,add(invert),equalize)": true,
	} {
		p := parse(t, chain, 8, 6)
		_, sweeps := applyToStack(t.Context(), t, p.OnHost(), stackOf(shapeOf(8, 6, 1, u8)))
		if p.Measures() != want || sweeps > 0 != want {
			t.Errorf("%s: Measures is %v, and there were %d sweeps", chain, p.Measures(), sweeps)
		}
	}
}

func TestMeasuredLevelsServeStepsButNoOtherType(t *testing.T) {
	in := rowOf[uint8](t, 10, 30)
	measured := must(chainOf(t, "invert,equalize,normalize").OnHost().Measure(t.Context(), sequence([]*imageops.Image{in}, new(int))))(t)
	steps := measured.Pipeline().Steps()
	expectSamples(t, "invert", onHost(t, steps[0].Pipeline, in), u8, 245, 225)
	expectSamples(t, "equalize", onHost(t, steps[1].Pipeline, rowOf[uint8](t, 10, 10)), u8, 255, 255)

	mixed := sequence([]*imageops.Image{in, rowOf[int16](t, 1)}, new(int))
	if _, err := chainOf(t, "equalize").OnHost().Measure(t.Context(), mixed); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("8 bits and int16 in one histogram: got %v", err)
	}
}

func TestMeasureReportsBadSequences(t *testing.T) {
	only := func(img *imageops.Image, err error) iter.Seq2[*imageops.Image, error] {
		return func(yield func(*imageops.Image, error) bool) { yield(img, err) }
	}
	for _, run := range onDeviceAndHost(t, chainOf(t, "normalize")) {
		for want, images := range map[error]iter.Seq2[*imageops.Image, error]{
			io.ErrUnexpectedEOF: only(nil, io.ErrUnexpectedEOF),
			imageops.ErrShape:   only(nil, nil),
			cl.ErrArgument:      sequence(nil, new(int)),
		} {
			if _, err := run.Measure(t.Context(), images); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}
