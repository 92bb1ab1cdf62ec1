package kernels_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// A form is one way to transpose.
type form struct {
	name     string
	host     bool
	settings schedule.Settings
	options  []kernels.Option
}

var (
	hostForm  = form{name: "host", host: true}
	gpuForm   = form{name: "gpu", settings: "schedule=gpu"}
	cpuForm   = form{name: "cpu", settings: "schedule=cpu"}
	naiveForm = form{name: "naive", options: []kernels.Option{kernels.WithVariant(kernels.Naive)}}
	localForm = form{name: "local", options: []kernels.Option{kernels.WithVariant(kernels.Local)}}
	allForms  = []form{hostForm, gpuForm, cpuForm, naiveForm, localForm}
)

type shape struct{ rows, cols int }

func allPairs(sides ...int) (shapes []shape) {
	for _, rows := range sides {
		for _, cols := range sides {
			shapes = append(shapes, shape{rows, cols})
		}
	}
	return shapes
}

// oddShapes need the most general tiles at every element size, so one program serves them all.
var oddShapes = allPairs(9, 127, 129, 421)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bytesOf[T cl.Element](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// noise has every bit pattern, NaNs among them.
func noise[T cl.Element](t *testing.T, n int) []T {
	values := make([]T, n)
	must(t, arrays.RandomBytes(t.Context(), bytesOf(values), uint64(n)))
	return values
}

// expectTransposed compares with the definition, bit for bit.
func expectTransposed[T cl.Element](t *testing.T, got, src []T, s shape) {
	t.Helper()
	for r := range s.rows {
		for c := range s.cols {
			if a, b := got[c*s.rows+r:][:1], src[r*s.cols+c:][:1]; !bytes.Equal(bytesOf(a), bytesOf(b)) {
				t.Fatalf("%d × %d: src[%d][%d] is %v, but dst[%d][%d] is %v", s.rows, s.cols, r, c, b[0], c, r, a[0])
			}
		}
	}
}

func check[T cl.Element](t *testing.T, dev *cl.Device, f form, shapes []shape) {
	t.Run(fmt.Sprintf("%s/%T", f.name, T(0)), func(t *testing.T) {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		for _, s := range shapes {
			values := noise[T](t, s.rows*s.cols)
			got := make([]T, len(values))
			if f.host {
				must(t, arrays.Transpose(ctx, got, values, s.rows, s.cols))
			} else {
				// src has no guard bands, so that Oclgrind sees even a stray read.
				src, err := cl.Upload(ctx, q, values)
				must(t, err)
				t.Cleanup(func() { must(t, src.Close()) })
				dst := cltest.Guarded[T](t, q, len(values))
				event, err := kernels.Transpose(ctx, q, dst, src, s.rows, s.cols, f.options...)
				must(t, err)
				must(t, event.Wait(ctx))
				must(t, dst.Download(ctx, q, got))
			}
			expectTransposed(t, got, values, s)
		}
	})
}

func TestTransposeAroundTileEdges(t *testing.T) {
	shapes := append(allPairs(0, 1, 8, 15, 16, 17, 31, 32, 33, 57, 58, 63, 64, 65, 68, 128, 131, 200, 257),
		shape{3, 1009}, shape{1009, 3}, shape{1291, 211}, shape{1280, 192})
	for _, f := range allForms {
		check[float32](t, cltest.Device(t), f, shapes)
	}
}

func TestTransposeElementSizes(t *testing.T) {
	forms, shapes := []form{hostForm, gpuForm, cpuForm}, oddShapes
	if cltest.Full() {
		forms, shapes = allForms, allPairs(9, 127, 129, 256, 421)
	}
	for _, f := range forms {
		check[uint8](t, cltest.Device(t), f, shapes)
		check[int16](t, cltest.Device(t), f, shapes)
		check[float64](t, cltest.Device(t), f, shapes)
	}
}

// unusualForms have work-groups that divide nothing, and tiles at their limits.
func unusualForms() []form {
	odd := kernels.WithGroup(7, 3)
	return []form{
		{name: "naive 7x3", options: append([]kernels.Option{odd}, naiveForm.options...)},
		{name: "local 7x3", options: append([]kernels.Option{odd}, localForm.options...)},
		{name: "cpu 7x3", settings: "schedule=cpu,transpose.block_rows=0", options: []kernels.Option{odd}},
		{name: "gpu 7x3", settings: "schedule=gpu", options: []kernels.Option{odd}},
		{name: "bands", settings: "schedule=gpu,transpose.rows=16,transpose.cols=16,transpose.band=4"},
		{name: "smallest tiles", settings: "schedule=gpu,transpose.rows=0,transpose.cols=0"},
		{name: "too large", settings: "schedule=gpu,transpose.rows=9999,transpose.cols=9999,transpose.group=99999"},
		{name: "no vectors", settings: "schedule=gpu,transpose.vector_bytes=4,transpose.sector_bytes=128"},
	}
}

func TestTransposeGroupsAndSettings(t *testing.T) {
	cltest.NeedGroup(t, cltest.Device(t), 7*3)
	for _, f := range unusualForms() {
		check[float32](t, cltest.Device(t), f, oddShapes)
	}
}

func TestTransposeUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		for _, f := range allForms[1:] {
			check[float32](t, dev, f, []shape{{64, 64}, {72, 67}, {131, 68}, {133, 69}, {9, 9}, {3, 90}})
		}
		for _, f := range unusualForms() {
			check[float32](t, dev, f, []shape{{131, 67}})
		}
		check[uint8](t, dev, gpuForm, []shape{{259, 131}})
		check[float64](t, dev, gpuForm, []shape{{131, 35}})
	})
}

func TestTransposeBorrowedMemoryOffVectorBoundaries(t *testing.T) {
	dev, s := cltest.Device(t), shape{192, 128}
	for _, f := range []form{gpuForm, cpuForm} {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		values, got := noise[float32](t, s.rows*s.cols+1)[1:], make([]float32, s.rows*s.cols+1)[1:]
		src, err := cl.Borrow(dev, values)
		must(t, err)
		dst, err := cl.Borrow(dev, got)
		must(t, err)
		_, err = kernels.Transpose(ctx, q, dst, src, s.rows, s.cols)
		must(t, err)
		must(t, errors.Join(dst.Sync(ctx, q), dst.Close(), src.Close()))
		expectTransposed(t, got, values, s)
	}
}

func TestTransposeMoreThan2To31Elements(t *testing.T) {
	if !cltest.Full() {
		t.Skip("needs 4 GB on the device and 6 GB on the host: set CLKIT_TEST_FULL=1")
	}
	dev, s := cltest.Device(t), shape{46349, 46351}
	ctx, q, n := t.Context(), dev.Queue(), s.rows*s.cols
	if limit := dev.Info().MaxBuffer; limit < int64(n) {
		t.Skipf("the device's largest buffer is %d bytes", limit)
	}
	values, want, got := noise[uint8](t, n), make([]uint8, n), make([]uint8, n)
	must(t, arrays.Transpose(ctx, want, values, s.rows, s.cols))
	for r := range s.rows {
		if c := s.cols - 1; want[c*s.rows+r] != values[r*s.cols+c] {
			t.Fatalf("the Go form is wrong at row %d of the last column", r)
		}
	}
	src, err := cl.Upload(ctx, q, values)
	must(t, err)
	defer src.Close()
	dst := cltest.Guarded[uint8](t, q, n)
	for _, f := range allForms[1:] {
		_, err = dst.Fill(q, 0xa5)
		must(t, err)
		_, err = kernels.Transpose(schedule.With(ctx, f.settings), q, dst, src, s.rows, s.cols, f.options...)
		must(t, err)
		must(t, dst.Download(ctx, q, got))
		if !bytes.Equal(got, want) {
			t.Errorf("%s differs from the Go form", f.name)
		}
	}
}

func TestTransposeRefusesBadArguments(t *testing.T) {
	dev := cltest.Device(t)
	ctx, q := t.Context(), dev.Queue()
	alloc := func(dev *cl.Device, n int) *cl.Buffer[int32] {
		b, err := cl.Alloc[int32](ctx, dev, n)
		must(t, err)
		t.Cleanup(func() { _ = b.Close() })
		return b
	}
	other, err := cl.Open(fmt.Sprint(dev.Info().Index))
	must(t, err)
	t.Cleanup(func() { must(t, other.Close()) })
	a, b, empty, whole := alloc(dev, 6), alloc(dev, 6), alloc(dev, 0), alloc(dev, 6)
	part, err := whole.Slice(0, 6)
	must(t, err)
	defer part.Close()

	builds := dev.Stats().Builds
	for _, c := range []struct {
		want       string
		q          *cl.Queue
		dst, src   *cl.Buffer[int32]
		rows, cols int
		option     kernels.Option
	}{
		{"queue is nil", nil, b, a, 2, 3, kernels.Option{}},
		{"dst is nil", q, nil, a, 2, 3, kernels.Option{}},
		{"src has 6 elements, which is not 2 × 4", q, b, a, 2, 4, kernels.Option{}},
		{"dst has 0 elements, which is not 3 × 2", q, empty, a, 2, 3, kernels.Option{}},
		{"cannot be -2 × -3", q, b, a, -2, -3, kernels.Option{}},
		{"src has 0 elements", q, empty, empty, math.MaxInt/2 + 1, 4, kernels.Option{}}, // the product wraps to 0
		{"overlap", q, a, a, 2, 3, kernels.Option{}},
		{"overlap", q, part, whole, 2, 3, kernels.Option{}},
		{"another device", q, alloc(other, 6), a, 2, 3, kernels.Option{}},
		{"Variant(9)", q, b, a, 2, 3, kernels.WithVariant(9)},
		{"at least 1", q, b, a, 2, 3, kernels.WithGroup(0, 1)},
		{"past the limit", q, b, a, 2, 3, kernels.WithGroup(dev.Info().MaxGroupSize, 2)},
	} {
		_, err := kernels.Transpose(ctx, c.q, c.dst, c.src, c.rows, c.cols, c.option)
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want ErrArgument with %q", err, c.want)
		}
	}
	if dev.Stats().Builds != builds {
		t.Error("a refused call built a program")
	}

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := kernels.Transpose(cancelled, q, b, a, 2, 3); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: got %v", err)
	}
	must(t, a.Close())
	if _, err := kernels.Transpose(ctx, q, b, a, 2, 3); !errors.Is(err, cl.ErrClosed) {
		t.Errorf("with a closed buffer: got %v", err)
	}
}

func TestVariantNames(t *testing.T) {
	for _, v := range []kernels.Variant{kernels.Tuned, kernels.Naive, kernels.Local} {
		if got, err := kernels.ParseVariant(strings.ToUpper(v.String())); got != v || err != nil {
			t.Errorf("%v came back as %v, %v", v, got, err)
		}
	}
	if _, err := kernels.ParseVariant("fast"); err == nil {
		t.Error("an unknown variant was accepted")
	}
}
