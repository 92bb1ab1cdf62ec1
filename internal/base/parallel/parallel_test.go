package parallel_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

func TestForCoversEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 1000} {
		for _, grain := range []int{0, 1, 7, 5000} {
			visits := make([]atomic.Int32, n)
			err := parallel.For(t.Context(), n, grain, func(from, to int) {
				if from >= to || to-from > max(grain, 1) {
					t.Errorf("the piece %d…%d with a grain of %d", from, to, grain)
				}
				for i := from; i < to; i++ {
					visits[i].Add(1)
				}
			})
			for i := range visits {
				if err != nil || visits[i].Load() != 1 {
					t.Fatalf("%d by %d: %d visits to %d, and %v", n, grain, visits[i].Load(), i, err)
				}
			}
		}
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pieces atomic.Int32
	err := parallel.For(ctx, 1<<20, 1, func(int, int) {
		pieces.Add(1)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || int(pieces.Load()) > runtime.GOMAXPROCS(0) {
		t.Errorf("got %v after %d pieces", err, pieces.Load())
	}
}
