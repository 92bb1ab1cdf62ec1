package terrain_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/pipeline"
	"github.com/clkit-go/clkit/terrain"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	land, err := terrain.New(10, terrain.WithSeed(7), terrain.WithPin(301, 200, 1.5))
	check(err)
	width, height := land.Size()
	heights := make([]float32, width*height)
	check(land.GenerateOnHost(context.Background(), heights))
	fmt.Println(width, height, heights[200*width+301])
	// Output: 1025 1025 1.5
}

// The map stays on the device, where a pipeline finds its slopes.
func ExampleTerrain_Generate() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	check(err)
	defer dev.Close()
	q := dev.Queue()

	land, err := terrain.New(8, terrain.WithSeed(7))
	check(err)
	width, height := land.Size()
	heights, err := cl.Alloc[float32](ctx, dev, width*height)
	check(err)
	_, err = land.Generate(ctx, q, heights)
	check(err)

	src, err := pipeline.FromBuffer(heights, width, height, 1)
	check(err)
	dst, err := pipeline.NewDeviceImage(ctx, dev, src.Shape())
	check(err)
	p, err := pipeline.Parse("sobel")
	check(err)
	run, err := p.On(dev)
	check(err)
	defer run.Close()
	_, err = run.Run(ctx, q, dst, src)
	check(err)
	slopes, err := dst.Download(ctx, q)
	check(err)
	fmt.Println(slopes.Shape)
	// Output: 257×257 grey float
}

func ExampleAlgorithm_String() {
	fmt.Println(terrain.DiamondSquare, terrain.TriangleEdge, terrain.Algorithm(2))
	// Output: diamond-square triangle-edge Algorithm(2)
}
