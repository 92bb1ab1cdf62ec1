package plan_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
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

func planFor(t *testing.T, on target.Target, chain string, r plan.Request) *plan.Plan {
	t.Helper()
	r.Root, r.Depth = chaintest.Graph(t, chain, r.Input), r.Input.Depth
	p, err := plan.New(on, r)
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
		request    plan.Request
		want       string
	}{
		{"point and window stages fuse", "gauss,sobel,lum", "", plan.Request{Input: rgb}, "gauss,sobel,lum 8-bit"},
		{"unfused stores floats", "gauss,sobel,lum", "", plan.Request{Input: rgb, Unfused: true}, "gauss float | sobel float | lum 8-bit"},
		{"selection commutes with rounding", "gauss,lum,median:5", "", plan.Request{Input: rgb}, "gauss,lum 8-bit | median 8-bit"},
		{"a gain would magnify the rounding", "gauss,median:5,gain:9", "", plan.Request{Input: rgb}, "gauss float | median float | gain 8-bit"},
		{"selection keeps its input's depth", "median:5,invert", "", plan.Request{Input: grey16}, "median 16-bit | invert 16-bit"},
		{"a small median between float stages fuses", "gauss,median,sobel", "", plan.Request{Input: grey}, "gauss,median,sobel 8-bit"},
		{"a long blur is two passes", "gauss:20", "", plan.Request{Input: grey}, "gauss float | gauss 8-bit"},
		{"a gather's input is stored", "invert,scatter,gamma:2", "", plan.Request{Input: rgb}, "invert float | scatter,gamma 8-bit"},
		{"levels are measured first", "gauss,normalize", "", plan.Request{Input: grey}, "gauss float | normalize levels | normalize 8-bit"},
		{"the cut stores the fewest channels", "lum,box,mul(invert),box", "fused.taps=36", plan.Request{Input: rgb}, "lum,box float | invert,mul,box 8-bit"},
	} {
		for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.OtherGPU, chaintest.CPU} {
			if got := cuts(planFor(t, device.Target(c.settings, border.Clamp), c.chain, c.request)); got != c.want {
				t.Errorf("%s: on %s, %s is cut into %q, want %q", c.why, device.Name, c.chain, got, c.want)
			}
		}
	}
}

func TestASmallGPUGetsTheCPUSchedule(t *testing.T) {
	fewItems, littleMemory := chaintest.OtherGPU, chaintest.OtherGPU
	fewItems.MaxGroupSize, littleMemory.LocalMemory = 16, 8<<10
	for _, device := range []chaintest.Device{fewItems, littleMemory} {
		p := planFor(t, device.Target("", border.Clamp), "gauss,sobel", plan.Request{Input: rgb})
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
		request plan.Request
		rule    border.Rule
	}{
		{"gauss,sobel,lum", plan.Request{Input: rgba}, border.Clamp},
		{"gauss:1:2,sobel,lum", plan.Request{Input: rgba, Opaque: true}, border.Clamp},
		{"gauss,sobel,lum,median", plan.Request{Input: rgb}, border.Mirror},
		{"gauss,sobel,lum,mul(scatter,median:5)", plan.Request{Input: rgb}, border.Clamp},
		{"paint", plan.Request{Input: rgba}, border.Reflect101},
		{"sharpen,gamma:2.2,threshold", plan.Request{Input: grey16}, border.Wrap},
		{"box:5,sub(gauss:3),gain:2", plan.Request{Input: floats}, border.Zero},
		{"gauss:2,median,gauss:2,sobel,gauss:2,sharpen", plan.Request{Input: rgba}, border.Clamp},
		{"gauss:20", plan.Request{Input: rgba}, border.Clamp},
		{"conv:" + strings.Repeat(strings.Repeat("1 2 ", 12)+"1/", 24) + strings.Repeat("3 ", 24) + "1", plan.Request{Input: grey}, border.Clamp},
		{"resize:200:100,rotate:30", plan.Request{Input: rgba}, border.Clamp},
		{"normalize,equalize", plan.Request{Input: grey16}, border.Clamp},
		{"median,median:7,median:15", plan.Request{Input: grey}, border.Clamp},
		{"median:13,median:25", plan.Request{Input: grey16}, border.Mirror},
		{"median:5,median:25", plan.Request{Input: floats}, border.Clamp},
		{"erode:5,dilate:31", plan.Request{Input: rgb}, border.Zero},
	} {
		for _, device := range []chaintest.Device{chaintest.Hopper, chaintest.OtherGPU, chaintest.CPU} {
			fmt.Fprintf(&text, "%.50s on %s, border %v\n", c.chain, device.Name, c.rule)
			for _, step := range planFor(t, device.Target("", c.rule), c.chain, c.request).Steps {
				digest := sha256.Sum256([]byte(strings.Join(chaintest.Code(step.Pass.Source()), "\n")))
				fmt.Fprintf(&text, "\t%x %v\n", digest[:6], step)
			}
		}
	}
	record.Golden(t, "testdata/programs.txt", text.String())
}
