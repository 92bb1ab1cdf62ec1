package labs

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/kernels"
)

var addLab = lab.Lab{
	Name:    "add",
	Title:   "Adding arrays",
	Summary: "work-items, work-groups and grids; where the device overtakes the host",
	Files:   []string{"add.cl"},
	Experiments: []lab.Experiment{
		{Name: "grids", Title: "One group, many groups, grid stride", Run: addGrids},
		{Name: "sizes", Title: "Where the device overtakes the host", Run: addSizes},
		{Name: "shapes", Title: "Matrices, by the shape of the work-group", Run: addShapes},
	},
	Starter: &lab.Starter{
		Kernel: "add_many_groups", Items: "n", Group: addGroup,
		Contract: "c[i] = a[i] + b[i] for every i below n, exactly. The arrays do not overlap, and each starts at a multiple of 64 bytes.",
	},
}

var addGroup = lab.Size{256}

// addition is the problem c = a + b.
type addition struct {
	*lab.Problem
	s       *lab.Session
	c, a, b *lab.Array[float32]
}

func newAddition(s *lab.Session, n int, at lab.Parameter) addition {
	p := s.Problem(lab.Work{Bytes: 12 * n, At: at})
	a, b, want := s.Random(n), s.Random(n), make([]float32, n)
	p.Go(func() {
		for i := range want {
			want[i] = a[i] + b[i]
		}
	})
	return addition{p, s, lab.Output(p, "c", want), lab.Input(p, a), lab.Input(p, b)}
}

func (p addition) vectors(name, kernel string, items int) *lab.Row {
	return p.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{items}, Group: addGroup, Args: lab.Args{p.c, p.a, p.b, p.c.Len()}})
}

func (p addition) manyGroups() *lab.Row {
	return p.vectors("many groups", "add_many_groups", p.c.Len())
}

func (p addition) tuned() *lab.Row {
	return p.Measure(lab.Variant{Name: "tuned", Library: []string{"kernels/vectors.cl", "kernels/map.cl"}, Run: func() (*cl.Event, error) {
		return kernels.Add(p.s.Ctx, p.s.Queue, p.c.Buffer, p.a.Buffer, p.b.Buffer)
	}})
}

func addGrids(s *lab.Session) {
	// One group on a small GPU must end well before the watchdog's two seconds.
	p := newAddition(s, s.Fit(lab.Pick(s, 1003, 1<<20, 1<<23, 1<<25), 12), lab.Parameter{})
	one := p.vectors("one group", "add_one_group", addGroup.Count())
	many := p.manyGroups()
	p.vectors("grid stride", "add_grid_stride", 8*s.Info.ComputeUnits*addGroup.Count())
	tuned := p.tuned()

	s.Bars("Bandwidth of each way to launch", lab.Bandwidth)
	s.Expect(many, one, "its work-groups spread over all the compute units")
	s.Expect(tuned, many, "its work-items move whole vectors, so more bytes are on their way at once")
	s.ConcludeBest()
}

func addSizes(s *lab.Session) {
	s.Sweep("elements", "")
	largest := s.Fit(lab.Pick(s, 1100, 1<<20, 1<<24, 1<<26), 12)
	for n := lab.Pick(s, 257, 1<<8, 1<<8, 1<<8); n <= largest; n *= 4 {
		p := newAddition(s, n, lab.At(n))
		p.manyGroups()
		p.tuned()
		s.Must(p.Close())
	}
	s.Lines("Time, with the data in place", lab.Time)
	s.Lines("Time, with the data on the host", lab.WithTransfers)
	s.Lines("Bandwidth by size", lab.Bandwidth)
	s.ConcludeCrossover("tuned", lab.Time)
	s.ConcludeCrossover("tuned", lab.WithTransfers)
}

func addShapes(s *lab.Session) {
	s.Sweep("work-group", "")
	cols := lab.Pick(s, 37, 1024, 4096, 8192)
	rows := s.Fit(lab.Pick(s, 19, 1024, 2048, 4096), 12*cols)
	p := newAddition(s, rows*cols, lab.Parameter{})
	p.c.Cols = cols
	measured := map[lab.Size]*lab.Row{}
	column, row, small, square := lab.Size{1, 256}, lab.Size{256, 1}, lab.Size{4, 4}, lab.Size{16, 16}
	few := []lab.Size{column, square, row, small}
	all := []lab.Size{column, {4, 64}, square, {32, 8}, row, small, {8, 8}, {32, 32}}
	for _, group := range lab.Pick(s, few[1:2], few, all, all) {
		measured[group] = p.Measure(lab.Variant{
			Name: "matrices", At: lab.Labelled(group.Count(), group.String()),
			Kernel: "add_matrices", Items: lab.Size{cols, rows}, Group: group, Args: lab.Args{p.c, p.a, p.b, rows, cols},
		})
	}
	p.tuned()

	s.Bars("Bandwidth by work-group, width × height", lab.Bandwidth)
	s.Expect(measured[row], measured[column], "its work-items touch neighbouring addresses")
	s.Expect(measured[square], measured[small], "its work-groups are large enough to fill the hardware's lanes")
	s.ConcludeBest()
}
