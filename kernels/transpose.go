package kernels

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var transposeSource = sourceOf("transpose.cl")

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
	if q == nil {
		return nil, fmt.Errorf("%w: the queue is nil", cl.ErrArgument)
	}
	if err := checkMatrix(q, "src", src, rows, cols); err != nil {
		return nil, err
	}
	if err := checkMatrix(q, "dst", dst, cols, rows); err != nil {
		return nil, err
	}
	if dst.Overlaps(src) {
		return nil, fmt.Errorf("%w: dst and src overlap", cl.ErrArgument)
	}
	info := q.Device().Info()
	c, err := configure(info, options)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	if src.Len() == 0 || c.variant == Tuned && min(rows, cols) == 1 {
		return cl.Copy(q, dst, src) // a row and a column are stored alike
	}

	t := transposition{rows: rows, cols: cols, size: dtype.SizeOf[T](), settings: schedule.For(ctx, q.Device())}
	if t.dst, err = asBits(dst); err != nil {
		return nil, err
	}
	defer t.dst.Close()
	if t.src, err = asBits(src); err != nil {
		return nil, err
	}
	defer t.src.Close()
	preferred, planFor := t.choose(c.variant, info.Kind == cl.CPU)
	return launch(ctx, q, transposeSource, c, preferred, planFor)
}

// transposition plans one call. transpose.cl explains each kernel and its parameters.
type transposition struct {
	rows, cols int
	size       int // of an element, in bytes
	dst, src   cl.Memory
	settings   schedule.Settings
}

// choose returns the kernel's planner, and the work-group that suits it.
func (t transposition) choose(variant Variant, deviceIsCPU bool) (group, planner) {
	switch {
	case variant == Naive:
		return group{32, 8}, t.naive
	case variant == Local:
		return group{32, 8}, t.local
	case t.settings.Kind(deviceIsCPU) == schedule.CPU:
		return group{1, 1}, t.blocks
	case t.cols < thinSide:
		// A work-group that spans the short side covers one run of the matrix in
		// which that side is the row, and a few long runs of the other.
		return group{t.cols, 256 / t.cols}, t.naive
	case t.rows < thinSide:
		return group{256 / t.rows, t.rows}, t.naive
	case max(t.rows, t.cols) > longSide:
		return group{32, 8}, t.local
	default:
		return group{max(t.settings.Int("transpose.group", 256), 1), 1}, t.tiles
	}
}

// plan holds what the kernels have in common. The macro picks the kernel's part of the source.
func (t transposition) plan(kernel, macro string, groups int, defines ...cl.BuildOption) plan {
	return plan{
		kernel:  kernel,
		defines: append(defines, cl.WithFileName("transpose.cl"), define(macro, 1), cl.WithDefine("ELEMENT", bitsType[t.size])),
		groups:  groups,
		args:    []any{t.dst, t.src, t.rows, t.cols},
	}
}

func (t transposition) count(tileRows, tileCols int) int {
	return arith.CeilDiv(t.rows, tileRows) * arith.CeilDiv(t.cols, tileCols)
}

func (t transposition) naive(g group, _ int) plan {
	return t.plan("transpose_naive", "NAIVE", t.count(g.y, g.x))
}

func (t transposition) local(_ group, localMemory int) plan {
	side := powerOfTwo(t.settings.Int("transpose.side", 32), 1, 256)
	for side > 1 && side*(side+1)*t.size > localMemory {
		side /= 2
	}
	return t.plan("transpose_local", "LOCAL", t.count(side, side), define("SIDE", side))
}

func (t transposition) blocks(g group, _ int) plan {
	blockRows := powerOfTwo(t.settings.Int("transpose.block_rows", 256), 16, 1<<16)
	blockCols := powerOfTwo(t.settings.Int("transpose.block_cols", 64), 16, 1<<16)
	p := t.plan("transpose_blocks", "BLOCKS", arith.CeilDiv(t.count(blockRows, blockCols), g.size()),
		cl.WithDefine("ROW", bitsType[t.size]+"16"))
	p.args = append(p.args, blockRows, blockCols)
	return p
}

func (t transposition) tiles(g group, localMemory int) plan {
	s := t.tileShape(localMemory)
	down, across := arith.CeilDiv(t.rows+s.skew, s.rows), arith.CeilDiv(t.cols, s.cols)
	band := powerOfTwo(min(t.settings.Int("transpose.band", 1), across), 1, 1024)
	p := t.plan("transpose_tiles", "TILES", down*arith.CeilDiv(across, band)*band, define("BAND", band),
		define("TILE_ROWS", s.rows), define("TILE_COLS", s.cols), define("GROUP_SIZE", g.size()),
		cl.WithDefine("VECTOR", bitsType[s.lanes*t.size]), define("LANES", s.lanes),
		define("SKEW", s.skew), define("OVERHANG", s.overhang), define("PITCH", s.pitch()))
	p.args = append(p.args, down)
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
	lanes := powerOfTwo(t.settings.Int("transpose.vector_bytes", 16)/t.size, 1, 16/t.size)
	sector := powerOfTwo(t.settings.Int("transpose.sector_bytes", 32)/t.size, lanes, 256)
	s := tileShape{
		rows: powerOfTwo(t.settings.Int("transpose.rows", rows), sector, 1024),
		cols: powerOfTwo(t.settings.Int("transpose.cols", cols), lanes, 1024),
	}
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
