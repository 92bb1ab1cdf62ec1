// Standardize prints the standard scores of the numbers on its command line. It
// shows kernels of your own taking turns with the library's, on one buffer.
//
//	go run ./examples/standardize 2 4 4 4 5 5 7 9
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/kernels"
)

//go:embed standardize.cl
var source string

func main() {
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	values := make([]float32, len(args))
	for i, arg := range args {
		value, err := strconv.ParseFloat(arg, 32)
		if err != nil {
			return err
		}
		values[i] = float32(value)
	}

	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		return err
	}
	defer dev.Close()
	if err := standardize(ctx, dev, values); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%.2f\n", values)
	return err
}

// standardize gives values a mean of 0 and a standard deviation of 1. A queue
// runs its commands in order, so only the download has to wait.
func standardize(ctx context.Context, dev *cl.Device, values []float32) error {
	prog, err := dev.Build(ctx, source, cl.WithFileName("standardize.cl"))
	if err != nil {
		return err
	}
	q := dev.Queue()
	x, err := cl.Upload(ctx, q, values)
	if err != nil {
		return err
	}
	defer x.Close()
	total, err := cl.Alloc[float32](ctx, dev, 1)
	if err != nil {
		return err
	}
	defer total.Close()

	each := cl.Range1D(x.Len())
	if _, err := kernels.Sum(ctx, q, total, x); err != nil {
		return err
	}
	if _, err := prog.Launch(q, "subtract_mean", each, x, total); err != nil {
		return err
	}
	if _, err := kernels.Dot(ctx, q, total, x, x); err != nil {
		return err
	}
	if _, err := prog.Launch(q, "divide_by_deviation", each, x, total); err != nil {
		return err
	}
	return x.Download(ctx, q, values)
}
