package labs

import (
	"github.com/clkit-go/clkit/internal/app/lab"
)

var atomicsLab = lab.Lab{
	Name: "atomics", Title: "Atomics and barriers",
	Summary: "a lost update, global and local atomics, barriers, and why groups synchronise through launches",
	Files:   []string{"atomics_race.cl", "atomics_histogram.cl", "atomics_barrier.cl", "atomics_meet.cl"},
	Experiments: []lab.Experiment{
		{Name: "race", Title: "A lost update", Run: atomicsRace},
		{Name: "histogram", Title: "Global and local atomics", Run: atomicsHistogram},
		{Name: "barrier", Title: "A missing barrier", Run: atomicsBarrier},
		{Name: "meet", Title: "No barrier between groups", Run: atomicsMeet},
	},
	Starter: &lab.Starter{
		Kernel: "histogram_global", With: []string{"BINS"}, Group: lab.Size{usualGroup}, Items: "n",
		Contract: "counts[b] ends as the number of the n values that equal b. It starts as BINS zeros, and every value is below BINS.",
	},
}

const (
	atomicsBins  = 256 // BINS in atomics_histogram.cl
	atomicsTries = 200 // launches in which to catch a lost update
)

func atomicsRace(s *lab.Session) {
	n := lab.Pick(s, 512, 1<<20, 1<<22, 1<<22)
	counted, lost := lab.Column{Name: "counter"}, lab.Column{Name: "updates lost", Unit: "%"}
	p := s.Problem(lab.Work{NoCeiling: true})
	counter := lab.InOut(p, "counter", []uint32{0}, []uint32{uint32(n)})
	measure := func(name, kernel string, racy bool) *lab.Row {
		row := p.Measure(lab.Variant{Name: name, Kernel: kernel, Racy: racy, Items: lab.Size{n}, Group: groupOf(s, kernel), Args: lab.Args{counter}})
		// On a CPU with few cores, a launch may end without two of them having met.
		for try := 1; racy && row.OK() && try < atomicsTries && counter.Values[0] == uint32(n); try++ {
			lab.Must(counter.Fill(s.Queue, 0))
			lab.Must(s.Program().Launch(s.Queue, kernel, rangeOf(s, kernel, n), counter))
			s.Must(counter.Download(s.Ctx, s.Queue, counter.Values))
		}
		row.Set(counted, float64(counter.Values[0]))
		row.Set(lost, 100*(1-float64(counter.Values[0])/float64(n)))
		return row
	}
	plain, atomic := measure("plain addition (a race)", "count_plainly", true), measure("atomic addition", "count_atomically", false)

	s.Bars("What the counter reached", counted)
	switch reached := plain.Get(counted); {
	case reached < float64(n):
		s.Conclude("%d work-items each added 1 plainly, and the counter reached %.0f: %.0f updates were lost, and nothing reported an error.",
			n, reached, float64(n)-reached)
	case plain.OK():
		s.Conclude("The plain addition lost no update in %d launches. It is wrong all the same: the work-items happened not to overlap.", atomicsTries)
	}
	if atomic.OK() {
		s.Conclude("With atomic_inc the counter reached %.0f, at %s for each update.", atomic.Get(counted), lab.Time.Format(atomic.Get(lab.Time)/float64(n)))
	}
}

func atomicsHistogram(s *lab.Session) {
	const global, local, batched = "global atomics", "local atomics, a value each", "local atomics, 64 values each"
	s.Sweep("bins in use", "")
	n := s.Fit(lab.Pick(s, 601, 1<<17, 1<<21, 1<<24), 4)
	var rows []*lab.Row // those of the latest problem
	all := []int{1, 4, 16, 64, atomicsBins}
	for _, bins := range lab.Pick(s, []int{1, atomicsBins}, all, all, all) {
		before := len(s.Rows())
		p := s.Problem(lab.Work{Bytes: 4 * n, At: lab.At(bins)})
		values := lab.Input(p, generate(s, n, func(i int) uint32 { return noiseAt(i) % uint32(bins) }))
		want := make([]uint32, atomicsBins)
		p.Go(func() {
			clear(want)
			for _, value := range values.Values {
				want[value]++
			}
		})
		counts := lab.InOut(p, "counts", make([]uint32, atomicsBins), want)
		measure := func(name, kernel string, items int) {
			p.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{items}, Group: groupOf(s, kernel), Args: lab.Args{counts, values, n}})
		}
		measure(global, "histogram_global", n)
		measure(local, "histogram_local", n)
		measure(batched, "histogram_local", n/64)
		s.Must(p.Close())
		rows = s.Rows()[before:]
	}
	s.Lines("Time, by how many bins the values fall into", lab.Time)
	globals, locals, batches := s.Rows(global), s.Rows(local), s.Rows(batched)
	last := len(globals) - 1
	s.Expect(globals[last], globals[0], "additions to different addresses need not take turns")
	s.Expect(locals[0], globals[0], "only one addition for each group reaches the global counter")
	s.Expect(batches[last], locals[last], "clearing and merging the bins is shared among many more values")
	s.ConcludeBest(rows...)
}

func atomicsBarrier(s *lab.Session) {
	n := s.Fit(lab.Pick(s, 512, 1<<18, 1<<22, 1<<24), 8)
	group := groupOf(s, "swap_with_barrier")[0]
	stale := lab.Column{Name: "wrong values", Unit: "%"}
	p := s.Problem(lab.Work{Bytes: 8 * n})
	src := lab.Input(p, generate(s, n, noiseAt))
	want := generate(s, n, func(i int) uint32 { return src.Values[i^(group-1)] })
	dst := lab.Output(p, "dst", want)
	measure := func(name, kernel string, racy bool) *lab.Row {
		row := p.Measure(lab.Variant{
			Name: name, Kernel: kernel, Racy: racy, Items: lab.Size{n}, Group: lab.Size{group},
			Args: lab.Args{dst, src, lab.Local[uint32](group)},
		})
		wrong := 0
		for i, got := range dst.Values {
			if got != want[i] {
				wrong++
			}
		}
		row.Set(stale, 100*float64(wrong)/float64(n))
		return row
	}
	hasty, patient := measure("no barrier (a race)", "swap_hastily", true), measure("with a barrier", "swap_with_barrier", false)

	switch share := hasty.Get(stale); {
	case share > 0:
		s.Conclude("Without the barrier, %s of the values were wrong: they were read before they had been written.", stale.Format(share))
	case hasty.OK() && group == 1:
		s.Conclude("In a work-group of one, a work-item reads only what it wrote itself, so this device cannot show the race.")
	case hasty.OK():
		s.Conclude("Without the barrier every value was right this time. The kernel is wrong all the same, and another device may show it.")
	}
	switch ratio, clear := lab.Compare(hasty, patient); {
	case clear:
		s.Conclude("With the barrier all are right, in %s of the time.", stale.Format(100*ratio))
	case ratio > 0:
		s.Conclude("With the barrier all are right, and its cost is within noise.")
	}
}
