package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// checkMoves runs views of pixels of every size, at every alignment of their rows.
func checkMoves(ctx context.Context, t *testing.T, dev *cl.Device, shapes ...imageops.Shape) {
	t.Helper()
	for _, shape := range shapes {
		in, pixel := anyBits(shape, 1), shape.Channels*shape.Depth.Size()
		for chain, from := range map[string]func(x, y int) (int, int){
			"pad:3,crop:1:2,flip:y": func(x, y int) (int, int) { return x - 2, shape.Height + 2 - y },
			"crop:1:0,flip":         func(x, y int) (int, int) { return shape.Width - 1 - x, y },
		} {
			got := runGuarded(ctx, t, dev, chainOf(t, chain), in)
			for i := range got.NumPixels() {
				want := make([]byte, pixel)
				if x, y := from(i%got.Width, i/got.Width); image.Pt(x, y).In(in.Bounds()) {
					want = in.Pix[(y*in.Width+x)*pixel:][:pixel]
				}
				if !bytes.Equal(got.Pix[i*pixel:][:pixel], want) {
					t.Fatalf("%s of %v: pixel (%d, %d) is %v, want %v", chain, shape, i%got.Width, i/got.Width, got.Pix[i*pixel:][:pixel], want)
				}
			}
		}
	}
}

func TestMovesKeepEveryBit(t *testing.T) {
	t.Parallel()
	shapes := []imageops.Shape{
		shapeOf(44, 17, 3, u8), shapeOf(58, 6, 1, u8), shapeOf(30, 9, 1, i16), shapeOf(22, 9, 3, u16),
		shapeOf(20, 5, 1, i32), shapeOf(12, 5, 4, i16), shapeOf(10, 6, 3, f32), shapeOf(7, 3, 4, f32),
	}
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		few := []imageops.Shape{shapes[0], shapes[3], shapes[4]}
		if cltest.Full() {
			few = shapes
		}
		checkMoves(schedule.Force(t.Context(), schedule.GPU), t, dev, few...)
	})
	if !cltest.Full() && cltest.Device(t).Info().Kind == cl.CPU {
		shapes = shapes[:1]
	}
	checkMoves(t.Context(), t, cltest.Device(t), append(shapes, shapeOf(4500, 9, 3, u8))...)
}

func TestViewsCostWhatTheyKeep(t *testing.T) {
	run := func(chain string) (passes []string) {
		runner := must(chainOf(t, chain).On(cltest.Device(t)))(t)
		defer runner.Close()
		for _, pass := range must(runner.Explain(t.Context(), shapeOf(4000, 3000, 1, u8)))(t) {
			description, _, _ := strings.Cut(pass.Description, " (")
			passes = append(passes, strings.ReplaceAll(description, " grey 8-bit", ""))
		}
		return passes
	}
	for chain, want := range map[string][]string{
		"crop:5:5:100:50,flip,gauss":              {"flip, gauss: 4000×3000 → 100×50"},
		"pad:10,sobel":                            {"pad, sobel: 4000×3000 → 4020×3020"},
		"invert,crop:5:5:100:50":                  {"crop, invert: 4000×3000 → 100×50"},
		"gauss:sigma=1:radius=2,crop:50:1:100:50": {"crop, gauss: 4000×3000 → 104×53", "crop: 104×53 → 100×50"},
	} {
		if got := run(chain); !slices.Equal(got, want) {
			t.Errorf("%s has the passes %q, want %q", chain, got, want)
		}
	}
}

func TestGeometryWorkedByHand(t *testing.T) {
	const gap = -9
	plain := must(imageops.FromSamples([]int32{1, 2, 1<<30 + 1, 4, 5, 6}, 3, 2, 1))(t)
	gaps := must(imageops.FromSamples([]int16{10, gap, 30, 40, 50, 60}, 3, 2, 1))(t)
	gaps.NoData = imageops.NoDataValue(gap)
	for _, c := range []struct {
		chain string
		in    *imageops.Image
		want  []float64
	}{
		{"pad:left=1:fill=-7,flip,channel:0", plain, []float64{1<<30 + 1, 2, 1, -7, 6, 5, 4, -7}},
		{"shift:-1:1", plain, []float64{0, 0, 0, 2, 1<<30 + 1, 0}},
		{"warp:0 1 0/1 0 0:2:3", plain, []float64{1, 4, 2, 5, 1<<30 + 1, 6}},
		{"fit:9:9,crop:2", plain, []float64{1<<30 + 1, 6}},
		{"pad:right=1,crop:1", gaps, []float64{gap, 30, gap, 50, 60, gap}},
		{"shift:0:0.25", gaps, []float64{10, gap, 30, 32, 50, 52}},
		{"over:-0:-0(crop:0:0:2:1)", gaps, []float64{10, gap, 30, 40, 10, 60}},
		{"over:0:0:0.5(flip:y)", gaps, []float64{25, gap, 45, 25, 50, 45}},
	} {
		got := onHost(t, chainOf(t, c.chain), c.in)
		for i, want := range c.want {
			if v := stored(got, i%got.Width, i/got.Width, 0); v != want || got.Depth != c.in.Depth || got.NumPixels() != len(c.want) {
				t.Errorf("%s gives %v, whose sample %d is %v; want %v", c.chain, got.Shape, i, v, c.want)
			}
		}
	}
	rgba := must(imageops.FromSamples([]uint8{1, 2, 3, 4}, 1, 1, 4))(t)
	for chain, want := range map[string][]byte{
		"channel:1": {2}, "channel:3": {4}, "pad:top=1": {0, 0, 0, 0, 1, 2, 3, 4}, "pad:bottom=1:fill=orange": {1, 2, 3, 4, 255, 165, 0, 255},
	} {
		if got := onHost(t, chainOf(t, chain), rgba).Pix; !bytes.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", chain, got, want)
		}
	}
}

// The samples are their own places, so each says where it came from.
func TestGeometrySaysWherePixelsCameFrom(t *testing.T) {
	places := draw(shapeOf(90, 70, 3, f32), func(x, y, c int) float64 { return []float64{float64(x), float64(y), 0}[c] + 0.5 })
	for _, chain := range []string{
		"crop:7:9:40:31,flip", "pad:left=9,flip:y", "box,crop:20:10:30:30", "shift:3.25:-8", "cover:21:35:bilinear", "fit:45:45:bilinear,flip",
		"warp:1.2 0.3 -9/-0.1 0.9 4,crop:5:5", "cover:180:60:bilinear",
	} {
		p := chainOf(t, chain)
		g, out := must(p.Geometry(places.Shape))(t), onHost(t, p, places)
		for _, at := range []image.Point{{out.Width / 2, out.Height / 2}, {out.Width / 3, out.Height * 2 / 3}} {
			for i := range 2 {
				want := g.Origin[i] + (float64(at.X)+0.5)*g.StepX[i] + (float64(at.Y)+0.5)*g.StepY[i]
				if got := stored(out, at.X, at.Y, i); math.Abs(got-want) > 1e-3 {
					t.Errorf("%s: %v comes from %v along axis %d, and the geometry says %v", chain, at, got, i, want)
				}
			}
		}
	}
	if g := must(chainOf(t, "warp:1 0 0/0 1 0/0.001 0 1,flip").Geometry(places.Shape))(t); !math.IsNaN(g.StepX[0]) || !math.IsNaN(g.Origin[1]) {
		t.Errorf("a perspective has the geometry %v", g)
	}
}

func TestViewsOfVolumes(t *testing.T) {
	shape := shapeOf(37, 21, 1, u8).WithSlices(3)
	in := anyBits(shape, 1)
	p := chainOf(t, "crop:2:1:33:19,invert,over:3:2:0.5(flip),pad:1")
	run := must(p.On(cltest.Device(t)))(t)
	defer run.Close()
	for _, out := range []*imageops.Image{onHost(t, p, in), must(run.Apply(t.Context(), in))(t)} {
		for z := range shape.Slices {
			if err := p.Verify(t.Context(), in.Slice(z), out.Slice(z)); err != nil {
				t.Errorf("slice %d: %v", z, err)
			}
		}
	}
}

func TestBadGeometryIsNamed(t *testing.T) {
	for chain, want := range map[string]string{
		"crop:90:0:11:5":                "crop:90:width=11:height=5: bad image shape: the crop reaches outside the picture, which is 100×80",
		"crop:0:80":                     "the crop reaches outside",
		"channel:3":                     "from 0 to 2",
		"warp:1 2 0/2 4 5":              "the matrix 1 2 0/2 4 5 cannot be inverted",
		"warp:0.1 0.7 0/0.3 2.1 5":      "cannot be inverted",
		"warp:1 0 0/0 1 0/0 0 0":        "cannot be inverted",
		"warp:1 0/0 1":                  "2 or 3 rows of 3 numbers",
		"warp:1e-8 0 0/0 1 0":           "past the limit",
		"pad":                           "it needs a size",
		"pad:1000000":                   "past the limit",
		"pad:1:fill=2":                  "the fill must be",
		"cover:400":                     "it needs a box",
		"fit:400x300":                   "fit:400:300",
		"lum,otsu,label,fit:9:9":        "filter=nearest keeps them",
		"lum,otsu,label,over(file:1x8)": "labels",
	} {
		p, err := pipeline.Parse(chain, pipeline.WithImageReader(func(string) (image.Image, error) { return image.NewGray(image.Rect(0, 0, 2, 2)), nil }))
		if err == nil {
			_, err = p.Output(shapeOf(100, 80, 3, u8))
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", chain, err, want)
		}
	}
	wrong := shapeOf(10, 10, 1, u8)
	wrong.Reduced = imageops.Reduction{Factor: 2, Width: 21, Height: 20}
	if err := wrong.Check(); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("a reduction of another size: got %v", err)
	}
}

func TestOverLeavesOutWhatIsNotSeen(t *testing.T) {
	nan := float32(math.NaN())
	below := must(imageops.FromSamples([]float32{nan, 0.5, 0.25}, 3, 1, 1))(t)
	above := must(imageops.FromSamples([]float32{0.75, 1, nan, 0}, 2, 1, 2))(t)
	got := onHost(t, must(pipeline.New(imageops.Over(0, 0, imageops.Picture("above", above))))(t), below)
	if want := []float32{0.75, 0.5, 0.25}; !slices.Equal(dtype.Cast[float32](got.Pix), want) {
		t.Errorf("got %v, want %v", dtype.Cast[float32](got.Pix), want)
	}
}
