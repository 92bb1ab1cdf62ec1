// Kmeans finds the centres of three clouds of points, by Lloyd's method.
//
//	go run ./examples/kmeans
//
// In NumPy, its core would be:
//
//	for _ in range(steps):
//	    labels = ((points[:, None] - centres)**2).sum(2).argmin(1)
//	    sums = np.zeros_like(centres); np.add.at(sums, labels, points)
//	    counts = np.bincount(labels, minlength=len(centres))[:, None]
//	    centres = np.where(counts > 0, sums / counts, centres)
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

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

// kmeans moves each centre to the mean of the points that are nearest to it, again and again.
// The differences of all points from all centres fuse with their sum, and are never stored.
func kmeans(on *nd.Device, points, centres nd.Array[float32], steps int) nd.Array[float32] {
	k := centres.Shape()[0]
	for range steps {
		labels := points.NewAxis(1).Sub(centres).Square().Sum(2).ArgMin(1)
		sums := nd.Zeros[float32](on, centres.Shape()...).ScatterAdd(0, labels, points)
		counts := nd.Zeros[float32](on, k, 1).ScatterAdd(0, labels, 1)
		centres = nd.Where(counts.Greater(0), sums.Div(counts), centres)
	}
	return centres
}

func run(ctx context.Context, on *nd.Device, out io.Writer) error {
	clouds := nd.From(on, []float32{-4, 1, 2, 6, 5, -3}, 3, 2)
	points := nd.Normal[float32](nd.NewRandom(on, 1), 10_000, 3, 2).Add(clouds).Reshape(-1, 2)
	centres, err := kmeans(on, points, points.Slice(0, 0, 3), 10).Values(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%.1f\n", slices.Collect(slices.Chunk(centres, 2)))
	return err
}
