package tunecmd

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/tune"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

func TestTuneShowsWhichWinnersAreInForce(t *testing.T) {
	t.Setenv("CLKIT_CACHE_DIR", t.TempDir())
	store := schedule.StoreFor(cl.Info{Name: "Made up"})
	err := errors.Join(
		store.Save(schedule.Winner{Operation: "sort", Schedule: schedule.GPU, Settings: "sort.rows=16", Gain: 1.25}),
		store.Save(schedule.Winner{Operation: "add", Schedule: schedule.GPU, Settings: "map.group=64", Gain: 1.5}))
	text, readErr := os.ReadFile(store.Path)
	var stdout strings.Builder
	con := &console.Console{Stdout: &stdout, Stderr: io.Discard}
	err = errors.Join(err, readErr,
		os.WriteFile(store.Path, bytes.Replace(text, []byte("group=64"), []byte("group=128"), 1), 0o600),
		command{con}.showWinners(work.Device{}, store, schedule.Tunable()))
	if want := `\nsort +gpu +1.25 × +sort.rows=16\nadd .*map.group=128 \(not used`; err != nil || !regexp.MustCompile(want).MatchString(stdout.String()) {
		t.Errorf("got %v and\n%s", err, &stdout)
	}
}

func TestAnInterruptedTuneReportsItsWinners(t *testing.T) {
	var stdout, stderr strings.Builder
	con := &console.Console{Stdout: &stdout, Stderr: &stderr}
	err := command{con}.reportSearch(tuneReport{File: "winners.json", Operations: []tune.Outcome{
		{Operation: "sort", Settings: "sort.rows=16", Candidates: make([]tune.Candidate, 2), Cases: []tune.CaseResult{
			{Name: "keys", Shape: "9 uint32", DefaultSeconds: 0.003, TunedSeconds: 0.002},
		}},
		{Operation: "add"},
	}}, []tune.Task{{}, {Stored: "map.group=64"}}, context.Canceled)
	want := regexp.MustCompile(`\nsort +keys, 9 uint32 +3.000 ms +2.000 ms +1.50 × +sort.rows=16\nadd +not tried .* map.group=64\n`)
	if !errors.Is(err, context.Canceled) || !want.MatchString(stdout.String()) || !strings.Contains(stderr.String(), "stored the winners in winners.json") {
		t.Errorf("got %v and\n%s%s", err, &stdout, &stderr)
	}
}
