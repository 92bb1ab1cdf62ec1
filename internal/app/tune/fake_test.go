package tune

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A rig runs searches on a fake clock, which only fake work moves.
type rig struct {
	Config
	now       time.Time
	compile   time.Duration // the cost of a check
	saved     []schedule.Winner
	rejected  []Candidate
	timed     map[schedule.Settings]int
	live      int // trials that are loaded
	afterSave func()
}

func newRig(budget time.Duration) *rig {
	r := &rig{compile: time.Second, timed: map[schedule.Settings]int{}, afterSave: func() {}}
	r.Config = Config{
		Schedule: schedule.GPU, Budget: budget,
		Now:      func() time.Time { return r.now },
		Trying:   func(string, int) {},
		Rejected: func(_ string, c Candidate) { r.rejected = append(r.rejected, c) },
		Save: func(w schedule.Winner) error {
			r.saved = append(r.saved, w)
			r.afterSave()
			return nil
		},
	}
	return r
}

func (r *rig) run(t *testing.T, tasks ...Task) []Outcome {
	t.Helper()
	outcomes, err := Run(t.Context(), r.Config, tasks)
	if err != nil || r.live != 0 {
		t.Fatalf("the search left %d cases loaded, and gave the error %v", r.live, err)
	}
	return outcomes
}

// A model gives a call's milliseconds under settings, or 0 for a wrong result.
type model func(s schedule.Settings) float64

// byRows takes 10 ms, except for those values of "rows".
func byRows(times map[int]float64) model {
	return func(s schedule.Settings) float64 {
		if ms, found := times[s.Get(rows)]; found {
			return ms
		}
		return 10
	}
}

var (
	rows = &schedule.Setting{Name: "rows", GPU: []int{1, 2, 3}}
	cols = &schedule.Setting{Name: "cols", GPU: []int{1, 2}}
)

// task has the parameters "rows" and "cols", and a case for each model.
func (r *rig) task(name string, models ...model) Task {
	task := Task{Operation: schedule.Operation{Name: name, Weight: 1, Settings: []*schedule.Setting{new(*rows), new(*cols)}}}
	for i, m := range models {
		task.Cases = append(task.Cases, Case{
			Name: fmt.Sprint("case", i), Smallest: 64, Largest: 64,
			Load: func(_ context.Context, side int) (Trial, error) {
				r.live++
				return fakeTrial{r, m, side}, nil
			},
		})
	}
	return task
}

type fakeTrial struct {
	*rig
	model
	side int // a model's times are for 64
}

func (f fakeTrial) Shape() string { return fmt.Sprint(f.side) }

func (f fakeTrial) Close() error {
	f.live--
	return nil
}

func (f fakeTrial) Check(ctx context.Context) (bench.Timer, error) {
	settings := schedule.From(ctx)
	if f.now = f.now.Add(f.compile); f.model(settings) == 0 {
		return nil, fmt.Errorf("wrong result with %s", settings)
	}
	return func() (time.Duration, error) {
		took := time.Duration(f.model(settings) * 1e6 * float64(f.side*f.side) / (64 * 64))
		f.now = f.now.Add(took)
		f.timed[settings]++
		return took, ctx.Err()
	}, nil
}

func verdictOn(o Outcome, settings schedule.Settings) Verdict {
	if i := slices.IndexFunc(o.Candidates, func(c Candidate) bool { return c.Settings == settings }); i >= 0 {
		return o.Candidates[i].Verdict
	}
	return "untried"
}
