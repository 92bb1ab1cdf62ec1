// Package judge holds the stages that find and measure objects to SciPy and scikit-image, and
// package nd to NumPy. The Go forms run everything, and a device a few whole chains: other tests hold
// devices to the Go forms.
package judge

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/scene"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

const findNuclei = "gauss:2,otsu,fillholes,split,select:30:edge=drop"

var (
	picture = imageops.Shape{Width: 131, Height: 97}
	volume  = imageops.Shape{Width: 45, Height: 38, Slices: 19}
)

func TestAgainstSciPyAndScikitImage(t *testing.T) {
	j := startJudge(t, "judge.py")
	for depth, spacing := range map[imageops.Depth]float64{imageops.Uint8: 1, imageops.Uint16: 2.5, imageops.Int16: 1.7, imageops.Float32: 0.75} {
		flat, deep := picture, volume
		flat.Depth, deep.Depth, deep.Spacing = depth, depth, spacing
		t.Run(fmt.Sprint("picture/", depth), func(t *testing.T) { j.everyStage(t, spots(t, flat)) })
		t.Run(fmt.Sprint("volume/", depth), func(t *testing.T) { j.everyStage(t, spots(t, deep)) })
	}
	for _, name := range []string{"coins.png", "cell.png"} {
		t.Run(name, func(t *testing.T) { j.everyStage(t, load(t, filepath.Join(j.greeting, name))) })
	}
	for _, name := range []string{
		"minisblack-1c-8b.tiff", "minisblack-1c-i16b.tiff", "video-001-gray-16bit.tiff", "12bit.cropped.tiff", "predictor-3-gray-f32.tif",
	} {
		t.Run(name, func(t *testing.T) { j.everyStage(t, load(t, testenv.Corpus(t, "tiff/"+name))) })
	}
	t.Run("stack", func(t *testing.T) {
		img, err := imageio.LoadVolume(t.Context(), testenv.Corpus(t, "tiff/_blobs_3d_fiji_skeleton.tif"))
		must(t, err)
		j.everyStage(t, img)
	})
	t.Run("device", j.wholeChains)
	t.Run("wrong results", j.refusesWrongResults)
}

func load(t *testing.T, path string) *imageops.Image {
	img, err := imageio.Load(t.Context(), path)
	must(t, err)
	return img
}

func parse(t *testing.T, chain string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse(chain)
	must(t, err)
	return p
}

func apply(t *testing.T, p *pipeline.Pipeline, img *imageops.Image) *imageops.Image {
	t.Helper()
	runner := p.OnHost()
	defer runner.Close()
	out, err := runner.Apply(t.Context(), img)
	must(t, err)
	return out
}

// stage judges one stage, whose parameters are in their order, and returns its result.
func (j *judge) stage(t *testing.T, stage string, img *imageops.Image) *imageops.Image {
	t.Helper()
	out := apply(t, parse(t, stage), img)
	j.agree(t, stage, arrayOf(out), img)
	return out
}

// everyStage gives each side the same input for each stage, so that no rounding is handed on.
func (j *judge) everyStage(t *testing.T, img *imageops.Image) {
	if img.NumPixels() < 50_000 || cltest.Full() { // SciPy's windows are slow
		for _, stage := range []string{"erode", "dilate", "open", "close", "tophat"} {
			j.stage(t, stage+":5", img)
			j.stage(t, stage+":7:disc", img)
		}
		j.stage(t, "median:3", img)
		j.stage(t, "median:5", img)
	}
	smooth := apply(t, parse(t, "gauss:2").WithDepth(imageops.Float32), img)
	j.agree(t, "gauss:2", arrayOf(smooth), img)
	for _, rule := range []string{"otsu", "triangle"} {
		j.agree(t, rule, arrayOf(apply(t, parse(t, "gauss:2,"+rule), img)), smooth)
	}
	j.stage(t, "triangle", img)
	j.stage(t, "maxima:3", img)
	j.stage(t, "maxima:7", img)
	j.stage(t, "voronoiotsu:3:1", img)

	mask := j.stage(t, "otsu", img)
	j.stage(t, "label:side", mask)
	j.stage(t, "maxima:3", j.stage(t, "distance", mask))
	parts := j.stage(t, "split", j.stage(t, "fillholes", mask))
	j.stage(t, "outline", parts)
	j.stage(t, "select:10:1000000:drop", parts)

	labels, seeds := j.stage(t, "label", mask), scattered(t, img.Shape)
	j.stage(t, "select:4:300:keep", labels)
	j.stage(t, "expand:3", labels)
	grown := j.stage(t, "expand:9.5", seeds)
	j.stage(t, "select:200:1000000:drop", grown)

	heights := withoutTies(smooth, mask)
	for _, seeds := range []*imageops.Image{seeds, apply(t, parse(t, "maxima,label"), heights)} {
		flood, err := pipeline.New(imageops.Watershed(imageops.Picture("seeds", seeds)))
		must(t, err)
		j.agree(t, "watershed", arrayOf(apply(t, flood, heights)), heights, seeds)
	}

	noStages, err := pipeline.New()
	must(t, err)
	for _, labels := range []*imageops.Image{labels, grown} {
		objects, err := noStages.OnHost().Objects(t.Context(), labels, img)
		must(t, err)
		j.agree(t, "table", tableOf(objects), labels, img)
	}
}

func (j *judge) wholeChains(t *testing.T) {
	dev := cltest.Device(t)
	drawn, _ := scene.Nuclei()
	nuclei, err := imageops.FromImage(drawn)
	must(t, err)
	deep := volume
	deep.Depth, deep.Spacing = imageops.Uint8, 2.5
	for _, c := range []struct {
		chain, rule string
		img         *imageops.Image
	}{
		{findNuclei, "nuclei", nuclei},
		{findNuclei, "nuclei", load(t, filepath.Join(j.greeting, "coins.png"))},
		{"otsu,fillholes,label", "solids", spots(t, deep)},
	} {
		runner, err := parse(t, c.chain).On(dev)
		must(t, err)
		objects, labels, err := runner.ObjectsAndLabels(t.Context(), c.img, c.img)
		must(t, err)
		must(t, runner.Close())
		j.agree(t, c.rule, arrayOf(labels), c.img)
		j.agree(t, "table", tableOf(objects), labels, c.img)
	}
}

// refusesWrongResults shows that the rules which allow for ties and rounding still tell a near miss.
func (j *judge) refusesWrongResults(t *testing.T) {
	shape := volume
	shape.Depth, shape.Spacing = imageops.Float32, 2.5
	img := spots(t, shape)
	mask, seeds := apply(t, parse(t, "otsu"), img), scattered(t, img.Shape)
	closer := func(img *imageops.Image) *imageops.Image {
		other := &imageops.Image{Shape: img.Shape, Pix: slices.Clone(img.Pix)}
		other.Spacing = 2.4
		return other
	}
	for _, c := range []struct {
		rule, chain string
		in, given   *imageops.Image
	}{
		{"gauss:2", "gauss:2", img, closer(img)},
		{"distance", "distance", mask, closer(mask)},
		{"expand:99", "expand:99", seeds, closer(seeds)},
		{"split", "label", mask, mask},
		{"voronoiotsu:1:1", "voronoiotsu:1:2", img, img},
	} {
		if j.ask(t, c.rule, arrayOf(apply(t, parse(t, c.chain), c.given)), c.in) == "" {
			t.Errorf("%s passes a wrong result", c.rule)
		}
	}
}
