package tune

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A move gives one parameter one value.
type move struct {
	schedule.Parameter
	value int
	rank  int // the value's place in the parameter's list
}

// A search is the state of one task, which lasts from turn to turn.
type search struct {
	Config
	Task
	subjects []*subject
	moves    []move
	cursor   int // the next move; they repeat until none is new

	best       schedule.Settings
	tried      map[schedule.Settings]bool
	candidates []Candidate
	failure    error
}

func newSearch(config Config, task Task) *search {
	s := &search{Config: config, Task: task, tried: map[schedule.Settings]bool{"": true}, candidates: []Candidate{}}
	for _, c := range task.Cases {
		s.subjects = append(s.subjects, &subject{Case: c, kind: config.Schedule})
	}
	for _, p := range task.Parameters(config.Schedule) {
		for rank, value := range slices.Concat(p.Values, []int{schedule.Default}) {
			s.moves = append(s.moves, move{p, value, rank})
		}
	}
	// Under a small budget, two values of every parameter find more than all values of one.
	slices.SortStableFunc(s.moves, func(a, b move) int { return cmp.Compare(a.rank/2, b.rank/2) })
	return s
}

// next returns a candidate that is yet untried, and the start of the names of
// the cases that it affects.
func (s *search) next() (settings schedule.Settings, cases string, found bool) {
	if !s.tried[s.Stored] {
		return s.Stored, "", true
	}
	for range s.moves {
		m := s.moves[s.cursor]
		if settings = s.Change(s.Schedule, s.best, m.Name, m.value); !s.tried[settings] {
			return settings, m.Only, true
		}
		s.cursor = (s.cursor + 1) % len(s.moves)
	}
	return "", "", false
}

func (s *search) isOver() bool {
	_, _, found := s.next()
	return !found || s.failure != nil
}

// takeTurn tries candidates, and starts none after end. The cases' data is held
// for the turn alone, since that of all operations together may not fit.
func (s *search) takeTurn(ctx context.Context, end time.Time) error {
	defer func() {
		for _, one := range s.subjects {
			one.unload()
		}
		runtime.GC()
	}()
	for !s.isOver() && s.Now().Before(end) {
		settings, cases, _ := s.next()
		if err := s.try(ctx, settings, cases); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) try(ctx context.Context, settings schedule.Settings, cases string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.Trying(s.Name, len(s.candidates)+1)
	affected := slices.DeleteFunc(slices.Clone(s.subjects), func(one *subject) bool { return !strings.HasPrefix(one.Name, cases) })
	c := contest{Candidate: Candidate{Settings: settings, Incumbent: s.best}, subjects: affected, thorough: s.Thorough}
	var err error
	c.Verdict, err = c.judge(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(baselineError)):
		s.failure = err
		return nil
	case err != nil:
		c.Verdict, c.Error = Failed, err.Error()
		s.Rejected(s.Name, c.Candidate)
	case c.Verdict == Won:
		s.best = settings
	}
	s.tried[settings], s.candidates = true, append(s.candidates, c.Candidate)
	if c.Verdict == Won || settings == s.Stored { // a stored winner that no longer wins is removed
		return s.Save(schedule.Winner{Operation: s.Name, Schedule: s.Schedule, Settings: s.best, Gain: s.outcome().Gain})
	}
	return nil
}

func (s *search) outcome() Outcome {
	o := Outcome{Operation: s.Name, Settings: s.best, Cases: []CaseResult{}, Candidates: s.candidates}
	if o.Complete = s.isOver(); s.failure != nil {
		o.Complete, o.Error = false, s.failure.Error()
	}
	var gains []float64
	for _, one := range s.subjects {
		if r := one.result; r.TunedSeconds > 0 {
			if o.Cases = append(o.Cases, r); !r.Guard {
				gains = append(gains, r.DefaultSeconds/r.TunedSeconds)
			}
		}
	}
	o.Gain = geometricMean(gains)
	return o
}
