package pipeline_test

import (
	"context"
	"fmt"
	"image"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// This file tests the GPU's kernels for long blurs, resizes, quarter turns and levels, whose
// tiles are larger than the images of the conformance tests.

func onGPUSchedule(t *testing.T) context.Context { return schedule.Force(t.Context(), schedule.GPU) }

// tiledTrials are cheap for the emulator to compile.
var tiledTrials = []trial{
	{"gauss:30", 1, f32, f32, wrap, false},
	{"gauss:9.5", 3, u8, u8, reflect101, false},
	{"resize:scale=0.5", 3, u8, u8, clamp, false},
	{"resize:scale=0.11", 4, u16, u8, mirror, false},
	{"rotate:90", 3, u8, u8, clamp, false},
	{"rotate:270", 3, u16, u16, clamp, false},
	{"normalize", 2, f32, f32, clamp, false},
	{"equalize", 4, u8, u8, clamp, false},
}

func TestTilesUnderOclgrind(t *testing.T) {
	t.Parallel()
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		ctx := schedule.With(onGPUSchedule(t), "separable.items=32,levels.runs=1,levels.counters=512")
		for _, c := range tiledTrials {
			sizes := []image.Point{{80, 9}, {67, 8}}
			if strings.HasPrefix(c.chain, "gauss") {
				sizes = []image.Point{{8, 5}}
			}
			c.check(ctx, t, dev, sizes, nil)
		}
	})
}

func TestTilesOfEveryFormat(t *testing.T) {
	cases := []trial{tiledTrials[2], tiledTrials[4]}
	if cltest.Full() {
		cases = append([]trial{
			{"gauss:100", 4, u8, u16, zero, false}, {"gauss:40:90", 2, u16, f32, mirror, false}, {"gauss:100:250", 3, f32, u8, clamp, false},
			{"box:51", 1, i16, i16, clamp, false}, {"gauss:11", 4, u8, u8, clamp, true}, {"gauss:2:120", 1, f32, f32, clamp, false},
			{"resize:scale=0.125", 3, u8, u8, zero, false}, {"resize:scale=0.03", 1, u8, f32, reflect101, false},
			{"resize:scale=2.3", 2, u8, u8, reflect101, false}, {"cover:90:30:bilinear", 1, i16, i16, mirror, false},
			{"rotate:180", 3, u8, u8, clamp, false}, {"rotate:90:size=keep", 1, u8, u8, clamp, false}, {"rotate:-90", 1, u8, u8, clamp, false},
			{"rotate:90", 2, u8, u8, clamp, false}, {"rotate:90", 3, f32, f32, clamp, false}, {"rotate:270", 4, f32, f32, clamp, false},
			{"normalize", 3, i16, f32, clamp, false}, {"normalize:3:90", 1, f32, f32, clamp, false}, {"normalize", 3, u8, u8, clamp, false},
			{"equalize", 3, u8, u16, clamp, false}, {"equalize", 1, u16, u8, clamp, false}, {"equalize", 2, f32, f32, clamp, false},
		}, tiledTrials...)
	}
	for _, c := range cases {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			c.check(onGPUSchedule(t), t, cltest.Device(t), []image.Point{{1, 1}, {1200, 132}, {1201, 35}, {36, 1203}, {128, 128}}, nil)
		})
	}
}

// A polynomial stands in for most of a wide Gaussian's weights. Each result must still depend
// on its own window alone, and have the same bits in bands.
func TestAWideBlurKeepsToItsWindow(t *testing.T) {
	t.Parallel()
	const width, height, radius, x0, y0 = 520, 330, 90, 333, 171
	ctx, dev := onGPUSchedule(t), cltest.Device(t)
	p := parse(t, "gauss:30", width, height)
	run := must(p.On(dev))(t)
	defer run.Close()
	in := must(imageops.NewImage(shapeOf(width, height, 1, f32)))(t)
	if pass := must(run.Explain(ctx, in.Shape))(t)[0].Description; !strings.Contains(pass, "polynomial") {
		t.Fatalf("the first pass is %s", pass)
	}
	for _, v := range []float64{1, -3e38, math.Inf(1), math.NaN()} {
		dtype.Cast[float32](in.Pix)[y0*width+x0] = float32(v)
		got, want := must(run.Apply(ctx, in))(t), onHost(t, p, in)
		for i, g := range dtype.Cast[float32](got.Pix) {
			x, y, w := i%width, i/width, dtype.Cast[float32](want.Pix)[i]
			if isReached := max(x-x0, x0-x, y-y0, y0-y) <= radius; isReached == (g == 0) || g != w && !(math.Abs(float64(g/w-1)) < 5e-6) && (g == g || w == w) {
				t.Fatalf("%v at (%d, %d) gives %v at (%d, %d), want %v", v, x0, y0, g, x, y, w)
			}
		}
	}
	in = noise(in.Shape, 1)
	banded := must(run.Apply(schedule.With(ctx, schedule.Settings(fmt.Sprint("limit.buffer=", in.NumBytes()*3/4))), in))(t)
	if err := p.Verify(ctx, in, banded); err != nil {
		t.Error(err)
	}
	if string(banded.Pix) != string(must(run.Apply(ctx, in))(t).Pix) {
		t.Error("bands gave other bits")
	}
}
