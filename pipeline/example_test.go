package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// row returns a grey image one pixel high.
func row(levels ...uint8) *image.Gray {
	return &image.Gray{Pix: levels, Stride: len(levels), Rect: image.Rect(0, 0, len(levels), 1)}
}

func Example() {
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE")) // "" is the best device
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	p, err := pipeline.Parse("sobel")
	if err != nil {
		log.Fatal(err)
	}
	run, err := p.On(dev)
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	edges, err := run.Apply(context.Background(), row(10, 10, 10, 60, 60, 60))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %d\n", edges.Shape, edges.Pix)
	// Output: 6×1 grey 8-bit: [0 0 200 200 0 0]
}

// The same chains run in plain Go, where there is no OpenCL.
func ExamplePipeline_OnHost() {
	p, err := pipeline.Parse("median,invert")
	if err != nil {
		log.Fatal(err)
	}
	out, err := p.OnHost().Apply(context.Background(), row(5, 5, 255, 5, 55, 55))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.Pix)
	// Output: [250 250 250 200 200 200]
}

func ExampleNew() {
	p, err := pipeline.New(imageops.Gaussian(2), imageops.Sobel(), imageops.Luminance(), imageops.Mul(imageops.Median(5)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p)

	_, err = pipeline.New(imageops.Median(4))
	fmt.Println(err)
	// Output:
	// gauss:2,sobel,lum,mul(median:5)
	// bad argument: median: size=4 is not an odd number (odd, 1 to 51)
}

func ExampleSyntaxError() {
	_, err := pipeline.Parse("gauss,sobl,lum")
	if mistake, ok := errors.AsType[*pipeline.SyntaxError](err); ok {
		fmt.Println(mistake)
		fmt.Println(mistake.Pointer())
	}
	// Output:
	// chain, at character 7: unknown stage "sobl"; did you mean "sobel"?
	// gauss,sobl,lum
	//       ^^^^
}

// A chain can name a second picture only if Parse is given a way to read it.
func ExampleWithImageReader() {
	read := func(name string) (image.Image, error) { // or call imageio.Load
		if name != "dark.tif" {
			return nil, os.ErrNotExist
		}
		return row(3, 40, 5), nil
	}
	p, err := pipeline.Parse("sub(file:dark.tif)", pipeline.WithImageReader(read))
	if err != nil {
		log.Fatal(err)
	}
	out, err := p.OnHost().Apply(context.Background(), row(103, 140, 105))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.Pix)
	// Output: [100 100 100]
}

// A stage of your own fuses with its neighbours, and a chain can name it.
func ExampleWithStages() {
	solarize := imageops.PointStage(imageops.Custom{
		Name:   "solarize",
		Source: "float solarize(float v, float above) { return v > above ? 1 - v : v; }",
		Params: []imageops.Param{{Name: "above", Default: 0.5}},
	}, nil) // with no Go form, it needs a device

	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	p, err := pipeline.Parse("gain:2,solarize:0.8", pipeline.WithStages(solarize))
	if err != nil {
		log.Fatal(err)
	}
	run, err := p.On(dev)
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	out, err := run.Apply(context.Background(), row(10, 100, 120))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.Pix)
	// Output: [20 200 15]
}

// Images can stay on the device, from one run to the next.
func ExampleRunner_Run() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the images too
	q := dev.Queue()

	p, err := pipeline.Parse("gain:2")
	if err != nil {
		log.Fatal(err)
	}
	run, err := p.On(dev)
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()

	src, err := pipeline.Upload(ctx, q, row(1, 2, 3))
	if err != nil {
		log.Fatal(err)
	}
	dst, err := pipeline.NewDeviceImage(ctx, dev, src.Shape()) // in general, p.Output(src.Shape())
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if _, err := run.Run(ctx, q, dst, src); err != nil {
			log.Fatal(err)
		}
		src, dst = dst, src
	}
	out, err := src.Download(ctx, q)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.Pix)
	// Output: [8 16 24]
}

// A chain that starts with fit or cover needs only a fraction of a JPEG file's pixels.
func ExamplePipeline_Reduction() {
	ctx := context.Background()
	var upload bytes.Buffer
	if err := imageio.Encode(ctx, &upload, image.NewGray(image.Rect(0, 0, 1001, 750)), imageio.JPEG); err != nil {
		log.Fatal(err)
	}

	p, err := pipeline.New(imageops.Fit(100, 100))
	if err != nil {
		log.Fatal(err)
	}
	file, err := imageio.NewReader(&upload)
	if err != nil {
		log.Fatal(err)
	}
	img, err := file.Reduced(p.Reduction(file.Shape())).Decode(ctx)
	if err != nil {
		log.Fatal(err)
	}
	thumbnail, err := p.OnHost().Apply(ctx, img)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Shape(), "→", img.Shape, "→", thumbnail.Shape)
	// Output: 1001×750 grey 8-bit → 251×188 grey 8-bit → 100×75 grey 8-bit
}
