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

// trial is a chain on one format. Each costs a compile, and then runs at many sizes.
type trial struct {
	chain    string
	channels int
	in, out  imageops.Depth
	border   imageops.Border
	opaque   bool
}

func (c trial) String() string {
	return fmt.Sprintf("%.50s %dx%v→%v %v", c.chain, c.channels, c.in, c.out, c.border)
}

// unseparable is 15 × 15 weights, too many to fuse.
var unseparable = func() string {
	rows := make([]string, 15)
	for y := range rows {
		for x := range 15 {
			rows[y] += fmt.Sprint((x*x+3*y*x+y)%7-2, " ")
		}
	}
	return "conv:" + strings.Join(rows, "/") + ":scale=1/200"
}()

// trials has every stage, every kind of pass, and every border with a window
// that must apply it itself.
var trials = []trial{
	{"gauss:sigma=1:radius=2,sobel,lum", 4, u8, u8, clamp, true},
	{"gauss,sobel,lum,median", 4, u8, u8, clamp, false},
	{"sobel:dir=x:offset=0.5,box,invert", 3, u8, u16, mirror, false},
	{"gain:0.5:0.25,gauss:0.6,sharpen:0.6:2,gamma:2.2", 2, u16, f32, reflect101, false},
	{"sobel:dir=y,median,erode,dilate:5,clamp", 1, f32, f32, zero, false},
	{"box,mul(scatter:3,gauss:0.5),sub(file:3x16),threshold:0.1", 1, u8, u8, wrap, false},
	{"scatter:5:7,conv:1 -2 3/0 1 5/-4 0 1,mix:0.3(invert),max(),min(lum:709),add(),div(gain:1:1)", 3, f32, f32, zero, false},
	{"gauss:12", 4, u8, u16, mirror, false},
	{"resize:scale=0.37,rotate:30", 3, u16, u16, reflect101, false},
	{"resize:scale=1.6:filter=bilinear,rotate", 2, f32, u8, zero, false},
	{unseparable, 2, u8, u8, wrap, false},
	{"sobel,normalize:2:97,equalize", 3, u8, u8, clamp, false},
	{"tophat,close,open", 1, f32, f32, mirror, false},
	{"otsu", 1, f32, u8, clamp, false},
	{"bilateral:1:0.4", 4, u8, u8, mirror, false},
	{"canny:0:0.8:2.8", 1, u8, u8, wrap, false},
	{"clahe:3", 1, u8, u8, clamp, false},
	{"pad:3:fill=teal,flip,box,over:5:-2:0.8(file:2x8,crop:0:0)", 3, u8, u8, mirror, false},
	{"over:-0:1(file:4x8,crop:0:0:1:1,pad:0)", 4, u8, u8, clamp, false},
	{"warp:1.1 0.2 -3/-0.1 0.9 2/0.004 0.001 1", 3, u8, u8, clamp, false},
}

// moreTrials run where compiles are cheap.
var moreTrials = []trial{
	{"gauss:sigma=1:radius=2,sobel,lum", 3, u8, u8, clamp, false},
	{"paint", 3, u8, u8, clamp, false},
	{"edges", 4, u16, u16, mirror, true},
	{"denoise", 4, u8, u8, reflect101, false},
	{"gauss:2,gauss:2,gauss:2,sobel,sobel,box:9,sharpen:3", 4, f32, f32, clamp, false},
	{"gauss:100", 1, u16, u16, wrap, false},
	{"sharpen:9:3", 4, u8, u8, zero, true},
	{"box:51,erode:51", 3, f32, f32, clamp, false},
	{"gauss,tophat:9:disc,close:75", 4, u8, u16, zero, false},
	{"median:7,gauss,median:9", 1, u16, u8, mirror, false},
	{"resize:31:17:nearest,rotate:-200:nearest:keep", 4, u16, u16, wrap, false},
	{"resize:scale=0.05", 4, u8, u8, clamp, false},
	{"normalize,equalize", 2, u16, f32, clamp, false},
	{"median,triangle", 2, u8, u8, clamp, false},
	{"equalize,normalize:from=0.2:to=0.6", 4, u8, u8, clamp, false},
	{"bilateral", 3, u8, u8, reflect101, false},
	{"bilateral:0.5:1", 1, f32, f32, zero, false},
	{"bilateral:10:0.5", 4, u16, f32, clamp, true},
	{"canny:0:0.8:2.8", 1, u16, u16, zero, false},
	{"canny:0:0.8:2.8", 1, f32, u8, reflect101, false},
	{"clahe:2:0", 2, u16, f32, clamp, false},
	{"saturate:1.5,sub(box),abs", 4, u8, u8, clamp, false},
	{"sauvola:5", 2, u8, u8, reflect101, false},
	{"sauvola:51", 1, u16, u8, mirror, false},
	{"pad:9,gauss:0.6,crop:7:8,flip:y,sobel", 1, u16, u16, wrap, false},
	{"shift:5:-3,flip,sobel,box", 2, f32, f32, zero, false},
	{"pad:left=2:fill=0,over:1:1(file:4x16),channel:3,box", 4, u8, u8, reflect101, true},
	{"channel:3,box", 4, u8, u8, clamp, true},
	{"pad:left=21:bottom=2", 3, u16, u16, mirror, false},
	{"over:2:2(file:3x8,fit:20:1)", 3, u8, u8, clamp, false},
	{"cover:40:30:light=linear", 4, u8, u8, clamp, false},
	{"shift:0.3:-1.7:fill=white", 1, u8, u16, clamp, false},
	{"warp:1 0.3 0/0.1 1 0/-0.01 0.02 1:filter=nearest", 4, u8, u8, wrap, false},
	{"warp:1 0.3 0/0.1 1 0/0.01 0.02 1:fill=0.5", 1, f32, f32, clamp, false},
}

func allTrials() []trial {
	if cltest.Full() {
		return append(trials[:len(trials):len(trials)], moreTrials...)
	}
	return trials
}

// smallTiles puts the edges of strips and blocks within small images.
const smallTiles = "fused.items=32,fused.strip=64,fused.rows=10"

// edgeSizes lie on and around the edges of vectors (16), of the CPU's strips
// (64), of the GPU's (32 items of 1 to 8 columns, less two halos) and of blocks
// of rows, and include images smaller than a window.
var edgeSizes = []image.Point{
	{1, 1}, {2, 1}, {1, 2}, {3, 4}, {5, 9}, {15, 10}, {16, 11}, {17, 21}, {56, 3}, {63, 2}, {64, 20}, {65, 19},
	{112, 5}, {113, 5}, {119, 4}, {120, 12}, {121, 3}, {128, 6}, {129, 2}, {240, 3}, {241, 7}, {257, 33}, {2, 67},
}

func (c trial) check(ctx context.Context, t *testing.T, dev *cl.Device, sizes []image.Point, spoil func(*imageops.Image)) {
	t.Helper()
	for i, size := range sizes {
		p := parse(t, c.chain, size.X, size.Y).WithBorder(c.border).WithDepth(c.out)
		in := noise(shapeOf(size.X, size.Y, c.channels, c.in), uint64(i))
		if c.opaque {
			in = opaqueNoise(in.Shape, uint64(i))
		}
		if spoil != nil {
			spoil(in)
		}
		if err := p.Verify(ctx, in, runGuarded(ctx, t, dev, p, in)); err != nil {
			t.Errorf("%v at %v: %v", c, size, err)
		}
	}
}

func eachSchedule(t *testing.T, cases []trial, test func(ctx context.Context, t *testing.T, c trial)) {
	t.Helper()
	for _, kind := range schedules(t) {
		for _, c := range cases {
			t.Run(fmt.Sprint(kind, " ", c), func(t *testing.T) {
				t.Parallel()
				test(schedule.Force(t.Context(), kind), t, c)
			})
		}
	}
}

func TestSchedulesAgreeWithGoAtTileEdges(t *testing.T) {
	eachSchedule(t, allTrials(), func(ctx context.Context, t *testing.T, c trial) {
		c.check(schedule.With(ctx, smallTiles), t, cltest.Device(t), edgeSizes, nil)
	})
}

// Groups away from the edges have a loop without checks, if the rows are aligned.
// These sizes bring the last such strip and block up to the edges, and past them.
func TestInteriorGroups(t *testing.T) {
	cases := []trial{{"gauss:0.6,box,sobel", 1, u8, f32, clamp, false}}
	if cltest.Full() {
		cases = append(cases, allTrials()...)
	}
	ctx := schedule.With(schedule.Force(t.Context(), schedule.GPU), smallTiles+",fused.interior=2,pixels.denormal=1")
	sizes := []image.Point{{240, 36}, {244, 37}, {248, 38}, {363, 41}, {488, 40}, {496, 45}}
	for _, c := range cases {
		t.Run(c.chain, func(t *testing.T) {
			t.Parallel()
			c.check(ctx, t, cltest.Device(t), sizes, nil)
		})
	}
}

func TestDefaultTiles(t *testing.T) {
	cases := trials[:1]
	if cltest.Full() {
		cases = allTrials()
	}
	eachSchedule(t, cases, func(ctx context.Context, t *testing.T, c trial) {
		c.check(ctx, t, cltest.Device(t), []image.Point{{504, 30}, {505, 17}, {1024, 9}, {1025, 130}, {2051, 61}}, nil)
	})
}

// Some devices, and some kernels on others, take only small work-groups.
func TestSmallWorkGroups(t *testing.T) {
	for _, limit := range []schedule.Settings{"limit.group=32", "limit.group=1"} {
		ctx := schedule.With(schedule.Force(t.Context(), schedule.GPU), smallTiles+","+limit)
		trial{"normalize", 1, u8, u8, clamp, false}.check(ctx, t, cltest.Device(t), []image.Point{{301, 7}}, nil)
	}
}

// Bands reuse the programs of the tile-edge test.
func TestBandsGiveTheSameResult(t *testing.T) {
	eachSchedule(t, allTrials(), func(ctx context.Context, t *testing.T, c trial) {
		const width, height = 211, 157
		ctx = schedule.With(ctx, smallTiles)
		p := parse(t, c.chain, width, height).WithBorder(c.border).WithDepth(c.out)
		in := noise(shapeOf(width, height, c.channels, c.in), 5)
		if c.opaque {
			in = opaqueNoise(in.Shape, 5)
		}
		run := must(p.On(cltest.Device(t)))(t)
		defer run.Close()
		whole := must(run.Apply(ctx, in))(t)

		ctx = schedule.With(ctx, schedule.Settings(fmt.Sprint("limit.buffer=", in.NumBytes()/3)))
		if passes := must(run.Explain(ctx, in.Shape))(t); !strings.HasSuffix(passes[0].Description, "in bands") {
			t.Fatalf("the limit did not force bands: %s", passes[0].Description)
		}
		banded := must(run.Apply(ctx, in))(t)
		if err := p.Verify(ctx, in, banded); err != nil {
			t.Error(err)
		}
		if string(banded.Pix) != string(whole.Pix) {
			t.Error("the same kernels gave other bits in bands")
		}
	})
}

func TestNaNAndInfinities(t *testing.T) {
	cases := []trial{trials[4], trials[9], {"normalize:1:99", 1, f32, f32, clamp, false}}
	if cltest.Full() {
		cases = append(cases, trial{"gauss:9", 1, f32, f32, clamp, false}, trial{"gain:2,median", 1, f32, u8, clamp, false})
	}
	eachSchedule(t, cases, func(ctx context.Context, t *testing.T, c trial) {
		c.check(schedule.With(ctx, smallTiles), t, cltest.Device(t), []image.Point{{150, 90}}, func(in *imageops.Image) {
			samples := dtype.Cast[float32](in.Pix)
			for i, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -math.NaN(), math.NaN()} {
				samples[(i*2741+17)%(150*90)*c.channels] = float32(v)
			}
		})
	})
}

// The emulator finds races and stray accesses, which a right result can hide.
func TestGPUScheduleUnderOclgrind(t *testing.T) {
	t.Parallel()
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		ctx := schedule.With(schedule.Force(t.Context(), schedule.GPU), smallTiles)
		for _, c := range append(trials[:len(trials):len(trials)], trial{"gauss:0.6", 1, u8, u8, clamp, false}) {
			sizes := []image.Point{{3, 2}, {133, 12}}
			if c.chain == unseparable || c.chain == "gauss:12" {
				sizes = []image.Point{{35, 3}}
			} else if strings.HasPrefix(c.chain, "bilateral") || strings.HasPrefix(c.chain, "warp") { // their tiles are narrower than a strip
				sizes = []image.Point{{3, 2}, {69, 9}}
			}
			c.check(ctx, t, dev, sizes, nil)
		}
		for _, rule := range []imageops.Border{zero, reflect101} { // which a running window applies by itself
			trial{"box,sobel", 1, u16, f32, rule, false}.check(ctx, t, dev, []image.Point{{5, 1}, {3, 2}, {9, 5}}, nil)
		}
		interior := trial{"sobel,erode", 1, f32, f32, clamp, false}
		interior.check(schedule.With(ctx, "fused.interior=2,fused.columns=2,fused.rows=4"), t, dev, []image.Point{{122, 14}}, nil)
	})
}
