package kernels_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// cutCase is an operation on an input that grows with scale. It returns the bytes of its result.
type cutCase struct {
	name    string
	forms   []form
	run     func(c passCase, scale int) []byte
	bounded []string // kernels whose work stays small
}

// onValues makes a case's run of an operation on a vector of scale × n floats.
func onValues[R kernels.Number](n int, results func(n int) int, run func(c passCase, dst *cl.Buffer[R], src *cl.Buffer[float32]) (*cl.Event, error)) func(passCase, int) []byte {
	return func(c passCase, scale int) []byte {
		src := passInput(c, heatField[float32](c.T, scale*n))
		return bytesOf(passOutput(c, results(src.Len()), func(dst *cl.Buffer[R]) (*cl.Event, error) { return run(c, dst, src) }))
	}
}

func cutProduct(shape func(scale int) (m, k, n int)) func(passCase, int) []byte {
	return func(c passCase, scale int) []byte {
		m, k, n := shape(scale)
		a, b := passInput(c, heatField[float32](c.T, m*k)), passInput(c, heatField[float32](c.T, k*n))
		return bytesOf(passOutput(c, m*n, func(dst *cl.Buffer[float32]) (*cl.Event, error) {
			return kernels.Matmul(c.ctx, c.q, dst, a, b, m, k, n, c.options...)
		}))
	}
}

func cutCases() []cutCase {
	type floats = *cl.Buffer[float32]
	const cols = 421
	const n = 301 * cols
	same := func(n int) int { return n }
	both, all := []form{gpuForm, cpuForm}, allForms[1:]
	// The settings are those of the other tests, whose programs serve here too.
	const sweep = "schedule=gpu,scan.sweep=1,scan.group=8,scan.vectors=2"
	sweeps := []form{{name: "sweep", settings: sweep}, {name: "leftovers", settings: sweep + ",scan.patience=0"}}
	plates := []form{mapTuned(gpuForm, "heat.depth=3,heat.group=8"), cpuForm, naiveForm, localForm}
	return []cutCase{
		{"add", both, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Add(c.ctx, c.q, dst, src, src)
		}), nil},
		{"sum", both, onValues(n, func(int) int { return 1 }, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Sum(c.ctx, c.q, dst, src)
		}), []string{"reduce_partials"}},
		{"scan", append(sweeps, both...), onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Scan(c.ctx, c.q, dst, src)
		}), nil},
		{"histogram", both, onValues(n, func(int) int { return 100 }, func(c passCase, dst *cl.Buffer[int64], src floats) (*cl.Event, error) {
			return kernels.Histogram(c.ctx, c.q, dst, src, -1, 1)
		}), nil},
		{"sort", both, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Sort(c.ctx, c.q, dst, src)
		}), []string{"sort_scan"}},
		{"reverse", all, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Reverse(c.ctx, c.q, dst, src, 1000, c.options...)
		}), nil},
		{"transpose", all, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Transpose(c.ctx, c.q, dst, src, src.Len()/cols, cols, c.options...)
		}), nil},
		{"stencil", all[:3], onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Stencil(c.ctx, c.q, dst, src, []float32{1, -2, 3}, kernels.BorderWrap, c.options...)
		}), nil},
		{"many weights", all[:3], func(c passCase, scale int) []byte {
			return onValues(601, same, func(c passCase, dst, src floats) (*cl.Event, error) {
				return kernels.Stencil(c.ctx, c.q, dst, src, heatField[float32](c.T, 300*scale+1), kernels.BorderWrap, c.options...)
			})(c, 1)
		}, nil},
		{"heat", both, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Heat(c.ctx, c.q, dst, src, 3, 0.25, kernels.BorderClamp)
		}), nil},
		{"heat in 2-D", plates, onValues(n, same, func(c passCase, dst, src floats) (*cl.Event, error) {
			return kernels.Heat2D(c.ctx, c.q, dst, src, src.Len()/cols, cols, 2, 0.125, kernels.BorderClamp, c.options...)
		}), nil},
		{"matmul", []form{matmulTiles, matmulBlocks, naiveForm, localForm}, cutProduct(func(scale int) (m, k, n int) { return 301 * scale, 131, 259 }), []string{"matmul_pack_cols"}},
		{"wide matmul", []form{matmulThinGPU, matmulThinCPU, matmulBlocks}, cutProduct(func(scale int) (m, k, n int) { return 5, 17, 9001 * scale }), []string{"matmul_pack_rows"}},
		{"long matmul", []form{{name: "thin gpu", settings: matmulThinGPU.settings + ",matmul.slab=512"}, matmulThinCPU}, cutProduct(func(scale int) (m, k, n int) { return 16, 10007 * scale, 16 }), []string{"matmul_fold"}},
	}
}

func TestLongOperationsAreCutAndGiveTheSameBits(t *testing.T) {
	whole, cutting := cltest.Device(t), cltest.Cutting(t, 50)
	for _, op := range cutCases() {
		for _, f := range op.forms {
			t.Run(fmt.Sprint(op.name, " ", f.name), func(t *testing.T) {
				ctx, got := schedule.With(t.Context(), f.settings), []byte(nil)
				cltest.CheckCuts(t, func(scale int) { got = op.run(passCase{t, f, ctx, cutting.Queue()}, scale) }, op.bounded...)
				if !bytes.Equal(got, op.run(passCase{t, f, ctx, whole.Queue()}, 4)) {
					t.Error("the result is not that of the uncut launches")
				}
			})
		}
	}
}
