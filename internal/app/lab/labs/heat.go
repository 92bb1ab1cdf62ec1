package labs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/kernels"
)

var heatLab = lab.Lab{
	Name:    "heat",
	Title:   "Heat and stencils",
	Summary: "global memory, a halo in local memory, and several steps a launch",
	Files:   []string{"heat_line.cl", "heat_plate.cl", "heat_stencil.cl"},
	Experiments: []lab.Experiment{
		{Name: "field", Title: "What the steps do", Run: heatPictures},
		{Name: "rod", Title: "One dimension", Run: heatRod},
		{Name: "plate", Title: "Two dimensions", Run: heatPlate},
		{Name: "depth", Title: "How many steps a launch?", Run: heatDepths},
		{Name: "stencil", Title: "A stencil of radius 3", Run: heatStencil},
	},
	Starter: &lab.Starter{
		Kernel: "plate_global", With: []string{"plate_step", "cell"}, Items: "cols × rows", Group: heatPlateGroup,
		Contract: "dst is src after one step of u + alpha * (north + south + west + east - 4u), within 1e-5. " +
			"A neighbour outside the plate counts as the cell itself. The lab launches the kernel once for each step.",
	},
}

const (
	heatAlpha     = float32(0.2)
	heatTolerance = 1e-5 // of temperatures from 0 to 1, as the library promises
	heatLineGroup = 256

	// These two are also in the kernels.
	heatStrip  = 8
	heatRadius = 3
)

var heatPlateGroup = lab.Size{64, 4}

// diffusion is the problem of taking steps from src to dst.
type diffusion struct {
	*lab.Problem
	s               *lab.Session
	dst, spare, src *lab.Array[float32]
	steps           int
}

func newDiffusion(s *lab.Session, cells, steps int, form func(dst, src []float32) error) diffusion {
	spareEmulator(s)
	// The share of the ceiling is left to setShares, which knows why it may pass 100 %.
	p := s.Problem(lab.Work{Bytes: 8 * cells * steps, Effective: true})
	src, want := s.Random(cells), make([]float32, cells)
	timeGoForm(s, p, func() error { return form(want, src) })
	d := diffusion{p, s, lab.Output(p, "dst", want), lab.Scratch[float32](p, cells), lab.Input(p, src), steps}
	d.dst.Tolerance = heatTolerance
	return d
}

// alternate takes all the steps, up to depth at a time. The two fields take turns,
// in such an order that the last turn writes dst.
func (d diffusion) alternate(depth int, take func(dst, src *cl.Buffer[float32], steps int) (*cl.Event, error)) (last *cl.Event, err error) {
	fields, src := [2]*cl.Buffer[float32]{d.dst.Buffer, d.spare.Buffer}, d.src.Buffer
	for left := d.steps; left > 0 && err == nil; left -= depth {
		dst := fields[(left-1)/depth%2]
		last, err = take(dst, src, min(depth, left))
		src = dst
	}
	return last, err
}

// stepByStep measures a kernel that takes one step. Its arguments follow dst and src.
func (d diffusion) stepByStep(name, kernel string, items, group lab.Size, args ...any) *lab.Row {
	return d.Measure(lab.Variant{Name: name, Kernel: kernel, Items: items, Group: group, Steps: func(k *lab.Kernel) (*cl.Event, error) {
		return d.alternate(1, func(dst, src *cl.Buffer[float32], _ int) (*cl.Event, error) {
			return k.Launch(append([]any{dst, src}, args...)...)
		})
	}})
}

// lineKernels measures the three kernels whose names start with the prefix. rule is their last common argument.
func (d diffusion) lineKernels(prefix string, radius, depth int, rule any) (global, halo, deep *lab.Row) {
	n, group := d.src.Len(), lab.Size{heatLineGroup}
	global = d.stepByStep("global memory", prefix+"_global", lab.Size{n}, group, n, rule)
	halo = d.stepByStep("halo in local memory", prefix+"_halo", lab.Size{n}, group, n, rule, lab.Local[float32](heatLineGroup+2*radius))
	name := fmt.Sprintf("%d steps a launch", depth)
	deep = d.Measure(lab.Variant{Name: name, Kernel: prefix + "_steps", Group: group, Steps: func(k *lab.Kernel) (*cl.Event, error) {
		return d.alternate(depth, func(dst, src *cl.Buffer[float32], steps int) (*cl.Event, error) {
			items := lab.Size{heatTiles(n, heatLineGroup, steps*radius) * heatLineGroup}
			return k.LaunchOver(items, dst, src, n, rule, steps, lab.Local[float32](2*heatLineGroup))
		})
	}})
	return global, halo, deep
}

// heatTiles returns how many tiles cover the cells, when each loses a halo at both ends.
func heatTiles(cells, tile, halo int) int { return (cells + tile - 2*halo - 1) / (tile - 2*halo) }

func (d diffusion) explainBandwidth() {
	d.s.Note("Times are for %d steps on %d cells. Bandwidth counts a read and a write of the field for every step, "+
		"so it can pass the ceiling when steps stay in local memory, in registers or in a cache.", d.steps, d.src.Len())
}

func (d diffusion) finish(global, halo, deep *lab.Row, reads string) {
	d.explainBandwidth()
	d.s.Bars("Effective bandwidth of each kernel", lab.Bandwidth)
	d.s.Expect(halo, global, "it asks global memory for each cell about once, and not "+reads+" times")
	d.s.Expect(deep, halo, "the field crosses global memory once for several steps")
	d.s.ConcludeBest()
}

func heatCells(s *lab.Session) int { return s.Fit(lab.Pick(s, 531, 1<<18, 1<<22, 1<<24), 16) }

func heatLibrary(s *lab.Session) []string {
	return bySchedule(s, "kernels/heat_cpu.cl", "kernels/heat_gpu.cl", "kernels/border.cl")
}

func heatRod(s *lab.Session) {
	n, steps := heatCells(s), lab.Pick(s, 5, 16, 16, 16)
	d := newDiffusion(s, n, steps, func(dst, src []float32) error {
		return arrays.Heat(s.Ctx, dst, src, n, steps, heatAlpha, border.Clamp)
	})
	global, halo, deep := d.lineKernels("rod", 1, lab.Pick(s, 3, 16, 16, 16), heatAlpha)
	d.Measure(lab.Variant{Name: "tuned", Library: heatLibrary(s), Run: func() (*cl.Event, error) {
		return kernels.Heat(s.Ctx, s.Queue, d.dst.Buffer, d.src.Buffer, steps, heatAlpha, kernels.BorderClamp)
	}})
	d.finish(global, halo, deep, "three")
}

func heatStencil(s *lab.Session) {
	// The weights are lopsided, so that a kernel which mirrors them is caught.
	weights := []float32{0.02, 0.08, 0.2, 0.35, 0.25, 0.07, 0.03}
	n, steps := heatCells(s), lab.Pick(s, 3, 8, 8, 8)
	between := make([]float32, n)
	d := newDiffusion(s, n, steps, func(dst, src []float32) (err error) {
		for left := steps - 1; left >= 0 && err == nil; left-- {
			next := [2][]float32{dst, between}[left%2]
			err, src = arrays.Stencil(s.Ctx, next, src, weights, border.Zero), next
		}
		return err
	})
	global, halo, deep := d.lineKernels("stencil", heatRadius, lab.Pick(s, 2, 8, 8, 8), lab.Input(d.Problem, weights))
	d.Measure(lab.Variant{Name: "tuned, a step a launch", Library: []string{"kernels/stencil.cl"}, Run: func() (*cl.Event, error) {
		return d.alternate(1, func(dst, src *cl.Buffer[float32], _ int) (*cl.Event, error) {
			return kernels.Stencil(s.Ctx, s.Queue, dst, src, weights, kernels.BorderZero)
		})
	}})
	d.finish(global, halo, deep, "seven")
}

// plateDiffusion is diffusion in two dimensions.
type plateDiffusion struct {
	diffusion
	rows, cols int
}

func newPlateDiffusion(s *lab.Session, steps int) plateDiffusion {
	cols := lab.Pick(s, 67, 512, 2048, 4096)
	rows := s.Fit(lab.Pick(s, 33, 512, 1024, 4096), 16*cols)
	d := newDiffusion(s, rows*cols, steps, func(dst, src []float32) error {
		return arrays.Heat2D(s.Ctx, dst, src, rows, cols, steps, heatAlpha, border.Clamp)
	})
	d.dst.Cols = cols
	return plateDiffusion{d, rows, cols}
}

// heatPlateTile is the tile of plate_steps, with its halo.
var heatPlateTile = lab.Size{heatPlateGroup[0], heatPlateGroup[1] * heatStrip}

func (d plateDiffusion) deep(name string, depth int, at lab.Parameter) *lab.Row {
	group, tile := heatPlateGroup, heatPlateTile
	return d.Measure(lab.Variant{Name: name, At: at, Kernel: "plate_steps", Group: group, Steps: func(k *lab.Kernel) (*cl.Event, error) {
		return d.alternate(depth, func(dst, src *cl.Buffer[float32], steps int) (*cl.Event, error) {
			items := lab.Size{heatTiles(d.cols, tile[0], steps) * group[0], heatTiles(d.rows, tile[1], steps) * group[1]}
			return k.LaunchOver(items, dst, src, d.rows, d.cols, heatAlpha, steps, lab.Local[float32](tile.Count()))
		})
	}})
}

func heatPlate(s *lab.Session) {
	d := newPlateDiffusion(s, lab.Pick(s, 3, 16, 16, 16))
	items, group, depth := lab.Size{d.cols, d.rows}, heatPlateGroup, lab.Pick(s, 2, 4, 4, 4)
	global := d.stepByStep("global memory", "plate_global", items, group, d.rows, d.cols, heatAlpha)
	halo := d.stepByStep("halo in local memory", "plate_halo", items, group, d.rows, d.cols, heatAlpha, lab.Local[float32]((group[0]+2)*(group[1]+2)))
	deep := d.deep(fmt.Sprintf("%d steps a launch", depth), depth, lab.Parameter{})
	d.Measure(lab.Variant{Name: "tuned", Library: heatLibrary(s), Run: func() (*cl.Event, error) {
		return kernels.Heat2D(s.Ctx, s.Queue, d.dst.Buffer, d.src.Buffer, d.rows, d.cols, d.steps, heatAlpha, kernels.BorderClamp)
	}})
	d.finish(global, halo, deep, "five")
}

func heatDepths(s *lab.Session) {
	s.Sweep("steps a launch", "")
	kept := lab.Column{Name: "tile kept", Unit: "%"}
	d, tile := newPlateDiffusion(s, lab.Pick(s, 1, 12, 24, 24)), heatPlateTile
	all := []int{1, 2, 3, 4, 6, 8, 12}
	var rows []*lab.Row
	for _, depth := range lab.Pick(s, all[:1], []int{1, 2, 3, 4, 6, 12}, all, all) {
		row := d.deep("overlapping tiles", depth, lab.At(depth))
		row.Set(kept, 100*float64((tile[0]-2*depth)*(tile[1]-2*depth))/float64(tile.Count()))
		rows = append(rows, row)
	}
	d.explainBandwidth()
	s.Lines("Effective bandwidth by the steps in a launch", lab.Bandwidth)
	if rows = slices.DeleteFunc(rows, func(r *lab.Row) bool { return !r.OK() }); len(rows) < 2 {
		return
	}
	best := slices.MinFunc(rows, func(a, b *lab.Row) int { return cmp.Compare(a.Get(lab.Time), b.Get(lab.Time)) })
	s.Conclude("The shortest time is at %g steps a launch, where a work-group keeps %s of its tile of %v cells.", best.At.Value, kept.Format(best.Get(kept)), tile)
	s.Expect(rows[len(rows)/2], rows[0], "the field crosses global memory less often")
	s.Expect(rows[len(rows)/2], rows[len(rows)-1], "less of its work goes on halos")
}
