package cli

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/kernels"
)

// arrayJob is a call of an array command, checked as far as it can be without the inputs.
type arrayJob struct {
	arrayCommand
	// The operation and its parameters. Type, Rows and Cols describe random data.
	bench.WorkloadSpec
	weights []float64

	random   bool     // --dim or --shape stands in for the files
	inputs   []string // paths
	constant string   // what add has in place of a second input
	out      string   // empty if the result is a number
	format   string   // of out; empty means the first input's
	reading  arrayfile.Options

	variant     kernels.Variant
	options     []kernels.Option
	kernelFlags string // which of --variant and --group were given
	deviceNamed bool
	verify      bool
}

func parseArrayJob(c *cli.Context, command arrayCommand) (job *arrayJob, err error) {
	job = &arrayJob{
		arrayCommand: command, random: c.IsSet("dim") || c.IsSet("shape"),
		verify: c.Bool("verify"), deviceNamed: strings.TrimSpace(c.String("device")) != "",
	}
	job.Op = command.name
	steps := []func(*arrayJob, *cli.Context) error{(*arrayJob).parseReading, (*arrayJob).parseFiles, (*arrayJob).parseKernelOptions}
	if job.random {
		steps[1] = (*arrayJob).parseShape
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

func (job *arrayJob) parseReading(c *cli.Context) (err error) {
	if c.IsSet("type") {
		if job.reading.Type, err = arrayfile.ParseType(c.String("type")); err != nil || !job.elements.takes(job.reading.Type) {
			return wrongCall("--type of %s is %v, not %q", job.name, job.elements, c.String("type"))
		}
	}
	job.reading.Decimal = map[string]byte{"point": '.', "dot": '.', ".": '.', "comma": ',', ",": ','}[strings.ToLower(c.String("decimal"))]
	if c.IsSet("decimal") && job.reading.Decimal == 0 {
		return wrongCall("--decimal takes point or comma, not %q", c.String("decimal"))
	}
	if job.reading.SkipRows = c.Int("skip-rows"); job.reading.SkipRows < 0 {
		return wrongCall("--skip-rows takes a number from 0, not %d", job.reading.SkipRows)
	}
	return nil
}

func (job *arrayJob) parseFiles(c *cli.Context) error {
	job.inputs = slices.Clone(c.Args().Slice())
	if len(job.inputs) != len(strings.Fields(job.files)) {
		return wrongCall("%s takes %s, or else --dim N or --shape RxC, and got %q: as in clkit %[1]s %[4]s", job.name, job.files, job.inputs, job.examples[0])
	}
	if slices.Contains(job.inputs, "") {
		return wrongCall("a file's name is empty")
	}
	if job.hasOutput() {
		last := len(job.inputs) - 1
		job.inputs, job.out = job.inputs[:last], job.inputs[last]
		if err := job.parseFormat(c); err != nil {
			return err
		}
	}
	if len(job.inputs) == 2 && job.inputs[0] == standardStream && job.inputs[1] == standardStream {
		return wrongCall("only one of A and B can be standard input")
	}
	if job.name == "add" {
		return job.parseConstant()
	}
	return nil
}

// parseConstant takes an input of add that is a number for one, whatever files there are.
func (job *arrayJob) parseConstant() error {
	var files []string
	for _, input := range job.inputs {
		switch _, err := arrayfile.ParseNumber(input, cmp.Or(job.reading.Type, arrayfile.Float64)); {
		case errors.Is(err, arrayfile.ErrNotNumber):
			files = append(files, input)
		case err != nil:
			return wrongCall("the constant %w", err)
		default:
			job.constant = input
		}
	}
	if len(files) == 0 {
		return wrongCall("one of A and B must be a file; write ./%s for a file of that name", job.inputs[0])
	}
	job.inputs = files
	return nil
}

// arrayFormats are the outputs by name or extension. heat also has the pictures.
var (
	arrayFormats   = map[string]arrayfile.Format{"npy": arrayfile.NPY, "csv": arrayfile.CSV, "tsv": arrayfile.TSV, "txt": arrayfile.TSV}
	pictureFormats = []string{"png", "gif"}
)

func (a arrayCommand) formatNames() string {
	if a.name == "heat" {
		return "npy, csv, tsv, png or gif"
	}
	return "npy, csv or tsv"
}

func (job *arrayJob) draws() bool {
	return job.name == "heat" && slices.Contains(pictureFormats, job.format)
}

func (job *arrayJob) parseFormat(c *cli.Context) error {
	if !c.IsSet("format") && isBareStream(job.out) {
		return nil
	}
	job.format = strings.ToLower(strings.TrimPrefix(cmp.Or(c.String("format"), filepath.Ext(job.out)), "."))
	switch {
	case arrayFormats[job.format] != 0:
		job.format = arrayFormats[job.format].String()
		return nil
	case job.draws():
		return nil
	case c.IsSet("format"):
		return wrongCall("--format of %s is %s, not %q", job.name, job.formatNames(), c.String("format"))
	}
	return wrongCall("%s writes %s, and the name %q ends in none of them; --format names one", job.name, job.formatNames(), job.out)
}

func (job *arrayJob) parseShape(c *cli.Context) (err error) {
	for _, flag := range []string{"format", "decimal", "skip-rows"} {
		if c.IsSet(flag) {
			return wrongCall("--%s goes with files, not with --dim or --shape", flag)
		}
	}
	job.Type = cmp.Or(job.reading.Type, arrayfile.Float32).String()
	switch {
	case job.reading.Type == arrayfile.Half && job.name != "matmul":
		return wrongCall("only matmul makes random halves")
	case c.Args().Present() || c.IsSet("dim") && c.IsSet("shape"):
		return wrongCall("%s takes just one of %s, --dim N and --shape RxC", job.name, job.files)
	case c.IsSet("dim"):
		if job.Cols, err = parseDim(c); job.square {
			job.Rows = job.Cols
		}
		return err
	}
	if job.Rows, job.Cols, err = parseSides(c, "shape", "N or RxC"); job.Cols == 0 {
		job.Rows, job.Cols = 0, job.Rows
	}
	return err
}

func parseDim(c *cli.Context) (int, error) {
	n, second, err := parseSides(c, "dim", "N")
	if second != 0 {
		return 0, wrongCall("--dim takes one number, not %q", c.String("dim"))
	}
	return n, err
}

func (job *arrayJob) parseKernelOptions(c *cli.Context) (err error) {
	if job.variant, err = kernels.ParseVariant(c.String("variant")); err != nil {
		return wrongCall("--variant: %w", err)
	}
	var given []string
	if job.variant != kernels.Tuned {
		job.options, given = append(job.options, kernels.WithVariant(job.variant)), append(given, "--variant")
	}
	if c.IsSet("group") {
		x, y, err := parseSides(c, "group", "X or XxY")
		if err != nil {
			return err
		}
		job.options, given = append(job.options, kernels.WithGroup(x, cmp.Or(y, 1))), append(given, "--group")
	}
	job.kernelFlags = strings.Join(given, " and ")
	return nil
}

func (job *arrayJob) parseReverse(c *cli.Context) error {
	if job.Chunk, job.SwapPairs = c.Int("chunk"), c.Bool("swap-pairs"); job.Chunk < 1 {
		return wrongCall("--chunk takes a number from 1, not %d", job.Chunk)
	}
	return nil
}

func (job *arrayJob) parseReduce(c *cli.Context) error {
	if job.Op = strings.ToLower(c.String("op")); !slices.Contains([]string{"sum", "min", "max"}, job.Op) {
		return wrongCall("--op takes sum, min or max, not %q", c.String("op"))
	}
	return nil
}

func (job *arrayJob) parseBorder(c *cli.Context) (err error) {
	if job.Border, err = kernels.ParseBorder(c.String("border")); err != nil {
		return wrongCall("--border: %w", err)
	}
	return nil
}

func (job *arrayJob) parseHeat(c *cli.Context) error {
	job.Steps, job.Alpha = c.Int("steps"), c.Float64("alpha")
	switch {
	case !job.random && !c.IsSet("steps"):
		return wrongCall("heat needs --steps, as in --steps 100")
	case job.Steps < 0:
		return wrongCall("--steps takes a number from 0, not %d", job.Steps)
	}
	// A file's dimensions are not known yet, so the wider limit holds for now.
	if err := job.checkAlpha(1 + min(job.Rows, 1)); err != nil {
		return err
	}
	return job.parseBorder(c)
}

func (job *arrayJob) checkAlpha(dimensions int) error {
	if job.Alpha >= 0 && job.Alpha <= arrays.HeatLimit(dimensions) {
		return nil
	}
	return wrongCall("--alpha %v is not stable: it may be from 0 to the limit of %v for a matrix, or %v for a vector", job.Alpha, arrays.HeatLimit(2), arrays.HeatLimit(1))
}

func (job *arrayJob) parseStencil(c *cli.Context) (err error) {
	switch {
	case job.random && c.IsSet("weights"):
		return wrongCall("--weights goes with files: random data comes with weights of its own")
	case job.random && job.Rows > 0:
		return wrongCall("stencil takes a vector, and --shape %s is a matrix", c.String("shape"))
	case job.random:
	case !c.IsSet("weights"):
		return wrongCall("stencil needs --weights, as in --weights 1,-2,1")
	default:
		if job.weights, err = parseNumbers(c, "weights"); err == nil && len(job.weights)%2 == 0 {
			err = wrongCall("--weights takes an odd number of weights, so that one is in the middle, and got %d", len(job.weights))
		}
	}
	return cmp.Or(err, job.parseBorder(c))
}

func (job *arrayJob) parseHistogram(c *cli.Context) error {
	if job.Bins = c.Int("bins"); job.Bins < 1 || job.Bins > arrays.MaxBins {
		return wrongCall("--bins takes 1 to %d, not %d", arrays.MaxBins, job.Bins)
	}
	if job.HasRange = c.IsSet("range"); !job.HasRange {
		return nil
	}
	edges, err := parseNumbers(c, "range")
	if err != nil {
		return err
	}
	if len(edges) != 2 || edges[0] > edges[1] || math.IsInf(edges[1]-edges[0], 0) {
		return wrongCall("--range takes LO,HI, with LO no more than HI and a finite distance between, not %q", c.String("range"))
	}
	job.Low, job.High = edges[0], edges[1]
	return nil
}

// parseNumbers reads a flag of finite numbers, separated by commas.
func parseNumbers(c *cli.Context, flag string) (values []float64, _ error) {
	for field := range strings.SplitSeq(c.String(flag), ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, wrongCall("--%s takes finite numbers separated by commas, and %q is not one", flag, field)
		}
		values = append(values, v)
	}
	return values, nil
}
