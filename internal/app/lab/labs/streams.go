package labs

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/app/lab"
)

var streamsLab = lab.Lab{
	Name: "streams", Title: "Several queues",
	Summary: "copies overlapped with kernels, and kernels side by side, with timelines",
	Files:   []string{"streams.cl"},
	Experiments: []lab.Experiment{
		{Name: "overlap", Title: "Copies beside kernels", Run: streamsOverlap},
		{Name: "kernels", Title: "Kernels side by side", Run: streamsKernels},
	},
}

const (
	depthFirst   = "depth first"
	breadthFirst = "breadth first"
)

// streamsAtOnce is the sum of the commands' times over the time that they took together.
var streamsAtOnce = lab.Column{Name: "commands at once"}

func streamsOverlap(s *lab.Session) {
	w := newWorkload(s, s.Fit(lab.Pick(s, 256, 1<<16, 1<<20, 1<<22), 12*streamsJobs))
	// Overlap gains most when the steps are equally long.
	w.calibrate(w.fastest(w.upload))
	w.timed = []streamsStep{{"upload", w.upload}, {"kernel", w.launch}, {"download", w.download}}
	w.expect(1)
	streamsSweep(s, w, "one job's copies can run beside another's kernel")
	if s.Info.UnifiedMemory {
		s.Note("This device works in the host's memory, and may have no engines that copy while it computes.")
	}
}

func streamsKernels(s *lab.Session) {
	w := newWorkload(s, groupOf(s, "advance")[0])
	w.calibrate(500 * time.Microsecond)
	w.before, w.after = w.upload, w.download
	w.timed = []streamsStep{{"first kernel", w.launch}, {"second kernel", w.launch}, {"third kernel", w.launch}}
	w.expect(len(w.timed))
	streamsSweep(s, w, fmt.Sprintf("a launch of one work-group needs only one of the %d compute units", s.Info.ComputeUnits))
}

// streamsSweep runs the jobs on more and more queues, in both orders.
func streamsSweep(s *lab.Session, w *workload, gain string) {
	s.Sweep("queues", "")
	p := s.Problem(lab.Work{Transfers: true})
	typical := map[*lab.Row]streamsRun{}
	all := []int{1, 2, 3, 4, 6, 8}
	for _, order := range []string{depthFirst, breadthFirst} {
		for _, queues := range lab.Pick(s, []int{1, 2, 8}, all, all, all) {
			w.clearResults()
			var runs []streamsRun
			row := p.Measure(lab.Variant{Name: order, At: lab.At(queues), Check: w.check, Timed: func() (time.Duration, error) {
				runs = append(runs, w.run(order, queues))
				return runs[len(runs)-1].took, nil
			}})
			if row.OK() {
				median := time.Duration(row.Get(lab.Time) * float64(time.Second))
				run := slices.MinFunc(runs, func(a, b streamsRun) int { return cmp.Compare((a.took - median).Abs(), (b.took - median).Abs()) })
				row.Set(streamsAtOnce, run.busy.Seconds()/run.took.Seconds())
				typical[row] = run
			}
		}
	}
	s.Lines("Time for all the jobs", lab.Time)

	deep, broad := s.Rows(depthFirst), s.Rows(breadthFirst)
	last := len(deep) - 1
	for _, row := range []*lab.Row{deep[0], deep[1], broad[1], deep[last], broad[last]} {
		if run, found := typical[row]; found {
			s.Timeline(fmt.Sprintf("Queues: %g, filled %s", row.At.Value, row.Variant), run.spans)
		}
	}
	s.Expect(deep[last], deep[0], gain)
	streamsConcludeOrder(s, deep[1], broad[1])
	streamsConcludeOrder(s, deep[last], broad[last])
	s.ConcludeBest()
}

// streamsConcludeOrder favours neither order: which wins depends on the hardware.
func streamsConcludeOrder(s *lab.Session, deep, broad *lab.Row) {
	switch ratio, clear := lab.Compare(deep, broad); {
	case clear:
		winner := depthFirst
		if ratio < 1 {
			winner = breadthFirst
		}
		s.Conclude("On %g queues the order matters: %s is ahead, by %s. On average %s commands ran at once depth first, and %s breadth first.",
			deep.At.Value, winner, lab.SpeedUp.Format(max(ratio, 1/ratio)),
			streamsAtOnce.Format(deep.Get(streamsAtOnce)), streamsAtOnce.Format(broad.Get(streamsAtOnce)))
	case ratio > 0:
		s.Conclude("On %g queues the two orders are within noise of each other.", deep.At.Value)
	}
}
