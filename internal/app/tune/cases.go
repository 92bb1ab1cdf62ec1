package tune

import (
	"context"
	"math/bits"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// SmallestSide is the least that a case's side may be limited to.
const SmallestSide = 64

// LargestSide returns the side of the largest float32 matrix that cases use on a
// device: past its cache, and with room for all the cases of an operation at once.
func LargestSide(info cl.Info) int {
	const matrices = 24
	side := 8192
	if info.UnifiedMemory {
		side = 4096
	}
	for ; side > SmallestSide; side /= 2 {
		bytes := int64(4 * side * side)
		if 2*bytes <= info.MaxBuffer && matrices*bytes <= info.GlobalMemory*3/4 && hostmem.Check(float64(matrices*bytes)) == nil {
			break
		}
	}
	return side
}

// Cases returns an operation's cases, none with a side above largest. They differ
// in the ways that one setting has to serve: types, shapes, sizes and chains.
func Cases(dev *cl.Device, operation string, largest int) []Case {
	m := maker{dev, largest}
	type spec = bench.WorkloadSpec
	switch operation {
	case "chain":
		return []Case{
			m.chain("edges", "gauss:sigma=1:radius=2,sobel,lum", "rgba8/noise"),
			m.chain("sharpen", "sharpen:1:0.8,gain:1.1:-0.05,gamma:1.2", "rgb8/photo"),
			m.chain("blur", "gauss:2", "grey16/photo"),
			m.chain("bandpass", "gauss:1,sub(gauss:2),gain:4:0.5", "greyf/photo").guard(),
			m.chain("small", "gauss:sigma=1:radius=2,sobel,lum", "rgba8/noise").upTo(1024).guard(),
		}
	case "median":
		return []Case{
			m.rank("network/5", "median:5", "grey8/photo"),
			m.rank("network/3", "median:3", "rgb8/photo"),
			m.rank("network/7", "median:7", "grey16/photo"),
			m.rank("large/bytes", "median:21", "grey8/photo").upTo(4096),
			m.rank("large/float", "median:17", "greyf/photo").upTo(4096),
			m.rank("large/11", "median:11", "grey16/photo").upTo(4096).guard(),
			m.rank("network/9", "median:9", "grey8/photo").guard(),
			m.rank("network/erode", "erode:21", "grey8/photo").guard(),
		}
	case "matmul":
		return m.products()
	case "transpose":
		return []Case{
			m.array("even", even, spec{Op: "transpose", Type: dtype.Float32}),
			m.array("odd", odd, spec{Op: "transpose", Type: dtype.Float32}),
			m.array("bytes", odd, spec{Op: "transpose", Type: dtype.Uint8}).guard(),
			m.array("wide", odd, spec{Op: "transpose", Type: dtype.Int64}).upTo(largest / 2).guard(),
		}
	case "sort":
		return []Case{
			m.array("keys", vector, spec{Op: "sort", Type: dtype.Uint32}).upTo(4096),
			m.array("wide", vector, spec{Op: "sort", Type: dtype.Int64}).upTo(min(2048, largest/2)).guard(),
			m.array("small", vector, spec{Op: "sort", Type: dtype.Uint32}).upTo(512).guard(),
		}
	case "heat":
		return m.fields()
	case "reduce":
		return []Case{
			m.array("sum", vector, spec{Op: "sum", Type: dtype.Float32}),
			m.array("dot", vector, spec{Op: "dot", Type: dtype.Float32}),
			m.array("bytes", vector, spec{Op: "max", Type: dtype.Uint8}).guard(),
			m.array("small", vector, spec{Op: "sum", Type: dtype.Float32}).upTo(1024).guard(),
		}
	case "scan", "add":
		return []Case{
			m.array("large", vector, spec{Op: operation, Type: dtype.Float32}),
			m.array("bytes", vector, spec{Op: operation, Type: dtype.Uint8}).guard(),
			m.array("small", vector, spec{Op: operation, Type: dtype.Float32}).upTo(1024).guard(),
		}
	case "histogram":
		return []Case{
			m.array("bytes", vector, spec{Op: "histogram", Type: dtype.Uint8, Bins: 256, High: 256, HasRange: true}),
			m.array("floats", vector, spec{Op: "histogram", Type: dtype.Float32, Bins: 256, High: 1, HasRange: true}),
			m.array("fine", vector, spec{Op: "histogram", Type: dtype.Float32, Bins: 5000, High: 1, HasRange: true}).guard(),
		}
	case "terrain":
		return []Case{m.terrain("large"), m.terrain("small").upTo(1024).guard()}
	case "reverse":
		return []Case{
			m.array("short", vector, spec{Op: "reverse", Type: dtype.Float32, Chunk: 16}),
			m.array("long", vector, spec{Op: "reverse", Type: dtype.Float32, Chunk: 1000}),
			m.array("small", vector, spec{Op: "reverse", Type: dtype.Float32, Chunk: 16}).upTo(1024).guard(),
		}
	}
	return nil
}

func (m maker) products() []Case {
	product := func(name string, shape shape, element dtype.Type) Case {
		c := m.array(name, shape, bench.WorkloadSpec{Op: "matmul", Type: element}).upTo(4096)
		c.Cubic, c.Smallest = true, min(c.Smallest, 256)
		return c
	}
	cases := []Case{product("float/32", even, dtype.Float32), product("half", even, dtype.Half), product("float/small", odd, dtype.Float32).upTo(512).guard()}
	if m.dev.Info().Float64 {
		cases = append(cases, product("float/64", even, dtype.Float64).upTo(min(2048, m.largest/2)).guard())
	}
	return cases
}

func (m maker) fields() []Case {
	field := func(name string, shape shape, element dtype.Type) Case {
		// Every depth that is tried divides 120, so none pays for a short last launch.
		return m.array(name, shape, bench.WorkloadSpec{Op: "heat", Type: element, Steps: 120, Alpha: 0.2})
	}
	cases := []Case{field("large", even, dtype.Float32), field("small", odd, dtype.Float32).upTo(512).guard()}
	if m.dev.Info().Float64 {
		cases = append(cases, field("float64", even, dtype.Float64).upTo(min(2048, m.largest/2)).guard())
	}
	return cases
}

// A shape gives an array's rows and columns for a case's side.
type shape func(side int) (rows, cols int)

func even(side int) (int, int)   { return side, side }
func odd(side int) (int, int)    { return side - 3, side + 27 }
func vector(side int) (int, int) { return 0, side*side + 16 } // the last tile is not whole

// A maker makes cases for a device.
type maker struct {
	dev     *cl.Device
	largest int
}

func (m maker) newCase(name string, load func(ctx context.Context, side int) (*bench.Trial, error)) Case {
	return Case{
		Name: name, Smallest: min(512, m.largest), Largest: m.largest,
		Load: func(ctx context.Context, side int) (Trial, error) { return load(ctx, side) },
	}
}

func (m maker) array(name string, shape shape, spec bench.WorkloadSpec) Case {
	return m.newCase(name, func(ctx context.Context, side int) (*bench.Trial, error) {
		spec.Rows, spec.Cols = shape(side)
		return bench.NewArrayTrial(ctx, m.dev, spec)
	})
}

func (m maker) chain(name, chain, input string) Case { return m.image(name, chain, input, false) }

func (m maker) rank(name, chain, input string) Case { return m.image(name, chain, input, true) }

func (m maker) image(name, chain, input string, exact bool) Case {
	return m.newCase(name, func(ctx context.Context, side int) (*bench.Trial, error) {
		return bench.NewChainTrial(ctx, m.dev, chain, input, side, exact)
	})
}

func (m maker) terrain(name string) Case {
	return m.newCase(name, func(ctx context.Context, side int) (*bench.Trial, error) {
		return bench.NewTerrainTrial(ctx, m.dev, bits.Len(uint(side))-1)
	})
}

func (c Case) guard() Case {
	c.Guard = true
	return c
}

func (c Case) upTo(side int) Case {
	c.Smallest, c.Largest = min(c.Smallest, side), min(c.Largest, side)
	return c
}
