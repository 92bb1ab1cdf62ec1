package tunecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/tune"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

type tuneReport struct {
	Device     string         `json:"device"`
	Driver     string         `json:"driver,omitempty"`
	Schedule   schedule.Kind  `json:"schedule,omitempty"`
	File       string         `json:"file,omitempty"` // "" in a dry run
	Operations []tune.Outcome `json:"operations"`
	Seconds    struct {
		Total float64 `json:"total"`
	} `json:"seconds"`
}

// winnersReport is what --json prints with --show or --reset.
type winnersReport struct {
	Device  string        `json:"device"`
	File    string        `json:"file,omitempty"` // "" on the host
	Winners []winnerEntry `json:"winners"`
}

type winnerEntry struct {
	Operation string            `json:"operation"`
	Schedule  schedule.Kind     `json:"schedule"`
	Settings  schedule.Settings `json:"settings"`
	Gain      float64           `json:"gain"`
	InForce   bool              `json:"in_force"`
}

// reportSearch prints the outcomes even of a search that ended with an error. It
// returns that, and those of the operations whose defaults failed.
func (cmd command) reportSearch(r tuneReport, tasks []tune.Task, ended error) error {
	errs := []error{ended}
	if cmd.JSON {
		errs = append(errs, console.WriteJSON(cmd.Stdout, r))
	} else {
		errs = append(errs, console.WriteTable(cmd.Stdout, tuneTable(r.Operations, tasks)))
	}
	var unfinished []string
	candidates, faster := 0, 0
	for _, o := range r.Operations {
		if candidates += len(o.Candidates); o.Settings != "" {
			faster++
		}
		if o.Error != "" {
			errs = append(errs, fmt.Errorf("%s: %s", o.Operation, o.Error))
		} else if !o.Complete {
			unfinished = append(unfinished, o.Operation)
		}
	}
	cmd.Note("tried %d candidates in %.0f s, and made %d of %d operations faster", candidates, r.Seconds.Total, faster, len(tasks))
	if len(unfinished) > 0 && ended == nil {
		cmd.Note("a larger --budget would try more for %s", strings.Join(unfinished, ", "))
	}
	if r.File == "" {
		cmd.Note("this was a dry run, and stored nothing")
	} else if faster > 0 && (ended == nil || errors.Is(ended, context.Canceled)) {
		cmd.Note("stored the winners in %s", r.File)
	}
	return errors.Join(errs...)
}

// tuneTable has a row for each case that counts, and for each guard that a winner moved.
func tuneTable(outcomes []tune.Outcome, tasks []tune.Task) [][]string {
	rows := [][]string{{"operation", "case", "default", "tuned", "gain", "settings"}}
	for i, o := range outcomes {
		switch {
		case o.Error != "" && o.Settings == "":
			rows = append(rows, []string{o.Operation, "failed", "-", "-", "-"})
			continue
		case len(o.Candidates) == 0:
			rows = append(rows, []string{o.Operation, "not tried", "-", "-", "-", string(tasks[i].Stored)})
			continue
		}
		name, settings := o.Operation, cmp.Or(string(o.Settings), "the defaults")
		for _, c := range o.Cases {
			if c.Guard && c.DefaultSeconds == c.TunedSeconds {
				continue
			}
			rows = append(rows, []string{
				name, c.Name + ", " + c.Shape, bench.Milliseconds(c.DefaultSeconds), bench.Milliseconds(c.TunedSeconds),
				fmt.Sprintf("%.2f ×", c.DefaultSeconds/c.TunedSeconds), settings,
			})
			name, settings = "", ""
		}
		if name != "" {
			rows = append(rows, []string{name, "every candidate failed", "-", "-", "-", settings})
		}
	}
	return rows
}

func (cmd command) showWinners(dev work.Device, store schedule.Store, operations []schedule.Operation) error {
	winners, rows := []winnerEntry{}, [][]string{{"operation", "schedule", "gain", "settings"}}
	for _, w := range store.Winners() {
		if !slices.ContainsFunc(operations, func(op schedule.Operation) bool { return op.Name == w.Operation }) {
			continue
		}
		settings := string(w.Settings)
		if winners = append(winners, winnerEntry{w.Operation, w.Schedule, w.Settings, w.Gain, w.InForce()}); !w.InForce() {
			settings += " (not used: tuned for other kernels, or edited)"
		}
		rows = append(rows, []string{w.Operation, string(w.Schedule), fmt.Sprintf("%.2f ×", w.Gain), settings})
	}
	switch {
	case cmd.JSON:
		return console.WriteJSON(cmd.Stdout, winnersReport{dev.Name(), store.Path, winners})
	case len(winners) == 0:
		cmd.Summarise(dev, "no winners are stored, so the defaults apply")
		return nil
	}
	cmd.Note("the winners on %s, from %s", dev.Name(), store.Path)
	return console.WriteTable(cmd.Stdout, rows)
}
