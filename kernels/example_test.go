package kernels_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleTranspose() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	src, err := cl.Upload(ctx, q, []float32{
		1, 2, 3,
		4, 5, 6,
	})
	if err != nil {
		log.Fatal(err)
	}
	dst, err := cl.Alloc[float32](ctx, dev, src.Len())
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Transpose(ctx, q, dst, src, 2, 3); err != nil {
		log.Fatal(err)
	}
	out := make([]float32, dst.Len())
	if err := dst.Download(ctx, q, out); err != nil { // waits for the transposition
		log.Fatal(err)
	}
	fmt.Println(out[0:2], out[2:4], out[4:6])
	// Output: [1 4] [2 5] [3 6]
}
