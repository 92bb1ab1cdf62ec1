// Package labcmd has the flags and the output of clkit lab. Package lab does the work.
package labcmd

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/lab/labs"
	labreport "github.com/clkit-go/clkit/internal/app/lab/report"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

const allLabs = "all"

// Command declares clkit lab.
func Command(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "lab",
		Usage:     "run an experiment that shows why a kernel is fast",
		UsageText: "clkit lab [NAME...|all] [FLAGS]",
		Description: console.Help("A lab checks and times several kernels for one problem, from the naive to the tuned,\n"+
			"and draws conclusions from the figures. Without a NAME the labs are listed.",
			"clkit lab transpose --out results",
			"clkit lab all --quick --out results",
			"clkit lab transpose --starter work",
			"clkit lab transpose --kernel work/transpose.cl --out results"),
		Flags: []cli.Flag{
			console.Switch("quick", "use small problems: a few seconds a lab"),
			&cli.StringFlag{Name: "out", Usage: "write a web page, the plots and a CSV file for each lab in `DIR`"},
			&cli.StringFlag{Name: "starter", Usage: "write the lab's naive kernel in `DIR`, for you to improve, and run nothing"},
			&cli.StringFlag{Name: "kernel", Usage: "check your kernel in `FILE`, and measure it beside the others"},
			console.AlwaysVerifies(),
		},
		Action: command{con}.lab,
	}
}

func (cmd command) lab(c *cli.Context) error {
	chosen, err := chooseLabs(c)
	switch {
	case err != nil:
		return err
	case len(chosen) == 0:
		return cmd.listLabs()
	case c.IsSet("starter"):
		return cmd.writeStarters(c, chosen)
	}
	yours, err := cmd.readSubmission(c, chosen)
	if err != nil {
		return err
	}
	if err := cmp.Or(keepSubmission(c), keepOriginals(c.String("out"), chosen)); err != nil {
		return err
	}
	dev, err := openForLabs(c)
	if err != nil {
		return err
	}
	results, err := cmd.runLabs(c, dev, chosen, yours)
	if err != nil {
		return err
	}
	if err := cmd.concludeLabs(c, dev, results); err != nil {
		return err
	}
	return dev.Close()
}

// keepOriginals refuses to replace a page or a table that no lab wrote, such as a site's index.html.
func keepOriginals(out string, chosen []lab.Lab) (err error) {
	if out == "" {
		return nil
	}
	if len(chosen) > 1 {
		err = console.KeepOriginal("--out", filepath.Join(out, labreport.IndexFile), labreport.PageMark)
	}
	for _, l := range chosen {
		err = cmp.Or(err, console.KeepOriginal("--out", filepath.Join(out, labreport.PageFile(l.Name)), labreport.PageMark),
			console.KeepOriginal("--out", filepath.Join(out, l.Name+".csv"), labreport.TableMark))
	}
	return err
}

// chooseLabs returns the labs named, each once.
func chooseLabs(c *cli.Context) (chosen []lab.Lab, err error) {
	for _, flag := range []string{"quick", "out", "starter", "kernel"} {
		switch {
		case !c.IsSet(flag):
		case c.NArg() == 0:
			return nil, work.WrongCall("--%s needs the name of a lab, or %q; \"clkit lab\" lists them", flag, allLabs)
		case c.String(flag) == "":
			return nil, work.WrongCall("--%s needs a value", flag)
		case flag != "starter" && c.IsSet("starter"):
			return nil, work.WrongCall("--starter runs nothing, so it does not go with --%s", flag)
		}
	}
	all, names := labs.All(), Names()
	for _, name := range c.Args().Slice() {
		i := slices.Index(names, strings.ToLower(name))
		switch {
		case i < 0:
			return nil, console.Unknown("lab", name, "", names, "clkit lab")
		case names[i] == allLabs:
			chosen = all
		case !slices.ContainsFunc(chosen, func(l lab.Lab) bool { return l.Name == names[i] }):
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// Names returns what the command takes as an argument.
func Names() (names []string) {
	for _, l := range labs.All() {
		names = append(names, l.Name)
	}
	return append(names, allLabs)
}

func (cmd command) listLabs() error {
	type entry struct {
		Name    string `json:"name"`
		Title   string `json:"title"`
		Summary string `json:"summary"`
		Starter bool   `json:"starter"`
	}
	var entries []entry
	table := [][]string{{"LAB", "STARTER", "EXPERIMENTS"}}
	for _, l := range labs.All() {
		entries = append(entries, entry{l.Name, l.Title, l.Summary, l.Starter != nil})
		table = append(table, []string{l.Name, map[bool]string{true: "yes", false: "no"}[l.Starter != nil], l.Summary})
	}
	if cmd.JSON {
		return console.WriteJSON(cmd.Stdout, map[string][]entry{"labs": entries})
	}
	err := console.WriteTable(cmd.Stdout, table)
	cmd.Note(`"clkit lab NAME --out DIR" runs one, and writes a page with its plots and kernels`)
	return err
}

func openForLabs(c *cli.Context) (work.Device, error) {
	dev, err := console.OpenForTiming(c, nil)
	switch {
	case err != nil:
		return dev, err
	case !driver.BuiltIn:
		return dev, fmt.Errorf("the labs measure OpenCL kernels, and %w", driver.ErrLeftOut)
	case dev.Absence != nil:
		return dev, fmt.Errorf("the labs measure OpenCL kernels, and there is no OpenCL device: %s", console.Remedy(dev))
	case dev.CL == nil:
		return dev, work.WrongCall(`the labs measure OpenCL kernels, which the device %q cannot run: "clkit devices" lists the others`, work.Host)
	}
	return dev, nil
}

// runLabs prints each experiment as it ends, and writes each lab's files as that does.
func (cmd command) runLabs(c *cli.Context, dev work.Device, chosen []lab.Lab, yours *lab.Submission) (results []*lab.Result, err error) {
	runner := &lab.Runner{Device: dev.CL, Finished: func(r *lab.Result, o *lab.Outcome) {
		if cmd.JSON {
			cmd.Note("%s: %s", r.Name, o.Title)
		} else {
			fmt.Fprint(cmd.Stdout, labreport.Text(r, o))
		}
	}}
	if dev.CL.Info().Kind == cl.Emulator {
		runner.Scale = lab.Tiny
		cmd.Note("%s is an emulator, so the problems are tiny: they check the kernels, and the times mean little", dev.Name())
	} else if c.Bool("quick") {
		runner.Scale = lab.Quick
	}
	out := c.String("out")
	for _, l := range chosen {
		if out != "" {
			if err := labreport.Prepare(out, l.Name); err != nil {
				return nil, err
			}
		}
	}
	for _, l := range chosen {
		ctx, end := trace.Nest(c.Context, "lab "+l.Name)
		result, err := runner.Run(ctx, l, yours)
		end()
		if err == nil && out != "" {
			err = labreport.WriteFiles(c.Context, out, result)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if out != "" && len(results) > 1 {
		err = labreport.WriteIndex(c.Context, out, results)
	}
	return results, err
}

// labsReport is what --json prints.
type labsReport struct {
	Device    string             `json:"device"`
	Kind      string             `json:"kind"`
	Quick     bool               `json:"quick"`
	Ceilings  *lab.Ceilings      `json:"ceilings,omitempty"`
	Labs      []labreport.Record `json:"labs"`
	Failures  int                `json:"failures"`
	Worthless int                `json:"worthless"` // experiments that noise has made so
	Page      string             `json:"page,omitempty"`
}

// concludeLabs prints what follows the last lab, and fails if any check did.
func (cmd command) concludeLabs(c *cli.Context, dev work.Device, results []*lab.Result) (err error) {
	summary := labsReport{Device: dev.Name(), Kind: dev.Kind(), Quick: c.Bool("quick"), Ceilings: results[len(results)-1].Ceilings}
	var failures []string
	for _, r := range results {
		summary.Labs = append(summary.Labs, labreport.NewRecord(r))
		summary.Worthless += r.Worthless()
		for _, o := range r.Outcomes {
			for _, failure := range o.Failures {
				failures = append(failures, r.Name+": "+failure)
			}
		}
	}
	summary.Failures = len(failures)
	done, page := "the lab "+results[0].Name, labreport.PageFile(results[0].Name)
	if len(results) > 1 {
		done, page = fmt.Sprintf("%d labs", len(results)), labreport.IndexFile
	}
	if c.IsSet("out") {
		summary.Page = filepath.Join(c.String("out"), page)
	}
	if cmd.JSON {
		err = console.WriteJSON(cmd.Stdout, summary)
	} else {
		_, err = fmt.Fprint(cmd.Stdout, labreport.CeilingsText(summary.Ceilings))
	}
	cmd.Summarise(dev, "ran %s", done)
	if summary.Worthless > 0 {
		cmd.Note("the machine was busy, which made the times worthless in %d of the experiments: run again when it is idle", summary.Worthless)
	}
	if summary.Page != "" {
		cmd.Note("wrote %s", summary.Page)
	}
	if len(failures) > 0 {
		return fmt.Errorf("not every check passed:\n%s", console.Indent(strings.Join(slices.Compact(failures), "\n")))
	}
	return err
}
