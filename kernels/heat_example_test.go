package kernels_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleHeat() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	rod := []float32{0, 0, 0, 16, 0, 0, 0}
	src, err := cl.Upload(ctx, q, rod)
	if err != nil {
		log.Fatal(err)
	}
	dst, err := cl.Alloc[float32](ctx, dev, len(rod))
	if err != nil {
		log.Fatal(err)
	}
	const steps, alpha = 2, 0.25
	if _, err := kernels.Heat(ctx, q, dst, src, steps, alpha, kernels.BorderClamp); err != nil {
		log.Fatal(err)
	}
	if err := dst.Download(ctx, q, rod); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rod)
	// Output: [0 1 4 6 4 1 0]
}
