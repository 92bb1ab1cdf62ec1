package judge

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/pipeline"
)

func TestGeometryAgainstSciPyOpenCVAndPillow(t *testing.T) {
	j := startJudge(t, "geometry_judge.py")
	ask := func(rule string, images ...*imageops.Image) string {
		var arrays []array
		for _, img := range images {
			a := arrayOf(img)
			a.Shape = append(a.Shape, img.Channels)
			arrays = append(arrays, a)
		}
		return j.send(t, map[string]any{"Rule": rule}, arrays)
	}
	agree := func(rule string, images ...*imageops.Image) {
		if fault := ask(rule, images...); fault != "" {
			t.Errorf("%s on %v: %s", rule, images[1].Shape, fault)
		}
	}
	photo := apply(t, parse(t, "crop:150:30:300:200"), load(t, filepath.Join(j.greeting, "coffee.png")))
	warps := []string{"shift:-7.3:2.6", "warp:0.9 0.35 -20/-0.3 1.1 40", "warp:1.3 0.2 -15/0.05 1.2 -8/0.0012 0.0004 1", "warp:1 0.5 0/0 2 9/0.00103141 0.01217183 1"}
	for _, stage := range append(warps, "crop:7:9:101:50", "pad:5:fill=teal", "flip:x", "flip:y", "fit:111:90", "fit:64:64:light=linear", "cover:60:60", "cover:450:100") {
		agree(stage, apply(t, parse(t, stage), photo), photo)
	}
	deep := apply(t, parse(t, "lum").WithDepth(imageops.Uint16), photo)
	for _, stage := range warps {
		agree(stage, apply(t, parse(t, stage), deep), deep)
	}
	logo := codectest.Noise(imageops.Shape{Width: 90, Height: 70, Channels: 4, Depth: imageops.Uint8})
	for _, below := range []*imageops.Image{photo, apply(t, parse(t, "pad:80:fill=0,rotate,flip"), logo), apply(t, parse(t, "flip,pad:9"), logo)} {
		p, err := pipeline.New(imageops.Over(40, 25, imageops.Picture("logo", logo)))
		must(t, err)
		agree("over:40:25", apply(t, p, below), below, logo)
	}
	for rule, chain := range map[string]string{"shift:1:0": "shift:1.05:0", "fit:111:90": "fit:111:90:bilinear", "fit:64:64:light=linear": "fit:64:64"} {
		if ask(rule, apply(t, parse(t, chain), photo), photo) == "" {
			t.Errorf("%s passes for %s", chain, rule)
		}
	}
	t.Run("thumbnails", func(t *testing.T) { thumbnails(t, j.greeting) })
}

// thumbnails holds what is made of reduced JPEG files to what is made of the full ones, at each factor's
// least shrinking. The pictures are rich in fine detail, and their sides are no multiples of 8.
func thumbnails(t *testing.T, folder string) {
	for i, name := range []string{"astronaut.png", "coffee.png", "grass.png", "gravel.png", "page.png", "brick.png", "hubble_deep_field.jpg", "motorcycle_left.png"} {
		var encoded bytes.Buffer
		must(t, imageio.Encode(t.Context(), &encoded, apply(t, parse(t, "crop:3:5"), load(t, filepath.Join(folder, name))), imageio.JPEG))
		exif := append([]byte("Exif\x00\x00"), codectest.Exif(uint16(i+1))...)
		segment := append([]byte{0xff, 0xe1, byte((len(exif) + 2) >> 8), byte(len(exif) + 2)}, exif...)
		file, err := imageio.NewReader(bytes.NewReader(slices.Concat(encoded.Bytes()[:2], segment, encoded.Bytes()[2:])))
		must(t, err)
		full, err := file.Decode(t.Context())
		must(t, err)
		for side, factor := full.Width, 1; side >= 16; side-- {
			p := parse(t, fmt.Sprint("fit:", side))
			if side%2 == 0 {
				p = parse(t, fmt.Sprintf("cover:%d:%d", side, side*full.Height/full.Width*3/4))
			}
			reduced := file.Reduced(p.Reduction(file.Shape()))
			if reduced.Shape().Reduced.Factor <= factor {
				continue
			}
			factor = reduced.Shape().Reduced.Factor
			small, err := reduced.Decode(t.Context())
			must(t, err)
			t.Log(name, p, factor, psnr(t, apply(t, p, small), apply(t, p, full)))
			if ratio := psnr(t, apply(t, p, small), apply(t, p, full)); ratio < 38 {
				t.Errorf("%s, %v, decoded at 1/%d: %.1f dB", name, p, factor, ratio)
			}
			got, _ := p.Geometry(small.Shape)
			if want, _ := p.Geometry(full.Shape); math.Abs(got.Origin[0]-want.Origin[0])+math.Abs(got.Origin[1]-want.Origin[1])+math.Abs(got.StepX[0]-want.StepX[0]) > 1e-9 {
				t.Errorf("%s, %v: the geometry is %v, want %v", name, p, got, want)
			}
		}
	}
}

func psnr(t *testing.T, got, want *imageops.Image) float64 {
	if got.Shape != want.Shape {
		t.Fatalf("got %v, want %v", got.Shape, want.Shape)
	}
	squares := 0.0
	for i, level := range got.Pix {
		squares += math.Pow(float64(level)-float64(want.Pix[i]), 2)
	}
	return 10 * math.Log10(255*255*float64(len(got.Pix))/squares)
}
