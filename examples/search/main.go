// Search finds the embeddings that are nearest to some queries, by the cosine of their angle.
//
//	go run ./examples/search
//
// In NumPy, its core would be:
//
//	unit = lambda v: v / np.sqrt((v*v).sum(1, keepdims=True))
//	scores = unit(queries) @ unit(embeddings).T
//	places = np.argsort(-scores)[:, :k]
//	best = np.take_along_axis(scores, places, 1)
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

func unit(v nd.Array[float32]) nd.Array[float32] { return v.Div(v.Square().Sum(1, nd.KeepDims).Sqrt()) }

func run(ctx context.Context, on *nd.Device, out io.Writer) error {
	rng := nd.NewRandom(on, 1)
	embeddings := nd.Normal[float32](rng, 10_000, 128)
	// Each query is one of the embeddings, with as much noise again.
	queries := embeddings.Take(0, nd.From(on, []int64{42, 7777})).Add(nd.Normal[float32](rng, 2, 128))

	scores, places := nd.Matmul(unit(queries), unit(embeddings).T()).TopK(3)
	if err := nd.Eval(ctx, scores, places); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%v\n%v\n", places, scores)
	return err
}
