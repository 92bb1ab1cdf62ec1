// Package tunecmd has the flags and the output of clkit tune. Package tune does the work.
package tunecmd

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/tune"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// Command declares clkit tune.
func Command(con *console.Console) *cli.Command {
	description := "Searches for the tile sizes that are fastest on this device, checks the result of\neach, and stores the winners, which the commands and the library then use.\nWithout a NAME it tunes them all. The names are:\n\n"
	for _, op := range schedule.Tunable() {
		description += fmt.Sprintf("  %-10s %s\n", op.Name, op.Help)
	}
	return &cli.Command{
		Name:      "tune",
		Usage:     "find and keep the fastest settings for a device",
		UsageText: "clkit tune [NAME...] [FLAGS]",
		Description: console.Help(strings.TrimSpace(description),
			"clkit tune", "clkit tune chain median --budget 5m", "clkit tune --show"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "budget", Value: "2m", Usage: "stop after this `TIME`, such as 90s or 10m"},
			&cli.StringFlag{Name: "dim", DefaultText: "by the device", Usage: "use no images or matrices of a side above `N`"},
			console.Switch("thorough", "time every candidate on every case, even after it has lost"),
			console.Switch("dry-run", "search, and store nothing"),
			console.Switch("list", "print the settings that CLKIT_TUNE takes, and search nothing"),
			console.Switch("show", "print the stored winners, and search nothing"),
			console.Switch("reset", "remove the stored winners, and search nothing"),
			console.AlwaysVerifies(),
		},
		Action: command{con}.tune,
	}
}

// A tuneJob is a parsed call of the command.
type tuneJob struct {
	names      []string // as given; none stands for all
	operations []schedule.Operation
	budget     time.Duration
	largest    int // 0 leaves it to the device
	thorough   bool
	dryRun     bool
}

func parseTune(c *cli.Context) (job tuneJob, err error) {
	job = tuneJob{names: c.Args().Slice(), thorough: c.Bool("thorough"), dryRun: c.Bool("dry-run")}
	for _, name := range job.names {
		if _, found := schedule.Find(name); !found {
			return job, console.Unknown("operation", name, "", Names(), "clkit help tune")
		}
	}
	for _, op := range schedule.Tunable() {
		if len(job.names) == 0 || slices.Contains(job.names, op.Name) {
			job.operations = append(job.operations, op)
		}
	}
	if job.budget, err = console.ParseTime(c, "budget"); err != nil {
		return job, err
	}
	if c.IsSet("dim") {
		if job.largest, err = console.ParseDim(c); err == nil && job.largest < tune.SmallestSide {
			err = work.WrongCall("--dim must be at least %d", tune.SmallestSide)
		}
	}
	return job, err
}

// checkMode refuses the flags of a search beside one that searches nothing.
func checkMode(c *cli.Context) error {
	for _, mode := range []string{"list", "show", "reset"} {
		for _, flag := range []string{"list", "reset", "budget", "dim", "thorough", "dry-run"} {
			if c.Bool(mode) && flag != mode && c.IsSet(flag) {
				return work.WrongCall("--%s does not go with --%s", flag, mode)
			}
		}
	}
	return nil
}

// Names returns what the command takes as an argument.
func Names() (names []string) {
	for _, op := range schedule.Tunable() {
		names = append(names, op.Name)
	}
	return names
}

func (cmd command) tune(c *cli.Context) error {
	if err := checkMode(c); err != nil {
		return err
	}
	if c.Bool("list") {
		return cmd.listSettings(c.Args().Slice())
	}
	job, err := parseTune(c)
	if err != nil {
		return err
	}
	dev, err := console.OpenForTiming(c, nil)
	if err != nil {
		return err
	}
	if dev.CL == nil {
		cmd.Hint(dev)
		cmd.Note("there is nothing to tune on host: plain Go has no settings")
		switch {
		case !cmd.JSON:
			return nil
		case c.Bool("show") || c.Bool("reset"):
			return console.WriteJSON(cmd.Stdout, winnersReport{Device: dev.Name(), Winners: []winnerEntry{}})
		}
		return console.WriteJSON(cmd.Stdout, tuneReport{Device: dev.Name(), Operations: []tune.Outcome{}})
	}
	store := schedule.StoreFor(dev.CL.Info())
	if err := cmd.KeepApart(nil, console.FilesAs("the winners in", store.Path)); err != nil {
		return err
	}
	switch {
	case c.Bool("reset"):
		if err := store.Reset(job.names...); err != nil {
			return err
		}
		cmd.Summarise(dev, "restored the defaults of %s", cmp.Or(strings.Join(job.names, ", "), "all operations"))
		if !cmd.JSON {
			return dev.Close()
		}
		return errors.Join(cmd.showWinners(dev, store, schedule.Tunable()), dev.Close())
	case c.Bool("show"):
		return errors.Join(cmd.showWinners(dev, store, job.operations), dev.Close())
	}
	// The device is left to the end of the process: closing it would wait, past
	// the budget, for a kernel that the driver compiles at its launch.
	return cmd.search(c, job, dev, store)
}

func (cmd command) search(c *cli.Context, job tuneJob, dev work.Device, store schedule.Store) error {
	if !job.dryRun {
		if err := store.Prepare(); err != nil {
			return fmt.Errorf("cannot store winners (--dry-run does without): %w", err)
		}
	}
	info := dev.CL.Info()
	kind := schedule.From(c.Context).Kind(info.Kind == cl.CPU)
	side := tune.LargestSide(info)
	if job.largest > 0 {
		side = min(side, 1<<(bits.Len(uint(job.largest))-1))
	}
	var tasks []tune.Task
	for _, op := range job.operations {
		tasks = append(tasks, tune.Task{Operation: op, Cases: tune.Cases(dev.CL, op.Name, side), Stored: store.Settings(op.Name, kind)})
	}

	cmd.Note("tuning the %s schedule on %s for at most %v", kind, dev.Name(), job.budget)
	begun := clock.Now()
	label, stopBar := cmd.CountDown(job.budget)
	outcomes, err := tune.Run(c.Context, tune.Config{
		Schedule: kind, Budget: job.budget, Thorough: job.thorough, Now: clock.Now,
		Save: func(w schedule.Winner) error {
			if job.dryRun {
				return nil
			}
			return store.Save(w)
		},
		Trying: func(operation string, number int) { label(fmt.Sprintf("%s, candidate %d", operation, number)) },
		Rejected: func(operation string, c tune.Candidate) {
			firstLine, _, _ := strings.Cut(c.Error, "\n")
			cmd.Warn(fmt.Sprintf("%s: passed over %s: %s", operation, c.Settings, firstLine))
		},
	}, tasks)
	stopBar()

	report := tuneReport{Device: dev.Name(), Driver: info.Driver, Schedule: kind, Operations: outcomes}
	report.Seconds.Total = clock.Since(begun).Seconds()
	if !job.dryRun {
		report.File = store.Path
	}
	return cmd.reportSearch(report, tasks, err)
}
