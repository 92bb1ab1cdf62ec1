package describe_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

var (
	grey16 = imageops.Shape{Width: 30, Height: 20, Channels: 1, Depth: imageops.Uint16}
	grey8  = imageops.Shape{Width: 15, Height: 10, Channels: 1, Depth: imageops.Uint8}
	rgb8   = imageops.Shape{Width: 30, Height: 20, Channels: 3, Depth: imageops.Uint8}
	floats = imageops.Shape{Width: 30, Height: 20, Channels: 1, Depth: imageops.Float32}

	still   = [2][2]float64{{1, 0}, {0, 1}}
	halved  = [2][2]float64{{2, 0}, {0, 2}}
	quarter = [2][2]float64{{0, 1}, {-1, 0}}
	oblique = [2][2]float64{{0.8, 0.6}, {-0.6, 0.8}}
)

// An edit takes a description through what a chain does to it.
type edit struct {
	name, text string
	pages      int
	to         imageops.Shape // from grey16, which is also the default
	steps      [2][2]float64
	levels     describe.Levels
	project    bool
	written    int      // the pages written, if they are not the input's or the projection's
	changes    []string // pairs of old and new text
	warning    string
	dropped    bool
}

func (e edit) apply(warn func(string)) string {
	change := describe.Change{From: grey16, To: grey16, StepX: still[0], StepY: still[1], Levels: e.levels}
	if e.to.Width > 0 {
		change.To = e.to
	}
	if e.steps != [2][2]float64{} {
		change.StepX, change.StepY = e.steps[0], e.steps[1]
	}
	text, pages := describe.Alter(e.text, e.pages, func(int) describe.Change { return change }, warn), e.pages
	if e.project {
		text, pages = describe.Project(text, e.pages, warn), 0
		for _, series := range describe.Layout(e.text, e.pages) {
			pages += len(series.Groups())
		}
	}
	if e.written > 0 {
		pages = e.written
	}
	return describe.Fit(text, slices.Repeat([]imageops.Shape{change.To}, pages), warn)
}

// check wants the changes, and no other byte to differ.
func check(t *testing.T, edits []edit) {
	for _, e := range edits {
		want := e.text
		for pair := range slices.Chunk(e.changes, 2) {
			if !strings.Contains(want, pair[0]) {
				t.Fatalf("%s: there is no %q to change", e.name, pair[0])
			}
			want = strings.ReplaceAll(want, pair[0], pair[1])
		}
		if e.dropped {
			want = ""
		}
		var warnings string
		if got := e.apply(func(message string) { warnings += message }); got != want {
			t.Errorf("%s:\n got %q\nwant %q", e.name, got, want)
		}
		if !strings.Contains(warnings, e.warning) || e.warning == "" && warnings != "" {
			t.Errorf("%s: the warnings are %q, want %q", e.name, warnings, e.warning)
		}
	}
}

const (
	hyperstack = "ImageJ=1.53c\nimages=12\nchannels=2\nslices=3\nframes=2\nhyperstack=true\nunit=micron\nspacing=0.5\nmin=257.0\nmax=514.0\nxorigin=8\n"
	calibrated = "ImageJ=1.53c\ncf=1\nc0=-5.0\nc1=2.0\nc2=1.0\nvunit=OD\n"
	timeLapse  = "ImageJ=1.53c\nimages=5\nframes=5\nfinterval=2\nloop=false\n"
)

func TestImageJ(t *testing.T) {
	function := []string{"cf=1\nc0=-5.0\nc1=2.0\nc2=1.0\nvunit=OD\n", ""}
	check(t, []edit{
		{name: "unchanged", text: hyperstack, pages: 12},
		{name: "smaller and shallower", text: hyperstack, pages: 12, to: grey8, steps: halved, changes: []string{"257.0", "1", "514.0", "2", "xorigin=8", "xorigin=4"}},
		{name: "other levels", text: hyperstack, pages: 12, levels: describe.Remapped, changes: []string{"min=257.0\nmax=514.0\n", ""}},
		{name: "turned", text: hyperstack + "yunit=sec\n", pages: 12, steps: quarter,
			changes: []string{"xorigin=8\n", "", "unit=micron", "unit=sec", "yunit=sec\n", "yunit=micron\nzunit=micron\n"}},
		{name: "along z", text: hyperstack, pages: 12, project: true, changes: []string{"images=12", "images=4", "slices=3\n", ""}},
		{name: "along time", text: timeLapse, pages: 5, project: true, changes: []string{"images=5\nframes=5\n", "", "loop=false\n", ""}},
		{name: "one page of many", text: hyperstack, pages: 12, written: 1, changes: []string{"images=12\nchannels=2\nslices=3\nframes=2\nhyperstack=true\n", ""}},
		{name: "fewer frames", text: timeLapse, pages: 5, written: 3, changes: []string{"=5", "=3"}},
		{name: "part of a hyperstack", text: hyperstack, pages: 12, written: 5, dropped: true, warning: "hyperstack of 12 pages"},
		{name: "a stack of pictures", text: calibrated, pages: 1, written: 2, changes: []string{"OD\n", "OD\nimages=2\n"}},
		{name: "a polynomial at 8 bits", text: calibrated, pages: 1, to: grey8, changes: []string{"c1=2.0", "c1=514", "c2=1.0", "c2=66049"}},
		{name: "a function of floats", text: calibrated, pages: 1, to: floats, changes: function, warning: "calibration of values"},
		{name: "a function of other levels", text: calibrated, pages: 1, levels: describe.Remapped, changes: function, warning: "calibration of values"},
	})
	if got := describe.Fit(timeLapse, []imageops.Shape{grey8, rgb8}, func(string) {}); got != "" {
		t.Errorf("pages of two shapes are described as %q", got)
	}
}

const array = `{"note": {"shape": 1}, "shape": [2, 3, 20, 30], "axes": "TZYX"}`

func TestShaped(t *testing.T) {
	check(t, []edit{
		{name: "free text", text: "a {note} on <OMEGA>", pages: 2, to: rgb8},
		{name: "other JSON", text: `{"shape": "round"}`, pages: 2, to: rgb8},
		{name: "smaller", text: array, pages: 6, to: grey8, changes: []string{"20, 30", "10, 15"}},
		{name: "coloured", text: array, pages: 6, to: rgb8, changes: []string{"30]", "30, 3]", "YX", "YXS"}},
		{name: "along z", text: array, pages: 6, project: true, changes: []string{"2, 3,", "2,", "TZ", "T"}},
		{name: "one page of many", text: array, pages: 6, written: 1, changes: []string{"2, 3, ", "", "TZ", ""}},
		{name: "some pages", text: array, pages: 6, written: 4, changes: []string{"2, 3,", "4,", "TZ", "Q"}},
		{name: "the first of two arrays", text: array, pages: 9, to: grey8, changes: []string{"20, 30", "10, 15"}},
		{name: "one directory", text: `{"shape": [4, 20, 30], "truncated": true}`, pages: 4, changes: []string{"true", "false"}},
		{name: "planes", text: `{"shape": [4, 3, 20, 30]}`, pages: 4, written: 4, to: rgb8, changes: []string{"3, 20, 30", "20, 30, 3"}},
		{name: "the old form", text: "shape=(4,20,30)", pages: 4, changes: []string{"shape=(4,20,30)", `{"shape": [4, 20, 30]}`}},
	})
}

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		text             string
		pages            int
		groups, channels string
	}{
		{hyperstack, 12, "[[0 2 4] [1 3 5] [6 8 10] [7 9 11]]", "[0 1 0 1 0 1 0 1 0 1 0 1]"},
		{"ImageJ=1\nchannels=2\nframes=2\norder=tzc", 4, "[[0 1] [2 3]]", "[0 0 1 1]"},
		{"ImageJ=1\nchannels=3", 3, "[[0 1 2]]", "[0 1 2]"},
		{hyperstack, 5, "[[0 1 2 3 4]]", "[0 0 0 0 0]"},
		{array, 6, "[[0 1 2] [3 4 5]]", "[0 0 0 0 0 0]"},
		{scope, 4, "[[2 3] [0 1]]", "[1 1 0 0]"},
		{scope, 6, "[[2 3] [0 1] [4 5]]", "[1 1 0 0 0 0]"},
		{twoImages, 5, "[[0 1] [2 3 4]]", "[0 0 0 0 0]"},
	} {
		var groups [][]int
		channels := make([]int, c.pages)
		for _, series := range describe.Layout(c.text, c.pages) {
			groups = append(groups, series.Groups()...)
			for i, page := range series.Pages {
				channels[page] = series.Channel(i)
			}
		}
		if fmt.Sprint(groups) != c.groups || fmt.Sprint(channels) != c.channels {
			t.Errorf("%q: groups %v and channels %v, want %s and %s", c.text, groups, channels, c.groups, c.channels)
		}
	}
}

func TestMeasured(t *testing.T) {
	for _, c := range []struct {
		x, y float64
		unit codec.Unit
		text string
		want bool
	}{
		{0, 0, codec.Inch, "", false}, {math.NaN(), 1, codec.Inch, "", false},
		{72, 72, codec.Inch, "", false}, {37.8, 37.8, codec.Centimetre, "", false}, {1, 1, codec.NoUnit, timeLapse, false},
		{300, 300, codec.Inch, "", true}, {72, 96, codec.Inch, "", true}, {1, 1, codec.NoUnit, hyperstack, true},
	} {
		if got := describe.Measured(c.x, c.y, c.unit, c.text); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func FuzzDescriptions(f *testing.F) {
	for _, text := range []string{hyperstack, calibrated, timeLapse, array, "shape=(4,20,30)", scope, twoImages, bare, severalFiles} {
		for _, pages := range []uint8{1, 4, 5, 6, 12} {
			f.Add(text, pages, pages)
		}
	}
	f.Fuzz(func(t *testing.T, text string, pages, choices uint8) {
		e := edit{text: text, pages: max(int(pages), 1), project: choices&1 != 0, levels: describe.Levels(choices % 3), written: int(choices >> 6)}
		e.to, e.steps = []imageops.Shape{grey16, grey8, rgb8, floats}[choices>>1&3], [][2][2]float64{still, halved, quarter, oblique}[choices>>3&3]
		var placed []int
		for _, series := range describe.Layout(text, e.pages) {
			placed = append(placed, slices.Concat(series.Groups()...)...)
		}
		if slices.Sort(placed); len(placed) != e.pages || len(slices.Compact(placed)) != e.pages {
			t.Fatalf("the layout of %d pages holds %v", e.pages, placed)
		}
		got := e.apply(func(string) {})
		if json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
			t.Fatalf("the JSON broke: %q", got)
		}
		if got != "" && xml.Unmarshal([]byte(text), new(struct{})) == nil && xml.Unmarshal([]byte(got), new(struct{})) != nil {
			t.Fatalf("the XML broke: %q", got)
		}
	})
}
