package tune

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

func TestTheSearchReturnsToEarlierParameters(t *testing.T) {
	r := newRig(time.Hour)
	// rows=1 is worth having only beside cols=2, which is found after it.
	o := r.run(t, r.task("op", func(s schedule.Settings) float64 {
		switch {
		case s.Get(cols) != 2:
			return 10
		case s.Get(rows) != 1:
			return 8
		}
		return 5
	}))[0]
	if o.Settings != "rows=1,cols=2" || math.Abs(o.Gain-2) > 1e-9 || !o.Complete || o.Cases[0].DefaultSeconds != 0.01 || o.Cases[0].TunedSeconds != 0.005 {
		t.Errorf("got %+v", o)
	}
	if len(r.saved) != 2 || r.saved[1] != (schedule.Winner{Operation: "op", Schedule: schedule.GPU, Settings: o.Settings, Gain: o.Gain}) {
		t.Errorf("saved %+v", r.saved)
	}
	for _, c := range o.Candidates {
		if len(c.Times) != 1 || c.Times[0].Seconds == 0 {
			t.Errorf("%s has the times %v", c.Settings, c.Times)
		}
	}
}

func TestCandidatesRunWithoutOtherSettings(t *testing.T) {
	t.Setenv("CLKIT_TUNE", "rows=9")
	r := newRig(time.Hour)
	r.run(t, r.task("op", byRows(nil)))
	for settings := range r.timed {
		if settings.Get(rows) == 9 || settings.GetOr(&schedule.Setting{Name: "tuned"}, 1) != 0 || settings.Kind(true) != schedule.GPU {
			t.Errorf("timed under %q", settings)
		}
	}
}

func TestAWrongCandidateIsReportedAndNeverTimed(t *testing.T) {
	r := newRig(time.Hour)
	o := r.run(t, r.task("op", byRows(map[int]float64{1: 0, 2: 8})))[0]
	if o.Settings != "rows=2" || len(r.rejected) == 0 || verdictOn(o, "rows=1") != Failed || !strings.Contains(r.rejected[0].Error, "wrong result") {
		t.Errorf("chose %q, and rejected %+v", o.Settings, r.rejected)
	}
	for settings := range r.timed {
		if settings.Get(rows) == 1 {
			t.Errorf("timed %q", settings)
		}
	}
}

func TestWhatMayWin(t *testing.T) {
	for name, c := range map[string]struct {
		first, second float64 // the times of rows=1, where the defaults take 10
		guard         bool
		want          Verdict
	}{
		"faster on both":            {9, 9, false, Won},
		"faster on one":             {9, 10, false, Won},
		"within the margin":         {9.75, 9.75, false, Unconfirmed},
		"the same":                  {10, 10, false, NoFaster},
		"much slower on one":        {2, 12, false, Slower},
		"a little slower on one":    {2, 10.8, false, Slower},
		"slower on a guard":         {2, 10.8, true, Slower},
		"wrong on a guard":          {2, 0, true, Failed},
		"faster on the guard alone": {10, 2, true, NoFaster},
	} {
		r := newRig(time.Hour)
		task := r.task("op", byRows(map[int]float64{1: c.first}), byRows(map[int]float64{1: c.second}))
		task.Cases[1].Guard = c.guard
		o := r.run(t, task)[0]
		if got := verdictOn(o, "rows=1"); got != c.want || (len(r.saved) > 0) != (got == Won) {
			t.Errorf("%s: %s, want %s; saved %v", name, got, c.want, r.saved)
		}
	}
}

func TestSmallLossesDoNotAddUp(t *testing.T) {
	r := newRig(time.Hour)
	each := func(factor float64) model {
		return func(s schedule.Settings) float64 {
			return 10 * math.Pow(factor, float64(min(s.Get(rows), 1)+min(s.Get(cols), 1)))
		}
	}
	if o := r.run(t, r.task("op", each(0.5), each(1.04)))[0]; o.Settings != "rows=1" {
		t.Errorf("chose %q, with the times %+v", o.Settings, o.Cases)
	}
}

func TestNoiseSeldomWinsAndHidesNoLargeGain(t *testing.T) {
	const searches = 100
	for gain, allowed := range map[float64]int{1: 3, 1.5: 0} {
		random := rand.New(rand.NewPCG(1, 2))
		mistakes := 0
		for range searches {
			r := newRig(time.Hour)
			exact := byRows(map[int]float64{2: 10 / gain})
			o := r.run(t, r.task("op", func(s schedule.Settings) float64 {
				drift := 1 + r.now.Sub(time.Time{}).Seconds()/20
				return exact(s) * drift * (1 + 0.3*random.Float64())
			}))[0]
			if gain == 1 && o.Settings != "" || gain > 1 && o.Settings.Get(rows) != 2 {
				mistakes++
			}
		}
		if mistakes > allowed {
			t.Errorf("with a true gain of %v, %d of %d searches went wrong", gain, mistakes, searches)
		}
	}
}

func TestOnlyAffectedCasesAreTimed(t *testing.T) {
	for thorough, want := range map[bool]int{false: 1, true: 2} {
		r := newRig(time.Hour)
		r.Thorough = thorough
		task := r.task("op", byRows(map[int]float64{1: 20}), byRows(nil))
		task.Settings[1].Only = "case1"
		for _, c := range r.run(t, task)[0].Candidates {
			if c.Settings == "rows=1" && len(c.Times) != want || c.Settings == "cols=1" && (len(c.Times) != 1 || c.Times[0].Case != "case1") {
				t.Errorf("thorough is %v, and %s has the times %v", thorough, c.Settings, c.Times)
			}
		}
	}
}

func endless(task Task) Task {
	for value := 4; value < 1000; value++ {
		task.Settings[0].GPU = append(task.Settings[0].GPU, value)
	}
	return task
}

func TestTheBudgetIsSharedByWeightAndKept(t *testing.T) {
	r := newRig(100 * time.Second)
	heavy, light, brief := endless(r.task("heavy", byRows(nil))), endless(r.task("light", byRows(nil))), r.task("brief", byRows(nil))
	heavy.Weight = 3
	outcomes := r.run(t, heavy, light, brief)
	// The fake clock cannot cut a candidate short, as the context's deadline does.
	if spent := r.now.Sub(time.Time{}); spent < r.Budget || spent > r.Budget+3*r.compile {
		t.Errorf("spent %v", spent)
	}
	ratio := float64(len(outcomes[0].Candidates)) / float64(len(outcomes[1].Candidates))
	if ratio < 2.5 || ratio > 3.6 || outcomes[0].Complete || !outcomes[2].Complete {
		t.Errorf("the heavy task had %.1f times the candidates of the light one; the brief one is complete: %v", ratio, outcomes[2].Complete)
	}
}

func TestASmallBudgetGoesToTheFirstAndKeepsTheOthersWinners(t *testing.T) {
	r := newRig(4 * time.Second)
	last := r.task("last", byRows(nil))
	last.Stored = "rows=1"
	outcomes := r.run(t, endless(r.task("first", byRows(nil))), last)
	if len(outcomes[0].Candidates) < 2 || len(outcomes[1].Candidates) != 0 || len(r.saved) != 0 {
		t.Errorf("got %+v, and saved %v", outcomes, r.saved)
	}
}

func TestTheBudgetEndsAWaitForTheCompiler(t *testing.T) {
	r := newRig(time.Millisecond)
	task := r.task("op", byRows(nil))
	task.Cases[0].Load = func(ctx context.Context, _ int) (Trial, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if o := r.run(t, task)[0]; o.Complete || o.Error != "" || len(r.rejected) > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestAStoredWinnerMustWinAgain(t *testing.T) {
	for ms, want := range map[float64]schedule.Settings{5: "rows=3", 10: ""} {
		r := newRig(time.Hour)
		task := r.task("op", byRows(map[int]float64{3: ms}))
		task.Stored = "rows=3"
		if o := r.run(t, task)[0]; o.Candidates[0].Settings != task.Stored || len(r.saved) != 1 || r.saved[0].Settings != want {
			t.Errorf("at %v ms, tried %q first and saved %+v", ms, o.Candidates[0].Settings, r.saved)
		}
	}
}

func TestAnInterruptKeepsWhatWasConfirmed(t *testing.T) {
	r := newRig(time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	r.afterSave = cancel
	outcomes, err := Run(ctx, r.Config, []Task{r.task("op", byRows(map[int]float64{1: 8, 2: 4}))})
	if !errors.Is(err, context.Canceled) || len(r.saved) != 1 || outcomes[0].Settings != "rows=1" || r.live != 0 {
		t.Errorf("got %+v and %v, and saved %v", outcomes, err, r.saved)
	}
}

func TestAFailureToSaveEndsTheSearch(t *testing.T) {
	r, full := newRig(time.Hour), errors.New("the disk is full")
	r.Save = func(schedule.Winner) error { return full }
	if _, err := Run(t.Context(), r.Config, []Task{r.task("op", byRows(map[int]float64{1: 8}))}); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func TestWrongDefaultsEndOnlyTheirOperation(t *testing.T) {
	r := newRig(time.Hour)
	outcomes := r.run(t, r.task("broken", byRows(map[int]float64{0: 0})), r.task("sound", byRows(map[int]float64{1: 5})))
	if !strings.Contains(outcomes[0].Error, "with the defaults") || len(r.rejected) > 0 || outcomes[1].Settings != "rows=1" {
		t.Errorf("got %+v", outcomes)
	}
}

func TestSidesFitTheDevicesSpeed(t *testing.T) {
	for ms, want := range map[float64]string{100: "64", 1: "256", 0.001: "1024"} {
		r := newRig(time.Hour)
		task := r.task("op", func(schedule.Settings) float64 { return ms })
		task.Cases[0].Largest = 1024
		if got := r.run(t, task)[0].Cases[0].Shape; got != want {
			t.Errorf("at %v ms for a side of 64, the side is %s, want %s", ms, got, want)
		}
	}
}
