package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

type matmulShape struct{ m, k, n int }

// matmulCall is one way to multiply.
type matmulCall[T kernels.Float, Input cl.Element] func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int) error

// matmulKind is a type of factors.
type matmulKind[T kernels.Float, Input cl.Element] struct {
	convert  func(float64) Input
	multiply func(context.Context, *cl.Queue, *cl.Buffer[T], *cl.Buffer[Input], *cl.Buffer[Input], int, int, int, ...kernels.Option) (*cl.Event, error)
	check    func(ctx context.Context, got []T, a, b []Input, m, k, n int) error
}

var (
	matmulSingles = matmulKind[float32, float32]{func(v float64) float32 { return float32(v) }, kernels.Matmul[float32], arrays.CheckMatmul[float32]}
	matmulDoubles = matmulKind[float64, float64]{func(v float64) float64 { return v }, kernels.Matmul[float64], arrays.CheckMatmul[float64]}
	matmulHalves  = matmulKind[float32, float16.Float16]{
		func(v float64) float16.Float16 { return float16.Fromfloat32(float32(v)) },
		kernels.MatmulHalf[float16.Float16], arrays.CheckMatmulHalf[float16.Float16],
	}

	// Tiles at any shape, and of one size, so that one program serves them all.
	matmulTiles  = form{name: "tiles", settings: "schedule=gpu,matmul.thin=0,matmul.item_rows=8,matmul.item_cols=8"}
	matmulBlocks = form{name: "blocks", settings: "schedule=cpu,matmul.thin=0"}
	// Small groups leave a thin product few shapes of tile, and so few programs.
	matmulThinGPU = form{name: "thin gpu", settings: "schedule=gpu,matmul.thin=4096,matmul.thin_group=4"}
	matmulThinCPU = form{name: "thin cpu", settings: "schedule=cpu,matmul.thin=4096"}
	matmulForms   = []form{matmulTiles, matmulBlocks, matmulThinGPU, matmulThinCPU, naiveForm, localForm}

	matmulOddShapes = []matmulShape{{1, 1, 1}, {131, 67, 257}, {7, 263, 129}, {128, 64, 128}}
)

// A matmulFill returns an element of a matrix.
type matmulFill func(random *rand.Rand, row, col, rows, cols int) float64

func matmulSigned(random *rand.Rand, _, _, _, _ int) float64   { return 2*random.Float64() - 1 }
func matmulPositive(random *rand.Rand, _, _, _, _ int) float64 { return 1 - random.Float64()/2 }
func matmulConstant(*rand.Rand, int, int, int, int) float64    { return 0.3 }

// matmulWild has infinities in the corners, next to any padding, and a NaN.
func matmulWild(random *rand.Rand, row, col, rows, cols int) float64 {
	switch {
	case row == 0 && col == 0, row == rows-1 && col == cols-1:
		return math.Inf(1)
	case row == 2 && col == 2:
		return math.Inf(-1)
	case row == 4 && col == 4:
		return math.NaN()
	}
	return matmulPositive(random, row, col, rows, cols)
}

func (kind matmulKind[T, Input]) matrix(fill matmulFill, rows, cols int, seed uint64) []Input {
	random, values := rand.New(rand.NewPCG(seed, uint64(rows))), make([]Input, rows*cols)
	for i := range values {
		values[i] = kind.convert(fill(random, i/cols, i%cols, rows, cols))
	}
	return values
}

func (kind matmulKind[T, Input]) test(t *testing.T, dev *cl.Device, f form, fill matmulFill, shapes ...matmulShape) {
	kind.testCall(t, dev, f, fill, shapes, func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int) error {
		event, err := kind.multiply(ctx, q, dst, a, b, m, k, n, f.options...)
		if err != nil {
			return err
		}
		return event.Wait(ctx)
	})
}

func (kind matmulKind[T, Input]) testCall(t *testing.T, dev *cl.Device, f form, fill matmulFill, shapes []matmulShape, call matmulCall[T, Input]) {
	t.Run(fmt.Sprintf("%s/%T", f.name, Input(0)), func(t *testing.T) {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		for _, s := range shapes {
			aValues, bValues, got := kind.matrix(fill, s.m, s.k, 1), kind.matrix(fill, s.k, s.n, 2), make([]T, s.m*s.n)
			a, b, dst := cltest.Guarded[Input](t, q, len(aValues)), cltest.Guarded[Input](t, q, len(bValues)), cltest.Guarded[T](t, q, len(got))
			must(t, errors.Join(a.Write(ctx, q, aValues), b.Write(ctx, q, bValues)))
			err := call(ctx, q, dst, a, b, s.m, s.k, s.n)
			if dtype.Of[T]() == dtype.Float64 && !dev.Info().Float64 {
				if !errors.Is(err, errors.ErrUnsupported) {
					t.Fatalf("without float64: got %v, want ErrUnsupported", err)
				}
				return
			}
			must(t, err)
			must(t, dst.Download(ctx, q, got))
			if err := kind.check(ctx, got, aValues, bValues, s.m, s.k, s.n); err != nil {
				t.Errorf("%+v: %v", s, err)
			}
		}
	})
}

func TestMatmulAroundTileEdges(t *testing.T) {
	shapes := []matmulShape{{0, 0, 0}, {0, 3, 5}, {5, 3, 0}, {5, 0, 3}, {1, 1, 1}, {1, 1009, 1}, {1009, 3, 2}, {2, 5, 1009}, {2309, 9, 131}}
	sides, depths := []int{5, 6, 16, 63, 65, 127, 128, 129, 260}, []int{1, 7, 8, 9, 31, 33, 255, 256, 257, 521}
	for i, k := range slices.Concat(depths, depths) {
		shapes = append(shapes, matmulShape{sides[i%len(sides)], k, sides[(i*4+i/len(sides))%len(sides)]})
	}
	for _, f := range matmulForms {
		matmulSingles.test(t, cltest.Device(t), f, matmulSigned, shapes...)
	}
}

func TestMatmulPacksAndMultipliesWithOneProgram(t *testing.T) {
	dev := cltest.Device(t)
	f := form{name: "small tiles", settings: "schedule=gpu,matmul.thin=0,matmul.group_x=1,matmul.group_y=1,matmul.step=1"}
	before := dev.Stats().Builds
	matmulSingles.test(t, dev, f, matmulSigned, matmulShape{5, 6, 7})
	if builds := dev.Stats().Builds - before; builds > 1 {
		t.Errorf("%d programs were built", builds)
	}
}

// Padding must not meet an infinity, nor may a slab's compensation.
func TestMatmulInfinitiesAndNaN(t *testing.T) {
	for _, f := range matmulForms {
		f.settings += ",matmul.slab=64"
		matmulSingles.test(t, cltest.Device(t), f, matmulWild, matmulOddShapes...)
	}
}

// Equal terms all round the same way: added in a row, these would be off by far more than is allowed.
func TestMatmulLongSums(t *testing.T) {
	for _, f := range matmulForms {
		matmulSingles.test(t, cltest.Device(t), f, matmulConstant, matmulShape{3, 40009, 5})
	}
}

func TestMatmulDoublesAndHalves(t *testing.T) {
	forms := []form{{name: "tiles", settings: matmulTiles.settings + ",matmul.item_rows=4,matmul.step=2"}, matmulBlocks, matmulThinCPU}
	if cltest.Full() {
		forms = matmulForms
	}
	for _, f := range forms {
		for _, fill := range []matmulFill{matmulSigned, matmulWild} {
			matmulDoubles.test(t, cltest.Device(t), f, fill, matmulOddShapes...)
			matmulHalves.test(t, cltest.Device(t), f, fill, matmulOddShapes...)
		}
	}
}

// With no settings. The large products fill a GPU, and their positive terms show a sum that is cut off, not rounded.
func TestMatmulDefaults(t *testing.T) {
	dev, shapes := cltest.Device(t), []matmulShape{{3, 4, 5}, {300, 301, 1}, {67, 131, 71}}
	if cltest.Full() {
		shapes = append(shapes, matmulShape{1536, 1024, 1664}, matmulShape{1543, 8209, 1549})
		matmulDoubles.test(t, dev, form{name: "default"}, matmulPositive, shapes[:4]...)
		matmulHalves.test(t, dev, form{name: "default"}, matmulPositive, shapes...)
		matmulHalves.test(t, dev, form{name: "no PTX", settings: "matmul.ptx=0"}, matmulPositive, shapes[:4]...)
	}
	matmulSingles.test(t, dev, form{name: "default"}, matmulPositive, shapes...)
}

func TestMatmulWithEmulatedPTX(t *testing.T) {
	dev, shapes := cltest.Device(t), []matmulShape{{131, 195, 133}, {128, 32, 128}, {1, 1, 1}}
	if dev.InlinePTX(t.Context()) >= 80 {
		t.Skip("the other tests run the real instructions here")
	}
	cltest.NeedGroup(t, dev, 128)
	if dev.Info().LocalMemory < 32<<10 {
		t.Skip("the tensor cores' tiles need more local memory")
	}
	for _, fill := range []matmulFill{matmulSigned, matmulWild} {
		matmulHalves.testCall(t, dev, form{name: "tensor cores"}, fill, shapes, kernels.EmulateMatmul)
	}
	if cltest.Full() {
		matmulSingles.testCall(t, dev, form{name: "tiles", settings: "matmul.item_rows=16,matmul.item_cols=8"},
			matmulSigned, []matmulShape{{131, 300, 133}, {1, 1, 1}}, kernels.EmulateMatmul)
		for _, f := range matmulTensorForms {
			matmulHalves.testCall(t, dev, f, matmulSigned, shapes, kernels.EmulateMatmul)
		}
	}
}

var matmulTensorForms = []form{
	{name: "wide", settings: "matmul.warps=8,matmul.slab=128"},
	{name: "shortest ring", settings: "matmul.stages=3,matmul.warps=1,matmul.ordered=0"},
}

func TestMatmulOnTensorCores(t *testing.T) {
	dev := cltest.Device(t)
	if dev.InlinePTX(t.Context()) < 80 {
		t.Skip("needs NVIDIA's compute capability 8.0")
	}
	for _, f := range append([]form{{name: "default"}}, matmulTensorForms...) {
		for _, fill := range []matmulFill{matmulSigned, matmulWild} {
			matmulHalves.test(t, dev, f, fill, matmulShape{131, 195, 133}, matmulShape{128, 32, 128}, matmulShape{257, 1000, 516})
		}
	}
}

func matmulUnusualForms() []form {
	forms := []form{
		{name: "tiles 7x3", settings: "schedule=gpu,matmul.thin=0,matmul.item_rows=0,matmul.item_cols=0,matmul.band=3"},
		{name: "cpu 7x3", settings: "schedule=cpu,matmul.thin=0,matmul.block_rows=0,matmul.block_cols=0,matmul.run=0"},
		{name: "local 7x3", options: localForm.options},
		{name: "thin 7x3", settings: matmulThinGPU.settings},
	}
	for i, f := range forms {
		forms[i].options = append([]kernels.Option{kernels.WithGroup(7, 3)}, f.options...)
	}
	return forms
}

func TestMatmulGroupsAndSettings(t *testing.T) {
	if !cltest.Full() {
		t.Skip("the same forms run under Oclgrind: set CLKIT_TEST_FULL=1")
	}
	for _, f := range matmulUnusualForms() {
		matmulSingles.test(t, cltest.Device(t), f, matmulSigned, matmulOddShapes...)
	}
}

func matmulOnSmallDevice(t *testing.T, dev *cl.Device, f form, groupSize int, s matmulShape) {
	info := dev.Info()
	info.MaxGroupSize, info.LocalMemory, info.MaxBuffer = groupSize, 16<<10, 16<<10
	f.name += fmt.Sprint(" in groups of ", groupSize)
	matmulSingles.testCall(t, dev, f, matmulSigned, []matmulShape{s},
		func(ctx context.Context, q *cl.Queue, dst, a, b *cl.Buffer[float32], m, k, n int) error {
			return kernels.MatmulWithin(ctx, q, info, dst, a, b, m, k, n)
		})
}

func TestMatmulUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		for _, f := range slices.Concat(matmulForms, matmulUnusualForms()) {
			matmulSingles.test(t, dev, f, matmulSigned, matmulShape{13, 19, 18})
		}
		matmulSingles.test(t, dev, matmulThinGPU, matmulSigned, matmulShape{2, 300, 3})
		matmulHalves.test(t, dev, form{name: "small tiles", settings: "schedule=gpu,matmul.thin=0,matmul.group_x=2,matmul.group_y=2"},
			matmulSigned, matmulShape{17, 9, 19})
		matmulSingles.testCall(t, dev, form{name: "cp.async", settings: "matmul.item_rows=4,matmul.item_cols=4,matmul.step=2"},
			matmulSigned, []matmulShape{{9, 13, 9}}, kernels.EmulateMatmul)
		if cltest.Full() {
			matmulHalves.testCall(t, dev, form{name: "tensor cores"}, matmulSigned, []matmulShape{{9, 40, 9}}, kernels.EmulateMatmul)
		}
		matmulOnSmallDevice(t, dev, matmulTiles, 64, matmulShape{5, 11, 130})
		matmulOnSmallDevice(t, dev, matmulTiles, 1, matmulShape{9, 11, 10})
		matmulOnSmallDevice(t, dev, matmulBlocks, 1, matmulShape{7, 70, 3})
	})
}

func TestMatmulBorrowedMemoryOffVectorBoundaries(t *testing.T) {
	dev, side := cltest.Device(t), 128
	for _, f := range []form{matmulTiles, matmulBlocks, matmulThinGPU} {
		ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
		values, got := matmulSingles.matrix(matmulSigned, 1, side*side+1, 1)[1:], make([]float32, side*side+1)[1:]
		a, err := cl.Borrow(dev, values)
		must(t, err)
		dst, err := cl.Borrow(dev, got)
		must(t, err)
		_, err = kernels.Matmul(ctx, q, dst, a, a, side, side, side)
		must(t, err)
		must(t, errors.Join(dst.Sync(ctx, q), dst.Close(), a.Close()))
		must(t, arrays.CheckMatmul(ctx, got, values, values, side, side, side))
	}
}

func TestMatmulMoreThan2To31Elements(t *testing.T) {
	if !cltest.Full() {
		t.Skip("needs 9 GB on the device: set CLKIT_TEST_FULL=1")
	}
	const m, k, n = 46349, 9, 46351
	dev := cltest.Device(t)
	if limit := dev.Info().MaxBuffer; limit < 4*m*n {
		t.Skipf("the device's largest buffer is %d bytes", limit)
	}
	ctx, q := t.Context(), dev.Queue()
	aValues, bValues := matmulHalves.matrix(matmulSigned, m, k, 1), matmulHalves.matrix(matmulSigned, k, n, 2)
	a, b, dst := cltest.Guarded[float16.Float16](t, q, m*k), cltest.Guarded[float16.Float16](t, q, k*n), cltest.Guarded[float32](t, q, m*n)
	must(t, errors.Join(a.Write(ctx, q, aValues), b.Write(ctx, q, bValues)))
	got := make([]float32, 20*n) // 20 rows reach back past element 2³¹
	for _, f := range append([]form{{name: "no PTX", settings: "matmul.ptx=0"}}, matmulForms...) {
		_, err := dst.Fill(q, dtype.Poison[float32]())
		must(t, err)
		_, err = kernels.MatmulHalf(schedule.With(ctx, f.settings), q, dst, a, b, m, k, n, f.options...)
		must(t, err)
		for _, top := range []int{0, m - 20} {
			must(t, dst.DownloadAt(ctx, q, top*n, got))
			if err := arrays.CheckMatmulHalf(ctx, got, aValues[top*k:][:20*k], bValues, 20, k, n); err != nil {
				t.Errorf("%s, from row %d: %v", f.name, top, err)
			}
		}
	}
}

func TestMatmulRefusesBadArguments(t *testing.T) {
	dev := cltest.Device(t)
	ctx, q := t.Context(), dev.Queue()
	a, b, dst := cltest.Guarded[float32](t, q, 6), cltest.Guarded[float32](t, q, 9), cltest.Guarded[float32](t, q, 6)
	builds := dev.Stats().Builds
	for _, c := range []struct {
		want      string
		q         *cl.Queue
		dst, a, b *cl.Buffer[float32]
		m, k, n   int
		option    kernels.Option
	}{
		{"queue is nil", nil, dst, a, b, 2, 3, 3, kernels.Option{}},
		{"b is nil", q, dst, a, nil, 2, 3, 3, kernels.Option{}},
		{"a has 6 elements, which is not 3 × 3", q, dst, a, b, 3, 3, 3, kernels.Option{}},
		{"b has 9 elements, which is not 3 × 2", q, dst, a, b, 2, 3, 2, kernels.Option{}},
		{"dst has 6 elements, which is not 2 × 2", q, dst, a, a, 2, 3, 2, kernels.Option{}},
		{"cannot be -2 × -3", q, dst, a, b, -2, -3, -3, kernels.Option{}},
		{"overlaps", q, a, a, b, 2, 3, 3, kernels.Option{}},
		{"overlaps", q, a, b, a, 3, 3, 2, kernels.Option{}},
		{"Variant(9)", q, dst, a, b, 2, 3, 3, kernels.WithVariant(9)},
		{"past the limit", q, dst, a, b, 2, 3, 3, kernels.WithGroup(dev.Info().MaxGroupSize, 2)},
	} {
		_, err := kernels.Matmul(ctx, c.q, c.dst, c.a, c.b, c.m, c.k, c.n, c.option)
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want ErrArgument with %q", err, c.want)
		}
	}
	if dev.Stats().Builds != builds {
		t.Error("a refused call built a program")
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := kernels.Matmul(cancelled, q, dst, a, b, 2, 3, 3); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: got %v", err)
	}
}
