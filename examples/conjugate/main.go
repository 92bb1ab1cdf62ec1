// Conjugate solves a symmetric positive definite system, a·x = b, by conjugate gradients.
//
//	go run ./examples/conjugate
//
// In NumPy, its core would be:
//
//	x, r, p, rr = np.zeros_like(b), b, b, b @ b
//	for _ in range(steps):
//	    if rr <= 1e-12 * (b @ b): break
//	    ap = a @ p
//	    step = rr / (p @ ap)
//	    x, r = x + step*p, r - step*ap
//	    rr, old = r @ r, rr
//	    p = r + (rr/old) * p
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

// solve reads one bool a step from the device. All the other numbers stay there.
func solve(ctx context.Context, a, b nd.Array[float32], steps int) (nd.Array[float32], error) {
	x, r, p, rr := b.Mul(0), b, b, b.Square().Sum()
	enough := rr.Mul(1e-12)
	for range steps {
		if done, err := rr.LessEqual(enough).Item(ctx); done || err != nil {
			return x, err
		}
		ap := nd.Matmul(a, p)
		step, old := rr.Div(p.Mul(ap).Sum()), rr
		x, r = x.Add(p.Mul(step)), r.Sub(ap.Mul(step))
		rr = r.Square().Sum()
		p = r.Add(p.Mul(rr.Div(old)))
	}
	return x, fmt.Errorf("no solution within %d steps", steps)
}

func run(ctx context.Context, on *nd.Device, out io.Writer) error {
	const n = 256
	rng := nd.NewRandom(on, 1)
	m, truth := nd.Normal[float32](rng, n, n), nd.Normal[float32](rng, n)
	a := nd.Matmul(m.T(), m).Div(n).Add(nd.Eye[float32](on, n))
	x, err := solve(ctx, a, nd.Matmul(a, truth), n)
	if err != nil {
		return err
	}
	worst, err := x.Sub(truth).Abs().Max().Item(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d unknowns, each within %.1e\n", n, worst)
	return err
}
