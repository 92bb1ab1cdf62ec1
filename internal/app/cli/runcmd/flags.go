package runcmd

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/userkernel"
	"github.com/clkit-go/clkit/internal/app/work"
)

func flags() []cli.Flag {
	repeated := func(name, usage string) cli.Flag { return &cli.StringSliceFlag{Name: name, Usage: usage} }
	return []cli.Flag{
		&cli.StringFlag{Name: "global", Usage: "launch `SIZE` work-items: N, WxH or WxHxD"},
		&cli.StringFlag{Name: "group", Usage: "in work-groups of `SIZE`, which must divide that", DefaultText: "the driver's choice"},
		&cli.StringFlag{Name: "offset", Usage: "count the global ids from `START`: X, XxY or XxYxZ", DefaultText: "0"},
		repeated("arg", "give a parameter its value: `NAME=VALUE`"),
		repeated("out", "save a buffer as .npy, .csv, .tsv or a picture, or print it with -: `NAME=FILE`"),
		repeated("D", "define a macro, in which @group is the work-group's side: `NAME=VALUE`"),
		repeated("I", "look for headers in `DIR` too"),
		repeated("build-flags", "pass `FLAGS` to the compiler, such as -cl-fast-relaxed-math"),
		&cli.IntFlag{Name: "steps", Value: 1, Usage: "launch `N` times; the value @step counts them from 0"},
		repeated("swap", "exchange the buffers `A,B` between launches"),
		repeated("expect", "fail unless a buffer ends up as a file, or a list of numbers: `NAME=FILE`"),
		&cli.StringFlag{Name: "tolerance", Usage: "let a result be off by `AMOUNT`, such as 0.01 or 0.1%", DefaultText: "0 for integers, 0.001% for float"},
		console.Switch("check", "run under the Oclgrind emulator, and report races and bad accesses"),
		console.Switch("sweep", "time other work-group sizes too: a table, a CSV file and a plot"),
		&cli.StringFlag{Name: "out-dir", Usage: "put the sweep's files in `DIR`", DefaultText: "KERNEL-sweep"},
		&cli.IntFlag{Name: "runs", Usage: "time `N` runs, each from fresh inputs, and give the median", DefaultText: "up to 5"},
		&cli.IntFlag{Name: "seed", Usage: "make other random:N arrays, from the seed `S`"},
		&cli.StringFlag{Name: "decimal", Usage: "read CSV with this decimal `MARK`: point or comma", DefaultText: "what the text shows"},
		&cli.IntFlag{Name: "skip-rows", Usage: "pass over `N` lines at the top of CSV"},
		console.Switch("verify", "needs --expect: there is no Go form of your kernel to compare with"),
	}
}

func parseJob(c *cli.Context) (*userkernel.Job, error) {
	job := &userkernel.Job{
		File: c.Args().Get(0), Device: console.Selector(c),
		Folders: c.StringSlice("I"), BuildFlags: strings.Join(c.StringSlice("build-flags"), " "),
		Steps: c.Int("steps"), Runs: c.Int("runs"), Seed: uint64(c.Int("seed")), Check: c.Bool("check"), Sweep: c.Bool("sweep"),
	}
	for _, step := range []func(*cli.Context, *userkernel.Job) error{checkWords, parseSizes, parseBindings, checkFlags} {
		if err := step(c, job); err != nil {
			return nil, err
		}
	}
	return job, console.ParseTextOptions(c, &job.Text)
}

func checkWords(c *cli.Context, job *userkernel.Job) error {
	words := c.Args().Slice()
	if i := slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "=") }); i > 0 {
		return work.WrongCall("each value needs a flag of its own, as in --arg %s", words[i])
	}
	if job.File == "" || len(words) > 2 {
		return work.WrongCall("run takes FILE.cl and a kernel's name, or several with commas between, and got %q: as in clkit run scale.cl twice --global 8 --arg a=random:8 --out b=-", words)
	}
	if names := c.Args().Get(1); names != "" {
		job.Kernels = strings.Split(strings.ReplaceAll(names, " ", ""), ",")
	}
	return nil
}

func parseSizes(c *cli.Context, job *userkernel.Job) (err error) {
	if c.IsSet("global") {
		if job.Global, err = userkernel.ParseSides(c.String("global")); err != nil {
			return work.WrongCall("--global: %w", err)
		}
	}
	if c.IsSet("group") {
		if job.Group, err = userkernel.ParseSides(c.String("group")); err != nil {
			return work.WrongCall("--group: %w", err)
		}
	}
	if c.IsSet("offset") {
		if job.Offset, err = userkernel.ParseOffset(c.String("offset")); err != nil {
			return work.WrongCall("--offset: %w", err)
		}
	}
	if c.IsSet("tolerance") {
		if job.Tolerance, err = userkernel.ParseTolerance(c.String("tolerance")); err != nil {
			return work.WrongCall("--tolerance: %w", err)
		}
	}
	return nil
}

var macroName = regexp.MustCompile(`^[A-Za-z_]\w*(\(.*\))?$`)

func parseBindings(c *cli.Context, job *userkernel.Job) (err error) {
	if job.Args, err = parseSettings(c, "arg", "NAME=VALUE, as in --arg n=100"); err != nil {
		return err
	}
	if job.Outputs, err = parseSettings(c, "out", "NAME=FILE, as in --out b=b.npy (--out-dir is for a sweep's files)"); err != nil {
		return err
	}
	if job.Expected, err = parseSettings(c, "expect", "NAME=FILE, as in --expect b=b.npy"); err != nil {
		return err
	}
	for _, define := range c.StringSlice("D") {
		name, value, hasValue := strings.Cut(define, "=")
		if !macroName.MatchString(name) {
			return work.WrongCall("-D takes NAME or NAME=VALUE, as in -D TILE=16, not %q", define)
		}
		if !hasValue {
			value = "1"
		}
		job.Defines = append(job.Defines, userkernel.Setting{Name: name, Value: value})
	}
	for _, swap := range c.StringSlice("swap") {
		names := strings.Split(strings.ReplaceAll(swap, " ", ""), ",")
		if len(names) < 2 {
			return work.WrongCall("--swap takes the names of two buffers, as in --swap a,b, not %q", swap)
		}
		job.Swaps = append(job.Swaps, names)
	}
	return nil
}

func parseSettings(c *cli.Context, flag, form string) (settings []userkernel.Setting, _ error) {
	for _, text := range c.StringSlice(flag) {
		name, value, _ := strings.Cut(text, "=")
		if name == "" || value == "" {
			return nil, work.WrongCall("--%s takes %s, not %q", flag, form, text)
		}
		// A shell leaves a ~ alone after an equals sign.
		if rest, atHome := strings.CutPrefix(value, "~/"); atHome {
			if home, err := os.UserHomeDir(); err == nil {
				value = home + "/" + rest
			}
		}
		settings = append(settings, userkernel.Setting{Name: name, Value: value})
	}
	return settings, nil
}

// checkFlags refuses flags that make no sense, alone or together.
func checkFlags(c *cli.Context, job *userkernel.Job) error {
	switch {
	case job.Steps < 1:
		return work.WrongCall("--steps takes a number from 1, not %d", job.Steps)
	case c.IsSet("runs") && job.Runs < 1:
		return work.WrongCall("--runs takes a number from 1, not %d", job.Runs)
	case job.Swaps != nil && !c.IsSet("steps"):
		return work.WrongCall("--swap exchanges buffers between launches, so it needs --steps, as in --steps 100")
	case c.Bool("verify") && job.Expected == nil:
		return work.WrongCall("--verify has no Go form of your kernel to compare with: --expect NAME=FILE checks a result, and --check finds races and bad accesses")
	case job.Tolerance != nil && job.Expected == nil && !job.Sweep:
		return work.WrongCall("--tolerance goes with --expect or --sweep")
	case c.IsSet("out-dir") && !job.Sweep:
		return work.WrongCall("--out-dir is for the files of --sweep; --out NAME=FILE saves a buffer")
	case job.Check && (job.Sweep || c.IsSet("runs")):
		return work.WrongCall("--check runs on an emulator, whose times mean nothing: leave out --sweep and --runs, or --check")
	case strings.EqualFold(job.Device, work.Host) && !job.Check:
		return work.WrongCall(`the device host is plain Go, and cannot run OpenCL C: "clkit devices" lists the others`)
	}
	return nil
}
