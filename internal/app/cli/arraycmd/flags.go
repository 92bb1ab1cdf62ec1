package arraycmd

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/arrayop"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/kernels"
)

// A call is a command line of an array command, checked as far as it can be without the inputs.
type call struct {
	declaration
	arrayop.Job
	random  bool   // --dim or --shape stands in for the files
	out     string // empty if the result is a number
	variant kernels.Variant
}

func parseCall(c *cli.Context, command declaration) (job *call, err error) {
	job = &call{declaration: command, random: c.IsSet("dim") || c.IsSet("shape"), Job: arrayop.Job{
		Command: command.name, Takes: command.elements, Verify: c.Bool("verify"), DeviceNamed: console.Selector(c) != "",
	}}
	job.Op = command.name
	steps := []func(*call, *cli.Context) error{(*call).parseReading, (*call).parseFiles, (*call).parseKernelOptions}
	if job.random {
		steps[1] = (*call).parseShape
	}
	if command.parse != nil {
		steps = append(steps, command.parse)
	}
	for _, step := range steps {
		if err := step(job, c); err != nil {
			return nil, err
		}
	}
	return job, nil
}

func (job *call) parseReading(c *cli.Context) error {
	if c.IsSet("type") {
		if job.Reading.Type = arrayfile.ParseType(c.String("type")); job.Reading.Type == 0 || !job.elements.Takes(job.Reading.Type) {
			return work.WrongCall("--type of %s is %v, not %q", job.name, job.elements, c.String("type"))
		}
	}
	return console.ParseTextOptions(c, &job.Reading)
}

func (job *call) parseFiles(c *cli.Context) error {
	job.Inputs = slices.Clone(c.Args().Slice())
	if len(job.Inputs) != len(strings.Fields(job.files)) {
		return work.WrongCall("%s takes %s, or else --dim N or --shape RxC, and got %q: as in clkit %[1]s %[4]s", job.name, job.files, job.Inputs, job.examples[0])
	}
	if slices.Contains(job.Inputs, "") {
		return work.WrongCall("a file's name is empty")
	}
	if job.hasOutput() {
		last := len(job.Inputs) - 1
		job.Inputs, job.out = job.Inputs[:last], job.Inputs[last]
		if err := job.parseFormat(c); err != nil {
			return err
		}
	}
	if len(job.Inputs) == 2 && job.Inputs[0] == work.StandardStream && job.Inputs[1] == work.StandardStream {
		return work.WrongCall("only one of A and B can be standard input")
	}
	if job.name == "add" {
		return job.parseConstant()
	}
	return nil
}

// parseConstant takes an input of add that is a number for one, whatever files there are.
func (job *call) parseConstant() error {
	var files []string
	for _, input := range job.Inputs {
		switch _, err := table.ParseNumber(input, cmp.Or(job.Reading.Type, dtype.Float64)); {
		case errors.Is(err, table.ErrNotNumber):
			files = append(files, input)
		case err != nil:
			return work.WrongCall("the constant %w", err)
		default:
			job.Constant = input
		}
	}
	if len(files) == 0 {
		return work.WrongCall("one of A and B must be a file; write ./%s for a file of that name", job.Inputs[0])
	}
	job.Inputs = files
	return nil
}

func (a declaration) formatNames() string {
	if a.name == "heat" {
		return "npy, csv, tsv, png or gif"
	}
	return "npy, csv or tsv"
}

func (job *call) parseFormat(c *cli.Context) error {
	if !c.IsSet("format") && console.IsBareStream(job.out) {
		return nil
	}
	job.Format = strings.ToLower(strings.TrimPrefix(cmp.Or(c.String("format"), filepath.Ext(job.out)), "."))
	switch {
	case arrayfile.Formats[job.Format] != 0:
		job.Format = arrayfile.Formats[job.Format].String()
		return nil
	case job.Draws():
		return nil
	case c.IsSet("format"):
		return work.WrongCall("--format of %s is %s, not %q", job.name, job.formatNames(), c.String("format"))
	}
	return work.WrongCall("%s writes %s, and the name %q ends in none of them; --format names one", job.name, job.formatNames(), job.out)
}

func (job *call) parseShape(c *cli.Context) (err error) {
	for _, flag := range []string{"format", "decimal", "skip-rows"} {
		if c.IsSet(flag) {
			return work.WrongCall("--%s goes with files, not with --dim or --shape", flag)
		}
	}
	job.Type = cmp.Or(job.Reading.Type, dtype.Float32)
	switch {
	case job.Reading.Type == dtype.Half && job.name != "matmul":
		return work.WrongCall("only matmul makes random halves")
	case c.Args().Present() || c.IsSet("dim") && c.IsSet("shape"):
		return work.WrongCall("%s takes just one of %s, --dim N and --shape RxC", job.name, job.files)
	case c.IsSet("dim"):
		if job.Cols, err = console.ParseDim(c); job.square {
			job.Rows = job.Cols
		}
		return err
	}
	if job.Rows, job.Cols, err = console.ParseSides(c, "shape", "N or RxC"); job.Cols == 0 {
		job.Rows, job.Cols = 0, job.Rows
	}
	return err
}

func (job *call) parseKernelOptions(c *cli.Context) (err error) {
	if job.variant, err = kernels.ParseVariant(c.String("variant")); err != nil {
		return work.WrongCall("--variant: %w", err)
	}
	var given []string
	if job.variant != kernels.Tuned {
		job.Options, given = append(job.Options, kernels.WithVariant(job.variant)), append(given, "--variant")
	}
	if c.IsSet("group") {
		x, y, err := console.ParseSides(c, "group", "X or XxY")
		if err != nil {
			return err
		}
		job.Options, given = append(job.Options, kernels.WithGroup(x, cmp.Or(y, 1))), append(given, "--group")
	}
	job.KernelFlags = strings.Join(given, " and ")
	return nil
}

func (job *call) parseReverse(c *cli.Context) error {
	if job.Chunk, job.SwapPairs = c.Int("chunk"), c.Bool("swap-pairs"); job.Chunk < 1 {
		return work.WrongCall("--chunk takes a number from 1, not %d", job.Chunk)
	}
	return nil
}

func (job *call) parseReduce(c *cli.Context) error {
	if job.Op = strings.ToLower(c.String("op")); !slices.Contains([]string{"sum", "min", "max"}, job.Op) {
		return work.WrongCall("--op takes sum, min or max, not %q", c.String("op"))
	}
	return nil
}

func (job *call) parseBorder(c *cli.Context) (err error) {
	if job.Border, err = kernels.ParseBorder(c.String("border")); err != nil {
		return work.WrongCall("--border: %w", err)
	}
	return nil
}

func (job *call) parseHeat(c *cli.Context) error {
	job.Steps, job.Alpha = c.Int("steps"), c.Float64("alpha")
	switch {
	case !job.random && !c.IsSet("steps"):
		return work.WrongCall("heat needs --steps, as in --steps 100")
	case job.Steps < 0:
		return work.WrongCall("--steps takes a number from 0, not %d", job.Steps)
	}
	// A file's dimensions are not known yet, so the wider limit holds for now.
	if err := job.CheckAlpha(1 + min(job.Rows, 1)); err != nil {
		return err
	}
	return job.parseBorder(c)
}

func (job *call) parseStencil(c *cli.Context) (err error) {
	switch {
	case job.random && c.IsSet("weights"):
		return work.WrongCall("--weights goes with files: random data comes with weights of its own")
	case job.random && job.Rows > 0:
		return work.WrongCall("stencil takes a vector, and --shape %s is a matrix", c.String("shape"))
	case job.random:
	case !c.IsSet("weights"):
		return work.WrongCall("stencil needs --weights, as in --weights 1,-2,1")
	default:
		if job.Weights, err = parseNumbers(c, "weights"); err == nil && len(job.Weights)%2 == 0 {
			err = work.WrongCall("--weights takes an odd number of weights, so that one is in the middle, and got %d", len(job.Weights))
		}
	}
	return cmp.Or(err, job.parseBorder(c))
}

func (job *call) parseHistogram(c *cli.Context) error {
	if job.Bins = c.Int("bins"); job.Bins < 1 || job.Bins > arrays.MaxBins {
		return work.WrongCall("--bins takes 1 to %d, not %d", arrays.MaxBins, job.Bins)
	}
	if job.HasRange = c.IsSet("range"); !job.HasRange {
		return nil
	}
	edges, err := parseNumbers(c, "range")
	if err != nil {
		return err
	}
	if len(edges) != 2 || edges[0] > edges[1] || math.IsInf(edges[1]-edges[0], 0) {
		return work.WrongCall("--range takes LO,HI, with LO no more than HI and a finite distance between, not %q", c.String("range"))
	}
	job.Low, job.High = edges[0], edges[1]
	return nil
}

// parseNumbers reads a flag of finite numbers, separated by commas.
func parseNumbers(c *cli.Context, flag string) ([]float64, error) {
	values, wrong, ok := console.FiniteNumbers(c.String(flag), ",")
	if !ok {
		return nil, work.WrongCall("--%s takes finite numbers separated by commas, and %q is not one", flag, wrong)
	}
	return values, nil
}
