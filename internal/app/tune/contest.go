package tune

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// The limits are ratios of a candidate's time to its rival's.
const (
	// A first look is short, and so is lenient.
	firstRounds   = 3
	promisingMean = 0.98
	hopelessCase  = 1.12

	// Of equally fast settings, one takes 10 of 11 rounds by chance 6 times in 1000.
	finalRounds = 11
	roundsToWin = 10
	winningMean = 0.97
	slowestCase = 1.05 // also beside the defaults, or each winner could lose a little more
)

// A contest sets a candidate against the incumbent, on the cases that it affects.
type contest struct {
	Candidate
	subjects []*subject // guards last
	thorough bool
}

func (c *contest) judge(ctx context.Context) (Verdict, error) {
	if verdict, err := c.firstLook(ctx); verdict != Won || err != nil {
		return verdict, err
	}
	return c.confirm(ctx)
}

// firstLook stops at the case where a candidate loses, as each further one may
// cost a compilation.
func (c *contest) firstLook(ctx context.Context) (Verdict, error) {
	var ratios []float64
	lost := false
	for _, one := range c.subjects {
		if !c.thorough && (lost || one.Guard && geometricMean(ratios) > promisingMean) {
			break
		}
		r, err := one.race(ctx, c.Incumbent, c.Settings)
		for round := 0; round < firstRounds && err == nil; round++ {
			err = r.runRound()
		}
		if err != nil {
			return Failed, err
		}
		t := Time{Case: one.Name, IncumbentSeconds: r.median(0), Seconds: r.median(1)}
		if c.Times = append(c.Times, t); one.result.TunedSeconds == 0 { // no winner has affected it
			one.result.DefaultSeconds, one.result.TunedSeconds = t.IncumbentSeconds, t.IncumbentSeconds
		}
		if lost = lost || t.Seconds > hopelessCase*t.IncumbentSeconds; !one.Guard {
			ratios = append(ratios, t.Seconds/t.IncumbentSeconds)
		}
	}
	switch {
	case lost:
		return Slower, nil
	case geometricMean(ratios) > promisingMean:
		return NoFaster, nil
	}
	return Won, nil
}

// confirm decides on fresh times alone: those that made the candidate look good
// were picked for it.
func (c *contest) confirm(ctx context.Context) (Verdict, error) {
	rivals := slices.Compact([]schedule.Settings{c.Settings, c.Incumbent, ""})
	const candidate, incumbent = 0, 1
	defaults := len(rivals) - 1

	races := make([]*race, len(c.subjects))
	for i, one := range c.subjects {
		var err error
		if races[i], err = one.race(ctx, rivals...); err != nil {
			return Failed, err
		}
	}
	meanOf := func(figure func(r *race, rival int) float64) float64 {
		var ratios []float64
		for i, r := range races {
			if !c.subjects[i].Guard {
				ratios = append(ratios, figure(r, candidate)/figure(r, incumbent))
			}
		}
		return geometricMean(ratios)
	}
	for round, losses := 0, 0; round < finalRounds; round++ {
		for _, r := range races {
			if err := r.runRound(); err != nil {
				return Failed, err
			}
		}
		if meanOf((*race).latest) >= 1 {
			if losses++; losses > finalRounds-roundsToWin {
				return Unconfirmed, nil
			}
		}
	}
	for i, r := range races {
		c.Times[i].Seconds, c.Times[i].IncumbentSeconds = r.median(candidate), r.median(incumbent)
	}
	switch {
	case slices.ContainsFunc(races, func(r *race) bool {
		return r.median(candidate) > slowestCase*min(r.median(incumbent), r.median(defaults))
	}):
		return Slower, nil
	case meanOf((*race).median) > winningMean:
		return Unconfirmed, nil
	}
	for i, one := range c.subjects {
		one.result.DefaultSeconds, one.result.TunedSeconds = races[i].median(defaults), races[i].median(candidate)
	}
	return Won, nil
}

// A race times rivals on one case in turns, so that a change in the machine's
// speed falls on them all.
type race struct {
	timers []bench.Timer
	times  [][]time.Duration // by rival, then round
}

// runRound starts with another rival each time, in case the first pays for a cold cache.
func (r *race) runRound() error {
	round := len(r.times[0])
	for turn := range r.timers {
		rival := (round + turn) % len(r.timers)
		took, err := r.timers[rival]()
		if err != nil {
			return err
		}
		r.times[rival] = append(r.times[rival], took)
	}
	return nil
}

func (r *race) latest(rival int) float64 { return r.times[rival][len(r.times[rival])-1].Seconds() }

func (r *race) median(rival int) float64 {
	return timing.Summarise(r.times[rival]...).Median.Seconds()
}

// geometricMean is 1 of no ratios.
func geometricMean(ratios []float64) float64 {
	logs := 0.0
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(max(len(ratios), 1)))
}
