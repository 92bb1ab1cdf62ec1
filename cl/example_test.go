package cl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/clkit-go/clkit/cl"
)

func Example() {
	const source = `
		__kernel void scale(__global float *values, float by)
		{
			values[get_global_id(0)] *= by;
		}`

	run := func(ctx context.Context, values []float32) (err error) {
		dev, err := cl.Open(os.Getenv("CLKIT_DEVICE")) // "" is the best device
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, dev.Close()) }() // frees the buffer too

		q := dev.Queue()
		buffer, err := cl.Upload(ctx, q, values)
		if err != nil {
			return err
		}
		program, err := dev.Build(ctx, source)
		if err != nil {
			return err
		}
		if _, err := program.Launch(q, "scale", cl.Range1D(len(values)), buffer, float32(2)); err != nil {
			return err
		}
		return buffer.Download(ctx, q, values)
	}

	values := []float32{1, 2, 3}
	if err := run(context.Background(), values); err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	// Output: [2 4 6]
}

// A buffer can go back to its pool while its commands are still queued.
func ExampleGet() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	pool := cl.NewPool(dev)
	for range 100 {
		scratch, err := cl.Get[float32](ctx, pool, dev.Queue(), 1000)
		if err != nil {
			log.Fatal(err)
		}
		_, err = scratch.Fill(dev.Queue(), 0)
		if err = errors.Join(err, scratch.Close()); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("allocations:", dev.Stats().Allocations)
	if err := dev.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: allocations: 1
}

// Mapping lets the host work on a buffer in place.
func ExampleBuffer_Map() {
	ctx := context.Background()
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		log.Fatal(err)
	}
	buffer, err := cl.Upload(ctx, dev.Queue(), []int32{3, 1, 2})
	if err != nil {
		log.Fatal(err)
	}
	err = buffer.Map(ctx, dev.Queue(), cl.ReadOnly, func(values []int32) error {
		fmt.Println(values) // values must not be kept
		return nil
	})
	if err = errors.Join(err, dev.Close()); err != nil {
		log.Fatal(err)
	}
	// Output: [3 1 2]
}
