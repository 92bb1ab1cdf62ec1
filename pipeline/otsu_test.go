package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// twoPeaks draws a dark background and a brighter third, with stored values of about low to low + span.
func twoPeaks(s imageops.Shape, low, span float64) *imageops.Image {
	random, element := rand.New(rand.NewPCG(uint64(s.NumPixels()), 4)), dtype.ForImages[s.Depth]
	img := &imageops.Image{Shape: s, Pix: make([]byte, s.NumBytes())}
	for i := range s.NumPixels() {
		v := 0.1 * (random.Float64() + random.Float64())
		if random.IntN(3) == 0 {
			v = 0.1 + 0.45*(random.Float64()+random.Float64())
		}
		dtype.Store(img.Pix, []float32{float32(low+span*v) / element.FullScale()}, element, i, 1)
	}
	return img
}

// definedHistogram returns the centre and the count of each bin.
func definedHistogram(values []float64, byLevel bool) (centres, counts []float64) {
	low, high := slices.Min(values), slices.Max(values)
	edges := []float64{}
	for v := low - 0.5; byLevel && v < high+1; v++ {
		edges = append(edges, v)
	}
	for i := 0; !byLevel && i <= 256; i++ {
		offset := new(big.Float).SetPrec(24).Sub(big.NewFloat(high), big.NewFloat(low)) // as float32 rounds
		sum, _ := offset.Mul(offset, big.NewFloat(float64(i)/256)).Float64()
		edges = append(edges, float64(float32(low+sum)))
	}
	for i := range len(edges) - 1 {
		centres, counts = append(centres, float64(float32((edges[i]+edges[i+1])/2))), append(counts, 0)
	}
	for _, v := range values {
		above, _ := slices.BinarySearch(edges, math.Nextafter(v, math.Inf(1)))
		counts[min(above, len(counts))-1]++
	}
	return centres, counts
}

// definedLevel scores each bin: by the variance between the classes, or by its depth beneath the line.
func definedLevel(stage string, values []float64, byLevel bool) float64 {
	centres, counts := definedHistogram(values, byLevel)
	scores, peak := make([]float64, len(counts)-1), slices.Index(counts, slices.Max(counts))
	if len(scores) == 0 {
		return centres[0]
	}
	if stage == "triangle" {
		if peak < len(scores)-peak {
			slices.Reverse(centres)
			slices.Reverse(counts)
			peak = len(scores) - peak
		}
		for scores = scores[:0]; len(scores) < peak; {
			scores = append(scores, counts[peak]*float64(len(scores))-float64(peak)*counts[len(scores)])
		}
		return centres[slices.Index(scores, slices.Max(scores))]
	}
	var n, sum, total float64
	for i := range counts {
		total += counts[i] * centres[i]
	}
	for i := range scores {
		n, sum = n+counts[i], sum+counts[i]*centres[i]
		rest := float64(len(values)) - n
		gap := sum/n - (total-sum)/rest
		scores[i] = n * rest * gap * gap
	}
	return centres[slices.Index(scores, slices.Max(scores))]
}

func greyValues(img *imageops.Image) (values []float64) {
	for i := range img.NumPixels() {
		values = append(values, stored(img, i, 0, 0))
	}
	return values
}

func recordingLevels(ctx context.Context) (context.Context, *[]pipeline.Level) {
	found := new([]pipeline.Level)
	return pipeline.WithLevelReport(ctx, func(l pipeline.Level) { *found = append(*found, l) }), found
}

// eachRunner calls test with a runner in Go, and on the device under each schedule, whole and in bands.
func eachRunner(t *testing.T, test func(ctx context.Context, t *testing.T, on func(chain string) *pipeline.Runner)) {
	t.Helper()
	t.Run("go", func(t *testing.T) {
		test(t.Context(), t, func(chain string) *pipeline.Runner { return chainOf(t, chain).OnHost() })
	})
	eachKind(t, func(ctx context.Context, t *testing.T) {
		for _, ctx := range []context.Context{ctx, schedule.With(ctx, smallBuffers)} {
			test(ctx, t, func(chain string) *pipeline.Runner {
				run := must(chainOf(t, chain).On(cltest.Device(t)))(t)
				t.Cleanup(func() { _ = run.Close() })
				return run
			})
		}
	})
}

func thresholdInputs() []*imageops.Image {
	images := []*imageops.Image{
		twoPeaks(shapeOf(131, 37, 1, u16), 300, 900), twoPeaks(shapeOf(5, 3, 1, u16), 7, 0),
		twoPeaks(shapeOf(131, 67, 1, f32), -3, 40), twoPeaks(shapeOf(9, 1, 1, f32), 0.7, 0), twoPeaks(shapeOf(64, 32, 1, f32), 0, -1e-41),
		twoPeaks(shapeOf(50, 9, 1, f32), -1e38, 4e38),
	}
	// Whole numbers from 0 to 64 all lie on edges. What is not finite takes no part.
	onEdges := draw(shapeOf(65, 33, 1, f32), func(x, y, _ int) float64 { return float64(x * y / 32) })
	copy(dtype.Cast[float32](onEdges.Pix), []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.Copysign(0, -1))})
	if images = append(images, onEdges); cltest.Full() {
		images = append(images, twoPeaks(shapeOf(70, 30, 1, u8), 250, -200), twoPeaks(shapeOf(70, 30, 1, i16), -500, 800),
			twoPeaks(shapeOf(131, 37, 1, i32), -70000, 100000),
			twoPeaks(shapeOf(20, 10, 1, u32).WithSlices(9), 1<<24-300, 200), twoPeaks(shapeOf(20, 10, 1, f32).WithSlices(9), 0, 1))
	}
	return images
}

func TestThresholdsAreAsDefined(t *testing.T) {
	t.Parallel()
	eachRunner(t, func(ctx context.Context, t *testing.T, on func(string) *pipeline.Runner) {
		for _, stage := range []string{"otsu", "triangle"} {
			for _, in := range thresholdInputs() {
				values := greyValues(in)
				finite := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v-v != 0 })
				want := finite[0]
				if slices.Min(finite) < slices.Max(finite) {
					want = definedLevel(stage, finite, in.Depth != f32)
				}
				ctx, found := recordingLevels(ctx)
				mask := must(on(stage).Apply(ctx, in))(t)
				if !slices.Equal(*found, []pipeline.Level{{Stage: stage, Value: want}}) || mask.Depth != u8 {
					t.Fatalf("%s of %v is %v at %v, want %v", stage, in.Shape, mask.Shape, *found, want)
				}
				if !slices.EqualFunc(mask.Pix, values, func(m byte, v float64) bool { return m == map[bool]byte{true: 255}[v > want] }) {
					t.Errorf("%s of %v is not the mask above %v", stage, in.Shape, want)
				}
			}
		}
	})
}

// The levels are scikit-image's. Otsu's rule in float32 would give 19990.
func TestThresholdsRoundAsScikitImageDoes(t *testing.T) {
	levels, floats := make([]uint16, 200*150), make([]float32, 200*150)
	for i := range levels {
		levels[i] = uint16(i*i%104729*9000/104729 + i*31%211*90 + []int{15000, 0, 0}[i%3])
		floats[i] = float32(levels[i])/7 + 100
	}
	ctx, found := recordingLevels(t.Context())
	for _, in := range []*imageops.Image{must(imageops.FromSamples(levels, 200, 150, 1))(t), must(imageops.FromSamples(floats, 200, 150, 1))(t)} {
		must(chainOf(t, "otsu,min(triangle)").OnHost().Apply(ctx, in))(t)
	}
	want := []pipeline.Level{{Stage: "otsu", Value: 19995}, {Stage: "triangle", Value: 14427}, {Stage: "otsu", Value: 2960.424072265625}, {Stage: "triangle", Value: 4082.12939453125}}
	if !slices.Equal(*found, want) {
		t.Errorf("got %v, want %v", *found, want)
	}
}

func TestThresholdsOfManyImagesAreThoseOfOne(t *testing.T) {
	t.Parallel()
	eachRunner(t, func(ctx context.Context, t *testing.T, on func(string) *pipeline.Runner) {
		for _, depth := range []imageops.Depth{u16, f32} {
			pages := []*imageops.Image{twoPeaks(shapeOf(300, 220, 1, depth), 0, 200), twoPeaks(shapeOf(90, 70, 1, depth), 300, 700)}
			want := definedLevel("otsu", append(greyValues(pages[0]), greyValues(pages[1])...), depth != f32)
			fixed := must(on("otsu").Measure(ctx, func(yield func(*imageops.Image, error) bool) { _ = yield(pages[0], nil) && yield(pages[1], nil) }))(t)
			defer fixed.Close()
			ctx, found := recordingLevels(ctx)
			mask := must(fixed.Apply(ctx, pages[0]))(t)
			if len(*found) != 1 || (*found)[0].Value != want || slices.Max(mask.Pix) != 0 {
				t.Errorf("%v: the level is %v, want %v, which is above all of the first page", depth, *found, want)
			}
		}
	})
}

func TestThresholdsLeaveGapsOut(t *testing.T) {
	in := must(imageops.FromSamples([]int16{-9999, 10, 11, 50, 51, -9999}, 6, 1, 1))(t)
	in.NoData = imageops.NoDataValue(-9999)
	got := onHost(t, chainOf(t, "otsu"), in)
	gap, _ := got.NoData.Value()
	if !slices.Equal(got.Pix, []byte{byte(gap), 0, 0, 255, 255, byte(gap)}) || gap == 0 || gap == 255 {
		t.Errorf("got %v, with gaps at %v", got.Pix, gap)
	}
}

func TestThresholdsRefuseWhatTheyCannotBin(t *testing.T) {
	wide := must(imageops.FromSamples([]int32{0, 1, 1 << 30, 1 << 30}, 4, 1, 1))(t)
	if _, err := chainOf(t, "otsu").OnHost().Apply(t.Context(), wide); !errors.Is(err, imageops.ErrRange) {
		t.Errorf("levels up to 2³⁰: %v", err)
	}
	if got := onHost(t, chainOf(t, "gain:1,otsu"), wide); !slices.Equal(got.Pix, []byte{0, 0, 255, 255}) {
		t.Errorf("the error's remedy gives %v", got.Pix)
	}
	if _, err := chainOf(t, "triangle").Output(shapeOf(4, 4, 3, u8)); !errors.Is(err, imageops.ErrShape) {
		t.Errorf("colour: %v", err)
	}
}

func TestThresholdsUnderOclgrind(t *testing.T) {
	t.Parallel()
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		apply, p := applyGuarded(schedule.Force(t.Context(), schedule.GPU), t, dev), chainOf(t, "otsu")
		for _, in := range []*imageops.Image{twoPeaks(shapeOf(67, 17, 1, f32), 1e4, 1), twoPeaks(shapeOf(67, 17, 1, i32), -9, 900)} {
			if !slices.Equal(apply(p, in).Pix, onHost(t, p, in).Pix) {
				t.Errorf("%v differs from the Go form", in.Shape)
			}
		}
	})
}

func ExampleWithLevelReport() {
	img, _ := imageops.FromSamples([]uint8{10, 12, 11, 200, 210, 12}, 6, 1, 1)
	p, _ := pipeline.New(imageops.Otsu())
	ctx := pipeline.WithLevelReport(context.Background(), func(l pipeline.Level) { fmt.Println(l.Stage, l.Value) })
	mask, _ := p.OnHost().Apply(ctx, img)
	fmt.Printf("%d\n", mask.Pix)
	// Output:
	// otsu 12
	// [0 0 0 255 255 0]
}
