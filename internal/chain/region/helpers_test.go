package region_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// These tests run the stages through package pipeline. The Go form is held to each stage's
// definition, by brute force, and every other form to the Go form's bytes.

type point [3]int

// A grid is a grey picture or volume, as stored values.
type grid struct {
	size    point
	spacing float64
	values  []float64
}

func drawn(size point, value func(p point) float64) grid {
	g := grid{size: size, spacing: 1, values: make([]float64, size[0]*size[1]*size[2])}
	for i := range g.values {
		g.values[i] = value(g.point(i))
	}
	return g
}

func (g grid) point(i int) point {
	return point{i % g.size[0], i / g.size[0] % g.size[1], i / g.size[0] / g.size[1]}
}
func (g grid) index(p point) int { return (p[2]*g.size[1]+p[1])*g.size[0] + p[0] }

func (g grid) like(value func(i int) float64) grid {
	out := drawn(g.size, func(p point) float64 { return value(g.index(p)) })
	out.spacing = g.spacing
	return out
}

// around returns the pixels within a radius of i: all of them, or those that share a side.
func (g grid) around(i, radius int, corners bool) (near []int) {
	p, side := g.point(i), 2*radius+1
	for k := range side * side * side {
		d := point{k%side - radius, k/side%side - radius, k/side/side - radius}
		q, apart := point{p[0] + d[0], p[1] + d[1], p[2] + d[2]}, d[0]*d[0]+d[1]*d[1]+d[2]*d[2]
		if apart > 0 && (corners || apart == 1) && min(q[0], q[1], q[2]) >= 0 && q[0] < g.size[0] && q[1] < g.size[1] && q[2] < g.size[2] {
			near = append(near, g.index(q))
		}
	}
	return near
}

func (g grid) apart(i, j int) float64 {
	p, q := g.point(i), g.point(j)
	return math.Sqrt(math.Pow(float64(p[0]-q[0]), 2) + math.Pow(float64(p[1]-q[1]), 2) + math.Pow(float64(p[2]-q[2])*g.spacing, 2))
}

func store[T imageops.Sample](img *imageops.Image, values []float64) {
	for i, v := range values {
		dtype.Cast[T](img.Pix)[i] = T(v)
	}
}

func load[T imageops.Sample](img *imageops.Image) (values []float64) {
	for _, v := range dtype.Cast[T](img.Pix) {
		values = append(values, float64(v))
	}
	return values
}

var byDepth = map[imageops.Depth]struct {
	store   func(*imageops.Image, []float64)
	load    func(*imageops.Image) []float64
	guarded func(*testing.T, *cl.Queue, imageops.Shape) *pipeline.DeviceImage
}{
	imageops.Uint8: {store[uint8], load[uint8], guarded[uint8]}, imageops.Uint16: {store[uint16], load[uint16], guarded[uint16]},
	imageops.Int16: {store[int16], load[int16], guarded[int16]}, imageops.Int32: {store[int32], load[int32], guarded[int32]},
	imageops.Uint32: {store[uint32], load[uint32], guarded[uint32]}, imageops.Float32: {store[float32], load[float32], guarded[float32]},
}

func guarded[T imageops.Sample](t *testing.T, q *cl.Queue, s imageops.Shape) *pipeline.DeviceImage {
	m := must(pipeline.FromBufferAs(cltest.Guarded[T](t, q, s.NumPixels()*s.Channels), s))(t)
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func (g grid) image(depth imageops.Depth) *imageops.Image {
	shape := imageops.Shape{Width: g.size[0], Height: g.size[1], Channels: 1, Depth: depth, Spacing: g.spacing}.WithSlices(g.size[2])
	img := &imageops.Image{Shape: shape, Pix: dtype.Bytes(make([]uint32, len(g.values)))[:shape.NumBytes()]}
	byDepth[depth].store(img, g.values)
	return img
}

func valuesOf(img *imageops.Image) []float64 { return byDepth[img.Depth].load(img) }

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func parse(t *testing.T, chain string) *pipeline.Pipeline { return must(pipeline.Parse(chain))(t) }

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func speckle(size point, share float64) grid {
	random := rand.New(rand.NewPCG(uint64(size[0]), uint64(share*100)))
	return drawn(size, func(point) float64 { return one(random.Float64() < share) })
}

// spiral is a path one pixel wide, from the top left corner inwards.
func spiral(side int) grid {
	return drawn(point{side, side, 1}, func(p point) float64 {
		ring := min(p[0], p[1], side-1-p[0], side-1-p[1])
		return one(ring%2 == 0 != (p[0] == ring && p[1] == ring+1))
	})
}

// masks has sizes on both sides of a word's, a segment's and a tile's, and the hard patterns.
func masks() map[string]grid {
	all := map[string]grid{
		"spiral":      spiral(71),
		"chequers":    drawn(point{70, 37, 1}, func(p point) float64 { return float64((p[0] + p[1]) % 2) }),
		"chequers 3D": drawn(point{34, 5, 6}, func(p point) float64 { return float64((p[0] + p[1] + p[2]) % 2) }),
		"full":        speckle(point{96, 34, 1}, 1),
		"empty":       speckle(point{33, 4, 3}, 0),
		"one hole":    drawn(point{45, 135, 1}, func(p point) float64 { return one(p != point{40, 3, 0}) }),
		"ring":        drawn(point{80, 140, 1}, func(p point) float64 { return one(math.Abs(math.Hypot(float64(p[0]-40), float64(p[1]-70)/2)-32) > 1) }),
	}
	for _, size := range []point{{1, 1, 1}, {1, 70, 1}, {131, 1, 1}, {64, 33, 1}, {67, 66, 1}, {35, 9, 7}, {3, 2, 70}, {32, 34, 3}} {
		for _, share := range []float64{0.2, 0.55, 0.97} {
			g := speckle(size, share)
			g.spacing = []float64{1, 2.5, 0.3}[size[0]%3]
			all[fmt.Sprint(size, share)] = g
		}
	}
	return all
}

// A form is a schedule on a device, with a runner for one chain.
type form struct {
	ctx context.Context
	dev *cl.Device
	run *pipeline.Runner
}

func formsOn(t *testing.T, dev *cl.Device, p *pipeline.Pipeline) map[schedule.Kind]form {
	forms := map[schedule.Kind]form{}
	for _, kind := range []schedule.Kind{schedule.GPU, schedule.CPU} {
		if kind == schedule.GPU || cltest.TakesCPUForms(dev) {
			run := must(p.On(dev))(t)
			t.Cleanup(func() { _ = run.Close() })
			forms[kind] = form{schedule.Force(t.Context(), kind), dev, run}
		}
	}
	return forms
}

// whole runs between guard bands.
func (f form) whole(t *testing.T, in *imageops.Image) *imageops.Image {
	q := f.dev.Queue()
	shape := must(f.run.Pipeline().Output(in.Shape))(t)
	src, dst := byDepth[in.Depth].guarded(t, q, in.Shape), byDepth[shape.Depth].guarded(t, q, shape)
	if err := src.Write(f.ctx, q, in); err != nil {
		t.Fatal(err)
	}
	must(f.run.Run(f.ctx, q, dst, src))(t)
	return must(dst.Download(f.ctx, q))(t)
}

// inBands runs with buffers of a few lines.
func (f form) inBands(t *testing.T, in *imageops.Image) *imageops.Image {
	limit := max(in.NumPixels(), 80*max(in.Width, in.Height, in.Slices))
	return must(f.run.Apply(schedule.With(f.ctx, schedule.Settings(fmt.Sprint("limit.buffer=", limit))), in))(t)
}

// check returns the Go form's result on each input, and fails unless the devices' forms give the same bytes.
func check(t *testing.T, p *pipeline.Pipeline, inputs map[string]*imageops.Image) map[string]*imageops.Image {
	t.Helper()
	results, forms := map[string]*imageops.Image{}, formsOn(t, cltest.Device(t), p)
	for name, in := range inputs {
		results[name] = must(p.OnHost().Apply(t.Context(), in))(t)
		for kind, f := range forms {
			same(t, fmt.Sprint(p, " of ", name, ", ", kind), f.whole(t, in), results[name])
			same(t, fmt.Sprint(p, " of ", name, ", ", kind, " in bands"), f.inBands(t, in), results[name])
		}
	}
	return results
}

func same(t *testing.T, what string, got, want *imageops.Image) {
	t.Helper()
	if got.Shape != want.Shape {
		t.Fatalf("%s: got %+v, want %+v", what, got.Shape, want.Shape)
	} else if !bytes.Equal(got.Pix, want.Pix) {
		expect(t, what, got, grid{size: point{got.Width, got.Height, max(got.Slices, 1)}, values: valuesOf(want)}, 0)
	}
}

func expect(t *testing.T, what string, got *imageops.Image, want grid, tolerance float64) {
	t.Helper()
	for i, v := range valuesOf(got) {
		if w := want.values[i]; v != w && !(math.Abs(v-w) <= tolerance*math.Abs(w) && tolerance > 0) {
			t.Errorf("%s: %v is %v, and should be %v", what, want.point(i), v, w)
			return
		}
	}
}

// checkAgainst is check on grids stored at a depth, with a definition for the Go form.
func checkAgainst(t *testing.T, chain string, depth imageops.Depth, inputs map[string]grid, tolerance float64, definition func(grid) grid) {
	t.Helper()
	images := map[string]*imageops.Image{}
	for name, g := range inputs {
		images[name] = g.image(depth)
	}
	for name, got := range check(t, parse(t, chain), images) {
		expect(t, chain+" of "+name, got, definition(inputs[name]), tolerance)
	}
}
