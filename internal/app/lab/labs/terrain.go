package labs

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/terrain"
)

var terrainLab = lab.Lab{
	Name:    "terrain",
	Title:   "Fractal terrain",
	Summary: "diamond-square and triangle-edge by size, host against device",
	Files:   []string{"terrain.cl"},
	Experiments: []lab.Experiment{
		{Name: "diamond-square", Title: "Diamond-square", Run: func(s *lab.Session) { terrainSizes(s, false) }},
		{Name: "triangle-edge", Title: "Triangle-edge", Run: func(s *lab.Session) { terrainSizes(s, true) }},
	},
	Starter: &lab.Starter{
		Kernel: "level_by_point", Items: "(last + 1) × (last + 1)", Group: terrainGroup,
		With: []string{"LEVEL_PARAMETERS", "LEVEL", "draw", "centre_point", "edge_point", "OLD", "centre_from"},
		Contract: "One level of subdivision: src has last / 2 + 1 points a side and dst last + 1, row after row, and last is " +
			"a power of two. The lab launches the kernel once a level, and the map must be within 1e-5 of this kernel's.",
	},
}

const (
	terrainRoughness = 0.2
	// terrainKey is what package terrain makes of the seed 0, now and in all later releases.
	terrainKey uint64 = 0xe220a8397b1dcdaf
)

// The kernels.
const (
	terrainInPlace  = "in place"
	terrainByPoint  = "a point each"
	terrainBySquare = "a square each"
	terrainTuned    = "tuned"
)

var terrainGroup = lab.Size{32, 8}

// terrainLevel returns the kernels' LEVEL_PARAMETERS, by the rules of package terrain.
func terrainLevel(number int, triangleEdge bool) []any {
	const hurst = 1 - terrainRoughness
	key := [2]uint32{uint32(terrainKey&math.MaxUint32) + uint32(number)*0x9e3779b9, uint32(terrainKey>>32) + uint32(number)*0x85ebca6b}
	edgeSize := math.Exp2(-23 - hurst*float64(number))
	centreSize := edgeSize * math.Exp2(hurst/2) // a centre is √2 times as far from its neighbours
	return []any{1 << number, key, float32(edgeSize), float32(centreSize), arith.OneIf(triangleEdge)}
}

// subdivision is the problem of making a map of 2ⁿ + 1 points a side.
type subdivision struct {
	*lab.Problem
	s            *lab.Session
	land         *terrain.Terrain
	n            int
	triangleEdge bool
	want         []float32
	dst          *lab.Array[float32]
	grids        [2]*lab.Array[float32] // for the levels before the last, in turn
	corners      *cl.Buffer[float32]    // level 0
}

func newSubdivision(s *lab.Session, n int, triangleEdge bool) subdivision {
	options := []terrain.Option{terrain.WithRoughness(terrainRoughness)}
	if triangleEdge {
		options = append(options, terrain.WithAlgorithm(terrain.TriangleEdge))
	}
	side, before := 1<<n+1, 1<<(n-1)+1
	p := s.Problem(lab.Work{Bytes: 4 * side * side, At: lab.At(n)})
	land, want := lab.Must(terrain.New(n, options...)), make([]float32, side*side)
	timeGoForm(s, p, func() error { return land.GenerateOnHost(s.Ctx, want) })

	corners := lab.Must(cl.Upload(s.Ctx, s.Queue, []float32{want[0], want[side-1], want[len(want)-side], want[len(want)-1]}))
	s.Defer(corners)
	dst := lab.Output(p, "the map", want)
	dst.Cols, dst.Tolerance = side, 1e-5 // the lab's kernels leave the compiler free to round as it likes
	grids := [2]*lab.Array[float32]{lab.Scratch[float32](p, before*before), lab.Scratch[float32](p, before*before)}
	return subdivision{p, s, land, n, triangleEdge, want, dst, grids, corners}
}

func (p subdivision) inPlace() {
	s, program := p.s, p.s.Program()
	p.Measure(lab.Variant{Name: terrainInPlace, Kernel: "edges_in_place", Group: terrainGroup, Steps: func(edges *lab.Kernel) (last *cl.Event, err error) {
		lab.Must(program.Launch(s.Queue, "corners_in_place", cl.Range1D(4), p.dst, p.corners, 1<<p.n))
		for number := 1; number <= p.n && err == nil; number++ {
			args := append([]any{p.dst, 1 << (p.n - number)}, terrainLevel(number, p.triangleEdge)...)
			squares := 1 << (number - 1)
			lab.Must(s.Launch(program, "centres_in_place", lab.Size{squares, squares}, terrainGroup, args...))
			last, err = edges.LaunchOver(lab.Size{squares + 1, squares + 1}, args...)
		}
		return last, err
	}})
}

// packed measures a kernel that makes a level in one launch, with a work-item for
// so many points each way.
func (p subdivision) packed(name, kernel string, each int) {
	p.Measure(lab.Variant{Name: name, Kernel: kernel, Group: terrainGroup, Steps: func(k *lab.Kernel) (last *cl.Event, err error) {
		src := p.corners
		for number := 1; number <= p.n && err == nil; number++ {
			dst, items := p.grids[number%2].Buffer, 1<<number/each+1
			if number == p.n {
				dst = p.dst.Buffer
			}
			last, err = k.LaunchOver(lab.Size{items, items}, append([]any{dst, src}, terrainLevel(number, p.triangleEdge)...)...)
			src = dst
		}
		return last, err
	}})
}

func (p subdivision) tuned() *lab.Row {
	return p.Measure(lab.Variant{
		Name: terrainTuned, Library: []string{"terrain/rules.cl", "terrain/subdivide.cl"},
		Run:   func() (*cl.Event, error) { return p.land.Generate(p.s.Ctx, p.s.Queue, p.dst.Buffer) },
		Check: func() error { return arrays.Equal(p.dst.Values, p.want) },
	})
}

// picture shades the map that the device left, with each point of a small one
// repeated to fill the same space.
func (p subdivision) picture() {
	const shown = 256
	heights, side := p.dst.Values, 1<<p.n+1
	style := heightfile.ReliefStyle{Low: float64(slices.Min(heights)), High: float64(slices.Max(heights)), Span: float64(side - 1), Hurst: 1 - terrainRoughness}
	shaded := lab.Must(heightfile.DrawRelief(p.s.Ctx, heights, nil, side, style))
	picture := image.NewRGBA(image.Rect(0, 0, shown, shown))
	for i := range shown * shown {
		picture.Set(i%shown, i/shown, shaded.At(i%shown*side/shown, i/shown*side/shown))
	}
	p.s.Picture(fmt.Sprintf("n = %d: %d × %d points", p.n, side, side), picture)
}

func terrainSizes(s *lab.Session, triangleEdge bool) {
	s.Sweep("levels", "")
	largest := lab.Pick(s, 4, 9, 12, 12)
	for largest > 3 && s.Fit(1<<(2*largest), 8) < 1<<(2*largest) {
		largest--
		s.Note("The largest maps do not fit this device's memory.")
	}
	for n := lab.Pick(s, 4, 3, 3, 3); n <= largest; n++ {
		p := newSubdivision(s, n, triangleEdge)
		p.inPlace()
		p.packed(terrainByPoint, "level_by_point", 1)
		p.packed(terrainBySquare, "level_by_square", 2)
		if p.tuned().OK() && slices.Contains([]int{4, 6, 8}, n) {
			p.picture()
		}
		s.Must(p.Close())
	}

	s.Lines("Time, with the map left where it was made", lab.Time)
	s.Lines("Speed-up over one Go core", lab.SpeedUp)
	expectAtLargest(s, terrainBySquare, terrainInPlace, "it takes half the launches, and its points lie side by side")
	expectAtLargest(s, terrainBySquare, terrainByPoint, "its work-items take the same branches, and make fewer centres twice")
	expectAtLargest(s, terrainTuned, terrainBySquare, "it takes a tile through several levels without storing them")
	s.ConcludeCrossover(terrainTuned, lab.Time)
	s.ConcludeCrossover(terrainTuned, lab.WithTransfers)
	s.ConcludeBest(rowsAt(s, largest)...)
}
