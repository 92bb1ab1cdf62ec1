package pipeline_test

import (
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

func withNoData(img *imageops.Image, v float64) *imageops.Image {
	img.NoData = imageops.NoDataValue(v)
	return img
}

// plateau is 100 m high, with no data in a square of 4 × 4 cells from (8, 4) on.
func plateau(depth imageops.Depth) *imageops.Image {
	return withNoData(draw(shapeOf(20, 12, 1, depth), func(x, y, _ int) float64 {
		if x/4 == 2 && y/4 == 1 {
			return -9999
		}
		return 100
	}), -9999)
}

func checkPlateau(t *testing.T, apply form, chain string, depth imageops.Depth, height float64, gaps int) {
	t.Helper()
	got := apply(t, chainOf(t, chain), plateau(depth))
	if mark, _ := got.NoData.Value(); mark != -9999 {
		t.Fatalf("%s: the no-data value is %v", chain, mark)
	}
	for _, v := range storedSamples(got) {
		if v == -9999 {
			gaps--
		} else if !(math.Abs(v-height) < 1e-3) {
			t.Fatalf("%s of %v: a height is %v, want %v", chain, depth, v, height)
		}
	}
	if gaps != 0 {
		t.Errorf("%s of %v: the gaps are off by %d", chain, depth, -gaps)
	}
}

func TestCellsWithoutDataTakeNoPart(t *testing.T) {
	for _, depth := range []imageops.Depth{f32, i16, i32} {
		for chain, height := range map[string]float64{
			"gauss": 100, "gauss:30": 100, "box:5,sharpen": 100, "median:5": 100, "erode": 100, "dilate:7": 100, "scatter": 100, "mix(gauss),max(erode)": 100,
			"sobel": 0, "conv:0 1 0/1 -4 1/0 1 0": 0, "sub(gauss)": 0, "gain:2": 200, "threshold:200": 0, "clamp": 1, "gamma:2": 10, "equalize,gain:0": 0, "rotate:90": 100,
		} {
			checkPlateau(t, onHost, chain, depth, height, 16)
		}
		checkPlateau(t, onHost, "resize:scale=0.5", depth, 100, 4)
		checkPlateau(t, onHost, "resize:scale=2:filter=bilinear", depth, 100, 64)
		checkPlateau(t, onHost, "rotate:90:size=keep", depth, 100, 16+8*12)
	}
	eachForm(t, func(t *testing.T, apply form) {
		checkPlateau(t, apply, "gauss,sobel", f32, 0, 16)
		checkPlateau(t, apply, "resize:scale=0.5", i16, 100, 4)
	})
}

func TestATurnLeavesCornersWithoutData(t *testing.T) {
	for chain, corner := range map[string]float64{"rotate:30": -9999, "rotate:30:nearest": -9999, "rotate:30:fill=100": 100, "rotate:30:fill=-9999": -9999} {
		for i, v := range storedSamples(onHost(t, chainOf(t, chain), plateau(i16))) {
			if i == 0 && v != corner || v != 100 && v != -9999 {
				t.Fatalf("%s: sample %d is %v", chain, i, v)
			}
		}
	}
}

func TestRanksAmongTheCellsWithData(t *testing.T) {
	const big = 1<<30 + 1
	eachForm(t, func(t *testing.T, apply form) {
		heights := withNoData(rowOf[float32](t, 5, -1, -2.5, 3, float32(math.NaN()), -1, 9, 7, 8), -1)
		expectSamples(t, "floats", apply(t, chainOf(t, "median:5"), heights), f32, 5, -1, 3, 3, -1, -1, 8, 8, 8)
		labels := withNoData(rowOf[int32](t, big, 7, -big, big+2, 7, 7, 3), 7)
		expectSamples(t, "labels", apply(t, chainOf(t, "median:5"), labels), i32, big, 7, big, big+2, 7, 7, 3)
		expectSamples(t, "erode", apply(t, chainOf(t, "erode"), labels), i32, big, 7, -big, -big, 7, 7, 3)
	})
}

func TestAZeroBorderInventsNoLabel(t *testing.T) {
	p := chainOf(t, "erode").WithBorder(zero)
	for _, labels := range []*imageops.Image{rowOf[uint16](t, 7, 7), rowOf[int16](t, 7, 7), rowOf[float32](t, 7, 7), rowOf[int32](t, 7, 7)} {
		expectSamples(t, labels.Depth, onHost(t, p, withNoData(labels, 0)), labels.Depth, 0, 0)
	}
}

func TestLevelsAreMeasuredOnData(t *testing.T) {
	in := withNoData(rowOf[float32](t, -9999, 10, -9999, 20, 50), -9999)
	eachForm(t, func(t *testing.T, apply form) {
		expectSamples(t, "normalize", apply(t, chainOf(t, "normalize"), in), f32, -9999, 0, -9999, 0.25, 1)
		expectSamples(t, "equalize", apply(t, chainOf(t, "equalize"), in), f32, -9999, 0, -9999, 0.5, 1)
	})
}

func TestNoResultIsTakenForNoData(t *testing.T) {
	for _, c := range []struct {
		p    *pipeline.Pipeline
		in   *imageops.Image
		mark float64
		want []float64
	}{
		{chainOf(t, "threshold"), withNoData(rowOf[uint8](t, 0, 9, 200), 0), 128, []float64{128, 0, 255}}, // a mask needs its 0
		{chainOf(t, "gain:9"), withNoData(rowOf[uint8](t, 255, 9, 200), 255), 255, []float64{255, 81, 254}},
		{chainOf(t, "sub()"), withNoData(rowOf[float32](t, 0, 9), 0), 0, []float64{0, 0x1p-126}},
		{chainOf(t, "normalize").WithDepth(u8), withNoData(rowOf[int16](t, -9999, 5, 9), -9999), 0, []float64{0, 1, 255}},
		{chainOf(t, "median").WithDepth(u16), withNoData(rowOf[int16](t, -9999, 900), -9999), 0, []float64{0, 900}},
		{beside(t, "sub(file:dark)", withNoData(rowOf[int16](t, 1, -7), -7)), rowOf[int16](t, 5, 5), -7, []float64{4, -7}},
	} {
		got := onHost(t, c.p, c.in)
		if expectSamples(t, c.p, got, got.Depth, c.want...); got.NoData != imageops.NoDataValue(c.mark) {
			t.Errorf("%v: the no-data value is %v, want %v", c.p, got.NoData, c.mark)
		}
	}
}
