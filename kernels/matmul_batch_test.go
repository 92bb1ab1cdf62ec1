package kernels_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// batchLayouts give the offset and the strides of matrices of rows × cols.
var batchLayouts = []func(rows, cols int) [4]int{
	func(rows, cols int) [4]int { return [4]int{0, rows * cols, cols, 1} },
	func(rows, cols int) [4]int { return [4]int{0, rows * cols, 1, rows} },                        // transposed
	func(_, cols int) [4]int { return [4]int{3, 0, cols + 1, 1} },                                 // shared, and off a vector's boundary
	func(rows, cols int) [4]int { return [4]int{2 * rows * cols, 2 * rows * cols, -2 * cols, 2} }, // upside down, with gaps
}

// layOut returns seeded matrices, each row after row, and the same in a layout whose gaps hold NaN.
func layOut(layout [4]int, count, rows, cols int) (dense []float32, laid arrays.Matrices[float32]) {
	laid = arrays.Matrices[float32]{Offset: layout[0], Stride: layout[1], RowStride: layout[2], ColStride: layout[3]}
	dense = matmulSingles.matrix(matmulSigned, count*rows, cols, 7)
	for i := range dense {
		if laid.Stride == 0 {
			dense[i] = dense[i%(rows*cols)]
		}
		at := laid.Offset + i/(rows*cols)*laid.Stride + i/cols%rows*laid.RowStride + i%cols*laid.ColStride
		for len(laid.Values) <= at {
			laid.Values = append(laid.Values, float32(math.NaN()))
		}
		laid.Values[at] = dense[i]
	}
	return dense, laid
}

// testBatches multiplies each {count, m, k, n} in pairs of layouts, on the device and in Go.
func testBatches(t *testing.T, dev *cl.Device, f form, layouts int, shapes ...[4]int) {
	ctx, q := schedule.With(t.Context(), f.settings), dev.Queue()
	upload := func(s arrays.Matrices[float32]) kernels.Matrices[float32] {
		buffer := cltest.Guarded[float32](t, q, len(s.Values))
		must(t, buffer.Write(ctx, q, s.Values))
		return kernels.Matrices[float32]{Buffer: buffer, Offset: s.Offset, Stride: s.Stride, RowStride: s.RowStride, ColStride: s.ColStride}
	}
	for _, shape := range shapes {
		count, m, k, n := shape[0], shape[1], shape[2], shape[3]
		for pair := range layouts * layouts {
			if inA, inB := pair/layouts, pair%layouts; max(inA, inB) >= 2 && inA != inB && !cltest.Full() {
				continue
			}
			denseA, a := layOut(batchLayouts[pair/layouts](m, k), count, m, k)
			denseB, b := layOut(batchLayouts[pair%layouts](k, n), count, k, n)
			dst, got, inGo := cltest.Guarded[float32](t, q, count*m*n), make([]float32, count*m*n), make([]float32, count*m*n)
			_, err := kernels.MatmulBatch(ctx, q, dst, upload(a), upload(b), count, m, k, n)
			must(t, errors.Join(err, dst.Download(ctx, q, got), arrays.MatmulBatch(ctx, inGo, a, b, count, m, k, n)))
			for name, result := range map[string][]float32{f.name: got, "Go": inGo} {
				for i := range count {
					if err := arrays.CheckMatmul(ctx, result[i*m*n:][:m*n], denseA[i*m*k:], denseB[i*k*n:], m, k, n); err != nil {
						t.Fatalf("%s, %v in layouts %d and %d, matrix %d: %v", name, shape, pair/layouts, pair%layouts, i, err)
					}
				}
			}
		}
	}
}

func TestMatmulBatchInEveryLayout(t *testing.T) {
	dev := cltest.Device(t)
	shapes := [][4]int{
		{1, 261, 36, 1}, {1, 1, 11, 2052}, {2, 5, 4100, 1}, {2, 1, 2100, 12}, {5, 1, 70, 1}, {1, 1, 9001, 1}, {1030, 2, 3, 2},
		{1, 3, 9001, 2}, {1, 260, 32, 64}, {2, 131, 35, 67}, {1, 300, 40, 3}, {1, 3, 70, 530}, {1, 12, 2100, 16}, {3, 17, 1, 19},
	}
	forms := []form{matmulThinGPU, matmulThinCPU}
	if cltest.Full() || dev.Info().Kind == cl.GPU {
		forms = append(forms, gpuForm) // which has a program for each shape of tile
	}
	for _, f := range forms {
		testBatches(t, dev, f, len(batchLayouts), shapes...)
	}
	for _, f := range []form{matmulTiles, matmulBlocks} {
		f.settings += ",matmul.slab=64"
		testBatches(t, dev, f, len(batchLayouts), [4]int{1, 67, 70, 131})
	}
}

func TestMatmulOfLongVectorsDoesNotDrift(t *testing.T) {
	for _, f := range []form{gpuForm, cpuForm} {
		matmulSingles.test(t, cltest.Device(t), f, matmulConstant, matmulShape{1, 1 << 20, 1}, matmulShape{5, 100003, 1}, matmulShape{1, 100003, 20})
	}
}

func TestMatmulBatchUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		f := form{name: "thin", settings: "schedule=gpu,matmul.thin_group=16"}
		testBatches(t, dev, f, 2, [4]int{2, 5, 36, 1}, [4]int{1, 1, 1030, 6}, [4]int{3, 2, 3, 2}, [4]int{2, 12, 20, 17})
	})
}

func TestMatmulBatchRefusesMatricesOutsideTheirBuffers(t *testing.T) {
	q := cltest.Device(t).Queue()
	src, dst := cltest.Guarded[float32](t, q, 8), cltest.Guarded[float32](t, q, 8)
	good := kernels.Matrices[float32]{Buffer: src, Stride: 4, RowStride: 2, ColStride: 1}
	for want, bad := range map[string]kernels.Matrices[float32]{
		"b is nil":             {},
		"from element 1 to 8":  {Buffer: src, Offset: 1, Stride: 4, RowStride: 2, ColStride: 1},
		"from element -1 to 0": {Buffer: src, ColStride: -1},
		"b has 8 elements":     {Buffer: src, Stride: math.MaxInt, RowStride: math.MaxInt, ColStride: 2},
		"overlaps":             {Buffer: dst},
	} {
		if _, err := kernels.MatmulBatch(t.Context(), q, dst, good, bad, 2, 2, 2, 2); !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}
