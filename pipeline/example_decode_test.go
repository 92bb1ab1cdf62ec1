package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"log"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/pipeline"
)

// A photo is decoded into the device's memory, no larger than its thumbnail needs.
func ExampleDecode() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	var photo bytes.Buffer
	check(imageio.Encode(ctx, &photo, image.NewGray(image.Rect(0, 0, 1600, 1200)), imageio.JPEG))

	dev, err1 := cl.Open("")
	p, err2 := pipeline.Parse("fit:80:80")
	file, err3 := imageio.NewReader(bytes.NewReader(photo.Bytes()))
	check(errors.Join(err1, err2, err3))
	defer dev.Close() // and with it the images

	src, err := pipeline.Decode(ctx, dev.Queue(), file.Reduced(p.Reduction(file.Shape())))
	check(err)
	thumbnail, err := p.Output(src.Shape())
	check(err)
	fmt.Println(src.Shape().Width, "pixels across are decoded, for", thumbnail.Width)
	// Output: 200 pixels across are decoded, for 80
}
