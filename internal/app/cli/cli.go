// Package cli is the clkit command: the commands, and what they share. The array
// commands are rows of one table, in array_commands.go.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/pipeline"
)

// The exit statuses.
const (
	exitOK        = 0
	exitFailure   = 1
	exitWrongCall = 2
)

// Main runs the command line args, which lacks the program's name, and returns
// the exit status. The process must then end: interrupted work may still be running.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	hostmem.SpareAddresses()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	defer onInterrupt(ctx, stop)()
	hostmem.LimitGarbage()

	con := &console{stdin: stdin, stdout: watchedOutput{stdout, stop}, stderr: stderr, stdoutFile: describeStream(stdout)}
	err := orLeave(ctx, timeToStop+timeToRecord, func() error { return run(ctx, con, args) })
	// Work that was complete when the interrupt came has succeeded.
	if cause := context.Cause(ctx); cause != nil && (err != nil || !errors.Is(cause, errInterrupted)) {
		err = cause
	}
	_ = orLeave(ctx, timeToStop, func() error { report(stderr, err); return nil }) // nobody may be reading
	return exitStatus(err)
}

func run(ctx context.Context, con *console, args []string) error {
	app := newApp(con)
	if asksForCompletion(args) {
		return answerShell(con.stdout, app, args)
	}
	args, err := arrange(app, args)
	if err != nil {
		return err
	}
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

func newApp(con *console) *cli.App {
	app := &cli.App{
		Name:      "clkit",
		HelpName:  "clkit",
		Usage:     "image filters, array kernels and terrain on any OpenCL device",
		UsageText: "clkit COMMAND [ARGUMENTS] [FLAGS]",
		Description: help(`Flags may stand anywhere. "clkit help COMMAND" describes a command.`,
			"clkit filter in.png out.png --chain gauss,sobel,lum", "clkit transpose --dim 2048"),
		Flags:                     commonFlags(),
		Commands:                  commands(con),
		DisableSliceFlagSeparator: true, // chains and settings have commas of their own
		Reader:                    con.stdin,
		Writer:                    con.stdout,
		ErrWriter:                 con.stderr,
		ExitErrHandler:            func(*cli.Context, error) {}, // Main decides the status
		OnUsageError:              onUsageError,
	}
	for _, command := range app.Commands {
		command.Flags = append(command.Flags, commonFlags()...)
		command.HideHelpCommand = true // a file may be called "help"
		command.OnUsageError = onUsageError
		command.Before = con.configure
	}
	return app
}

func commands(con *console) []*cli.Command {
	return slices.Concat(
		stoppable(devicesCommand(con), doctorCommand(con), stagesCommand(con)),
		con.traced(filterCommand(con)),
		con.traced(arrayCommands(con)...),
		con.traced(
			terrainCommand(con),
			runCommand(con),
			labCommand(con),
			benchCommand(con),
			tuneCommand(con),
		),
		stoppable(completionCommand(con), versionCommand(con)),
	)
}

func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "device", EnvVars: []string{"CLKIT_DEVICE"}, DefaultText: "the best there is",
			Usage: "run on `DEVICE`: gpu, cpu, host (plain Go), a number or part of a name"},
		switchFlag("json", "print the result as one JSON object"),
		switchFlag("quiet", "print only results and errors"),
	}
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// alwaysVerifies is --verify for a command that checks its results unasked.
func alwaysVerifies() cli.Flag {
	return switchFlag("verify", "changes nothing: every result is checked anyway")
}

// configure reads what every command takes.
func (con *console) configure(c *cli.Context) error {
	con.json, con.quiet = c.Bool("json"), c.Bool("quiet")
	if err := schedule.From(c.Context).Check(); err != nil {
		return wrongCall("CLKIT_TUNE: %w", err)
	}
	return nil
}

// help joins a command's description and its examples.
func help(description string, examples ...string) string {
	return description + "\n\nExamples:\n  " + strings.Join(examples, "\n  ")
}

// wrongCallError marks a mistake in the command line, as against a failure of the work.
type wrongCallError struct{ error }

func (e wrongCallError) Unwrap() error { return e.error }

func wrongCall(format string, args ...any) error {
	return wrongCallError{fmt.Errorf(format, args...)}
}

func onUsageError(_ *cli.Context, err error, _ bool) error {
	return wrongCall("%s", strings.NewReplacer("flag -", "--", "for -", "for --", ": parse error", "").Replace(err.Error()))
}

// naming puts a file's name before err, unless err is one that has it already.
func naming(name string, err error) error {
	if named, ok := errors.AsType[*os.PathError](err); ok && named.Path == name {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// guard turns a panic into an error, so that a fault in clkit reads like any other failure.
func guard(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, please report it: %v", fault)
		}
	}()
	return work()
}

// report prints the error, if any, and returns the exit status.
func report(stderr io.Writer, err error) int {
	if err != nil {
		fmt.Fprintf(stderr, "clkit: %v\n", err)
	}
	if syntax, ok := errors.AsType[*pipeline.SyntaxError](err); ok {
		fmt.Fprintln(stderr, indent(syntax.Pointer()))
	}
	return exitStatus(err)
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(wrongCallError)), errors.As(err, new(*pipeline.SyntaxError)):
		return exitWrongCall
	}
	return exitFailure
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}
