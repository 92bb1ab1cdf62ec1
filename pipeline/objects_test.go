package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func measurementsOf(o pipeline.Object) []float64 {
	values := []float64{float64(o.Label), float64(o.Pixels)}
	for a := range 3 {
		values = append(values, o.Centroid[a], float64(o.Min[a]), float64(o.Max[a]))
	}
	for _, m := range o.Intensities {
		values = append(values, m.Mean, m.Std, m.Min, m.Max, m.Sum)
	}
	return values
}

// checkObjects allows a relative error. An axis is the root of a variance, and is compared as that.
func checkObjects(t *testing.T, what string, table *pipeline.Objects, want []pipeline.Object, allowed float64) {
	t.Helper()
	if table.Len() != len(want) {
		t.Fatalf("%s: %d objects, want %d", what, table.Len(), len(want))
	}
	isNear := func(a, b float64) bool { return a == b || a != a && b != b || math.Abs(a-b) <= allowed*math.Abs(b) }
	for i, w := range want {
		got := table.At(i)
		off := math.Abs(got.Major*got.Major-w.Major*w.Major) + math.Abs(got.Minor*got.Minor-w.Minor*w.Minor)
		if !slices.EqualFunc(measurementsOf(got), measurementsOf(w), isNear) || !(off <= allowed*(w.Major*w.Major+1)) {
			t.Fatalf("%s: got %+v\nwant %+v", what, got, w)
		}
	}
}

func asImages(images []*imageops.Image) (list []image.Image) {
	for _, img := range images {
		list = append(list, img)
	}
	return list
}

// intensitiesFor returns an image of random bits with the labels' size for each kind of sample.
func intensitiesFor(labels imageops.Shape, kinds ...imageops.Shape) (images []*imageops.Image) {
	for i, s := range kinds {
		s.Width, s.Height, s.Slices = labels.Width, labels.Height, labels.Slices
		images = append(images, anyBits(s, uint64(i)))
	}
	return images
}

var sampleKinds = []imageops.Shape{
	{Channels: 1, Depth: u16},
	{Channels: 1, Depth: f32, NoData: imageops.NoDataValue(0)},
	{Channels: 2, Depth: i16, NoData: imageops.NoDataValue(-9)},
	{Channels: 3, Depth: u8, NoData: imageops.NoDataValue(255)},
	{Channels: 1, Depth: i32, NoData: imageops.NoDataValue(-5)},
	{Channels: 1, Depth: u32},
}

func spaced(s imageops.Shape, spacing float64) imageops.Shape {
	s.Spacing = spacing
	return s
}

// objectShapes lie on and around the edges of blocks (4), regions and tiles (128² and 512 × 64).
var objectShapes = []imageops.Shape{
	labelShape(1, 1, 1), labelShape(3, 5, 1), labelShape(128, 12, 1), labelShape(133, 9, 1), labelShape(516, 7, 1), labelShape(12, 131, 1),
	spaced(labelShape(20, 10, 7), 2.5), spaced(labelShape(1, 2, 3), 1),
}

func eachLabelImage(shapes []imageops.Shape, visit func(what string, labels *imageops.Image)) {
	for _, s := range shapes {
		for name, pattern := range labelPatterns {
			visit(fmt.Sprint(name, " in ", s), labelImage(s, pattern))
		}
	}
}

func objectsInGo(t *testing.T, labels *imageops.Image, intensities ...*imageops.Image) *pipeline.Objects {
	t.Helper()
	return must(must(pipeline.New())(t).OnHost().Objects(t.Context(), labels, asImages(intensities)...))(t)
}

func TestObjectsInGoAreAsDefined(t *testing.T) {
	eachLabelImage(objectShapes, func(what string, labels *imageops.Image) {
		intensities := intensitiesFor(labels.Shape, sampleKinds...)
		checkObjects(t, what, objectsInGo(t, labels, intensities...), definedObjects(labels, intensities), 1e-9)
	})
}

func TestObjectsWorkedByHand(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	labels := labelImage(labelShape(4, 4, 1), func(_, y, _ int) uint32 { return uint32(y + 1) })
	samples := must(imageops.FromSamples([]float32{
		0x1p100, 3, -0x1p100, 0x1p-149, // no float64 would keep the 3
		1 << 24, 1<<24 + 2, 1 << 24, 1<<24 + 2, // squares would cancel
		nan, nan, nan, nan,
		1, inf, nan, -2,
	}, 4, 4, 1))(t)
	var want []pipeline.Object
	for y, m := range []pipeline.Intensity{
		{Mean: 0.75, Std: 0x1p100 / math.Sqrt2, Min: -0x1p100, Max: 0x1p100, Sum: 3},
		{Mean: 1<<24 + 1, Std: 1, Min: 1 << 24, Max: 1<<24 + 2, Sum: 1<<26 + 4},
		{Mean: math.NaN(), Std: math.NaN(), Min: math.NaN(), Max: math.NaN()},
		{Mean: math.Inf(1), Std: math.NaN(), Min: -2, Max: math.Inf(1), Sum: math.Inf(1)},
	} {
		want = append(want, pipeline.Object{Label: uint32(y + 1), Pixels: 4, Centroid: [3]float64{1.5, float64(y)},
			Min: [3]int{0, y}, Max: [3]int{3, y}, Major: math.Sqrt(20), Intensities: []pipeline.Intensity{m}})
	}
	checkObjects(t, "go", objectsInGo(t, labels, samples), want, 1e-15)
	eachKind(t, func(ctx context.Context, t *testing.T) {
		checkObjects(t, "device", objectsGuarded(ctx, t, cltest.Device(t), labels, samples), want, 1e-15)
	})
}

func eachKind(t *testing.T, test func(ctx context.Context, t *testing.T)) {
	t.Helper()
	for _, kind := range schedules(t) {
		t.Run(string(kind), func(t *testing.T) { test(schedule.Force(t.Context(), kind), t) })
	}
}

// guardedCopy returns img on the device, between guard bands.
func guardedCopy(ctx context.Context, t *testing.T, q *cl.Queue, img *imageops.Image) *pipeline.DeviceImage {
	t.Helper()
	bytes := cltest.Guarded[byte](t, q, len(img.Pix))
	if err := bytes.Write(ctx, q, img.Pix); err != nil {
		t.Fatal(err)
	}
	return map[imageops.Depth]func(*testing.T, *cl.Buffer[byte], imageops.Shape) *pipeline.DeviceImage{
		u8: viewAs[uint8], u16: viewAs[uint16], f32: viewAs[float32], i16: viewAs[int16], i32: viewAs[int32], u32: viewAs[uint32],
	}[img.Depth](t, bytes, img.Shape)
}

func viewAs[T imageops.Sample](t *testing.T, bytes *cl.Buffer[byte], s imageops.Shape) *pipeline.DeviceImage {
	t.Helper()
	samples := must(cl.Reinterpret[T](bytes))(t)
	defer samples.Close()
	m := must(pipeline.FromBufferAs(samples, s))(t)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func objectsGuarded(ctx context.Context, t *testing.T, dev *cl.Device, labels *imageops.Image, intensities ...*imageops.Image) *pipeline.Objects {
	t.Helper()
	run, q := must(must(pipeline.New())(t).On(dev))(t), dev.Queue()
	defer run.Close()
	var onDevice []*pipeline.DeviceImage
	for _, img := range intensities {
		onDevice = append(onDevice, guardedCopy(ctx, t, q, img))
	}
	table := must(run.RunObjects(ctx, q, guardedCopy(ctx, t, q, labels), onDevice...))(t)
	defer table.Close()
	return must(table.Download(ctx, q))(t)
}

// kindsFor keeps the programs few: each size of sample is one, in pictures and again in volumes.
func kindsFor(labels imageops.Shape) []imageops.Shape {
	switch {
	case cltest.Full():
		return sampleKinds
	case labels.IsVolume():
		return nil
	}
	return sampleKinds[:3]
}

func TestObjectsOnDevicesEqualGo(t *testing.T) {
	t.Parallel()
	eachKind(t, func(ctx context.Context, t *testing.T) {
		eachLabelImage(objectShapes, func(what string, labels *imageops.Image) {
			intensities := intensitiesFor(labels.Shape, kindsFor(labels.Shape)...)
			want := slices.Collect(objectsInGo(t, labels, intensities...).All())
			checkObjects(t, what, objectsGuarded(ctx, t, cltest.Device(t), labels, intensities...), want, 0)
		})
	})
}

// Far from the origin, sums of squares take their third word.
func TestObjectsInALongRow(t *testing.T) {
	t.Parallel()
	const n = 1 << 22
	labels := labelImage(labelShape(n, 1, 1), labelPatterns["one"])
	samples := &imageops.Image{Shape: shapeOf(n, 1, 1, u16), Pix: slices.Repeat([]byte{0xff}, 2*n)}
	want := []pipeline.Object{{Label: math.MaxUint32, Pixels: n, Centroid: [3]float64{(n - 1) / 2.0}, Max: [3]int{n - 1},
		Major: 4 * math.Sqrt((n*n-1)/12.0), Intensities: []pipeline.Intensity{{Mean: 65535, Min: 65535, Max: 65535, Sum: 65535 * n}}}}
	checkObjects(t, "go", objectsInGo(t, labels, samples), want, 1e-14)
	eachKind(t, func(ctx context.Context, t *testing.T) {
		checkObjects(t, "device", objectsGuarded(ctx, t, cltest.Device(t), labels, samples), want, 1e-14)
	})
}

// smallBuffers cuts objectShapes into bands and slabs, and those into pieces for their tables.
const smallBuffers = "limit.buffer=2000"

func TestObjectsOfAChainWholeAndInBands(t *testing.T) {
	t.Parallel()
	p := chainOf(t, "select:2")
	eachKind(t, func(ctx context.Context, t *testing.T) {
		run := must(p.On(cltest.Device(t)))(t)
		defer run.Close()
		eachLabelImage([]imageops.Shape{objectShapes[4], objectShapes[6]}, func(what string, in *imageops.Image) {
			intensities, wantLabels := intensitiesFor(in.Shape, kindsFor(in.Shape)...), onHost(t, p, in)
			want := slices.Collect(objectsInGo(t, wantLabels, intensities...).All())
			for _, ctx := range []context.Context{ctx, schedule.With(ctx, "memory.shared=0"), schedule.With(ctx, smallBuffers)} {
				checkObjects(t, what, must(run.Objects(ctx, in, asImages(intensities)...))(t), want, 0)
				table, labels, err := run.ObjectsAndLabels(ctx, in, asImages(intensities)...)
				if err != nil || labels.Shape != wantLabels.Shape || !slices.Equal(labels.Pix, wantLabels.Pix) {
					t.Fatalf("%s: the labels differ, or: %v", what, err)
				}
				checkObjects(t, what, table, want, 0)
			}
		})
	})
}

func checkSelect(t *testing.T, shapes []imageops.Shape, apply func(p *pipeline.Pipeline, in *imageops.Image) *imageops.Image) {
	t.Helper()
	eachLabelImage(shapes, func(what string, in *imageops.Image) {
		for chain, want := range map[string][]uint32{
			"select":           definedSelection(in, 0, math.MaxInt, false),
			"select:edge=drop": definedSelection(in, 0, math.MaxInt, true),
			"select:9:63":      definedSelection(in, 9, 63, false),
		} {
			if got := apply(chainOf(t, chain), in); !got.Labels || !slices.Equal(dtype.Cast[uint32](got.Pix), want) {
				t.Fatalf("%s of %s differs from its definition", chain, what)
			}
		}
	})
}

func applyGuarded(ctx context.Context, t *testing.T, dev *cl.Device) func(*pipeline.Pipeline, *imageops.Image) *imageops.Image {
	return func(p *pipeline.Pipeline, in *imageops.Image) *imageops.Image {
		run, q := must(p.On(dev))(t), dev.Queue()
		defer run.Close()
		dst := guardedCopy(ctx, t, q, anyBits(must(p.Output(in.Shape))(t), 0))
		must(run.Run(ctx, q, dst, guardedCopy(ctx, t, q, in)))(t)
		return must(dst.Download(ctx, q))(t)
	}
}

func applyInSmallBuffers(ctx context.Context, t *testing.T) func(*pipeline.Pipeline, *imageops.Image) *imageops.Image {
	return func(p *pipeline.Pipeline, in *imageops.Image) *imageops.Image {
		run := must(p.On(cltest.Device(t)))(t)
		defer run.Close()
		return must(run.Apply(schedule.With(ctx, smallBuffers), in))(t)
	}
}

func TestSelectIsAsDefined(t *testing.T) {
	t.Parallel()
	checkSelect(t, objectShapes, func(p *pipeline.Pipeline, in *imageops.Image) *imageops.Image { return onHost(t, p, in) })
	eachKind(t, func(ctx context.Context, t *testing.T) {
		checkSelect(t, objectShapes, applyGuarded(ctx, t, cltest.Device(t)))
		checkSelect(t, objectShapes[4:7], applyGuarded(schedule.With(ctx, smallBuffers), t, cltest.Device(t))) // in pieces
		checkSelect(t, objectShapes[4:7], applyInSmallBuffers(ctx, t))
	})
}

func TestObjectsUnderOclgrind(t *testing.T) {
	t.Parallel()
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		ctx := schedule.With(schedule.Force(t.Context(), schedule.GPU), "objects.items=64,objects.rows=4,objects.slots=4")
		for i, s := range []imageops.Shape{labelShape(132, 9, 1), labelShape(7, 5, 2)} {
			labels := labelImage(s, labelPatterns["slanted patches"])
			intensities := intensitiesFor(s, sampleKinds[i])
			checkObjects(t, s.String(), objectsGuarded(ctx, t, dev, labels, intensities...), slices.Collect(objectsInGo(t, labels, intensities...).All()), 0)
		}
		in := labelImage(labelShape(13, 9, 1), labelPatterns["each pixel"]) // which overflow the first table
		if got := applyGuarded(ctx, t, dev)(chainOf(t, "select:edge=drop"), in); !slices.Equal(dtype.Cast[uint32](got.Pix), definedSelection(in, 0, 1, true)) {
			t.Error("select differs from its definition")
		}
	})
}

func TestObjectsTakeAnyResultAsLabels(t *testing.T) {
	for _, c := range []struct {
		chain  string
		in     []uint16
		labels []uint32
	}{
		{"clamp", []uint16{0, 0, 0, 0}, nil},
		{"erode:1", []uint16{9, 0, 9, 9}, []uint32{1, 2}}, // a mask
		{"erode:1", []uint16{9, 0, 4, 9}, []uint32{4, 9}}, // labels
		{"otsu", []uint16{900, 3, 4, 800}, []uint32{1, 2}},
		{"select:2", []uint16{9, 0, 9, 9}, []uint32{1}},
	} {
		in := must(imageops.FromSamples(c.in, 4, 1, 1))(t)
		var got []uint32
		for o := range must(chainOf(t, c.chain).WithDepth(u8).OnHost().Objects(t.Context(), in))(t).All() {
			got = append(got, o.Label)
		}
		if !slices.Equal(got, c.labels) {
			t.Errorf("%s of %v has the labels %v, want %v", c.chain, c.in, got, c.labels)
		}
	}
}

func TestObjectsRefuseImagesOfAnotherSize(t *testing.T) {
	labels := labelImage(labelShape(6, 4, 2), labelPatterns["one"])
	run := must(pipeline.New())(t).OnHost()
	for _, s := range []imageops.Shape{shapeOf(4, 6, 1, u8).WithSlices(2), shapeOf(6, 4, 1, u8), shapeOf(6, 8, 1, u8)} {
		if _, err := run.Objects(t.Context(), labels, anyBits(s, 0)); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("%v: %v", s, err)
		}
	}
}
