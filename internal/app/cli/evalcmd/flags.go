// Package evalcmd has the flags and the output of "clkit eval". Package formula does the work.
package evalcmd

import (
	"cmp"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/formula"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/table"
)

// Command declares eval.
func Command(con *console.Console) *cli.Command {
	description := "Files are .npy, CSV, TSV or pictures, and - is a standard stream. Shapes broadcast as in\n" +
		"NumPy. The operators are + - * / %, the comparisons, and && || !. The functions are:\n"
	for line := range slices.Chunk(formula.Functions(), 5) {
		description += "\n  " + strings.Join(line, "  ")
	}
	return &cli.Command{
		Name:      "eval",
		Usage:     "compute an expression of arrays, with NumPy's functions",
		UsageText: "clkit eval EXPRESSION [NAME=FILE...] [FLAGS]",
		Description: console.Help(description,
			"clkit eval 'mean(exp(-a*a) * b, 0)' a=x.npy b=y.csv --out z.npy",
			"clkit eval 'sum(p > 128)' p=in.png",
			"clkit eval 'argmax(abs(fft(s)))' s=signal.csv --explain"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", DefaultText: "print it as NumPy does", Usage: "write the result to `FILE`"},
			&cli.StringFlag{Name: "format", DefaultText: "by --out's name; for -, csv", Usage: "the `FORMAT` of --out: npy, csv or tsv"},
			&cli.StringFlag{Name: "type", DefaultText: "their own; float64 for text", Usage: "read the inputs as `TYPE`: int64, float32 or float64"},
			&cli.StringFlag{Name: "decimal", DefaultText: "as the file shows", Usage: "the decimal `MARK` of text that is read: point or comma"},
			&cli.IntFlag{Name: "skip-rows", Usage: "pass over the first `N` lines of text that is read"},
			console.Switch("verify", "compare with the Go form, and give no result if they differ"),
			console.Switch("explain", "print the kernels that the expression is cut into"),
			console.Switch("source", "with --explain, print the generated kernels too"),
		},
		Action: func(c *cli.Context) error { return run(con, c) },
	}
}

// A call is a command line, checked as far as it can be without the inputs.
type call struct {
	*formula.Formula
	expression string
	paths      map[string]string // by name
	reading    table.Options
	out        string // empty to print the result
	format     arrayfile.Format
}

func parseCall(con *console.Console, c *cli.Context) (job *call, err error) {
	if !c.Args().Present() {
		return nil, work.WrongCall("eval takes an expression, and a file for each of its names: as in clkit eval 'sum(a*a)' a=x.npy")
	}
	job = &call{expression: c.Args().First(), paths: map[string]string{}, out: c.String("out")}
	if err := cmp.Or(job.parseInputs(c.Args().Tail()), job.parseOutput(c), job.parseReading(c)); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(job.paths))
	if job.Formula, err = formula.Parse(job.expression, names); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(job.Names, name) {
			con.Warn("the expression does not use " + name + ", so " + job.paths[name] + " is not read")
		}
	}
	job.reading.Warn = con.Warn
	return job, nil
}

func (job *call) parseInputs(args []string) error {
	var piped bool
	for _, arg := range args {
		switch name, path, found := strings.Cut(arg, "="); {
		case !found:
			return work.WrongCall("%q is not NAME=FILE: put the expression in quotes, and name each input, as in a=x.npy", arg)
		case !token.IsIdentifier(name):
			return work.WrongCall("%q cannot name an input: a name is a letter and then letters or digits, and no keyword of Go", name)
		case path == "":
			return work.WrongCall("the file of %s has no name", name)
		case job.paths[name] != "":
			return work.WrongCall("%s is given twice", name)
		case piped && path == work.StandardStream:
			return work.WrongCall("only one input can be standard input")
		default:
			job.paths[name], piped = path, piped || path == work.StandardStream
		}
	}
	return nil
}

func (job *call) parseOutput(c *cli.Context) error {
	job.format = arrayfile.Formats[strings.ToLower(strings.TrimPrefix(cmp.Or(c.String("format"), filepath.Ext(job.out)), "."))]
	switch {
	case c.Bool("source") && !c.Bool("explain"):
		return work.WrongCall("--source goes with --explain")
	case c.IsSet("out") && job.out == "":
		return work.WrongCall("--out takes the name of a file, or -")
	case c.IsSet("format") && job.out == "":
		return work.WrongCall("--format goes with --out, which may be -")
	case job.out == "" || job.format != 0:
	case c.IsSet("format"):
		return work.WrongCall("--format of eval is npy, csv or tsv, not %q", c.String("format"))
	case console.IsBareStream(job.out):
		job.format = arrayfile.CSV
	default:
		return work.WrongCall("eval writes npy, csv or tsv, and the name %q ends in none of them; --format names one", job.out)
	}
	return nil
}

func (job *call) parseReading(c *cli.Context) error {
	job.reading.Type = arrayfile.ParseType(c.String("type"))
	if c.IsSet("type") && !slices.Contains([]dtype.Type{dtype.Int64, dtype.Float32, dtype.Float64}, job.reading.Type) {
		return work.WrongCall("--type of eval is int64, float32 or float64, not %q", c.String("type"))
	}
	return console.ParseTextOptions(c, &job.reading)
}
