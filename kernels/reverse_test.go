package kernels_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

var reverseStreaming = mapTuned(cpuForm, "reverse.stream_bytes=0,reverse.block=128")

// reverseSourceOf is the definition: it returns the element of src that goes to dst[i].
func reverseSourceOf(i, n, chunk int, pairs bool) int {
	number, whole := i/chunk, n/chunk
	if pairs && number < whole && number^1 < whole {
		number ^= 1
	}
	return number*chunk + min(chunk, n-number*chunk) - 1 - i%chunk
}

func reverseCall[T cl.Element](chunk int, pairs bool) mapCall[T] {
	host, device := arrays.Reverse[T], kernels.Reverse[T]
	if pairs {
		host, device = arrays.ReversePairs[T], kernels.ReversePairs[T]
	}
	return mapCall[T]{
		func(ctx context.Context, dst, src []T) error { return host(ctx, dst, src, chunk) },
		func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...kernels.Option) (*cl.Event, error) {
			return device(ctx, q, dst, src, chunk, options...)
		},
	}
}

func reverseExpect[T cl.Element](t *testing.T, got, src []T, chunk int, pairs bool) {
	t.Helper()
	for i := range got {
		if from := reverseSourceOf(i, len(src), chunk, pairs); !bytes.Equal(bytesOf(got[i:i+1]), bytesOf(src[from:from+1])) {
			t.Fatalf("%d elements, chunk %d, pairs %t: dst[%d] is %v, but src[%d] is %v", len(src), chunk, pairs, i, got[i], from, src[from])
		}
	}
}

func reverseCheck[T cl.Element](t *testing.T, dev *cl.Device, lengths, chunks []int, forms ...form) {
	for _, f := range forms {
		t.Run(fmt.Sprintf("%s/%T", f.name, T(0)), func(t *testing.T) {
			for _, n := range lengths {
				values := noise[T](t, n)
				for _, chunk := range chunks {
					for _, pairs := range []bool{false, true} {
						reverseExpect(t, reverseCall[T](chunk, pairs).run(t, dev, f, values), values, chunk, pairs)
					}
				}
			}
		})
	}
}

func TestReverse(t *testing.T) {
	// A tile of the GPU schedule has 4064 elements of 4 bytes.
	dev, lengths := cltest.Device(t), []int{0, 1, 17, 4064, 8129, 12192, 40009}
	chunks := []int{1, 2, 7, 16, 48, 1009, 2700, 4063, 4064, 4065, 13001, math.MaxInt}
	reverseCheck[float32](t, dev, lengths, chunks, hostForm, gpuForm, cpuForm, reverseStreaming, naiveForm, localForm)
	reverseCheck[float32](t, dev, []int{200003}, []int{7, 70001, 200003}, hostForm, gpuForm, cpuForm)
	reverseCheck[uint8](t, dev, []int{70001}, chunks, gpuForm)
	if cltest.Full() {
		reverseCheck[uint8](t, dev, []int{70001}, chunks, cpuForm, reverseStreaming)
		reverseCheck[int16](t, dev, []int{40009}, chunks, gpuForm)
		reverseCheck[float64](t, dev, []int{40009}, chunks, gpuForm, reverseStreaming)
		reverseCheck[float32](t, dev, []int{8129}, chunks, mapGrouped(gpuForm, 7, 3), mapGrouped(reverseStreaming, 7, 3),
			mapTuned(gpuForm, "reverse.group=99999,reverse.packets=999"))
	}
}

func TestReverseBorrowedMemoryOffVectorBoundaries(t *testing.T) {
	values := noise[float32](t, 10000)
	for _, f := range []form{gpuForm, reverseStreaming} {
		reverseExpect(t, reverseCall[float32](32, false).runBorrowed(t, cltest.Device(t), f, values), values, 32, false)
	}
}

func TestReverseRefusesBadArguments(t *testing.T) {
	ctx, q := t.Context(), cltest.Device(t).Queue()
	a, b, short := cltest.Guarded[int8](t, q, 6), cltest.Guarded[int8](t, q, 6), cltest.Guarded[int8](t, q, 5)
	mapRefusal(t, "queue is nil")(kernels.Reverse(ctx, nil, b, a, 2))
	mapRefusal(t, "src is nil")(kernels.Reverse(ctx, q, b, nil, 2))
	mapRefusal(t, "dst has 5 elements, and should have 6")(kernels.Reverse(ctx, q, short, a, 2))
	mapRefusal(t, "overlaps")(kernels.Reverse(ctx, q, a, a, 2))
	mapRefusal(t, "a chunk of 0")(kernels.ReversePairs(ctx, q, b, a, 0))
}
