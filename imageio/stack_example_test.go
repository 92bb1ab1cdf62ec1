package imageio_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"log"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
)

func ExampleStackWriter() {
	ctx := context.Background()
	page, _ := imageops.FromSamples(make([]uint16, 64*48), 64, 48, 1)
	microscope := imageio.Metadata{XResolution: 4, YResolution: 4, Description: "ImageJ=1.53c\nunit=micron\nspacing=0.5\n"}

	var file bytes.Buffer
	w, err := imageio.NewStackWriter(&file, slices.Repeat([]imageops.Shape{page.Shape}, 3), imageio.WithMetadata(microscope))
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if err := w.Add(ctx, page); err != nil {
			log.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	stack, err := imageio.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	for i := range stack.Pages() {
		reader, err := stack.Page(i)
		if err != nil {
			log.Fatal(err)
		}
		if err := reader.DecodeInto(ctx, page); err != nil { // one image serves every page
			log.Fatal(err)
		}
	}
	fmt.Printf("%d pages of %v\n%s", stack.Pages(), stack.Shape(), stack.Metadata().Description)
	// Output:
	// 3 pages of 64×48 grey 16-bit
	// ImageJ=1.53c
	// unit=micron
	// spacing=0.5
	// images=3
}

func ExampleReader_Metadata() {
	var scan bytes.Buffer
	err := imageio.Encode(context.Background(), &scan, image.NewGray(image.Rect(0, 0, 600, 300)), imageio.JPEG,
		imageio.WithMetadata(imageio.Metadata{XResolution: 300, YResolution: 300, Unit: imageio.Inch}))
	if err != nil {
		log.Fatal(err)
	}

	reader, err := imageio.NewReader(&scan)
	if err != nil {
		log.Fatal(err)
	}
	if m := reader.Metadata(); m.Unit == imageio.Inch {
		fmt.Println(float64(reader.Shape().Width)/m.XResolution, "inches wide")
	}
	// Output: 2 inches wide
}
