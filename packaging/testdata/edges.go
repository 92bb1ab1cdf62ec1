// Edges does the main job through the library. scripts/check-install builds it in a
// module of its own, as a user's program would be.
//
//	edges IN OUT
package main

import (
	"context"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/pipeline"
)

func main() {
	ctx := context.Background()
	dev := must(cl.Open(os.Getenv("CLKIT_DEVICE")))
	defer dev.Close()
	runner := must(must(pipeline.Parse("gauss,sobel,lum")).On(dev))
	defer runner.Close()

	edges := must(runner.Apply(ctx, must(imageio.Load(ctx, os.Args[1]))))
	if err := imageio.Save(ctx, os.Args[2], edges); err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
