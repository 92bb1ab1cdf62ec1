package imageops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// apply runs stages in plain Go on a row of float samples.
func apply(samples []float32, stages ...imageops.Stage) []float32 {
	in, err := imageops.FromSamples(samples, len(samples), 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	p, err := pipeline.New(stages...)
	if err != nil {
		log.Fatal(err)
	}
	out, err := p.OnHost().Apply(context.Background(), in)
	if err != nil {
		log.Fatal(err)
	}
	result, err := imageops.Samples[float32](out)
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func ExampleFromSamples() {
	levels := []uint16{0, 4095, 65535, 1, 2, 3}
	img, err := imageops.FromSamples(levels, 2, 1, 3)
	if err != nil {
		log.Fatal(err)
	}
	levels[0] = 7 // the image has the same memory
	fmt.Println(img.Shape, img.At(0, 0))
	// Output: 2×1 RGB 16-bit {7 4095 65535 65535}
}

func ExampleStage_With() {
	fmt.Println(imageops.Sobel().WithChoice("dir", "x").With("offset", 0.5))
	// Output: sobel:dir=x:offset=0.5
}

func ExampleConvolve() {
	slope := imageops.Convolve([][]float64{{-1, 0, 1}}).With("scale", 0.5)
	fmt.Println(apply([]float32{0, 1, 4, 9, 16}, slope))
	// Output: [0.5 2 4 6 3.5]
}

// This corrects a frame for a sensor's dark current and uneven gain.
func ExamplePicture() {
	dark, err := imageops.FromSamples([]float32{1, 3, 2}, 3, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	flat, err := imageops.FromSamples([]float32{1, 0.5, 2}, 3, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(apply([]float32{11, 8, 22}, imageops.Sub(imageops.Picture("dark", dark)), imageops.Div(imageops.Picture("flat", flat))))
	// Output: [10 10 10]
}

func ExampleWindowStage() {
	// The window is 3 × 3, row by row, so 4 is its centre.
	peaks := imageops.WindowStage(imageops.Custom{
		Name:   "peaks",
		Source: "float peaks(const float *w) { return w[4] > fmax(w[3], w[5]) ? w[4] : 0; }",
	}, 1, func(w, _ []float32) float32 {
		if w[4] > max(w[3], w[5]) {
			return w[4]
		}
		return 0
	})
	fmt.Println(apply([]float32{1, 5, 2, 3, 4, 1}, peaks))
	// Output: [0 5 0 0 4 0]
}

func ExampleCatalog() {
	for _, stage := range imageops.Catalog() {
		if stage.Kind == "rank" {
			fmt.Printf("%s:%s=%s\n", stage.Name, stage.Params[0].Name, stage.Params[0].Default)
		}
	}
	// Output:
	// close:size=3
	// dilate:size=3
	// erode:size=3
	// median:size=3
	// open:size=3
	// tophat:size=3
}
