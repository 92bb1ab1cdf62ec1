package kernels

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var transposeProgram = programOf("transpose.cl")

var (
	transposeOp = schedule.Register(schedule.Operation{
		Name: "transpose", Help: "transposition", Turn: 4, Weight: 1, Kernels: []string{"kernels/transpose*.cl"},
	})

	transposeRows = transposeOp.Declare(schedule.Setting{Name: "transpose.rows", Help: "GPU: rows in a tile",
		Varies: "64; 128 for elements under 4 bytes", Min: 1, Max: 1024, PowerOfTwo: true, GPU: []int{32, 128}})
	transposeCols = transposeOp.Declare(schedule.Setting{Name: "transpose.cols", Help: "GPU: columns in a tile",
		Varies: "256 bytes; 128 for elements under 4 bytes", Min: 1, Max: 1024, PowerOfTwo: true, GPU: []int{32, 128}})
	transposeGroup = transposeOp.Declare(schedule.Setting{Name: "transpose.group", Help: "GPU: work-items for a tile",
		Default: 256, Min: 1, GPU: []int{128, 512, 64}})
	transposeBand = transposeOp.Declare(schedule.Setting{Name: "transpose.band", Help: "GPU: columns of tiles that are walked down side by side",
		Default: 1, Min: 1, Max: 1024, GPU: []int{4, 16}})
	transposeSector = transposeOp.Declare(schedule.Setting{Name: "transpose.sector_bytes", Help: "GPU: a tile's writes start and end at multiples of this",
		Default: 32, GPU: []int{64, 128}})
	transposeVector = transposeOp.Declare(schedule.Setting{Name: "transpose.vector_bytes", Help: "GPU: the size of one access",
		Default: 16, Max: 16, GPU: []int{8, 4}})
	transposeBlockRows = transposeOp.Declare(schedule.Setting{Name: "transpose.block_rows", Help: "CPU: rows in a work-item's block",
		Default: 256, Min: 16, Max: 1 << 16, PowerOfTwo: true, CPU: []int{64, 1024, 128, 512}})
	transposeBlockCols = transposeOp.Declare(schedule.Setting{Name: "transpose.block_cols", Help: "CPU: columns in a work-item's block",
		Default: 64, Min: 16, Max: 1 << 16, PowerOfTwo: true, CPU: []int{32, 128, 256, 16}})
	transposeSide = transposeOp.Declare(schedule.Setting{Name: "transpose.side", Help: "the tile of the local variant",
		Default: 32, Min: 1, Max: 256, PowerOfTwo: true})
)

// Transpose computes
//
//	dst[c*rows + r] = src[r*cols + c]
//
// where src is a rows × cols matrix and dst a cols × rows one. Either side may
// be 0. Elements are moved bit for bit, on any device, whatever their type.
// It has all three variants.
func Transpose[T cl.Element](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], rows, cols int, options ...Option) (*cl.Event, error) {
	event, err := transpose(ctx, q, dst, src, rows, cols, options)
	if err != nil {
		return nil, fmt.Errorf("transpose: %w", err)
	}
	return event, nil
}

// The sides between which the GPU schedule works in tiles. A thinner matrix
// would leave them all but empty, and a longer one overflow the kernel's int.
const (
	thinSide = 8
	longSide = 1 << 30
)

func transpose[T cl.Element](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], rows, cols int, options []Option) (*cl.Event, error) {
	if err := checkMatrix(q, "src", src, rows, cols); err != nil {
		return nil, err
	}
	if err := checkMatrix(q, "dst", dst, cols, rows); err != nil {
		return nil, err
	}
	if dst.Overlaps(src) {
		return nil, fmt.Errorf("%w: dst and src overlap", cl.ErrArgument)
	}
	c, err := newCall(ctx, q, options, Tuned, Naive, Local)
	if err != nil {
		return nil, err
	}
	if src.Len() == 0 || c.variant == Tuned && min(rows, cols) == 1 {
		return cl.Copy(q, dst, src) // a row and a column are stored alike
	}

	t := transposition{call: c, rows: rows, cols: cols, size: dtype.SizeOf[T]()}
	if t.dst, err = asBits(dst); err != nil {
		return nil, err
	}
	defer t.dst.Close()
	if t.src, err = asBits(src); err != nil {
		return nil, err
	}
	defer t.src.Close()
	return t.enqueue(ctx)
}

// transposition plans one call. transpose.cl explains each kernel and its parameters.
type transposition struct {
	call
	rows, cols int
	size       int // of an element, in bytes
	dst, src   cl.Memory
}

// enqueue picks the kernel, and the work-group that suits it.
func (t transposition) enqueue(ctx context.Context) (*cl.Event, error) {
	switch {
	case t.variant == Naive:
		return t.run(ctx, 32, 8, t.naive)
	case t.variant == Local:
		return t.run(ctx, 32, 8, t.local)
	case t.forCPU:
		return t.run(ctx, 1, 1, t.blocks)
	case t.cols < thinSide:
		// A work-group that spans the short side covers one run of the matrix in
		// which that side is the row, and a few long runs of the other.
		return t.run(ctx, t.cols, 256/t.cols, t.naive)
	case t.rows < thinSide:
		return t.run(ctx, 256/t.rows, t.rows, t.naive)
	case max(t.rows, t.cols) > longSide:
		return t.run(ctx, 32, 8, t.local)
	default:
		return t.run(ctx, t.Get(transposeGroup), 1, t.tiles)
	}
}

// plan holds what the kernels have in common. The macro picks the kernel's part of the source.
func (t transposition) plan(kernel, macro string, groups int, cost launch.Cost, defines ...launch.Define) launch.Call {
	return transposeProgram.With(append(defines, launch.Int(macro, 1), launch.Text("ELEMENT", bitsType[t.size]))...).
		Call(kernel, groups, t.dst, t.src, t.rows, t.cols).Cut(cost)
}

// cost counts whole tiles, since those that overhang a thin matrix take their time too.
func (t transposition) cost(tileRows, tileCols int) launch.Cost {
	return launch.Each(t.count(tileRows, tileCols)*tileRows*tileCols, 16, 4*t.size)
}

func (t transposition) count(tileRows, tileCols int) int {
	return arith.CeilDiv(t.rows, tileRows) * arith.CeilDiv(t.cols, tileCols)
}

func (t transposition) naive(g launch.Group, _ int) launch.Call {
	return t.plan("transpose_naive", "NAIVE", t.count(g.Y, g.X), launch.Each(t.count(g.Y, g.X)*g.Size(), 32, t.size+launch.Line))
}

func (t transposition) local(_ launch.Group, localMemory int) launch.Call {
	side := t.Get(transposeSide)
	for side > 1 && side*(side+1)*t.size > localMemory {
		side /= 2
	}
	return t.plan("transpose_local", "LOCAL", t.count(side, side), t.cost(side, side), launch.Int("SIDE", side))
}

func (t transposition) blocks(g launch.Group, _ int) launch.Call {
	blockRows, blockCols := t.Get(transposeBlockRows), t.Get(transposeBlockCols)
	p := t.plan("transpose_blocks", "BLOCKS", arith.CeilDiv(t.count(blockRows, blockCols), g.Size()), t.cost(1, 1),
		launch.Text("ROW", bitsType[t.size]+"16"))
	p.Args = append(p.Args, blockRows, blockCols)
	return p
}

func (t transposition) tiles(g launch.Group, localMemory int) launch.Call {
	s := t.tileShape(localMemory)
	down, across := arith.CeilDiv(t.rows+s.skew, s.rows), arith.CeilDiv(t.cols, s.cols)
	band := arith.PowerOfTwo(t.Get(transposeBand), 1, across)
	p := t.plan("transpose_tiles", "TILES", down*arith.CeilDiv(across, band)*band, t.cost(s.rows, s.cols), launch.Int("BAND", band),
		launch.Int("TILE_ROWS", s.rows), launch.Int("TILE_COLS", s.cols), launch.Int("GROUP_SIZE", g.Size()),
		launch.Text("VECTOR", bitsType[s.lanes*t.size]), launch.Int("LANES", s.lanes),
		launch.Int("SKEW", s.skew), launch.Int("OVERHANG", s.overhang), launch.Int("PITCH", s.pitch()))
	p.Args = append(p.Args, down)
	return p
}

// tileShape is the layout of the GPU schedule's tile, in elements.
type tileShape struct{ rows, cols, lanes, skew, overhang int }

func (s tileShape) pitch() int { return (s.cols + 2*s.overhang + min(s.overhang, 1)) | 1 }

func (s tileShape) elements() int { return s.overhang + (s.rows+s.skew)*s.pitch() }

// tileShape returns the tile that the settings ask for, or the largest part of
// it that fits the local memory. The default holds 16 KB.
func (t transposition) tileShape(localMemory int) tileShape {
	rows, cols := 64, 256/t.size
	if t.size < 4 {
		rows, cols = 128, 128/t.size
	}
	lanes := arith.PowerOfTwo(t.Get(transposeVector)/t.size, 1, 16/t.size)
	sector := arith.PowerOfTwo(t.Get(transposeSector)/t.size, lanes, 256)
	s := tileShape{rows: max(t.GetOr(transposeRows, rows), sector), cols: max(t.GetOr(transposeCols, cols), lanes)}
	for {
		s.lanes, s.skew, s.overhang = lanes, 0, 0
		if t.rows%sector != 0 {
			s.skew = sector - 1
		}
		if t.cols%lanes != 0 {
			s.overhang = lanes - 1
		}
		switch {
		case s.elements()*t.size < localMemory, s.rows*s.cols == 1:
			return s
		case s.cols > s.rows:
			s.cols /= 2
		default:
			s.rows /= 2
		}
		sector = min(sector, s.rows)
		lanes = min(lanes, sector, s.cols)
	}
}
