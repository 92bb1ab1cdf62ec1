package plan_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/chaintest"
	"github.com/clkit-go/clkit/internal/testing/record"
)

func shape(channels int, depth imageops.Depth) imageops.Shape {
	return imageops.Shape{Width: 640, Height: 480, Channels: channels, Depth: depth}
}

var (
	grey, rgb, rgba = shape(1, imageops.Uint8), shape(3, imageops.Uint8), shape(4, imageops.Uint8)
	grey16, floats  = shape(1, imageops.Uint16), shape(1, imageops.Float32)
)

// request is what the planner needs besides a chain.
type request struct {
	Input           imageops.Shape
	Opaque, Unfused bool
	border          border.Rule
}

func planFor(t *testing.T, on target.Target, chain string, r request) *plan.Plan {
	t.Helper()
	g := chaintest.Graph(t, chain, build.Request{Input: r.Input, Border: r.border})
	p, err := plan.New(on, plan.Request{Root: g.Root, Depth: g.Output.Depth, Opaque: r.Opaque, Unfused: r.Unfused})
	if err != nil {
		t.Fatalf("%s: %v", chain, err)
	}
	return p
}

// cuts returns the stages of each pass, with the depth that it stores.
func cuts(p *plan.Plan) string {
	var passes []string
	for _, step := range p.Steps {
		stages, rest, _ := strings.Cut(step.String(), ": ")
		shapes, _, _ := strings.Cut(rest, " (")
		passes = append(passes, strings.ReplaceAll(stages, " ", "")+" "+shapes[strings.LastIndex(shapes, " ")+1:])
	}
	return strings.Join(passes, " | ")
}

func TestWhereChainsAreCut(t *testing.T) {
	for _, c := range []struct {
		why, chain string
		settings   schedule.Settings
		request    request
		want       string
	}{
		{"point and window stages fuse", "gauss,sobel,lum", "", request{Input: rgb}, "gauss,sobel,lum 8-bit"},
		{"unfused stores floats", "gauss,sobel,lum", "", request{Input: rgb, Unfused: true}, "gauss float | sobel float | lum 8-bit"},
		{"selection commutes with rounding", "gauss,lum,median:5", "", request{Input: rgb}, "gauss,lum 8-bit | median 8-bit"},
		{"a gain would magnify the rounding", "gauss,median:5,gain:9", "", request{Input: rgb}, "gauss float | median float | gain 8-bit"},
		{"selection keeps its input's depth", "median:5,invert", "", request{Input: grey16}, "median 16-bit | invert 16-bit"},
		{"a small median between float stages fuses", "gauss,median,sobel", "", request{Input: grey}, "gauss,median,sobel 8-bit"},
		{"a long blur is two passes", "gauss:20", "", request{Input: grey}, "gauss float | gauss 8-bit"},
		{"a gather's input is stored", "invert,scatter,gamma:2", "", request{Input: rgb}, "invert float | scatter,gamma 8-bit"},
		{"levels are measured first", "gauss,normalize", "", request{Input: grey}, "gauss float | normalize levels | normalize 8-bit"},
		{"the cut stores the fewest channels", "lum,box,mul(invert),box", "fused.taps=36", request{Input: rgb}, "lum,box float | invert,mul,box 8-bit"},
	} {
		for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.OtherGPU, chaintest.CPU} {
			if got := cuts(planFor(t, device.Target(c.settings), c.chain, c.request)); got != c.want {
				t.Errorf("%s: on %s, %s is cut into %q, want %q", c.why, device.Name, c.chain, got, c.want)
			}
		}
	}
}

func TestASmallGPUGetsTheCPUSchedule(t *testing.T) {
	fewItems, littleMemory := chaintest.OtherGPU, chaintest.OtherGPU
	fewItems.MaxGroupSize, littleMemory.LocalMemory = 16, 8<<10
	for _, device := range []chaintest.Device{fewItems, littleMemory} {
		p := planFor(t, device.Target(""), "gauss,sobel", request{Input: rgb})
		if !slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return strings.Contains(s.String(), "CPU schedule") }) {
			t.Errorf("with groups of %d and %d bytes, the passes are %v", device.MaxGroupSize, device.LocalMemory, p.Steps)
		}
	}
}

// The measured figures hold for the programs whose digests are in the file. When one
// changes, "clkit filter --explain --source" shows how, and its benchmark must be run again.
func TestProgramsAreThoseThatWereMeasured(t *testing.T) {
	var text strings.Builder
	for _, c := range []struct {
		chain   string
		request request
	}{
		{"gauss,sobel,lum", request{Input: rgba}},
		{"gauss:1:2,sobel,lum", request{Input: rgba, Opaque: true}},
		{"gauss,sobel,lum,median", request{Input: rgb, border: border.Mirror}},
		{"gauss,sobel,lum,mul(scatter,median:5)", request{Input: rgb}},
		{"paint", request{Input: rgba, border: border.Reflect101}},
		{"sharpen,gamma:2.2,threshold", request{Input: grey16, border: border.Wrap}},
		{"box:5,sub(gauss:3),gain:2", request{Input: floats, border: border.Zero}},
		{"gauss:2,median,gauss:2,sobel,gauss:2,sharpen", request{Input: rgba}},
		{"gauss:20", request{Input: rgba}},
		{"conv:" + strings.Repeat(strings.Repeat("1 2 ", 12)+"1/", 24) + strings.Repeat("3 ", 24) + "1", request{Input: grey}},
		{"resize:200:100,rotate:30", request{Input: rgba}},
		{"normalize,equalize", request{Input: grey16}},
		{"median,median:7,median:15", request{Input: grey}},
		{"median:13,median:25", request{Input: grey16, border: border.Mirror}},
		{"median:5,median:25", request{Input: floats}},
		{"erode:5,dilate:31", request{Input: rgb, border: border.Zero}},
		{"tophat:101:disc,dilate:301", request{Input: grey16}},
		{"median,median:5,median:7,erode,dilate:5:disc", request{Input: grey16.WithSlices(9)}},
	} {
		for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.OtherGPU, chaintest.CPU} {
			fmt.Fprintf(&text, "%.50s on %s, border %v\n", c.chain, device.Name, c.request.border)
			for _, step := range planFor(t, device.Target(""), c.chain, c.request).Steps {
				digest := sha256.Sum256([]byte(strings.Join(chaintest.Code(step.Pass.Source()), "\n")))
				fmt.Fprintf(&text, "\t%x %v\n", digest[:6], step)
			}
		}
	}
	record.Golden(t, "testdata/programs.txt", text.String())
}
