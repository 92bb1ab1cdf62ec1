package kernels_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// sortAwkward returns noise in which half of the keys are zeros, extremes,
// infinities and NaNs of both signs, or the like as integers.
func sortAwkward[K kernels.Number](t *testing.T, n int) []K {
	var special []K
	for _, top := range [][2]byte{{0, 0}, {0x80, 0}, {0x7f, 0x80}, {0xff, 0x80}, {0x7f, 0xf0}, {0xff, 0xf0}, {0x7f, 0xff}, {0xff, 0xff}} {
		for _, rest := range [][2]byte{{0, 0}, {0, 1}, {0xff, 0xff}} {
			key := make([]K, 1)
			b := bytesOf(key)
			copy(b, bytes.Repeat(rest[:1], len(b)))
			b[0], b[max(len(b)-2, 0)], b[len(b)-1] = rest[1], top[1], top[0]
			special = append(special, key[0])
		}
	}
	keys := noise[K](t, n)
	for i, choice := range noise[uint8](t, n+1)[1:] {
		if choice < 128 {
			keys[i] = special[int(choice)%len(special)]
		}
	}
	return keys
}

func sortInputs[K kernels.Number](t *testing.T, sizes ...int) (inputs [][]K) {
	for _, n := range sizes {
		inputs = append(inputs, sortAwkward[K](t, n))
	}
	return inputs
}

// sortPermutation is the definition, by a sort that compares.
func sortPermutation[K kernels.Number](keys []K) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	less := func(a, b K) bool { return a < b || math.IsNaN(float64(b)) && !math.IsNaN(float64(a)) }
	slices.SortFunc(order, func(i, j int) int {
		switch {
		case less(keys[i], keys[j]):
			return -1
		case less(keys[j], keys[i]):
			return 1
		}
		return i - j
	})
	return order
}

// sortColumn is the keys or the values of one call.
type sortColumn[T cl.Element] struct {
	input    []T
	dst, src *cl.Buffer[T]
}

func sortUpload[T cl.Element](t *testing.T, q *cl.Queue, input []T, inPlace bool) sortColumn[T] {
	src := cltest.Guarded[T](t, q, len(input))
	must(t, src.Write(t.Context(), q, input))
	if inPlace {
		return sortColumn[T]{input, src, src}
	}
	return sortColumn[T]{input, cltest.Guarded[T](t, q, len(input)), src}
}

// expect compares bit for bit, and checks that the source is unchanged.
func (c sortColumn[T]) expect(t *testing.T, q *cl.Queue, name string, order []int) {
	t.Helper()
	got := make([]T, len(order))
	must(t, c.dst.Download(t.Context(), q, got))
	for i, from := range order {
		if a, b := bytesOf(got[i:i+1]), bytesOf(c.input[from:from+1]); !bytes.Equal(a, b) {
			t.Fatalf("%s %d of %d is %v (%x), and should be %v (%x) from %d", name, i, len(order), got[i], a, c.input[from], b, from)
		}
	}
	must(t, c.src.Download(t.Context(), q, got))
	if c.src != c.dst && !bytes.Equal(bytesOf(got), bytesOf(c.input)) {
		t.Fatalf("sorting %d elements changed a source %s", len(order), name)
	}
}

// sortCheck sorts each input, every second one in place.
func sortCheck[K kernels.Number](t *testing.T, dev *cl.Device, f form, inputs [][]K) {
	t.Run(fmt.Sprintf("%s/%T", f.name, K(0)), func(t *testing.T) {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		for i, input := range inputs {
			keys := sortUpload(t, q, input, i%2 == 1)
			_, err := kernels.Sort(ctx, q, keys.dst, keys.src, f.options...)
			sortMust[K](t, dev, err)
			keys.expect(t, q, "key", sortPermutation(input))
		}
	})
}

// sortCheckPairs goes through the four ways to work in place or not.
func sortCheckPairs[K kernels.Number, V cl.Element](t *testing.T, dev *cl.Device, f form, sizes ...int) {
	t.Run(fmt.Sprintf("%s/%T,%T", f.name, K(0), V(0)), func(t *testing.T) {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		for i, input := range sortInputs[K](t, sizes...) {
			keys, values := sortUpload(t, q, input, i&1 != 0), sortUpload(t, q, noise[V](t, len(input)+2)[2:], i&2 != 0)
			_, err := kernels.SortPairs(ctx, q, keys.dst, values.dst, keys.src, values.src, f.options...)
			sortMust[K](t, dev, err)
			order := sortPermutation(input)
			keys.expect(t, q, "key", order)
			values.expect(t, q, "value", order)
		}
	})
}

func sortMust[K kernels.Number](t *testing.T, dev *cl.Device, err error) {
	t.Helper()
	if dtype.Of[K]() == dtype.Float64 && !dev.Info().Float64 && errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(t, err)
}

func TestSortSizesAndPatterns(t *testing.T) {
	inputs := sortInputs[float32](t, 0, 0, 1, 1, 2, 31, 32, 33, 767, 768, 769, 4095, 4096, 4097, 6143, 6144, 6145, 12288, 100003)
	for _, pattern := range []func(i int) float32{
		func(int) float32 { return 7 },
		func(i int) float32 { return float32(i) },
		func(i int) float32 { return float32(-i) },
		func(i int) float32 { return float32(i%3 - 1) },
		func(i int) float32 { return math.Float32frombits(^uint32(i)) }, // NaNs alone
	} {
		keys := make([]float32, 20011)
		for i := range keys {
			keys[i] = pattern(i)
		}
		inputs = append(inputs, keys)
	}
	for _, f := range []form{gpuForm, cpuForm, {name: "batches", settings: "schedule=gpu,sort.batch=3"}} {
		sortCheck(t, cltest.Device(t), f, inputs)
	}
}

func TestSortTypes(t *testing.T) {
	dev, sizes := cltest.Device(t), []int{30011, 4097, 12288, 1}
	forms := []form{cpuForm}
	if cltest.Full() {
		forms = append(forms, gpuForm)
	}
	for _, f := range forms {
		sortCheck(t, dev, f, sortInputs[uint32](t, sizes...))
		sortCheckPairs[uint8, int64](t, dev, f, sizes...)
		sortCheckPairs[int32, float32](t, dev, f, sizes...)
		sortCheckPairs[int64, uint8](t, dev, f, sizes...)
		sortCheckPairs[float64, int16](t, dev, f, sizes...)
	}
}

func TestSortGroupsAndSettings(t *testing.T) {
	if !cltest.Full() {
		t.Skip("builds many programs: set CLKIT_TEST_FULL=1")
	}
	for _, f := range []form{
		{name: "portable", settings: "schedule=gpu,sort.ptx=0"},
		{name: "one item", settings: "schedule=gpu,sort.group=0,sort.rows=3,sort.batch=99"},
		{name: "too large", settings: "schedule=gpu,sort.group=1000,sort.rows=9999"},
		{name: "gpu 96", settings: "schedule=gpu,sort.rows=5", options: []kernels.Option{kernels.WithGroup(96, 1)}},
		{name: "cpu 7", settings: "schedule=cpu,sort.line_bytes=0,sort.stretches=9999", options: []kernels.Option{kernels.WithGroup(7, 1)}},
	} {
		sortCheck(t, cltest.Device(t), f, sortInputs[float32](t, 70001, 480))
	}
}

// A copy of the private arrays for each work-item would overflow the stack of a driver's thread.
func TestSortInTheLargestGroup(t *testing.T) {
	dev := cltest.Device(t)
	info := dev.Info()
	if info.Kind != cl.CPU {
		t.Skip("only a CPU keeps private memory on a stack")
	}
	width := min(info.MaxGroupSize, info.MaxGroupShape[0])
	f := form{name: "widest", settings: cpuForm.settings, options: []kernels.Option{kernels.WithGroup(width, 1)}}
	keys, values := cltest.Guarded[uint8](t, dev.Queue(), 1), cltest.Guarded[uint32](t, dev.Queue(), 1)
	_, err := kernels.SortPairs(schedule.With(t.Context(), f.settings), dev.Queue(), keys, values, keys, values, f.options...)
	if refusal, refused := errors.AsType[*launch.Refusal](err); refused && refusal.Items > 0 {
		t.Skipf("the kernels allow groups of %d, and the device of %d", refusal.Items, width)
	}
	must(t, err)
	sortCheckPairs[uint8, uint32](t, dev, f, 9001)
}

func TestSortUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		// Keys of one byte take one pass, which leaves time for larger work-groups.
		teams := form{name: "two teams", settings: "schedule=gpu,sort.group=64,sort.rows=3,sort.batch=2"}
		sortCheckPairs[uint8, uint32](t, dev, teams, 601)
		sortCheckPairs[uint8, uint32](t, dev, cpuForm, 4201)
		few := form{name: "three items", settings: "schedule=gpu,sort.rows=9,sort.batch=2", options: []kernels.Option{kernels.WithGroup(3, 1)}}
		sortCheck(t, dev, few, sortInputs[int32](t, 191))
		one := form{name: "one item", settings: "schedule=gpu,sort.group=1,sort.rows=32"}
		sortCheckPairs[float64, uint8](t, dev, one, 41)
	})
}

// With millions of keys all of a GPU is busy, and a race between work-items has
// its chance to show.
func TestSortManyKeys(t *testing.T) {
	if !cltest.Full() {
		t.Skip("takes seconds: set CLKIT_TEST_FULL=1")
	}
	const n = 1<<25 + 12345
	ctx, q := t.Context(), cltest.Device(t).Queue()
	keys := sortUpload(t, q, sortAwkward[float32](t, n), false)
	got, want := make([]float32, n), make([]float32, n)
	must(t, arrays.Sort(ctx, want, keys.input))
	_, err := kernels.Sort(ctx, q, keys.dst, keys.src)
	must(t, err)
	must(t, keys.dst.Download(ctx, q, got))
	if !bytes.Equal(bytesOf(got), bytesOf(want)) {
		t.Errorf("the bits differ from the Go form's; as numbers: %v", arrays.Equal(got, want))
	}
}

func TestSortMoreThan2To32Elements(t *testing.T) {
	if !cltest.Full() {
		t.Skip("needs 9 GB on the device: set CLKIT_TEST_FULL=1")
	}
	// A block of noise goes at each end and zeros between, so that one digit's count
	// passes 2³² as well as the places do.
	const block, n = 1<<24 + 1, 1<<32 + 1<<26 + 7
	dev := cltest.Device(t)
	ctx, q := t.Context(), dev.Queue()
	if info := dev.Info(); info.MaxBuffer < n+1<<20 || info.GlobalMemory < 3*n {
		t.Skipf("the device has %d bytes, and %d in one buffer", info.GlobalMemory, info.MaxBuffer)
	}
	src, dst, ends := cltest.Guarded[uint8](t, q, n), cltest.Guarded[uint8](t, q, n), noise[uint8](t, 2*block)
	_, err := src.Fill(q, 0)
	must(t, err)
	must(t, errors.Join(src.WriteAt(ctx, q, 0, ends[:block]), src.WriteAt(ctx, q, n-block, ends[block:])))
	_, err = kernels.Sort(ctx, q, dst, src)
	must(t, err)

	must(t, arrays.Sort(ctx, ends, ends))
	got := make([]uint8, len(ends))
	must(t, dst.DownloadAt(ctx, q, n-len(ends), got))
	must(t, arrays.Equal(got, ends))
	for from := 0; from < n-len(ends); from += len(got) {
		part := got[:min(len(got), n-len(ends)-from)]
		must(t, dst.DownloadAt(ctx, q, from, part))
		if bytes.Count(part, []byte{0}) != len(part) {
			t.Fatalf("the %d elements from %d on are not all 0", len(part), from)
		}
	}
}

func TestSortRefusesBadArguments(t *testing.T) {
	dev := cltest.Device(t)
	cltest.NeedGroup(t, dev, 33)
	ctx, q := schedule.Force(t.Context(), schedule.GPU), dev.Queue()
	alloc := func(n int) *cl.Buffer[int32] { return cltest.Guarded[int32](t, q, n) }
	a, b, c, d, short, whole := alloc(2048), alloc(2048), alloc(2048), alloc(2048), alloc(5), alloc(3072)
	front, err := whole.Slice(0, 2048)
	must(t, err)
	defer front.Close()
	back, err := whole.Slice(1024, 2048)
	must(t, err)
	defer back.Close()

	builds := dev.Stats().Builds
	failure := func(_ *cl.Event, err error) error { return err }
	for _, c := range []struct {
		want string
		err  error
	}{
		{"queue is nil", failure(kernels.Sort(ctx, nil, a, b))},
		{"src is nil", failure(kernels.Sort(ctx, q, a, nil))},
		{"dst is nil", failure(kernels.Sort(ctx, q, nil, a))},
		{"dst has 5 elements, and should have 2048", failure(kernels.Sort(ctx, q, short, a))},
		{"overlaps", failure(kernels.Sort(ctx, q, front, back))},
		{"no naive variant", failure(kernels.Sort(ctx, q, a, b, kernels.WithVariant(kernels.Naive)))},
		{"single row", failure(kernels.Sort(ctx, q, a, b, kernels.WithGroup(8, 2)))},
		{"multiple", failure(kernels.Sort(ctx, q, a, b, kernels.WithGroup(33, 1)))},
		{"values is nil", failure(kernels.SortPairs(ctx, q, a, b, c, nil))},
		{"values has 5 elements", failure(kernels.SortPairs(ctx, q, a, b, c, short))},
		{"dstValues has 5 elements", failure(kernels.SortPairs(ctx, q, a, short, c, d))},
		{"overlaps", failure(kernels.SortPairs(ctx, q, a, front, c, back))},
		{"keys and values overlap", failure(kernels.SortPairs(ctx, q, a, a, c, d))},
		{"keys and values overlap", failure(kernels.SortPairs(ctx, q, a, b, c, a))},
		{"keys and values overlap", failure(kernels.SortPairs(ctx, q, a, b, b, d))},
	} {
		if !errors.Is(c.err, cl.ErrArgument) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want ErrArgument with %q", c.err, c.want)
		}
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := kernels.Sort(cancelled, q, a, b); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: got %v", err)
	}
	if dev.Stats().Builds != builds {
		t.Error("a refused call built a program")
	}
}
