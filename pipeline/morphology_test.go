package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// rankTrial is a rank stage on one picture or volume.
type rankTrial struct {
	name   string
	size   int
	shape  string
	in     imageops.Shape
	border imageops.Border
}

func (c rankTrial) chain() string {
	if c.shape == "" {
		return fmt.Sprintf("%s:%d", c.name, c.size)
	}
	return fmt.Sprintf("%s:%d:%s", c.name, c.size, c.shape)
}

// byDefinition applies a rank stage to stored values, among which NaN has no data.
func (c rankTrial) byDefinition(name string, in []float64) []float64 {
	switch name {
	case "open":
		return c.byDefinition("dilate", c.byDefinition("erode", in))
	case "close":
		return c.byDefinition("erode", c.byDefinition("dilate", in))
	}
	out := slices.Clone(in)
	if name == "tophat" {
		for i, opened := range c.byDefinition("open", in) {
			if !c.in.HasAlpha() || (i+1)%c.in.Channels != 0 {
				out[i] -= opened
			}
		}
		return out
	}
	for i, centre := range in {
		if math.IsNaN(centre) {
			continue
		}
		switch window := c.around(in, i); name {
		case "erode":
			out[i] = slices.Min(window)
		case "dilate":
			out[i] = slices.Max(window)
		default:
			slices.Sort(window)
			out[i] = window[len(window)/2]
		}
	}
	return out
}

// around returns the values with data in the window of sample i.
func (c rankTrial) around(in []float64, i int) (window []float64) {
	s, rule, r := c.in, border.Rule(c.border), c.size/2
	pixel, depth, reach := i/s.Channels, max(s.Slices, 1), r*min(s.Slices, 1)
	for dz := -reach; dz <= reach; dz++ {
		for dy := -r; dy <= r; dy++ {
			y, z := rule.Index(pixel/s.Width%s.Height+dy, s.Height), rule.Index(pixel/s.Width/s.Height+dz, depth)
			for dx := -r; dx <= r; dx++ {
				var v float64
				if x := rule.Index(pixel%s.Width+dx, s.Width); x|y|z >= 0 {
					v = in[((z*s.Height+y)*s.Width+x)*s.Channels+i%s.Channels]
				}
				if !math.IsNaN(v) && (c.shape != "disc" || dx*dx+dy*dy+dz*dz <= r*r) {
					window = append(window, v)
				}
			}
		}
	}
	return window
}

// input draws noise. That of 32-bit integers has more digits than a float.
func (c rankTrial) input() *imageops.Image {
	img, random := &imageops.Image{Shape: c.in, Pix: make([]byte, c.in.NumBytes())}, rand.NewChaCha8([32]byte{})
	_, _ = random.Read(img.Pix)
	noData, hasGaps := c.in.NoData.Value()
	for i := range len(img.Pix) / c.in.Depth.Size() {
		if element := dtype.ForImages[c.in.Depth]; hasGaps && random.Uint64()%7 == 0 {
			dtype.Store(img.Pix, []float32{float32(noData) / element.FullScale()}, element, i, 1)
		} else if c.in.Depth == f32 {
			dtype.Cast[float32](img.Pix)[i] = float32(int16(random.Uint64())) / 8
		}
	}
	return img
}

// storedValues returns all of an image's samples, with NaN for those without data.
func storedValues(img *imageops.Image) []float64 {
	values := make([]float64, len(img.Pix)/img.Depth.Size())
	noData, hasGaps := img.NoData.Value()
	for i := range values {
		if values[i] = stored(img, i/img.Channels, 0, i%img.Channels); hasGaps && values[i] == noData {
			values[i] = math.NaN()
		}
	}
	return values
}

func TestRankStagesAgainstTheirDefinition(t *testing.T) {
	volume := func(channels int, depth imageops.Depth) imageops.Shape {
		return shapeOf(21, 13, channels, depth).WithSlices(17)
	}
	withGaps := func(s imageops.Shape) imageops.Shape { s.NoData = imageops.NoDataValue(-9999); return s }
	labels := volume(1, u32)
	labels.Labels = true
	cases := []rankTrial{
		{"tophat", 7, "disc", shapeOf(40, 70, 2, u16), mirror},
		{"open", 5, "disc", withGaps(volume(1, i32)), wrap},
		{"median", 3, "", withGaps(volume(1, f32)), zero},
	}
	if cltest.Full() {
		cases = append(cases,
			rankTrial{"dilate", 3, "", volume(1, f32), zero}, rankTrial{"erode", 5, "", withGaps(volume(3, i16)), wrap},
			rankTrial{"close", 3, "", labels, reflect101}, rankTrial{"median", 3, "", labels, clamp},
			rankTrial{"tophat", 5, "", withGaps(shapeOf(40, 70, 1, f32)), zero}, rankTrial{"close", 55, "", shapeOf(20, 500, 1, u8), wrap})
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c.chain(), " ", c.in, " ", c.border), func(t *testing.T) {
			t.Parallel()
			in, p := c.input(), parse(t, c.chain(), 0, 0).WithBorder(c.border)
			want := c.byDefinition(c.name, storedValues(in))
			check := func(form string, out *imageops.Image) {
				if out.Depth != in.Depth {
					t.Errorf("%s: the depth is %v", form, out.Depth)
				}
				for i, got := range storedValues(out) {
					if got != want[i] && !(math.IsNaN(got) && math.IsNaN(want[i])) {
						t.Fatalf("%s: sample %d is %v, want %v", form, i, got, want[i])
					}
				}
			}
			check("go", onHost(t, p, in))
			for _, kind := range schedules(t) {
				for _, limit := range []string{"", fmt.Sprint(",limit.buffer=", in.NumBytes()*3/4)} {
					settings := "schedule=" + string(kind) + limit
					run := must(p.On(cltest.Device(t)))(t)
					check(settings, must(run.Apply(schedule.With(t.Context(), schedule.Settings(settings)), in))(t))
					_ = run.Close()
				}
			}
		})
	}
}

// A difference of two floats would fall on either side of the level.
func TestTopHatGivesWholeLevels(t *testing.T) {
	peak := []int{0, 0, 500, 0, 0} // on each step of a stair
	in := draw(shapeOf(3000, 1, 1, u16), func(x, _, _ int) float64 { return float64(x/5*100+peak[x%5]) / 65535 })
	eachForm(t, func(t *testing.T, apply form) {
		out := apply(t, parse(t, "tophat", 0, 0).WithDepth(f32), in)
		for x := 2; x < in.Width; x += 5 {
			if got, want := float32(stored(out, x, 0, 0)), float32(500)/65535; got != want {
				t.Fatalf("sample %d is %v, want %v", x, got, want)
			}
		}
	})
}

func TestRankStagesRefuse(t *testing.T) {
	labels := shapeOf(5, 5, 1, u32)
	labels.Labels = true
	for chain, c := range map[string]struct {
		in   imageops.Shape
		want string
	}{"median:23": {shapeOf(5, 5, 1, u8).WithSlices(2), "at most 21"}, "tophat": {labels, "blend"}} {
		if _, err := parse(t, chain, 0, 0).Output(c.in); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", chain, err, c.want)
		}
	}
}
