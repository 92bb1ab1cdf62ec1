package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

func noisyVolume(shape imageops.Shape, slices int, spacing float64) *imageops.Image {
	tall := shape
	tall.Height *= slices
	img := noise(tall, rand.New(rand.NewPCG(uint64(slices), 1)).Uint64())
	img.Height, img.Slices, img.Spacing = shape.Height, slices, spacing
	return img
}

// filteredAlong lays weights along one axis of a grey volume.
func filteredAlong(s imageops.Shape, rule imageops.Border, in []float64, axis int, weights ...float64) []float64 {
	out, length, stride := make([]float64, len(in)), []int{s.Width, s.Height, s.Slices}[axis], []int{1, s.Width, s.Width * s.Height}[axis]
	for i := range out {
		at := i / stride % length
		for k, w := range weights {
			if from := border.Rule(rule).Index(at+k-len(weights)/2, length); from >= 0 {
				out[i] += w * in[i+(from-at)*stride]
			}
		}
	}
	return out
}

func bell(sigma float64) (weights []float64) {
	sum, radius := 0.0, math.Ceil(3*sigma)
	for x := -radius; x <= radius; x++ {
		weights = append(weights, math.Exp(-x*x/(2*sigma*sigma)))
		sum += weights[len(weights)-1]
	}
	for k := range weights {
		weights[k] /= sum
	}
	return weights
}

func TestWindowsReachAlongZ(t *testing.T) {
	t.Parallel()
	for _, rule := range []imageops.Border{imageops.BorderClamp, imageops.BorderReflect101, imageops.BorderWrap, imageops.BorderZero} {
		in := noisyVolume(shapeOf(9, 7, 1, f32), 8, 2)
		var v []float64
		for _, sample := range dtype.Cast[float32](in.Pix) {
			v = append(v, float64(sample))
		}
		separable := func(x, y, z []float64) []float64 {
			return filteredAlong(in.Shape, rule, filteredAlong(in.Shape, rule, filteredAlong(in.Shape, rule, v, 0, x...), 1, y...), 2, z...)
		}
		slope, smooth, mean := []float64{-1, 0, 1}, []float64{1, 2, 1}, []float64{0.25, 0.5, 0.25}
		gx, gy, gz := separable(slope, smooth, mean), separable(smooth, slope, mean), separable(smooth, mean, []float64{-0.5, 0, 0.5})
		length := make([]float64, len(v))
		for i := range length {
			length[i] = math.Sqrt(gx[i]*gx[i] + gy[i]*gy[i] + gz[i]*gz[i])
		}
		sevenths := slices.Repeat([]float64{1.0 / 7}, 7)
		for chain, want := range map[string][]float64{
			"gauss:1.5": separable(bell(1.5), bell(1.5), bell(0.75)), "box:7": separable(sevenths, sevenths, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}),
			"sobel": length, "sobel:dir=y": gy, "sobel:dir=z": gz,
		} {
			for i, got := range dtype.Cast[float32](onHost(t, chainOf(t, chain).WithBorder(rule), in).Pix) {
				if !(math.Abs(float64(got)-want[i]) < 1e-5) {
					t.Fatalf("%s, %v: sample %d is %v, and should be %v", chain, rule, i, got, want[i])
				}
			}
		}
	}
}

func TestOtherStagesTreatSlicesAsPictures(t *testing.T) {
	t.Parallel()
	in := noisyVolume(shapeOf(20, 15, 3, u8), 4, 0)
	for _, chain := range []string{"resize:9", "rotate:20", "scatter", "conv:1 2 3/4 5 6/7 8 -9:1/27", "sub(file:3x8)"} {
		p := parse(t, chain, 20, 15)
		got := onHost(t, p, in)
		for z := range in.Slices {
			if !bytes.Equal(got.Slice(z).Pix, onHost(t, p, in.Slice(z)).Pix) {
				t.Errorf("%s: slice %d is not as it would be alone", chain, z)
			}
		}
	}
}

func TestVolumesOnDevices(t *testing.T) {
	t.Parallel()
	type volumeTrial struct {
		chain string
		in    *imageops.Image
		rule  imageops.Border
	}
	trials := []volumeTrial{
		{"gauss:0.6,sub(file:1x16)", noisyVolume(shapeOf(37, 21, 1, u16), 14, 1.5), imageops.BorderWrap},
		{"resize:30:filter=nearest,rotate:10,resize:20", noisyVolume(shapeOf(37, 21, 1, f32), 5, 0), imageops.BorderClamp},
	}
	if cltest.Full() {
		trials = append(trials, volumeTrial{"gauss:12,equalize", noisyVolume(shapeOf(37, 21, 4, u8), 9, 0.5), imageops.BorderMirror},
			volumeTrial{"resize:25,rotate,gauss:0.6", noisyVolume(shapeOf(37, 21, 3, u8), 9, 0.02), imageops.BorderClamp},
			volumeTrial{"sobel,normalize,scatter", noisyVolume(shapeOf(37, 21, 3, u8), 9, 2), imageops.BorderZero})
	}
	for _, c := range trials {
		p := parse(t, c.chain, c.in.Width, c.in.Height).WithBorder(c.rule)
		run := must(p.On(cltest.Device(t)))(t)
		for _, kind := range schedules(t) {
			ctx := schedule.Force(t.Context(), kind)
			whole := must(run.Apply(ctx, c.in))(t)
			if err := p.Verify(ctx, c.in, whole); err != nil {
				t.Errorf("%s, %s: %v", c.chain, kind, err)
			}
			for _, limit := range []int{c.in.NumBytes() / 2, 2500} {
				if got := must(run.Apply(schedule.With(ctx, schedule.Settings(fmt.Sprint("limit.buffer=", limit))), c.in))(t); !bytes.Equal(got.Pix, whole.Pix) {
					t.Errorf("%s, %s: buffers of %d bytes give another result", c.chain, kind, limit)
				}
			}
		}
		_ = run.Close()
	}
}

func TestStreamsHoldASlabAndGiveTheSameResult(t *testing.T) {
	t.Parallel()
	in := noisyVolume(shapeOf(6, 5, 1, u16), 61, 1)
	for chain, mostHeld := range map[string]int{"invert": 2, "gauss,median,sub(file:1x8)": 16, "sobel,resize:3": 4, "gauss,normalize": 61, "threshold,distance": 61} {
		for _, rule := range []imageops.Border{imageops.BorderMirror, imageops.BorderWrap} {
			p := parse(t, chain, 6, 5).WithBorder(rule)
			var got []byte
			read, written := 0, 0
			err := p.OnHost().ApplyStream(t.Context(), pipeline.Stream{
				Shape: in.Shape, SlabBytes: 1, Verify: true,
				Read: func(z int, dst *imageops.Image) error {
					if read++; read-written > mostHeld+4 {
						return errors.New("too many slices are held")
					}
					copy(dst.Pix, in.Slice(z).Pix)
					return nil
				},
				Write: func(_ int, slice *imageops.Image) error {
					got, written = append(got, slice.Pix...), written+1
					return nil
				},
			})
			if err != nil || !bytes.Equal(got, onHost(t, p, in).Pix) {
				t.Errorf("%s, %v: %v, or the result differs", chain, rule, err)
			}
		}
	}
}
