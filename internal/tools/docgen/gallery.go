package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// galleryFolder holds the gallery's page, and is where its links start.
const galleryFolder = "docs/guide/"

// exhibit is one picture of the gallery.
type exhibit struct {
	name, chain string
	border      imageops.Border
	speckled    bool // the input has noise added
}

var exhibits = []exhibit{
	{name: "input"},
	{name: "paint", chain: "paint"},
	{name: "edges", chain: "edges"},
	{name: "speckled", speckled: true},
	{name: "denoise", chain: "denoise", speckled: true},
	{name: "median", chain: "median:15"},
	{name: "outline", chain: "gauss,sobel,lum"},
	{name: "neon", chain: "gauss,sobel,lum,mul(scatter,median:5),gain:2"},
	{name: "slope", chain: "lum,sobel:0.5:dir=y:offset=0.5"},
	{name: "gauss", chain: "gauss:6"},
	{name: "box", chain: "box:15"},
	{name: "sharpen", chain: "sharpen:3:2"},
	{name: "erode", chain: "erode:7"},
	{name: "dilate", chain: "dilate:7"},
	{name: "open", chain: "open:15:disc"},
	{name: "close", chain: "close:15:disc"},
	{name: "tophat", chain: "tophat:41:disc"},
	{name: "scatter", chain: "scatter:8"},
	{name: "emboss", chain: "conv:-2 -1 0/-1 1 1/0 1 2"},
	{name: "glow", chain: "add(threshold:0.8,gauss:14,gain:0.6)"},
	{name: "detail", chain: "sub(gauss:5),gain:2:0.5"},
	{name: "invert", chain: "invert"},
	{name: "gamma", chain: "gamma:0.5"},
	{name: "threshold", chain: "lum,threshold"},
	{name: "normalize", chain: "lum,normalize:10:90"},
	{name: "equalize", chain: "equalize"},
	{name: "clahe", chain: "clahe:limit=3"},
	{name: "saturate", chain: "saturate:1.8"},
	{name: "bilateral", chain: "bilateral:6:0.25"},
	{name: "canny", chain: "canny"},
	{name: "sauvola", chain: "lum,sauvola:k=0.1"},
	{name: "abs", chain: "sub(gauss:5),abs,gain:4"},
	{name: "flat", chain: "flat(lum,gauss:40)"},
	{name: "pixels", chain: "resize:64,resize:640:400:nearest"},
	{name: "rotate", chain: "rotate:20:size=keep"},
	{name: "rotate-mirror", chain: "rotate:20:size=keep", border: imageops.BorderMirror},
	{name: "rotate-fill", chain: "rotate:20:size=keep:fill=white"},
	{name: "crop", chain: "crop:280:90:320:200"},
	{name: "flip", chain: "flip"},
	{name: "pad", chain: "pad:20:bottom=70:fill=wheat"},
	{name: "cover", chain: "cover:640:240"},
	{name: "channel", chain: "channel:0"},
	{name: "over", chain: "over:-20:-20:0.9(fit:200,lum,pad:4:fill=white)"},
	{name: "shift", chain: "shift:200:-80", border: imageops.BorderWrap},
	{name: "shear", chain: "warp:0.7 0.3 30/0 0.9 20"},
	{name: "perspective", chain: "warp:1 0 20/0.2 0.9 20/0.001 0 1"},
}

func (e exhibit) path() string { return "pictures/" + e.name + ".jpg" }

func (e exhibit) caption() string {
	switch {
	case e.chain == "" && e.speckled:
		return "the input, with noise"
	case e.chain == "":
		return "the input"
	case e.speckled:
		return "`" + e.chain + "`, on that"
	case e.border != imageops.BorderClamp:
		return fmt.Sprintf("`%s` with `--border %v`", e.chain, e.border)
	default:
		return "`" + e.chain + "`"
	}
}

func galleryTable() string {
	var page strings.Builder
	page.WriteString("| | | |\n| --- | --- | --- |\n")
	for row := range slices.Chunk(exhibits, 3) {
		for _, e := range row {
			fmt.Fprintf(&page, "| ![%s](%s)<br>%s ", e.name, e.path(), e.caption())
		}
		page.WriteString("|\n")
	}
	return page.String()
}

func drawGallery(ctx context.Context) error {
	clean, err := imageio.Load(ctx, "testdata/sample.png")
	if err != nil {
		return err
	}
	inputs := map[bool]*imageops.Image{false: clean, true: speckled(clean)}
	for _, e := range exhibits {
		if err := e.draw(ctx, inputs[e.speckled]); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
	}
	return nil
}

func (e exhibit) draw(ctx context.Context, img *imageops.Image) (err error) {
	if e.chain != "" {
		if img, err = apply(ctx, e.chain, e.border, img); err != nil {
			return err
		}
	}
	// The reduction is a chain of its own, so that it gets the picture as a file would hold it.
	if img, err = apply(ctx, "resize:400", imageops.BorderClamp, img); err != nil {
		return err
	}
	return imageio.Save(ctx, galleryFolder+e.path(), img, imageio.WithQuality(85))
}

func apply(ctx context.Context, chain string, border imageops.Border, img *imageops.Image) (*imageops.Image, error) {
	p, err := pipeline.Parse(chain)
	if err != nil {
		return nil, err
	}
	if border != imageops.BorderClamp {
		p = p.WithBorder(border)
	}
	return p.OnHost().Apply(ctx, img)
}

// speckled returns an 8-bit image with grain, and one sample in 25 lost.
func speckled(clean *imageops.Image) *imageops.Image {
	random := rand.New(rand.NewPCG(1, 1))
	noisy := &imageops.Image{Shape: clean.Shape, Pix: slices.Clone(clean.Pix)}
	for i, v := range noisy.Pix {
		noisy.Pix[i] = uint8(min(max(float64(v)+12*random.NormFloat64(), 0), 255))
		if random.IntN(25) == 0 {
			noisy.Pix[i] = uint8(255 * random.IntN(2))
		}
	}
	return noisy
}
