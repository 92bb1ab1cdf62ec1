package judge

import (
	"encoding/binary"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// withChannels is arrayOf for a picture that may have colour.
func withChannels(img *imageops.Image) array {
	a := arrayOf(img)
	if img.Channels > 1 {
		a.Shape = []int{img.Height, img.Width, img.Channels}
	}
	return a
}

// looks returns what a rule finds wrong with a result for img. Its profile, if it has one, goes along.
func (j *judge) looks(t *testing.T, rule string, got, img *imageops.Image) string {
	arrays := []array{withChannels(got), withChannels(img)}
	if rule == "srgb" {
		arrays = append(arrays, array{"uint8", []int{len(img.Profile.ICC)}, []byte(img.Profile.ICC)})
	}
	return j.send(t, map[string]any{"Rule": rule, "Spacing": 1}, arrays)
}

func TestColourAndWindowStages(t *testing.T) {
	j := startJudge(t, "looks_judge.py")
	sample := func(name string) *imageops.Image { return load(t, filepath.Join(j.greeting, name)) }
	camera, page, cat := sample("camera.png"), sample("page.png"), sample("chelsea.png")
	deep := apply(t, parse(t, "gauss").WithDepth(imageops.Uint16), page)
	type trial struct {
		stage    string
		img      *imageops.Image
		onDevice bool
		miss     string // a chain that the rule must refuse
	}
	trials := []trial{
		{"bilateral:2:0.1", cat, true, "bilateral:2:0.12"}, {"bilateral:1.2:0.3", page, false, ""},
		{"canny:1:0.1:0.2", camera, true, "canny:1:0.11:0.2"}, {"canny:0:0.2:0.6", camera, false, ""}, {"canny:2.5:0.05:0.15", deep, false, ""},
		{"clahe:8:2", camera, false, "clahe:8:2.2"}, {"clahe:8:2", page, false, ""}, {"clahe:5:0", page, false, ""},
		{"clahe:4:40", deep, false, ""}, {"clahe:8:3", cat, false, ""},
		{"sauvola:31:0.2", page, false, "sauvola:29:0.2"}, {"sauvola:7:0.1", deep, false, ""},
	}
	grey := apply(t, parse(t, "lum"), cat)
	vivid := apply(t, parse(t, "saturate:3"), cat)
	for _, c := range []struct {
		img *imageops.Image
		icc []byte
	}{
		{vivid, profile.AdobeRGB()}, {vivid, tableProfile()}, {grey, tableProfile()},
		{vivid, chunkProfile(t, "cICP", profile.RGB, 9, 8, 0, 1)}, // BT.2020, in linear light
		{grey, chunkProfile(t, "gAMA", profile.Grey, 0, 1, 0, 0)}, {grey, chunkProfile(t, "gAMA", profile.RGB, 0, 1, 0, 0)},
	} {
		tagged := *c.img
		tagged.Profile = imageops.Profile{ICC: string(c.icc)}
		trials = append(trials, trial{"srgb", &tagged, c.img == vivid, "gain"})
	}
	for _, c := range trials {
		p := parse(t, c.stage)
		if !strings.HasPrefix(c.stage, "canny") { // OpenCV's extends the picture as clamp does
			p = p.WithBorder(imageops.BorderReflect101)
		}
		got := apply(t, p, c.img)
		if fault := j.looks(t, c.stage, got, c.img); fault != "" {
			t.Errorf("%s on %v: %s", c.stage, c.img, fault)
		}
		if c.miss != "" && j.looks(t, c.stage, apply(t, parse(t, c.miss).WithBorder(imageops.BorderReflect101), c.img), c.img) == "" {
			t.Errorf("%s passes for %s", c.miss, c.stage)
		}
		if !c.onDevice && !cltest.Full() {
			continue
		}
		runner, err := p.On(cltest.Device(t))
		must(t, err)
		got, err = runner.Apply(t.Context(), c.img)
		must(t, err)
		must(t, runner.Close())
		if fault := j.looks(t, c.stage, got, c.img); fault != "" {
			t.Errorf("%s on %v, on the device: %s", c.stage, c.img, fault)
		}
	}
}

func chunkProfile(t *testing.T, name, space string, body ...byte) []byte {
	made, err := profile.ForChunks(map[string][]byte{name: body}, nil, space)
	must(t, err)
	return made
}

// tableProfile returns a scanner's profile, with a table from RGB to CIELAB that no matrix could stand for.
func tableProfile() []byte {
	const side = 9
	words := func(data []byte, numbers ...uint32) []byte {
		data, _ = binary.Append(data, binary.BigEndian, numbers)
		return data
	}
	ramps := slices.Repeat([]uint16{0, 0xffff}, 3)
	entries := slices.Concat([]uint16{2, 2}, ramps)
	for i := range side * side * side {
		r, g, b := float64(i/side/side)/(side-1), float64(i/side%side)/(side-1), float64(i%side)/(side-1)
		lab := []float64{255 * math.Pow(0.3*r+0.6*g+0.1*b, 0.8), 128 + 60*(r-g)*(1-b/2), 128 + 50*(r*g-b*b)}
		for _, v := range lab {
			entries = append(entries, uint16(256*v))
		}
	}
	table := words([]byte("mft2"), 0, 3<<24|3<<16|side<<8, 1<<16, 0, 0, 0, 1<<16, 0, 0, 0, 1<<16)
	table, _ = binary.Append(table, binary.BigEndian, append(entries, ramps...))
	head := profile.AdobeRGB()[:128]
	copy(head[12:], "scnrRGB Lab ")
	head = words(append(words(head, 1), "A2B0"...), 128+4+12, uint32(len(table)))
	binary.BigEndian.PutUint32(head, uint32(len(head)+len(table)))
	return append(head, table...)
}
