package lab

import (
	"testing"

	"github.com/clkit-go/clkit/cl"
)

func TestLaunchesPastTheLimitsAreSkipped(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 21)
		p.Measure(Variant{Name: "wide", Run: func() (*cl.Event, error) {
			return s.Launch(s.Program(), "right", Size{21}, Size{2 * s.Info.MaxGroupSize}, p.dst, p.src, 21)
		}})
		greedy := p.variant("with_tile", Local[uint8](int(s.Info.LocalMemory)+1))
		greedy.Group = Size{1}
		p.Measure(greedy)
	})
	requireLines(t, o.Failures)
	requireLines(t, o.Notes, "the device allows this kernel", "bytes of local memory")
}

func TestRoughVariantsMayBeInexactButNotStray(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 21)
		for _, mistake := range []int{0, 2} {
			v := p.variant("faulty", mistake)
			v.Rough = true
			p.Measure(v)
		}
	})
	requireLines(t, o.Failures, "wrote outside dst")
	requireLines(t, o.Notes, "skipped: OpenCL promises it no accuracy, and here dst[7] is 15")
}

func TestDeliberateRacesMakeWayForAStudentOnAnEmulator(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 21)
		racy := p.variant("faulty", 1)
		racy.Racy, s.Info.Kind, s.student = true, cl.Emulator, &student{}
		p.Measure(racy)
	})
	requireLines(t, o.Notes, "may report its race")
}

func TestFitLeavesRoomForTheBands(t *testing.T) {
	s := &Session{Info: cl.Info{MaxBuffer: leastBuffer, GlobalMemory: 1 << 30}}
	if n := s.Fit(1<<20, 4); n != 1<<17 {
		t.Errorf("%d words and their bands are to fit in %d bytes", n, leastBuffer)
	}
}

func TestTooSmallABufferEndsAnExperiment(t *testing.T) {
	s := tinyRunner(t).newSession(t.Context(), Lab{}, &Result{}, nil)
	s.Info.MaxBuffer = leastBuffer - 1
	s.run(Experiment{Run: func(*Session) { t.Error("the experiment ran") }})
	requireLines(t, s.outcome.Failures)
	requireLines(t, s.outcome.Notes, "the labs need the 1 MiB")
}
