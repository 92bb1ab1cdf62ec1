// Package tune searches the declared settings ([schedule.Tunable]) for the values
// that are fastest on a device.
//
// It changes one parameter at a time. A candidate is checked, timed briefly
// beside the best so far, and if it looks faster timed again at length, so that
// noise does not pass for a gain.
package tune

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// leastShare is the shortest turn that is worth loading data for. Under a small
// budget the first operations get that much, and the last nothing.
const leastShare = 5 * time.Second

// A Task is an operation to tune.
type Task struct {
	schedule.Operation
	Cases  []Case
	Stored schedule.Settings // an earlier search's winner, which is tried first
}

// Config is what a search needs besides its tasks.
type Config struct {
	Schedule schedule.Kind
	Budget   time.Duration
	Thorough bool // time every candidate on every case, even one that has already lost

	Now      func() time.Time
	Save     func(schedule.Winner) error // called as soon as the best settings change
	Trying   func(operation string, number int)
	Rejected func(operation string, c Candidate) // called for one that fails or is wrong
}

// An Outcome is what a search found for one operation.
type Outcome struct {
	Operation string            `json:"operation"`
	Settings  schedule.Settings `json:"settings"` // "" if the defaults stay
	// Gain is the defaults' time over the tuned one: a geometric mean of the cases, guards apart.
	Gain       float64      `json:"gain"`
	Complete   bool         `json:"complete"` // no candidate is left
	Cases      []CaseResult `json:"cases"`
	Candidates []Candidate  `json:"candidates"`
	Error      string       `json:"error,omitempty"` // why the defaults could not be timed
}

// A CaseResult has the two times of a case, which were taken in turns.
type CaseResult struct {
	Name           string  `json:"name"`
	Shape          string  `json:"shape"`
	Guard          bool    `json:"guard,omitempty"`
	DefaultSeconds float64 `json:"default_seconds"`
	TunedSeconds   float64 `json:"tuned_seconds"`
}

// A Candidate is settings that were tried, and how they did.
type Candidate struct {
	Settings  schedule.Settings `json:"settings"`
	Incumbent schedule.Settings `json:"incumbent"` // the best until then
	Verdict   Verdict           `json:"verdict"`
	Times     []Time            `json:"times,omitempty"`
	Error     string            `json:"error,omitempty"`
}

// A Time is a candidate's on one case, beside the incumbent's.
type Time struct {
	Case             string  `json:"case"`
	Seconds          float64 `json:"seconds"`
	IncumbentSeconds float64 `json:"incumbent_seconds"`
}

// A Verdict says what became of a candidate.
type Verdict string

// The verdicts.
const (
	Won         Verdict = "won"
	NoFaster    Verdict = "no faster"
	Slower      Verdict = "slower"      // on at least one case
	Unconfirmed Verdict = "unconfirmed" // looked faster, and was not so in the re-runs
	Failed      Verdict = "failed"      // did not build or run, or gave a wrong result
)

// Run tunes the tasks in their order, within the budget. Each has a turn as long
// as its weight's share of the time that is left, and those that did not finish
// have further turns while time remains.
//
// The outcomes are valid even with an error, which is the context's or Save's.
func Run(ctx context.Context, config Config, tasks []Task) ([]Outcome, error) {
	end := config.Now().Add(config.Budget)
	// Turns end between candidates. This also ends a wait for the compiler.
	bounded, cancel := context.WithTimeout(ctx, config.Budget)
	defer cancel()

	var searches []*search
	for _, task := range tasks {
		searches = append(searches, newSearch(config, task))
	}
	err := takeTurns(bounded, slices.Clone(searches), config.Now, end)
	if errors.Is(err, bounded.Err()) {
		err = ctx.Err() // nil if it was only the budget that ended
	}
	var outcomes []Outcome
	for _, s := range searches {
		outcomes = append(outcomes, s.outcome())
	}
	return outcomes, err
}

func takeTurns(ctx context.Context, waiting []*search, now func() time.Time, end time.Time) error {
	for len(waiting) > 0 {
		weights := 0
		for _, s := range waiting {
			weights += s.Weight
		}
		for _, s := range waiting {
			left := end.Sub(now())
			if left <= 0 {
				return nil
			}
			share := max(left/time.Duration(weights)*time.Duration(s.Weight), leastShare)
			if err := s.takeTurn(ctx, now().Add(min(share, left))); err != nil {
				return err
			}
			weights -= s.Weight
		}
		waiting = slices.DeleteFunc(waiting, (*search).isOver)
	}
	return nil
}
