package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// A Case is one piece of work that settings are judged on.
type Case struct {
	Name string
	// A guard may not become slower, but its gains do not count. Guards stand last.
	Guard bool
	// Load makes the data, of about side² elements. The side is a power of two,
	// from Smallest to Largest, that suits the device's speed.
	Load              func(ctx context.Context, side int) (Trial, error)
	Smallest, Largest int
	Cubic             bool // the work grows with side³
}

// A Trial is a case with its data in place, as [bench.Trial] describes.
type Trial interface {
	Shape() string
	Check(ctx context.Context) (bench.Timer, error)
	Close() error
}

// longestCall is what a case may take at its chosen size. Longer calls would tell
// no more, and a display's watchdog must stay far off even for a bad candidate.
const longestCall = 25 * time.Millisecond

// A subject is a case during a search. It is loaded when a candidate first needs it.
type subject struct {
	Case
	kind   schedule.Kind
	side   int // 0 until it is chosen
	trial  Trial
	timers map[schedule.Settings]bench.Timer // of the settings that have passed their check
	result CaseResult
}

// A baselineError is no candidate's fault: the case fails with the defaults.
type baselineError struct{ error }

// race checks the rivals that have not been checked yet.
func (s *subject) race(ctx context.Context, rivals ...schedule.Settings) (*race, error) {
	if s.trial == nil {
		if err := s.load(ctx); err != nil {
			return nil, baselineError{fmt.Errorf("%s, with the defaults: %w", s.Name, err)}
		}
	}
	r := &race{times: make([][]time.Duration, len(rivals))}
	for _, settings := range rivals {
		if err := s.check(ctx, settings); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
		r.timers = append(r.timers, s.timers[settings])
	}
	return r, nil
}

func (s *subject) check(ctx context.Context, settings schedule.Settings) (err error) {
	if s.timers[settings] != nil {
		return nil
	}
	timer, err := s.trial.Check(schedule.Force(schedule.Only(ctx, settings+","+schedule.Untuned), s.kind))
	if err == nil {
		s.timers[settings] = timer
	}
	return err
}

// load starts small, and grows the case as far as the time that it took allows.
func (s *subject) load(ctx context.Context) error {
	if s.side != 0 {
		return s.loadAt(ctx, s.side)
	}
	growth := 4.0
	if s.Cubic {
		growth = 8
	}
	for next := s.Smallest; next != s.side; {
		if err := s.loadAt(ctx, next); err != nil {
			return err
		}
		times, err := timing.Repeat(s.timers[""], func(runs int, _ time.Duration) bool { return runs == firstRounds })
		if err != nil {
			return err
		}
		for took := times.Median.Seconds(); next < s.Largest && took*growth <= longestCall.Seconds(); took *= growth {
			next *= 2
		}
	}
	return nil
}

func (s *subject) loadAt(ctx context.Context, side int) error {
	s.unload()
	trial, err := s.Load(ctx, side)
	if err != nil {
		return err
	}
	s.side, s.trial, s.timers = side, trial, map[schedule.Settings]bench.Timer{}
	s.result.Name, s.result.Guard, s.result.Shape = s.Name, s.Guard, trial.Shape()
	return s.check(ctx, "")
}

func (s *subject) unload() {
	if s.trial != nil {
		_ = s.trial.Close() // a device that cannot free memory fails the next load
	}
	s.trial, s.timers = nil, nil
}
