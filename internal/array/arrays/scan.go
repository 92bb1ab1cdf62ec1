package arrays

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Scan sets dst[i] = src[0] + … + src[i]. Integers wrap. dst may be src.
func Scan[T Number](ctx context.Context, dst, src []T) error {
	if dtype.Of[T]().IsFloat() {
		return scanFloats(ctx, dst, src)
	}
	starts, err := reducePieces(ctx, len(src), func(from, to int) T { return T(plainSum[int64](src, nil, from, to)) })
	if err != nil {
		return err
	}
	var before T
	for i, total := range starts {
		starts[i], before = before, before+total
	}
	return parallel.For(ctx, len(src), reducePiece, func(from, to int) {
		sum := starts[from/reducePiece]
		for i := from; i < to; i++ {
			sum += src[i]
			dst[i] = sum
		}
	})
}

func scanFloats[T Number](ctx context.Context, dst, src []T) error {
	starts, err := reducePieces(ctx, len(src), func(from, to int) float64 { return floatSum(src, nil, from, to) })
	if err != nil {
		return err
	}
	var before runningSum
	for i, total := range starts {
		starts[i], before = before.value(), before.plus(total)
	}
	return parallel.For(ctx, len(src), reducePiece, func(from, to int) {
		before := runningSum{plain: starts[from/reducePiece]}
		for ; from < to; from += reduceBlock {
			start, inBlock := before.value(), 0.0
			for i := from; i < min(from+reduceBlock, to); i++ {
				inBlock += float64(src[i])
				dst[i] = T(start + inBlock)
			}
			before = before.plus(inBlock)
		}
	})
}
