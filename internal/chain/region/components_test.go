package region_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// plateaus numbers the connected areas of equal values that are not 0, by filling each in turn.
func plateaus(g grid, corners bool) grid {
	out, count := g.like(func(int) float64 { return 0 }), 0.0
	for first, v := range g.values {
		if v == 0 || out.values[first] != 0 {
			continue
		}
		count++
		out.values[first] = count
		for todo := []int{first}; len(todo) > 0; todo = todo[1:] {
			for _, j := range g.around(todo[0], 1, corners) {
				if g.values[j] == v && out.values[j] == 0 {
					out.values[j], todo = count, append(todo, j)
				}
			}
		}
	}
	return out
}

func labelled(g grid) grid { return plateaus(g, true) }

func TestLabels(t *testing.T) {
	t.Parallel()
	checkAgainst(t, "label", imageops.Uint8, masks(), 0, labelled)
	checkAgainst(t, "label:side", imageops.Uint8, masks(), 0, func(g grid) grid { return plateaus(g, false) })
	// These take several work-groups, and in Go several parts.
	large := map[string]grid{"picture": speckle(point{700, 300, 1}, 0.4), "volume": speckle(point{90, 50, 37}, 0.1)}
	checkAgainst(t, "label", imageops.Uint8, large, 0, labelled)
}

func TestAnySampleButZeroIsForeground(t *testing.T) {
	t.Parallel()
	mask := speckle(point{75, 9, 1}, 0.4)
	for depth, values := range map[imageops.Depth][2]float64{
		imageops.Uint16: {0, 256}, imageops.Int16: {0, -32768}, imageops.Int32: {0, math.MinInt32}, imageops.Uint32: {0, 1 << 31},
		imageops.Float32: {math.Copysign(0, -1), math.NaN()},
	} {
		in := mask.like(func(i int) float64 { return values[int(mask.values[i])] })
		checkAgainst(t, "label", depth, map[string]grid{depth.String(): in}, 0, func(grid) grid { return labelled(mask) })
	}
	gaps := mask.like(func(i int) float64 { return []float64{-9 * float64(i%2), 5}[int(mask.values[i])] }).image(imageops.Int16)
	gaps.NoData = imageops.NoDataValue(-9)
	expect(t, "no-data", check(t, parse(t, "label"), map[string]*imageops.Image{"": gaps})[""], labelled(mask), 0)
}

func TestMoreLabelsThanAFloatCounts(t *testing.T) {
	t.Parallel()
	const side = 5800 // half its square is past 2²⁴
	in := must(imageops.NewImage(imageops.Shape{Width: side, Height: side, Channels: 1, Depth: imageops.Uint8}))(t)
	for i := range in.Pix {
		in.Pix[i] = byte((i + i/side + 1) % 2)
	}
	p := parse(t, "label:side,mul()")
	run := must(p.On(cltest.Device(t)))(t)
	defer run.Close()
	for _, r := range []*pipeline.Runner{run, p.OnHost()} {
		for i, label := range dtype.Cast[uint32](must(r.Apply(t.Context(), in))(t).Pix) {
			if want := uint32(in.Pix[i]) * uint32(i/2+1); label != want {
				t.Fatalf("pixel %d has the label %d, and should have %d", i, label, want)
			}
		}
	}
}

func TestFillHoles(t *testing.T) {
	t.Parallel()
	checkAgainst(t, "fillholes", imageops.Uint8, masks(), 0, func(g grid) grid {
		background, open := plateaus(g.like(func(i int) float64 { return 1 - g.values[i] }), false), map[float64]bool{}
		for i, label := range background.values {
			open[label] = open[label] || label != 0 && len(g.around(i, 1, false)) < 4+2*min(g.size[2]-1, 1)
		}
		return g.like(func(i int) float64 { return 255 * one(!open[background.values[i]]) })
	})
}

func TestMaxima(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	steps := func(point) float64 { return float64(random.IntN(4)*random.IntN(4)) - 3 }
	inputs := map[string]grid{"constant": speckle(point{40, 7, 1}, 1), "picture": drawn(point{70, 41, 1}, steps)}
	sizes := []int{3}
	if cltest.Full() {
		inputs["volume"], sizes = drawn(point{35, 9, 8}, steps), []int{3, 5}
	}
	for _, size := range sizes {
		checkAgainst(t, fmt.Sprint("maxima:", size), imageops.Float32, inputs, 0, func(g grid) grid {
			areas, spoiled := plateaus(g.like(func(i int) float64 { return g.values[i] + 100 }), true), map[float64]bool{}
			for i, v := range g.values {
				spoiled[areas.values[i]] = spoiled[areas.values[i]] || slices.ContainsFunc(g.around(i, size/2, true), func(j int) bool { return g.values[j] > v })
			}
			return g.like(func(i int) float64 { return 255 * one(len(spoiled) > 1 && !spoiled[areas.values[i]]) })
		})
	}
}

func rims(g grid) grid {
	return g.like(func(i int) float64 {
		return 255 * one(g.values[i] != 0 && slices.ContainsFunc(g.around(i, 1, false), func(j int) bool { return g.values[j] != g.values[i] }))
	})
}

func TestOutline(t *testing.T) {
	t.Parallel()
	blocks := func(p point) float64 { return float64((p[0]/5 + p[1]/4*2 + p[2]/3) % 4) }
	checkAgainst(t, "outline", imageops.Uint8, map[string]grid{"picture": drawn(point{37, 50, 1}, blocks), "volume": drawn(point{19, 14, 30}, blocks)}, 0, rims)
}

func TestStoredValuesAreLabelsUnlessTheyAreAMask(t *testing.T) {
	t.Parallel()
	mask := speckle(point{41, 50, 1}, 0.3)
	for depth, top := range map[imageops.Depth]float64{imageops.Uint8: 255, imageops.Uint16: 65535, imageops.Int16: 32767, imageops.Uint32: math.MaxUint32} {
		many := mask.like(func(i int) float64 { return mask.values[i] * (top - float64(i/100)) })
		checkAgainst(t, "expand:0", depth, map[string]grid{"labels": many}, 0, func(g grid) grid { return g })
		checkAgainst(t, "expand:0", depth, map[string]grid{"mask": mask.like(func(i int) float64 { return mask.values[i] * top })}, 0, labelled)
	}
	checkAgainst(t, "expand:0", imageops.Float32, map[string]grid{"mask": mask.like(func(i int) float64 { return mask.values[i] * -0.5 })}, 0, labelled)
}

func TestLabelsAreMovedAndNarrowedExactly(t *testing.T) {
	t.Parallel()
	mask := speckle(point{41, 50, 1}, 0.3)
	want, inputs := labelled(mask), map[string]*imageops.Image{"": mask.image(imageops.Uint8)}
	turned := check(t, parse(t, "label,rotate:180"), inputs)[""]
	if !turned.Labels {
		t.Errorf("turned labels are %+v", turned.Shape)
	}
	expect(t, "turned", turned, want.like(func(i int) float64 { return want.values[len(want.values)-1-i] }), 0)
	for _, depth := range []imageops.Depth{imageops.Uint8, imageops.Uint16, imageops.Int16, imageops.Int32, imageops.Float32} {
		expect(t, depth.String(), check(t, parse(t, "label").WithDepth(depth), inputs)[""], want, 0)
	}
	expect(t, "as a mask", check(t, parse(t, "label,threshold"), inputs)[""], mask.like(func(i int) float64 { return 255 * mask.values[i] }), 0)
}

func TestWhatWouldSpoilLabelsIsRefused(t *testing.T) {
	t.Parallel()
	ramp := drawn(point{40, 40, 1}, func(p point) float64 { return float64(p[0] % 2 * (p[1] % 2) * (p[0] - 9)) })
	colour := must(imageops.NewImage(imageops.Shape{Width: 4, Height: 4, Channels: 3, Depth: imageops.Uint8}))(t)
	for _, c := range []struct {
		p    *pipeline.Pipeline
		in   *imageops.Image
		kind error
		says string
	}{
		{parse(t, "label,gauss"), ramp.image(imageops.Int16), imageops.ErrShape, "would blend"},
		{parse(t, "label,add(label)"), ramp.image(imageops.Int16), imageops.ErrShape, "would blend"},
		{parse(t, "label,max()"), ramp.image(imageops.Int16), imageops.ErrShape, "would blend"},
		{parse(t, "label,resize:9"), ramp.image(imageops.Int16), imageops.ErrShape, "filter=nearest"},
		{parse(t, "mul(label)"), ramp.image(imageops.Int16), imageops.ErrShape, "threshold"},
		{parse(t, "distance"), colour, imageops.ErrShape, "put lum before it"},
		{parse(t, "watershed(resize:9:filter=nearest)"), ramp.image(imageops.Int16), imageops.ErrShape, "same size"},
		{parse(t, "outline"), ramp.image(imageops.Int16), imageops.ErrShape, "negative"},
		{parse(t, "outline"), ramp.image(imageops.Float32), imageops.ErrShape, "make a mask first"},
		{parse(t, "label").WithDepth(imageops.Uint8), ramp.image(imageops.Int16), imageops.ErrRange, "reach 380"},
		{parse(t, "distance"), speckle(point{1<<20 + 1, 1, 1}, 0).image(imageops.Uint8), imageops.ErrShape, "limit"},
	} {
		run := must(c.p.On(cltest.Device(t)))(t)
		for _, r := range []*pipeline.Runner{run, c.p.OnHost()} {
			if _, err := r.Apply(t.Context(), c.in); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("%v of %v: got %v", c.p, c.in.Shape, err)
			}
		}
		_ = run.Close()
	}
}
