package labs

import "github.com/clkit-go/clkit/internal/app/lab"

var layoutLab = lab.Lab{
	Name: "layout", Title: "Laying out records",
	Summary: "an array of structures against a structure of arrays",
	Files:   []string{"layout_move.cl", "layout_total.cl"},
	Experiments: []lab.Experiment{
		{Name: "move", Title: "Every field of every particle", Run: layoutMove},
		{Name: "fields", Title: "Some fields of every particle", Run: layoutFields},
		{Name: "picked", Title: "Every field of some particles", Run: layoutPicked},
	},
	Starter: &lab.Starter{
		Kernel: "move_structures", With: []string{"FIELDS"}, Group: lab.Size{256}, Items: "n",
		Contract: "dst is src with dt times vx, vy and vz added to x, y and z, for each of the n particles, exactly. " +
			"Both are arrays of structures, and start at multiples of 16 bytes.",
	},
}

// These are as in layout_move.cl.
const (
	particleFields   = 8
	particleVelocity = 4
)

// layoutSkew keeps the number of particles off a power of two, at which all eight
// arrays would compete for the same places in a cache. It is one work-group.
const layoutSkew = usualGroup

// particleLayout puts field f of particle i at i×particleStep + f×fieldStep.
type particleLayout struct {
	name                    string
	particleStep, fieldStep int
}

func particleLayouts(n int) (structures, arrays particleLayout) {
	return particleLayout{"array of structures", particleFields, 1}, particleLayout{"structure of arrays", 1, n}
}

// particleField is a whole number, so that the kernels' sums are exact.
func particleField(i, field int) float32 { return float32(noiseAt(i*particleFields+field) >> 16) }

// arrange lays out n particles.
func (l particleLayout) arrange(s *lab.Session, n int) []float32 {
	return generate(s, n*particleFields, func(at int) float32 {
		return particleField(at/l.particleStep%n, at/l.fieldStep%particleFields)
	})
}

func particleTotal(i, fields int) (sum float32) {
	for field := range fields {
		sum += particleField(i, field)
	}
	return sum
}

func layoutMove(s *lab.Session) {
	const dt = 0.25
	n := s.Fit(lab.Pick(s, 45, 1<<17, 1<<21, 1<<22), 8*particleFields) + layoutSkew
	structures, arrays := particleLayouts(n)
	p := s.Problem(lab.Work{Bytes: 8 * particleFields * n})
	given := structures.arrange(s, n)
	want := make([]float32, len(given))
	p.Go(func() {
		for at := 0; at < len(given); at += particleFields {
			particle := [particleFields]float32(given[at:])
			for axis := range 3 {
				particle[axis] += dt * particle[particleVelocity+axis]
			}
			copy(want[at:], particle[:])
		}
	})
	src, dst := lab.Input(p, given), lab.Output(p, "dst", want)
	dst.Cols = particleFields
	measure := func(name, kernel string) *lab.Row {
		return p.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{n}, Group: groupOf(s, kernel), Args: lab.Args{dst, src, n, float32(dt)}})
	}
	plain := measure(structures.name, "move_structures")
	vectors := measure("structures, read as vectors", "move_vectors")

	// The same particles and the same answer, in the other layout.
	for _, values := range [][]float32{given, want} {
		copy(values, generate(s, len(values), func(at int) float32 { return values[at%n*particleFields+at/n] }))
	}
	s.Must(src.Write(s.Ctx, s.Queue, given))
	dst.Cols = n
	split := measure(arrays.name, "move_arrays")

	s.Bars("Bandwidth of each layout", lab.Bandwidth)
	s.Expect(split, plain, "each load and store of a warp covers one run of neighbouring floats")
	s.Expect(vectors, plain, "it touches each block of memory twice and not eight times")
	s.ConcludeBest()
}

func layoutFields(s *lab.Session) {
	s.Sweep("fields read", "")
	n := s.Fit(lab.Pick(s, 256, 1<<17, 1<<21, 1<<23), 4*particleFields+4) + layoutSkew
	structures, arrays := particleLayouts(n)
	for _, layout := range []particleLayout{structures, arrays} {
		p := s.Problem(lab.Work{})
		want := make([]float32, n)
		src, dst := lab.Input(p, layout.arrange(s, n)), lab.Output(p, "dst", want)
		for fields := 1; fields <= particleFields; fields *= 2 {
			regenerate(s, want, func(i int) float32 { return particleTotal(i, fields) })
			p.Measure(lab.Variant{
				Name: layout.name, At: lab.At(fields), Work: &lab.Work{Bytes: 4 * (fields + 1) * n},
				Kernel: "total_in_order", Items: lab.Size{n}, Group: groupOf(s, "total_in_order"),
				Args: lab.Args{dst, src, layout.particleStep, layout.fieldStep, fields},
			})
		}
		s.Must(p.Close())
	}
	s.Lines("Time, by how many of the eight fields are read", lab.Time)
	together, apart := s.Rows(structures.name), s.Rows(arrays.name)
	s.Expect(apart[0], together[0], "it fetches only the field that is wanted")
	oneOfAll := func(rows []*lab.Row) float64 { return 100 * rows[0].Get(lab.Time) / rows[len(rows)-1].Get(lab.Time) }
	if oneOfAll(together) > 0 && oneOfAll(apart) > 0 {
		s.Conclude("From structures, reading one field takes %s of the time of reading all eight; from arrays, %s.",
			lab.Share.Format(oneOfAll(together)), lab.Share.Format(oneOfAll(apart)))
	}
}

func layoutPicked(s *lab.Session) {
	count := s.Fit(lab.Pick(s, 256, 1<<15, 1<<19, 1<<21), 4*4*particleFields+8)
	n := 4*count + layoutSkew
	picks := generate(s, count, func(i int) uint32 { return noiseAt(i) % uint32(n) })
	want := generate(s, len(picks), func(i int) float32 { return particleTotal(int(picks[i]), particleFields) })
	measure := func(layout particleLayout) *lab.Row {
		p := s.Problem(lab.Work{Bytes: 4 * (particleFields + 2) * len(picks)})
		defer p.Close()
		return p.Measure(lab.Variant{
			Name: layout.name, Kernel: "total_picked", Items: lab.Size{len(picks)}, Group: groupOf(s, "total_picked"),
			Args: lab.Args{
				lab.Output(p, "dst", want), lab.Input(p, layout.arrange(s, n)),
				layout.particleStep, layout.fieldStep, particleFields, lab.Input(p, picks),
			},
		})
	}
	structures, arrays := particleLayouts(n)
	together, apart := measure(structures), measure(arrays)
	s.Bars("Time to read particles picked at random", lab.Time)
	s.Expect(together, apart, "a particle lies in one block of memory and not in eight")
}
