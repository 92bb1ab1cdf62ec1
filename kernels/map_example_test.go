package kernels_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

func ExampleMap() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close() // frees the buffers too
	q := dev.Queue()

	values := []float32{-3, 1, -2, 5}
	a, err := cl.Upload(ctx, q, values)
	if err != nil {
		log.Fatal(err)
	}
	// In place: scale what is positive, and put the index in place of the rest.
	if _, err := kernels.Map(ctx, q, a, "a > 0 ? k0 * a : i", []*cl.Buffer[float32]{a}, []float32{10}); err != nil {
		log.Fatal(err)
	}
	if err := a.Download(ctx, q, values); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	// Output: [0 10 2 50]
}
