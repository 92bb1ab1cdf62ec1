// Package parallel spreads a loop over the processor's cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body on pieces [from, to) that cover 0…n once, each at most grain
// long, from as many goroutines as there are cores. Once ctx is cancelled it
// starts no more pieces, and returns the context's error.
func For(ctx context.Context, n, grain int, body func(from, to int)) error {
	grain = max(grain, 1)
	var next atomic.Int64
	work := func() {
		for ctx.Err() == nil {
			from := int(next.Add(int64(grain))) - grain
			if from >= n {
				return
			}
			body(from, min(from+grain, n))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+grain-1)/grain) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	return ctx.Err()
}
