// Package heightfile turns heightmaps into what game engines import: integer
// levels, raw files and meshes. It also draws them as shaded relief.
package heightfile

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Level is the type of a scaled height.
type Level interface{ uint8 | uint16 }

// Integer is the type of a height that is scaled or rounded.
type Integer interface {
	Level | int16 | int32 | uint32
}

// Scale maps low…high onto all the levels, rounding to nearest, and counts the
// heights that it had to clip. If low equals high, every level is 0, as is that of NaN.
func Scale[T Level](ctx context.Context, heights []float32, low, high float64) (levels []T, clipped int64, err error) {
	levels = make([]T, len(heights))
	var count atomic.Int64
	err = parallel.For(ctx, len(heights), 1<<16, func(from, to int) {
		var outside int64
		for i := from; i < to; i++ {
			height := float64(heights[i])
			if height < low || height > high {
				height, outside = min(max(height, low), high), outside+1
			}
			if high > low && !math.IsNaN(height) {
				levels[i] = T(math.Round((height - low) / (high - low) * float64(^T(0))))
			}
		}
		count.Add(outside)
	})
	return levels, count.Load(), err
}

// Round is [Scale] for heights that keep their unit.
func Round[T Integer](heights []float32) (rounded []T, clipped int64) {
	rounded = make([]T, len(heights))
	least, most := dtype.Of[T]().Range()
	for i, h := range heights {
		height := math.Round(float64(h))
		if h < float32(least) || h > float32(most) {
			clipped++
		}
		if !math.IsNaN(height) {
			rounded[i] = T(min(max(height, least), most))
		}
	}
	return rounded, clipped
}

// MarkGaps puts the mark where a height is NaN. Any other point that has that value moves to the next.
func MarkGaps[T Integer](stored []T, heights []float32, mark T) {
	next := mark + 1
	if next < mark {
		next = mark - 1
	}
	for i, h := range heights {
		if math.IsNaN(float64(h)) {
			stored[i] = mark
		} else if stored[i] == mark {
			stored[i] = next
		}
	}
}

// Range returns the lowest and the highest of the heights that are not NaN.
func Range(heights []float32) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, h := range heights {
		if height := float64(h); !math.IsNaN(height) {
			low, high = min(low, height), max(high, height)
		}
	}
	return low, high
}

// WriteRaw writes the levels in little-endian order, with no header.
func WriteRaw[T Level](ctx context.Context, w io.Writer, levels []T) error {
	for chunk := range slices.Chunk(levels, 1<<18) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := binary.Write(w, binary.LittleEndian, chunk); err != nil {
			return err
		}
	}
	return nil
}
