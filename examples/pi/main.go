// Pi estimates π from the share of random points in a square that lie within its circle.
// The points are drawn, tested and counted in one kernel, and never stored.
//
//	go run ./examples/pi
//
// In NumPy, its core would be:
//
//	x, y = rng.random(n), rng.random(n)
//	pi = 4 * np.count_nonzero(x*x + y*y < 1) / n
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/clkit-go/clkit/nd"
)

func main() {
	on, err := nd.Open(os.Getenv("CLKIT_DEVICE"))
	if err == nil {
		defer on.Close()
		err = run(context.Background(), on, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, on *nd.Device, out io.Writer) error {
	const n = 4_000_000
	rng := nd.NewRandom(on, 1)
	x, y := nd.Uniform[float32](rng, n), nd.Uniform[float32](rng, n)
	inside, err := x.Square().Add(y.Square()).Less(1).Count().Item(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "π is about %.4f\n", 4*float64(inside)/n)
	return err
}
