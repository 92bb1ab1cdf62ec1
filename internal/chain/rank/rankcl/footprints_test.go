package rankcl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// footprints has each method for discs, balls, cubes and large squares.
var footprints = []string{
	"erode/disc:21:16:1:zero morphology.chords=3", "dilate/ball:9:8:3:wrap morphology.chords=2,morphology.strip=7",
	"dilate:111:i16:2:zero", "median/cube:3:16:1:mirror rows=4", "median/cube:7:32:2:zero",
}

// moreFootprints returns those at the other depths, with the channels and the borders in turn.
func moreFootprints() (cases []string) {
	for _, filter := range []string{
		"dilate/disc:3", "erode/disc:101", "dilate/disc:301", "erode/ball:5", "erode:301", "dilate/column:53", "median/cube:3", "median/cube:5", "median/cube:9",
	} {
		for _, depth := range [][]string{{"8", "i16", "32"}, {"16", "i32", "8"}}[len(cases)%2] {
			cases = append(cases, fmt.Sprintf("%s:%s:%d:%v", filter, depth, 1+len(cases)%4, border.Rule(len(cases)%5)))
		}
	}
	return append(cases, "erode/disc:301:u32:4:wrap local=16384,wide=0", "median/cube:21:16:1")
}

func eachFootprint(t *testing.T, dev *cl.Device, cases []string, test func(t *testing.T, k *Kernel)) {
	for _, text := range cases {
		for _, kind := range []string{"gpu ", "cpu "} {
			if kind == "gpu " || cltest.TakesCPUForms(dev) {
				t.Run(kind+text, func(t *testing.T) { test(t, kernelFor(t, dev, kind+text)) })
			}
		}
	}
}

func TestFootprintsAgainstTheGoForm(t *testing.T) {
	cases := footprints
	if cltest.Full() {
		cases = append(moreFootprints(), cases...)
	}
	eachFootprint(t, cltest.Device(t), cases, func(t *testing.T, k *Kernel) {
		t.Parallel()
		checkVolumes(t, k, 11, [][2]int{{1, 1}, {2, 3}, {37, 19}})
		if k.filter.Footprint == rank.Cube && k.filter.Size > 5 {
			checkVolumes(t, k, 2, [][2]int{{129, 9}})
		} else {
			checkVolumes(t, k, 2, [][2]int{{128, 33}, {257, 16}, {2100, 5}})
			checkSizes(t, k, [][2]int{{301, 331}})
		}
	})
}

func TestFootprintsUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		small := " group=4,rows=2,bisect=2,block=32,morphology.group=4,morphology.rows=2,morphology.strip=3,morphology.block=256,morphology.chords=1"
		cases := []string{"erode/ball:5:16:1:zero" + small, "dilate/column:53:8:1" + small, "median/cube:3:8:2:wrap" + small, "median/cube:3:16:1:zero" + small + ",cube=1"}
		eachFootprint(t, dev, cases, func(t *testing.T, k *Kernel) { checkVolumes(t, k, 2, [][2]int{{1, 1}, {11, 4}}) })
	})
}

func TestFootprintsAreCut(t *testing.T) {
	eachFootprint(t, cltest.Cutting(t, 50), footprints, func(t *testing.T, k *Kernel) {
		cltest.CheckCuts(t, func(scale int) { checkVolumes(t, k, 5*scale, [][2]int{{70, 40}}) })
	})
}

// Every disc must find a tile that fits a small device, and its work must follow its radius.
func TestPlansOfDiscs(t *testing.T) {
	for _, kind := range []schedule.Kind{schedule.GPU, schedule.CPU} {
		for size := 3; size <= rank.MaxSize; size += 2 {
			p := planner{
				Filter: Filter{Window: rank.Window{Op: rank.Erode, Size: size, Footprint: rank.Disc}, Depth: imageops.Float32, Channels: 4},
				kind:   kind, computeUnits: 1, maxGroup: 64, localMemory: 16<<10 - driverShare,
			}
			disc := must(p.plan())(t)[0]
			if work := len(disc.trips) * disc.ops; !strings.Contains(disc.description, "chords") || work > 100+25*size {
				t.Errorf("%s, size %d: %s, with %d operations a sample", kind, size, disc.description, work)
			}
		}
	}
}
