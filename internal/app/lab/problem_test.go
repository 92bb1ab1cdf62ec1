package lab

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
)

func TestWrongVariantsAreNamedAndNotTimed(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 21)
		p.Measure(p.variant("right"))
		for mistake := range 3 {
			p.Measure(p.variant("faulty", mistake))
		}
		p.Measure(p.variant("right", "one argument too many"))
		p.Measure(p.variant("right")) // on mended bands and inputs
	})
	requireLines(t, o.Failures, "wrote outside dst, at index 21", "dst[5] was never written",
		"dst[7] is 15, and should be 14; 14 of 21 elements differ", "takes 3 arguments")
	for i, want := range []Status{OK, OK, Wrong, Wrong, Wrong, Wrong, OK} {
		if row := o.Rows[i]; row.Status != want || (row.Get(Time) > 0) != (want == OK) {
			t.Errorf("row %d is %s with the time %v, want %s", i, row.Status, row.Get(Time), want)
		}
	}
}

func TestWhatIsNoFailure(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 21)
		racy, lacking, huge := p.variant("faulty", 1), p.variant("right"), p.variant("right")
		racy.Racy, lacking.Lacks, huge.Group = true, "float128", Size{2 * s.Info.MaxGroupSize}
		if !p.Measure(racy).OK() || !math.IsNaN(float64(p.dst.Values[5])) {
			t.Errorf("a race's outcome is %v", p.dst.Values)
		}
		p.Measure(lacking)
		p.Measure(huge)
		p.dst.Tolerance = 1
		near := p.variant("faulty", 2)
		near.Timed = func() (time.Duration, error) {
			return time.Second, p.dst.Write(s.Ctx, s.Queue, append([]float32{0.5}, p.dst.want[1:]...))
		}
		p.Measure(near)
		Must(cl.Alloc[uint8](s.Ctx, s.Device, 1<<50))
		t.Error("the experiment went on")
	})
	requireLines(t, o.Failures)
	requireLines(t, o.Notes, "lacks float128", "the device allows this kernel", "ends here on this device")
}

func TestFigures(t *testing.T) {
	outcomeOf(t, func(s *Session) {
		p := newDoubler(s, 1000)
		p.goTime = time.Second
		ceilings := s.runner.ceilings
		defer func() { s.runner.ceilings = ceilings }()
		s.runner.ceilings = &Ceilings{Bandwidth: 2, Arithmetic: 100, CopyBytes: 1 << 30}
		row := p.Measure(Variant{Timed: func() (time.Duration, error) {
			return 2 * time.Microsecond, p.dst.Write(s.Ctx, s.Queue, p.dst.want)
		}})
		for column, want := range map[Column]float64{Time: 2e-6, Bandwidth: 4, Arithmetic: 0.5, Share: 200, SpeedUp: 5e5, WithTransfers: 2e-6 + p.transfers.Seconds()} {
			if got := row.Get(column); !(math.Abs(got/want-1) < 1e-9) {
				t.Errorf("%s is %v, want %v", column.Name, got, want)
			}
		}
		s.judgeNoise()
		requireLines(t, s.outcome.Notes, "cache")
	})
}

// The device's own timestamps say how long the commands took together.
func TestTimeCoversEveryCommand(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		var events []*cl.Event
		clock := s.deviceClock()
		got := s.onDeviceClock(func() (*cl.Event, error) {
			events = []*cl.Event{clock.spin(s, clock.turns), clock.spin(s, clock.turns), clock.spin(s, 0)}
			return events[2], nil
		})
		if least := Must(events[2].Times(s.Ctx)).End - Must(events[0].Times(s.Ctx)).Start - clock.pause; got < least {
			t.Errorf("the time is %v, and the commands took at least %v", got, least)
		}
	})
	requireLines(t, o.Failures)
}

func TestStoppedClockGivesWayToTheHosts(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		s.deviceClock().stopped = true
		defer func() { s.deviceClock().stopped = false }()
		const hostWork = time.Millisecond
		got := s.onEitherClock(func() (*cl.Event, error) {
			time.Sleep(hostWork)
			return s.Queue.Marker()
		}, true)
		if got < hostWork {
			t.Errorf("the time is %v", got)
		}
	})
	requireLines(t, o.Notes, "by the host's clock")
}

func TestInOutIsRestoredForEveryRun(t *testing.T) {
	o := outcomeOf(t, func(s *Session) {
		p := s.Problem(Work{})
		data := InOut(p, "data", []float32{1, 2, 3}, []float32{2, 4, 6})
		for range 2 {
			p.Measure(Variant{Kernel: "right", Items: Size{3}, Group: Size{8}, Steps: func(k *Kernel) (*cl.Event, error) {
				before := make([]float32, 3)
				if s.Must(data.Download(s.Ctx, s.Queue, before)); before[2] != 3 {
					t.Errorf("a run starts from %v", before)
				}
				return k.Launch(data, data, 3)
			}})
			if !slices.Equal(data.Values, data.want) {
				t.Errorf("the values left are %v", data.Values)
			}
		}
	})
	requireLines(t, o.Failures)
}

func TestExperimentsGoOnAndFreeTheirMemory(t *testing.T) {
	runner := tinyRunner(t)
	l := doubling(func(s *Session) {
		p := newDoubler(s, 21)
		p.Measure(p.variant("right"))
		s.Must(errors.New("out of luck"))
	})
	outcomeOf(t, l.Experiments[0].Run) // the clock keeps a buffer
	before := runner.Device.Stats().LiveBytes
	l.Experiments = append(l.Experiments, Experiment{Run: func(s *Session) { s.Conclude("reached") }})
	result, err := runner.Run(t.Context(), l, nil)
	if err != nil || result.Failures() != 1 || result.About != "About the lab." || result.Outcomes[0].About != "About the experiment." {
		t.Fatalf("%+v, %v", result, err)
	}
	requireLines(t, result.Outcomes[0].Failures, "broke off: out of luck")
	requireLines(t, result.Outcomes[1].Conclusions, "reached")
	if after := runner.Device.Stats().LiveBytes; after != before {
		t.Errorf("%d bytes are live, and %d were", after, before)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := tinyRunner(t).Run(ctx, doubling(func(s *Session) {
		p := newDoubler(s, 21)
		cancel()
		p.Measure(p.variant("right"))
		t.Error("the experiment went on")
	}), nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
