package kernels_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleSort() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	values := []float32{2.5, float32(math.NaN()), -1, float32(math.Inf(1)), 0}
	b, err := cl.Upload(ctx, q, values)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.Sort(ctx, q, b, b); err != nil {
		log.Fatal(err)
	}
	if err := b.Download(ctx, q, values); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	// Output: [-1 0 2.5 +Inf NaN]
}

// With indices as the values, the result is the order of the keys. Equal keys
// keep theirs.
func ExampleSortPairs() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	q := dev.Queue()

	keys, err := cl.Upload(ctx, q, []int32{30, -10, 30, 20, -10})
	if err != nil {
		log.Fatal(err)
	}
	order := []uint32{0, 1, 2, 3, 4}
	indices, err := cl.Upload(ctx, q, order)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := kernels.SortPairs(ctx, q, keys, indices, keys, indices); err != nil {
		log.Fatal(err)
	}
	if err := indices.Download(ctx, q, order); err != nil {
		log.Fatal(err)
	}
	fmt.Println(order)
	// Output: [1 4 3 0 2]
}
