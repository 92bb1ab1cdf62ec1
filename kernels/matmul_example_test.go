package kernels_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleMatmul() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	a, err := cl.Upload(ctx, q, []float32{
		1, 2, 3,
		4, 5, 6,
	})
	if err != nil {
		log.Fatal(err)
	}
	b, err := cl.Upload(ctx, q, []float32{
		1, 0,
		0, 1,
		10, 100,
	})
	if err != nil {
		log.Fatal(err)
	}
	dst, err := cl.Alloc[float32](ctx, dev, 2*2)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Matmul(ctx, q, dst, a, b, 2, 3, 2); err != nil {
		log.Fatal(err)
	}
	out := make([]float32, dst.Len())
	if err := dst.Download(ctx, q, out); err != nil { // waits for the product
		log.Fatal(err)
	}
	fmt.Println(out[0:2], out[2:4])
	// Output: [31 302] [64 605]
}
