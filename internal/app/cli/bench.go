package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

func benchCommand(con *console) *cli.Command {
	description := "Checks each case against the Go form, then times it with the data on the device.\nWithout a NAME or --chain it runs them all. The names are:\n\n"
	for _, group := range bench.Groups {
		description += fmt.Sprintf("  %-10s %s\n", group.Name, group.Help)
	}
	description += "\nA longer name picks fewer cases, and * stands for any one part: median/5,\nmedian/*/grey8/photo. --list shows them. \"" + bench.AllArrays + "\" stands for all from\ntranspose to matmul."
	return &cli.Command{
		Name:      "bench",
		Usage:     "time the chains and kernels",
		UsageText: "clkit bench [NAME...] [FLAGS]",
		Description: help(description,
			"clkit bench chain sort terrain",
			"clkit bench --chain gauss:2,median:5 --input rgb8/photo --size 1920x1080 --no-fuse",
			"clkit bench transpose --tune transpose.rows=32 --tune transpose.rows=128"),
		Flags: []cli.Flag{
			switchFlag("list", "list the cases and run nothing"),
			&cli.StringSliceFlag{Name: "chain", Usage: "time these `STAGES`"},
			&cli.StringSliceFlag{Name: "input", DefaultText: bench.DefaultInput,
				Usage: "the `IMAGE` for --chain: grey, greya, rgb or rgba; 8, 16 or f; then /noise, /photo or /alpha"},
			switchFlag("no-fuse", "also time each --chain with one pass a stage"),
			switchFlag("cold", "time the first compile of each --chain instead"),
			&cli.StringSliceFlag{Name: "tune", Usage: "run every case with these `SETTINGS`, written as in CLKIT_TUNE"},
			&cli.StringFlag{Name: "size", DefaultText: "by the kind of device", Usage: "images of `WxH` pixels"},
			&cli.StringFlag{Name: "dim", DefaultText: "by the kind of device", Usage: "matrices and maps of side `N`, and vectors of N²; heat, matmul and sort halve N"},
			&cli.StringFlag{Name: "data", Usage: "read the images from raw files in `DIR`, such as rgba8-noise.raw"},
			&cli.StringFlag{Name: "results", Usage: "write each chain's output as a raw file in `DIR`"},
			switchFlag("verify", "check the whole output of chains, heat and matmul, and not some rows of it"),
			// How a cold case runs, in the process of its own that --cold starts.
			&cli.BoolFlag{Name: bench.FirstRunFlag, Hidden: true},
			&cli.BoolFlag{Name: bench.PeersFlag, Hidden: true},
		},
		Action: con.bench,
	}
}

func (con *console) bench(c *cli.Context) error {
	cases, err := con.parseBenchCases(c)
	if err != nil {
		return err
	}
	config, err := parseBenchConfig(c)
	if err != nil {
		return err
	}
	if c.Bool("list") {
		return con.listCases(cases, config.Dim, c.Bool(bench.PeersFlag))
	}
	if config.Results != "" {
		if err := os.MkdirAll(config.Results, 0o777); err != nil {
			return err
		}
	}
	dev, err := openForTiming(c)
	if err != nil {
		return err
	}
	config.Device = dev.cl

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
		if !con.json {
			fmt.Fprintln(con.stdout, line)
		} else if !con.quiet {
			fmt.Fprintln(con.stderr, line)
		}
	})
	if err != nil {
		return err
	}
	if con.json && c.Bool(bench.PeersFlag) {
		err = bench.WriteForPeers(con.stdout, nil, results)
	} else if con.json {
		err = writeJSON(con.stdout, map[string]any{"device": dev.name(), "kind": dev.kind(), "results": results})
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d benchmarks failed on %s", failed, len(results), dev.name())
	}
	noun := "benchmarks"
	if len(results) == 1 {
		noun = "benchmark"
	}
	con.summarise(dev, "checked and timed %d %s", len(results), noun)
	return errors.Join(err, dev.Close())
}

func (con *console) listCases(cases []bench.Case, dim int, forPeers bool) error {
	if dim > 0 {
		for i, one := range cases {
			cases[i] = one.At(dim)
		}
	}
	if con.json && forPeers {
		return bench.WriteForPeers(con.stdout, cases, nil)
	} else if con.json {
		return writeJSON(con.stdout, map[string][]bench.Case{"cases": cases})
	}
	var rows [][]string
	for _, one := range cases {
		data := one.Input.String()
		if one.Workload != nil {
			data = one.Workload.String()
		}
		rows = append(rows, []string{one.Name, data, one.Chain})
	}
	return writeTable(con.stdout, rows)
}

func (con *console) parseBenchCases(c *cli.Context) (cases []bench.Case, err error) {
	chains, inputs := c.StringSlice("chain"), c.StringSlice("input")
	for _, flag := range []string{"input", "no-fuse", "cold"} {
		if c.IsSet(flag) && len(chains) == 0 {
			return nil, wrongCall("--%s goes with --chain", flag)
		}
	}
	if c.NArg() == 0 && len(chains) == 0 {
		return bench.Select("*"), nil
	}
	for _, name := range c.Args().Slice() {
		found := bench.Select(name)
		if len(found) == 0 {
			return nil, unknown("benchmark", name, "", bench.Names(), "clkit bench --list")
		}
		cases = append(cases, found...)
	}
	if len(inputs) == 0 {
		inputs = []string{bench.DefaultInput}
	}
	for _, chain := range chains {
		p, _, err := con.parseChain(c.Context, chain)
		if err != nil {
			return nil, err
		}
		for _, name := range inputs {
			input, err := bench.ParseInput(name)
			if err != nil {
				return nil, wrongCall("--input: %w", err)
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

func parseBenchConfig(c *cli.Context) (config bench.Config, err error) {
	config = bench.Config{Data: c.String("data"), Results: c.String("results"), Verify: c.Bool("verify")}
	for _, text := range c.StringSlice("tune") {
		settings := schedule.Settings(strings.TrimSpace(text))
		if err := settings.Check(); err != nil {
			return config, wrongCall("--tune: %w", err)
		}
		config.Tunes = append(config.Tunes, settings)
	}
	if c.IsSet("size") {
		if config.Width, config.Height, err = parseSides(c, "size", "N or WxH"); err != nil {
			return config, err
		}
		config.Height = cmp.Or(config.Height, config.Width)
	}
	if c.IsSet("dim") {
		config.Dim, err = parseDim(c)
	}
	return config, err
}
