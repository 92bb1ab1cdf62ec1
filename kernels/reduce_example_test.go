package kernels_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleDot() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	v, err := cl.Upload(ctx, q, []float32{3, 4, 12})
	if err != nil {
		log.Fatal(err)
	}
	result, err := cl.Alloc[float32](ctx, dev, 1)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Dot(ctx, q, result, v, v); err != nil {
		log.Fatal(err)
	}
	out := make([]float32, 1)
	if err := result.Download(ctx, q, out); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out[0])
	// Output: 169
}

func ExampleScan() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	q := dev.Queue()

	values := []float32{1, 2, 3, 4}
	v, err := cl.Upload(ctx, q, values)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Scan(ctx, q, v, v); err != nil { // in place
		log.Fatal(err)
	}
	if err := v.Download(ctx, q, values); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	// Output: [1 3 6 10]
}

func ExampleHistogram() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	q := dev.Queue()

	src, err := cl.Upload(ctx, q, []float32{-1, 0, 0.5, 1, 2, 2.5, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	counts, err := cl.Alloc[int64](ctx, dev, 3) // the bins are [0, 1), [1, 2) and [2, 3]
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Histogram(ctx, q, counts, src, 0, 3); err != nil {
		log.Fatal(err)
	}
	out := make([]int64, counts.Len())
	if err := counts.Download(ctx, q, out); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out)
	// Output: [2 1 3]
}
