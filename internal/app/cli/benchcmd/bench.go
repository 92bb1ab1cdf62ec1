// Package benchcmd has the flags and the output of clkit bench. Package bench does the work.
package benchcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// Command declares clkit bench.
func Command(con *console.Console) *cli.Command {
	description := "Checks each case against the Go form, then times it with the data on the device.\nWithout a NAME or --chain it runs them all. The names are:\n\n"
	for _, group := range bench.Groups {
		description += fmt.Sprintf("  %-10s %s\n", group.Name, group.Help)
	}
	description += "\nA longer name picks fewer cases, and * stands for any one part: median/5,\nmedian/*/grey8/photo. --list shows them. \"" + bench.AllArrays + "\" stands for all from\ntranspose to matmul."
	return &cli.Command{
		Name:      "bench",
		Usage:     "time the chains and kernels",
		UsageText: "clkit bench [NAME...] [FLAGS]",
		Description: console.Help(description,
			"clkit bench chain sort terrain",
			"clkit bench --chain gauss:2,median:5 --input rgb8/photo --size 1920x1080 --no-fuse",
			"clkit bench transpose --tune transpose.rows=32 --tune transpose.rows=128"),
		Flags: []cli.Flag{
			console.Switch("list", "list the cases and run nothing"),
			&cli.StringSliceFlag{Name: "chain", Usage: "time these `STAGES`"},
			&cli.StringSliceFlag{Name: "input", DefaultText: bench.DefaultInput,
				Usage: "the `IMAGE` for --chain: grey, greya, rgb or rgba; 8, 16, i16 or f; then /noise, /photo or /alpha"},
			console.Switch("no-fuse", "also time each --chain with one pass a stage"),
			console.Switch("cold", "time the first compile of each --chain instead"),
			&cli.StringSliceFlag{Name: "tune", Usage: "run every case with these `SETTINGS`, written as in CLKIT_TUNE"},
			&cli.StringFlag{Name: "size", DefaultText: "by the kind of device", Usage: "images of `WxH` pixels"},
			&cli.StringFlag{Name: "dim", DefaultText: "by the kind of device", Usage: "matrices and maps of side `N`, and vectors of N²; heat, matmul and sort halve N"},
			&cli.StringFlag{Name: "data", Usage: "read the images from raw files in `DIR`, such as rgba8-noise.raw"},
			&cli.StringFlag{Name: "results", Usage: "write each chain's output as a raw file in `DIR`"},
			console.Switch("verify", "check the whole output of chains, heat and matmul, and not some rows of it"),
			// How a cold case runs, in the process of its own that --cold starts.
			&cli.BoolFlag{Name: bench.FirstRunFlag, Hidden: true},
			&cli.BoolFlag{Name: bench.PeersFlag, Hidden: true},
		},
		Action: command{con}.bench,
	}
}

func (cmd command) bench(c *cli.Context) error {
	cases, err := cmd.parseCases(c)
	if err != nil {
		return err
	}
	config, err := parseConfig(c)
	if err != nil {
		return err
	}
	if c.Bool("list") {
		return cmd.listCases(cases, config.Dim, c.Bool(bench.PeersFlag))
	}
	if config.Results != "" {
		if err := os.MkdirAll(config.Results, 0o777); err != nil {
			return err
		}
	}
	dev, err := console.OpenForTiming(c, nil)
	if err != nil {
		return err
	}
	config.Device = dev.CL

	var results []bench.Result
	width, failed := 0, 0
	for _, one := range cases {
		width = max(width, len(one.Name))
	}
	err = bench.Run(c.Context, config, cases, func(r bench.Result) {
		results = append(results, r)
		if r.Error != "" {
			failed++
		}
		line := fmt.Sprintf("%-*s  %v", width, r.Name, r)
		if !cmd.JSON {
			fmt.Fprintln(cmd.Stdout, line)
		} else if !cmd.Quiet {
			fmt.Fprintln(cmd.Stderr, line)
		}
	})
	if err != nil {
		return err
	}
	if cmd.JSON && c.Bool(bench.PeersFlag) {
		err = bench.WriteForPeers(cmd.Stdout, nil, results)
	} else if cmd.JSON {
		err = console.WriteJSON(cmd.Stdout, map[string]any{"device": dev.Name(), "kind": dev.Kind(), "results": results})
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d benchmarks failed on %s", failed, len(results), dev.Name())
	}
	cmd.Summarise(dev, "checked and timed %s", console.Counted(len(results), "benchmark"))
	return errors.Join(err, dev.Close())
}

func (cmd command) listCases(cases []bench.Case, dim int, forPeers bool) error {
	if dim > 0 {
		for i, one := range cases {
			cases[i] = one.At(dim)
		}
	}
	if cmd.JSON && forPeers {
		return bench.WriteForPeers(cmd.Stdout, cases, nil)
	} else if cmd.JSON {
		return console.WriteJSON(cmd.Stdout, map[string][]bench.Case{"cases": cases})
	}
	var rows [][]string
	for _, one := range cases {
		data := one.Input.String()
		if one.Workload != nil {
			data = one.Workload.String()
		}
		rows = append(rows, []string{one.Name, data, one.Chain})
	}
	return console.WriteTable(cmd.Stdout, rows)
}

func (cmd command) parseCases(c *cli.Context) (cases []bench.Case, err error) {
	chains, inputs := c.StringSlice("chain"), c.StringSlice("input")
	for _, flag := range []string{"input", "no-fuse", "cold"} {
		if c.IsSet(flag) && len(chains) == 0 {
			return nil, work.WrongCall("--%s goes with --chain", flag)
		}
	}
	if c.NArg() == 0 && len(chains) == 0 {
		return bench.Select("*"), nil
	}
	for _, name := range c.Args().Slice() {
		found := bench.Select(name)
		if len(found) == 0 {
			return nil, console.Unknown("benchmark", name, "", bench.Names(), "clkit bench --list")
		}
		cases = append(cases, found...)
	}
	if len(inputs) == 0 {
		inputs = []string{bench.DefaultInput}
	}
	for _, chain := range chains {
		p, _, err := imagecmd.ParseChain(c.Context, cmd.Console, chain, new(engine.Settings))
		if err != nil {
			return nil, err
		}
		for _, name := range inputs {
			input, err := bench.ParseInput(name)
			if err != nil {
				return nil, work.WrongCall("--input: %w", err)
			}
			one := bench.Case{Name: chain + " " + name, Kind: bench.Chain, Chain: chain, Pipeline: p, Input: input}
			switch {
			case c.Bool(bench.FirstRunFlag):
				one.Kind = bench.FirstRun
			case c.Bool("cold"):
				one.Kind = bench.Compile
			case c.Bool("no-fuse"):
				one.Kind = bench.Fusion
			}
			cases = append(cases, one)
		}
	}
	return cases, nil
}

func parseConfig(c *cli.Context) (config bench.Config, err error) {
	config = bench.Config{Data: c.String("data"), Results: c.String("results"), Verify: c.Bool("verify"), FirstRun: c.Bool(bench.FirstRunFlag)}
	for _, text := range c.StringSlice("tune") {
		settings := schedule.Settings(strings.TrimSpace(text))
		if err := settings.Check(); err != nil {
			return config, work.WrongCall("--tune: %w", err)
		}
		config.Tunes = append(config.Tunes, settings)
	}
	if c.IsSet("size") {
		if config.Width, config.Height, err = console.ParseSides(c, "size", "N or WxH"); err != nil {
			return config, err
		}
		config.Height = cmp.Or(config.Height, config.Width)
	}
	if c.IsSet("dim") {
		config.Dim, err = console.ParseDim(c)
	}
	return config, err
}
