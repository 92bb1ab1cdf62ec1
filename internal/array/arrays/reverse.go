package arrays

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Reverse turns each chunk of src round, a short last one within itself.
// chunk is at least 1, and dst does not overlap src.
func Reverse[T any](ctx context.Context, dst, src []T, chunk int) error {
	chunk = min(chunk, len(src))
	return parallel.For(ctx, len(src), 1<<16, func(from, to int) {
		for start := from - from%chunk; start < to; start += chunk {
			end := min(start+chunk, len(src))
			for i := max(start, from); i < min(end, to); i++ {
				dst[i] = src[start+end-1-i]
			}
		}
	})
}

// ReversePairs is [Reverse], and also exchanges neighbouring whole chunks. A
// chunk with no whole partner stays in its place.
func ReversePairs[T any](ctx context.Context, dst, src []T, chunk int) error {
	// To exchange two chunks and turn each round is to turn them round as one.
	paired := len(src) / chunk / 2 * 2 * chunk
	if err := Reverse(ctx, dst[:paired], src[:paired], 2*min(chunk, paired)); err != nil {
		return err
	}
	return Reverse(ctx, dst[paired:], src[paired:], chunk)
}
