package labs

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/kernels"
)

var transposeLab = lab.Lab{
	Name:    "transpose",
	Title:   "Transposing a matrix",
	Summary: "coalescing, tiles in local memory, and padding against bank conflicts",
	Files:   []string{"transpose.cl"},
	Experiments: []lab.Experiment{
		{Name: "steps", Title: "From naive to tuned", Run: transposeSteps},
		{Name: "tiles", Title: "By the size of the tile", Run: transposeTiles},
	},
	Starter: &lab.Starter{
		Kernel: "transpose_naive", Items: "cols × rows", Group: lab.Size{32, 8},
		Contract: "dst[col * rows + row] = src[row * cols + col] for every row below rows and col below cols, exactly. The matrices do not overlap.",
	},
}

// transposeGroupSize is the most work-items that share a tile.
const transposeGroupSize = 256

// transposition is the problem dst = srcᵀ.
type transposition struct {
	*lab.Problem
	s          *lab.Session
	rows, cols int
	dst, src   *lab.Array[float32]
}

func newTransposition(s *lab.Session) transposition {
	cols := lab.Pick(s, 77, 1024, 4096, 8192)
	rows := s.Fit(lab.Pick(s, 45, 1024, 2048, 8192), 8*cols)
	p := s.Problem(lab.Work{Bytes: 8 * rows * cols})
	src, want := s.Random(rows*cols), make([]float32, rows*cols)
	// In bands of rows, or a column's walk would miss the cache at every step.
	p.Go(func() {
		const band = 16
		for top := 0; top < rows; top += band {
			bottom := min(top+band, rows)
			for col := range cols {
				for row := top; row < bottom; row++ {
					want[col*rows+row] = src[row*cols+col]
				}
			}
		}
	})
	dst := lab.Output(p, "dst", want)
	dst.Cols = rows
	s.Note("The matrix has %d rows of %d floats.", rows, cols)
	return transposition{p, s, rows, cols, dst, lab.Input(p, src)}
}

// variant launches a work-item for each element.
func (p transposition) variant(name, kernel string) lab.Variant {
	return lab.Variant{
		Name: name, Kernel: kernel, Options: []cl.BuildOption{lab.Define("GROUP_SIZE", transposeGroupSize)},
		Items: lab.Size{p.cols, p.rows}, Group: lab.Size{32, 8}, Args: lab.Args{p.dst, p.src, p.rows, p.cols},
	}
}

// tiles launches a work-group for each tile.
func (p transposition) tiles(name string, side int, at lab.Parameter) *lab.Row {
	v := p.variant(name, fmt.Sprintf("transpose_%s_%d", name, side))
	v.At, v.Group = at, lab.Size{side, min(side, transposeGroupSize/side)}
	v.Items[1] = (p.rows + side - 1) / side * v.Group[1]
	return p.Measure(v)
}

func (p transposition) tuned() *lab.Row {
	return p.Measure(lab.Variant{Name: "tuned", Library: []string{"kernels/transpose.cl"}, Run: func() (*cl.Event, error) {
		return kernels.Transpose(p.s.Ctx, p.s.Queue, p.dst.Buffer, p.src.Buffer, p.rows, p.cols)
	}})
}

func transposeSteps(s *lab.Session) {
	p := newTransposition(s)
	yardstick := p.variant("copy", "transpose_nothing")
	yardstick.Check = func() error { return arrays.Equal(p.dst.Values, p.src.Values) }
	copied := p.Measure(yardstick)
	naive := p.Measure(p.variant("naive", "transpose_naive"))
	tiled, padded := p.tiles("tiled", 32, lab.Parameter{}), p.tiles("padded", 32, lab.Parameter{})
	tuned := p.tuned()

	s.Bars("Bandwidth of each kernel", lab.Bandwidth)
	s.Expect(tiled, naive, "it writes along rows as well as reading along them")
	s.Expect(padded, tiled, "a column of its tile lies in different banks of local memory")
	s.Expect(tuned, padded, "it moves whole vectors, in a shape made for this kind of device")
	if ratio, _ := lab.Compare(copied, naive); ratio > 0 {
		s.Conclude("“naive” takes %s times as long as “copy”, which moves the same bytes with the same launch.", plot.Number(ratio))
	}
	s.ConcludeBest(slices.DeleteFunc(s.Rows(), func(row *lab.Row) bool { return row == copied })...)
}

func transposeTiles(s *lab.Session) {
	s.Sweep("tile side", "")
	p := newTransposition(s)
	all := []int{8, 16, 32, 64}
	sides := lab.Pick(s, []int{8, 64}, all, all, all)
	padded := map[int]*lab.Row{}
	for _, side := range sides {
		p.tiles("tiled", side, lab.At(side))
		padded[side] = p.tiles("padded", side, lab.At(side))
	}
	p.tuned()

	s.Lines("Bandwidth by the side of the tile", lab.Bandwidth)
	s.Expect(padded[32], padded[8], "its runs in global memory are four times as long")
	s.ConcludeBestOf("among the tiles", s.Rows("tiled", "padded"))
}
