package labs

import (
	"fmt"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/kernels"
)

var matmulLab = lab.Lab{
	Name:    "matmul",
	Title:   "Multiplying matrices",
	Summary: "naive, local tiles, register tiles, halves and tensor cores",
	Files:   []string{"matmul.cl"},
	Experiments: []lab.Experiment{
		{Name: "tiles", Title: "Tiles in local memory and in registers", Run: matmulTiles},
		{Name: "halves", Title: "Halves and tensor cores", Run: matmulHalves},
	},
	Starter: &lab.Starter{
		Kernel: "matmul_naive", Items: "n × n", Group: matmulGroup,
		Contract: "dst[row * n + col] is the sum of a[row * n + t] * b[t * n + col] for t below n. The factors are " +
			"small multiples of 1/8, so the sum is exact in any order, and must be. Each array starts at a multiple of 64 bytes.",
	},
}

// These are also in the kernels.
var (
	matmulGroup      = lab.Size{16, 16}
	matmulWarpTile   = lab.Size{32, 64}
	matmulWarpsGroup = lab.Size{32, 4}
)

// matmulOwned is the side of a register tile. A CPU's compiler takes seconds over
// 8 × 8, which a tiny run cannot spare.
func matmulOwned(s *lab.Session) int { return lab.Pick(s, 2, 8, 8, 8) }

// The kernels in float32.
const (
	matmulNaive     = "naive"
	matmulLocal     = "local tiles"
	matmulRegisters = "register tiles"
	matmulTuned     = "tuned"
)

// matmulData is two n × n factors and their product.
type matmulData struct {
	n          int
	a, b, want []float32
}

// newMatmulData draws eighths from −1 to 1. Halves hold those exactly, and float32
// all their sums, so that every kernel must give the very same product.
func newMatmulData(s *lab.Session, n int) matmulData {
	d := matmulData{n, s.Random(n * n), s.Random(n * n), make([]float32, n*n)}
	for _, factor := range [][]float32{d.a, d.b} {
		for i, v := range factor {
			factor[i] = float32(int(17*float64(v))-8) / 8
		}
	}
	s.Must(arrays.Matmul(s.Ctx, d.want, d.a, d.b, n, n, n))
	return d
}

// goSeconds adds the row for one core. That would take seconds over a large
// product, so it is timed on the first rows, which cost the same as any others.
func (d matmulData) goSeconds(s *lab.Session, at lab.Parameter) float64 {
	rows := min(d.n, 64)
	p, part := s.Problem(lab.Work{Flops: 2 * rows * d.n * d.n, At: at}), make([]float32, rows*d.n)
	row := timeGoForm(s, p, func() error { return arrays.Matmul(s.Ctx, part, d.a[:rows*d.n], d.b, rows, d.n, d.n) })
	row.Set(lab.Time, row.Get(lab.Time)*float64(d.n)/float64(rows))
	if rows < d.n {
		s.Note("“%s” is timed on the product's first %d rows, and scaled to the whole.", lab.GoName, rows)
	}
	return row.Get(lab.Time)
}

func setSpeedUps(rows []*lab.Row, goSeconds float64) {
	for _, row := range rows {
		row.Set(lab.SpeedUp, goSeconds/row.Get(lab.Time))
	}
}

// product is the problem dst = a × b, with factors of type T.
type product[T float32 | uint16] struct {
	*lab.Problem
	s    *lab.Session
	dst  *lab.Array[float32]
	a, b *lab.Array[T]
	n    int
}

func newProduct[T float32 | uint16](s *lab.Session, d matmulData, a, b []T, at lab.Parameter) product[T] {
	p := s.Problem(lab.Work{Flops: 2 * d.n * d.n * d.n, At: at})
	dst := lab.Output(p, "dst", d.want)
	dst.Cols = d.n
	return product[T]{p, s, dst, lab.Input(p, a), lab.Input(p, b), d.n}
}

// kernel returns the variant for a kernel whose work-items own so many elements each way.
func (p product[T]) kernel(name, kernel string, owned int) lab.Variant {
	side := (p.n + owned - 1) / owned
	return lab.Variant{
		Name: name, Kernel: kernel, Options: []cl.BuildOption{lab.Define("OWNED", matmulOwned(p.s))},
		Items: lab.Size{side, side}, Group: matmulGroup, Args: lab.Args{p.dst, p.a, p.b, p.n},
	}
}

func matmulLibrary(s *lab.Session) []string {
	if s.IsCPU() {
		return []string{"kernels/matmul_cpu.cl"}
	}
	return []string{"kernels/matmul_ring.cl", "kernels/matmul_gpu.cl"}
}

func matmulInFloats(s *lab.Session, name string, p product[float32]) lab.Variant {
	return lab.Variant{Name: name, Library: matmulLibrary(s), Run: func() (*cl.Event, error) {
		return kernels.Matmul(s.Ctx, s.Queue, p.dst.Buffer, p.a.Buffer, p.b.Buffer, p.n, p.n, p.n)
	}}
}

func matmulTiles(s *lab.Session) {
	spareEmulator(s)
	s.Sweep("side", "")
	largest := lab.Pick(s, 19, 512, 1024, 2048)
	for n := min(lab.Pick(s, 19, 32, 64, 128), largest); n <= largest; n *= 2 {
		d := newMatmulData(s, n)
		goSeconds, p := d.goSeconds(s, lab.At(n)), newProduct(s, d, d.a, d.b, lab.At(n))
		measureIfQuick(s, p.Problem, n, 3, p.kernel(matmulNaive, "matmul_naive", 1))
		measureIfQuick(s, p.Problem, n, 3, p.kernel(matmulLocal, "matmul_local", 1))
		measureIfQuick(s, p.Problem, n, 3, p.kernel(matmulRegisters, "matmul_registers", matmulOwned(s)))
		p.Measure(matmulInFloats(s, matmulTuned, p))
		setSpeedUps(rowsAt(s, n), goSeconds)
		s.Must(p.Close())
	}

	s.Lines("Arithmetic by the side of the matrices", lab.Arithmetic)
	shown := largest // or the last size that the naive kernel reached
	for _, row := range s.Rows(matmulNaive) {
		if row.OK() {
			shown = int(row.At.Value)
		}
	}
	s.Bars(fmt.Sprintf("Arithmetic at n = %d", shown), lab.Arithmetic, rowsAt(s, shown)...)
	expectAtLargest(s, matmulLocal, matmulNaive, "each load from global memory serves 16 products")
	expectAtLargest(s, matmulRegisters, matmulLocal, "each load from local memory serves 8 products")
	expectAtLargest(s, matmulTuned, matmulRegisters, "it packs the factors for wide loads, in tiles shaped for this kind of device")
	s.ConcludeBest(rowsAt(s, largest)...)
}

func matmulToHalves(values []float32) []uint16 {
	halves := make([]uint16, len(values))
	for i, v := range values {
		halves[i] = float16.Fromfloat32(v).Bits()
	}
	return halves
}

// matmulOnTensorCores returns the variant for matmul_tensor, less its program.
func matmulOnTensorCores(p product[uint16]) lab.Variant {
	return lab.Variant{
		Name: "tensor cores", Kernel: "matmul_tensor", Group: matmulWarpsGroup, Args: lab.Args{p.dst, p.a, p.b, p.n},
		Items: lab.Size{p.n / matmulWarpTile[0] * matmulWarpsGroup[0], p.n / matmulWarpTile[1]},
	}
}

func matmulHalves(s *lab.Session) {
	spareEmulator(s)
	n, hasTensorCores := lab.Pick(s, 19, 256, 512, 2048), s.Device.InlinePTX(s.Ctx) >= 80
	if hasTensorCores {
		n = max(n, matmulWarpTile[1]*matmulWarpsGroup[1]) // their kernel takes whole tiles only
	}
	d := newMatmulData(s, n)
	goSeconds := d.goSeconds(s, lab.Parameter{})
	floats := newProduct(s, d, d.a, d.b, lab.Parameter{})
	halves := newProduct(s, d, matmulToHalves(d.a), matmulToHalves(d.b), lab.Parameter{})

	tensor, library := matmulOnTensorCores(halves), matmulLibrary(s)
	if hasTensorCores {
		tensor.Program, library = s.Build([]string{"matmul_tensor.cl"}), []string{"kernels/matmul_ring.cl", "kernels/matmul_tensor.cl"}
	} else {
		tensor.Lacks = "tensor cores that OpenCL can reach, which are NVIDIA's from compute capability 8.0 on"
		s.Show("matmul_tensor.cl (not run here)", string(lab.Must(sources.ReadFile("matmul_tensor.cl"))))
	}
	inFloats := floats.Measure(floats.kernel("register tiles, float32", "matmul_registers", matmulOwned(s)))
	inHalves := halves.Measure(halves.kernel("register tiles, halves", "matmul_halves", matmulOwned(s)))
	onTensorCores := halves.Measure(tensor)
	tunedFloats := floats.Measure(matmulInFloats(s, "tuned, float32", floats))
	tunedHalves := halves.Measure(lab.Variant{Name: "tuned, halves", Library: library, Run: func() (*cl.Event, error) {
		return kernels.MatmulHalf(s.Ctx, s.Queue, halves.dst.Buffer, halves.a.Buffer, halves.b.Buffer, n, n, n)
	}})
	setSpeedUps(s.Rows(), goSeconds)

	s.Bars(fmt.Sprintf("Arithmetic at n = %d", n), lab.Arithmetic)
	s.Expect(inHalves, inFloats, "it reads half the bytes, which counts where memory is the limit")
	s.Expect(onTensorCores, inHalves, "one instruction of a warp makes 2,048 products in place of 32")
	if hasTensorCores {
		s.Expect(tunedHalves, tunedFloats, "it runs on the tensor cores")
	}
	s.ConcludeBest()
}
