package console

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/suggest"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/table"
)

// CommonFlags returns the flags that every command takes.
func CommonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "device", EnvVars: []string{"CLKIT_DEVICE"}, DefaultText: "the best there is",
			Usage: "run on `DEVICE`: gpu, cpu, host (plain Go), auto (host for a small job), a number or part of a name"},
		Switch("json", "print the result as one JSON object"),
		Switch("quiet", "print only results and errors"),
	}
}

// Configure reads what every command takes.
func (con *Console) Configure(c *cli.Context) error {
	con.JSON, con.Quiet = c.Bool("json"), c.Bool("quiet")
	if err := schedule.From(c.Context).Check(); err != nil {
		return work.WrongCall("CLKIT_TUNE: %w", err)
	}
	return nil
}

// Switch declares a flag that takes no value.
func Switch(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// AlwaysVerifies is --verify for a command that checks its results unasked.
func AlwaysVerifies() cli.Flag {
	return Switch("verify", "changes nothing: every result is checked anyway")
}

// Help joins a command's description and its examples.
func Help(description string, examples ...string) string {
	return description + "\n\nExamples:\n  " + strings.Join(examples, "\n  ")
}

// Unknown refuses a name, and offers the nearest known one or else the command that lists them.
func Unknown(what, name, prefix string, known []string, lister string) error {
	advice := fmt.Sprintf("%q lists them", lister)
	if nearest := suggest.Nearest(name, known); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", prefix+nearest)
	}
	return work.WrongCall("unknown %s %q: %s", what, prefix+name, advice)
}

// ParseTime reads a flag such as "90s" or "10m", or a number of seconds.
func ParseTime(c *cli.Context, flag string) (time.Duration, error) {
	text := c.String(flag)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, work.WrongCall("--%s takes a time above 0, such as 90s or 10m, not %q", flag, c.String(flag))
	}
	return duration, nil
}

// ParseSides reads a flag of the form "A" or "AxB". For the first, b is 0.
func ParseSides(c *cli.Context, flag, form string) (a, b int, err error) {
	const limit = 1<<31 - 1
	first, second, isPair := strings.Cut(strings.ToLower(strings.ReplaceAll(c.String(flag), "×", "x")), "x")
	a, err = strconv.Atoi(first)
	if isPair && err == nil {
		b, err = strconv.Atoi(second)
	}
	switch {
	case errors.Is(err, strconv.ErrRange) || a > limit || b > limit:
		return 0, 0, work.WrongCall("--%s %s is past the limit of %d a side", flag, c.String(flag), limit)
	case err != nil || a < 1 || isPair && b < 1:
		return 0, 0, work.WrongCall("--%s takes %s, in whole numbers from 1, not %q", flag, form, c.String(flag))
	}
	return a, b, nil
}

// ParseDim reads --dim.
func ParseDim(c *cli.Context) (int, error) {
	n, second, err := ParseSides(c, "dim", "N")
	if second != 0 {
		return 0, work.WrongCall("--dim takes one number, not %q", c.String("dim"))
	}
	return n, err
}

// FiniteNumbers reads a list of finite numbers, or returns the first field that is not one.
func FiniteNumbers(text, separator string) (numbers []float64, wrong string, ok bool) {
	for field := range strings.SplitSeq(text, separator) {
		number, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, field, false
		}
		numbers = append(numbers, number)
	}
	return numbers, "", true
}

// ParseTextOptions reads --decimal and --skip-rows, which say how to read CSV and TSV.
func ParseTextOptions(c *cli.Context, options *table.Options) error {
	options.Decimal = map[string]byte{"point": '.', "dot": '.', ".": '.', "comma": ',', ",": ','}[strings.ToLower(c.String("decimal"))]
	if c.IsSet("decimal") && options.Decimal == 0 {
		return work.WrongCall("--decimal takes point or comma, not %q", c.String("decimal"))
	}
	if options.SkipRows = c.Int("skip-rows"); options.SkipRows < 0 {
		return work.WrongCall("--skip-rows takes a number from 0, not %d", options.SkipRows)
	}
	return nil
}

// NoArguments refuses any argument.
func NoArguments(c *cli.Context) error {
	if c.Args().Present() {
		return work.WrongCall("%s takes no arguments, and got %q", c.Command.Name, c.Args().First())
	}
	return nil
}
