// Island makes and erodes terrain on a device, blurs it there, and saves it as a 16-bit
// heightmap. Only the finished picture crosses to the host.
//
//	go run ./examples/island island.png
package main

import (
	"context"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
	"github.com/clkit-go/clkit/terrain"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: island OUT.png")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string) error {
	land, err := island()
	if err != nil {
		return err
	}
	// Heights are floats of any size, and a PNG holds 0…1.
	smooth, err := pipeline.New(imageops.Gaussian(1), imageops.Normalize())
	if err != nil {
		return err
	}
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		return err
	}
	defer dev.Close() // and with it all the memory taken below

	heights, err := draw(ctx, dev, land)
	if err != nil {
		return err
	}
	img, err := filter(ctx, dev, smooth.WithDepth(imageops.Uint16), heights)
	if err != nil {
		return err
	}
	return imageio.Save(ctx, path, img)
}

// island is 513 × 513 points, with eroded ridges and a peak in the middle.
func island() (*terrain.Terrain, error) {
	return terrain.New(9, terrain.WithSeed(3), terrain.WithIsland(), terrain.WithRidges(),
		terrain.WithErosion(0.5), terrain.WithPinRadius(256, 256, 1.5, 120))
}

// draw queues the making of land, as a grey image on the device.
func draw(ctx context.Context, dev *cl.Device, land *terrain.Terrain) (*pipeline.DeviceImage, error) {
	width, height := land.Size()
	heights, err := cl.Alloc[float32](ctx, dev, width*height)
	if err != nil {
		return nil, err
	}
	defer heights.Close() // the image keeps the memory
	if _, err := land.Generate(ctx, dev.Queue(), heights); err != nil {
		return nil, err
	}
	return pipeline.FromBuffer(heights, width, height, 1)
}

// filter runs p on an image that is on the device, and downloads the result.
func filter(ctx context.Context, dev *cl.Device, p *pipeline.Pipeline, src *pipeline.DeviceImage) (*imageops.Image, error) {
	shape, err := p.Output(src.Shape())
	if err != nil {
		return nil, err
	}
	dst, err := pipeline.NewDeviceImage(ctx, dev, shape)
	if err != nil {
		return nil, err
	}
	defer dst.Close()
	runner, err := p.On(dev)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	if _, err := runner.Run(ctx, dev.Queue(), dst, src); err != nil {
		return nil, err
	}
	return dst.Download(ctx, dev.Queue())
}
