package region_test

import (
	"fmt"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// everyKernel returns pipelines that together run all the kernels on masks and labels, on an image of that size.
func everyKernel(t *testing.T, size point) []*pipeline.Pipeline {
	seeds := speckle(size, 0.02)
	return []*pipeline.Pipeline{
		parse(t, "fillholes,label,mul(),expand:3,outline,distance"),
		parse(t, "expand:0").WithDepth(imageops.Uint16),
		watershedFrom(t, seeds.like(func(i int) float64 { return seeds.values[i] * float64(i) })),
	}
}

func TestUnderOclgrind(t *testing.T) {
	t.Parallel()
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		for _, size := range []point{{37, 35, 1}, {9, 3, 10}} {
			in := speckle(size, 0.55).image(imageops.Uint8)
			for _, p := range everyKernel(t, size) {
				run := must(p.On(dev))(t)
				got := form{schedule.Force(t.Context(), schedule.GPU), dev, run}.whole(t, in)
				same(t, p.String(), got, must(p.OnHost().Apply(t.Context(), in))(t))
				_ = run.Close()
			}
		}
	})
}

func TestInManyShortLaunches(t *testing.T) {
	dev, size := cltest.Cutting(t, 1), point{300, 260, 1}
	in := speckle(size, 0.55).image(imageops.Uint8)
	for _, p := range everyKernel(t, size) {
		for kind, f := range formsOn(t, dev, p) {
			same(t, fmt.Sprint(p, kind), f.whole(t, in), must(p.OnHost().Apply(t.Context(), in))(t))
		}
	}
}
