package cli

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
	"github.com/clkit-go/clkit/internal/app/tune"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

func tuneCommand(con *console) *cli.Command {
	description := "Searches for the tile sizes that are fastest on this device, checks the result of\neach, and stores the winners, which the commands and the library then use.\nWithout a NAME it tunes them all. The names are:\n\n"
	for _, op := range schedule.Operations {
		description += fmt.Sprintf("  %-10s %s\n", op.Name, op.Help)
	}
	return &cli.Command{
		Name:      "tune",
		Usage:     "find and keep the fastest settings for a device",
		UsageText: "clkit tune [NAME...] [FLAGS]",
		Description: help(strings.TrimSpace(description),
			"clkit tune", "clkit tune chain median --budget 5m", "clkit tune --show"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "budget", Value: "2m", Usage: "stop after this `TIME`, such as 90s or 10m"},
			&cli.StringFlag{Name: "dim", DefaultText: "by the device", Usage: "use no images or matrices of a side above `N`"},
			switchFlag("thorough", "time every candidate on every case, even after it has lost"),
			switchFlag("dry-run", "search, and store nothing"),
			switchFlag("show", "print the stored winners, and search nothing"),
			switchFlag("reset", "remove the stored winners, and search nothing"),
			alwaysVerifies(),
		},
		Action: con.tune,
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
	for _, mode := range []string{"show", "reset"} {
		for _, flag := range []string{"reset", "budget", "dim", "thorough", "dry-run"} {
			if c.Bool(mode) && flag != mode && c.IsSet(flag) {
				return job, wrongCall("--%s does not go with --%s", flag, mode)
			}
		}
	}
	for _, name := range job.names {
		if _, found := schedule.Find(name); !found {
			return job, unknown("operation", name, "", tuneNames(), "clkit help tune")
		}
	}
	for _, op := range schedule.Operations {
		if len(job.names) == 0 || slices.Contains(job.names, op.Name) {
			job.operations = append(job.operations, op)
		}
	}
	if job.budget, err = parseTime(c, "budget"); err != nil {
		return job, err
	}
	if c.IsSet("dim") {
		if job.largest, err = parseDim(c); err == nil && job.largest < tune.SmallestSide {
			err = wrongCall("--dim must be at least %d", tune.SmallestSide)
		}
	}
	return job, err
}

func tuneNames() (names []string) {
	for _, op := range schedule.Operations {
		names = append(names, op.Name)
	}
	return names
}

func (con *console) tune(c *cli.Context) error {
	job, err := parseTune(c)
	if err != nil {
		return err
	}
	dev, err := openForTiming(c)
	if err != nil {
		return err
	}
	if dev.cl == nil {
		con.hint(dev)
		con.note("there is nothing to tune on host: plain Go has no settings")
		switch {
		case !con.json:
			return nil
		case c.Bool("show") || c.Bool("reset"):
			return writeJSON(con.stdout, winnersReport{Device: dev.name(), Winners: []winnerEntry{}})
		}
		return writeJSON(con.stdout, tuneReport{Device: dev.name(), Operations: []tune.Outcome{}})
	}
	store := schedule.StoreFor(dev.cl.Info())
	if err := con.keepApart(nil, filesAs("the winners in", store.Path)); err != nil {
		return err
	}
	switch {
	case c.Bool("reset"):
		if err := store.Reset(job.names...); err != nil {
			return err
		}
		con.summarise(dev, "restored the defaults of %s", cmp.Or(strings.Join(job.names, ", "), "all operations"))
		if !con.json {
			return dev.Close()
		}
		return errors.Join(con.showWinners(dev, store, schedule.Operations), dev.Close())
	case c.Bool("show"):
		return errors.Join(con.showWinners(dev, store, job.operations), dev.Close())
	}
	// The device is left to the end of the process: closing it would wait, past
	// the budget, for a kernel that the driver compiles at its launch.
	return con.search(c, job, dev, store)
}

func (con *console) search(c *cli.Context, job tuneJob, dev device, store schedule.Store) error {
	if !job.dryRun {
		if err := store.Prepare(); err != nil {
			return fmt.Errorf("cannot store winners (--dry-run does without): %w", err)
		}
	}
	info := dev.cl.Info()
	kind := schedule.From(c.Context).Kind(info.Kind == cl.CPU)
	side := tune.LargestSide(info)
	if job.largest > 0 {
		side = min(side, 1<<(bits.Len(uint(job.largest))-1))
	}
	var tasks []tune.Task
	for _, op := range job.operations {
		tasks = append(tasks, tune.Task{Operation: op, Cases: tune.Cases(dev.cl, op.Name, side), Stored: store.Settings(op.Name, kind)})
	}

	con.note("tuning the %s schedule on %s for at most %v", kind, dev.name(), job.budget)
	begun := time.Now()
	label, stopBar := con.countDown(job.budget)
	outcomes, err := tune.Run(c.Context, tune.Config{
		Schedule: kind, Budget: job.budget, Thorough: job.thorough, Now: time.Now,
		Save: func(w schedule.Winner) error {
			if job.dryRun {
				return nil
			}
			return store.Save(w)
		},
		Trying: func(operation string, number int) { label(fmt.Sprintf("%s, candidate %d", operation, number)) },
		Rejected: func(operation string, c tune.Candidate) {
			firstLine, _, _ := strings.Cut(c.Error, "\n")
			con.warn(fmt.Sprintf("%s: passed over %s: %s", operation, c.Settings, firstLine))
		},
	}, tasks)
	stopBar()

	report := tuneReport{Device: dev.name(), Driver: info.Driver, Schedule: kind, Operations: outcomes}
	report.Seconds.Total = time.Since(begun).Seconds()
	if !job.dryRun {
		report.File = store.Path
	}
	return con.reportSearch(report, tasks, err)
}
