package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// discs are 18,700 objects in 8192², which cover a quarter of it.
func discs(x, y, _ int) uint32 {
	cell := uint32(y/60*1000 + x/60)
	dx, dy := x%60-18-int(cell*7919%24), y%60-18-int(cell*104729%23)
	if dx*dx+dy*dy > 17*17 {
		return 0
	}
	return uint32(1 + y/60*137 + x/60)
}

func TestLongMeasurementsAreCut(t *testing.T) {
	dev, p := cltest.Cutting(t, 500), chainOf(t, "select:2")
	eachKind(t, func(ctx context.Context, t *testing.T) {
		run := must(p.On(dev))(t)
		defer run.Close()
		cltest.CheckCuts(t, func(scale int) {
			in := labelImage(labelShape(512, 256*scale, 1), discs)
			samples := intensitiesFor(in.Shape, sampleKinds[0])[0]
			checkObjects(t, "cut", must(run.Objects(ctx, in, samples))(t), slices.Collect(objectsInGo(t, onHost(t, p, in), samples).All()), 0)
		})
	})
}

func TestObjectsWithinABudget(t *testing.T) {
	t.Parallel()
	dev := must(cl.Open(cltest.Device(t).Info().Name))(t)
	defer dev.Close()
	if err := dev.SetBudget(1 << 20); err != nil {
		t.Fatal(err)
	}
	p := chainOf(t, "select")
	run := must(p.On(dev))(t)
	defer run.Close()
	// The first is too large itself, and the second's tables are.
	for _, in := range []*imageops.Image{labelImage(labelShape(1000, 700, 1), discs), labelImage(labelShape(300, 200, 1), labelPatterns["each pixel"])} {
		samples := intensitiesFor(in.Shape, sampleKinds[0])[0]
		checkObjects(t, in.String(), must(run.Objects(t.Context(), in, samples))(t), slices.Collect(objectsInGo(t, onHost(t, p, in), samples).All()), 0)
	}
}

func TestAThresholdWithinABudget(t *testing.T) {
	t.Parallel()
	dev := must(cl.Open(cltest.Device(t).Info().Name))(t)
	defer dev.Close()
	p, in := chainOf(t, "otsu"), twoPeaks(shapeOf(700, 600, 1, u16), 300, 900)
	run := must(p.On(dev))(t)
	defer run.Close()
	// The first has room for one histogram of 16-bit levels, and the second for none.
	for _, budget := range []int64{2 << 20, 256 << 10} {
		if err := dev.SetBudget(budget); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(must(run.Apply(t.Context(), in))(t).Pix, onHost(t, p, in).Pix) {
			t.Errorf("the mask differs within %d bytes", budget)
		}
	}
}

func TestMoreObjectsThanAFloatCounts(t *testing.T) {
	if !cltest.Full() {
		t.Skip("the table takes 1.5 GB; set CLKIT_TEST_FULL=1")
	}
	const side = 4100
	in := labelImage(labelShape(side, side, 1), func(x, y, _ int) uint32 { return uint32(side*side - y*side - x) })
	run := must(chainOf(t, "select").On(cltest.Device(t)))(t)
	defer run.Close()
	table := must(run.Objects(t.Context(), in))(t)
	if table.Len() != side*side {
		t.Fatalf("%d objects, want %d", table.Len(), side*side)
	}
	for i := range table.Len() {
		if o := table.At(i); int(o.Label) != i+1 || o.Pixels != 1 || o.Max != [3]int{i % side, i / side} {
			t.Fatalf("object %d is %+v", i, o)
		}
	}
}

// BenchmarkObjects compares the settings of "objects", with the table left on the device.
func BenchmarkObjects(b *testing.B) {
	ctx, dev := b.Context(), cltest.Device(b)
	run, shape := must(must(pipeline.New())(b).On(dev))(b), labelShape(8192, 8192, 1)
	defer run.Close()
	samples := must(pipeline.Upload(ctx, dev.Queue(), intensitiesFor(shape, sampleKinds[0])[0]))(b)
	defer samples.Close()
	for name, pattern := range map[string]func(x, y, z int) uint32{"discs": discs, "one": labelPatterns["one"], "two": labelPatterns["two in turn"]} {
		b.Run(name, func(b *testing.B) {
			labels := must(pipeline.Upload(ctx, dev.Queue(), labelImage(shape, pattern)))(b)
			defer labels.Close()
			_ = must(run.RunObjects(ctx, dev.Queue(), labels, samples))(b).Close()
			b.SetBytes(int64(6 * shape.NumPixels()))
			for b.Loop() {
				_ = must(run.RunObjects(ctx, dev.Queue(), labels, samples))(b).Close()
			}
		})
	}
}

func ExampleRunner_Objects() {
	labels, _ := imageops.FromSamples([]uint32{7, 7, 0, 0, 9, 9, 9, 0}, 4, 2, 1)
	labels.Labels = true
	dye, _ := imageops.FromSamples([]uint16{10, 30, 1, 2, 500, 600, 700, 3}, 4, 2, 1)
	p, _ := pipeline.New()
	table, _ := p.OnHost().Objects(context.Background(), labels, dye)
	for o := range table.All() {
		fmt.Println(o.Label, o.Pixels, o.Centroid, o.Intensities[0].Mean)
	}
	// Output:
	// 7 2 [0.5 0 0] 20
	// 9 3 [1 1 0] 600
}
