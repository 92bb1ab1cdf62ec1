// Package cli is the clkit command: [Main], the table of commands, the reading of the
// command line, interrupts, --trace, completion and the manual page.
//
// Each command, or family of commands, has a package in this folder for its flags
// and its output, and package console has what those share. The work is done by
// the other packages of internal/app, which know nothing of the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/arraycmd"
	"github.com/clkit-go/clkit/internal/app/cli/benchcmd"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/devicecmd"
	"github.com/clkit-go/clkit/internal/app/cli/evalcmd"
	"github.com/clkit-go/clkit/internal/app/cli/filtercmd"
	"github.com/clkit-go/clkit/internal/app/cli/labcmd"
	"github.com/clkit-go/clkit/internal/app/cli/measurecmd"
	"github.com/clkit-go/clkit/internal/app/cli/runcmd"
	"github.com/clkit-go/clkit/internal/app/cli/terraincmd"
	"github.com/clkit-go/clkit/internal/app/cli/tunecmd"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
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
// After a signal to stop, Main ends it by that signal.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	hostmem.SpareAddresses()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	release := onInterrupt(ctx, stop)
	defer func() {
		if caught := release(); caught != nil {
			status = endBy(caught)
		}
	}()
	hostmem.LimitGarbage()

	con := &console.Console{Stdin: stdin, Stdout: watchedOutput{stdout, stop}, Stderr: stderr, StdoutFile: describeStream(stdout)}
	err := orLeave(ctx, timeToStop+timeToRecord, func() error { return run(ctx, con, args) })
	// Work that was complete when the interrupt came is not called interrupted.
	if cause := context.Cause(ctx); cause != nil && (err != nil || !errors.Is(cause, errInterrupted)) {
		err = cause
	}
	_ = orLeave(ctx, timeToStop, func() error { report(stderr, err); return nil }) // nobody may be reading
	return exitStatus(err)
}

func run(ctx context.Context, con *console.Console, args []string) error {
	app := newApp(con)
	if asksForCompletion(args) {
		return answerShell(con.Stdout, app, args)
	}
	args, err := arrange(app, args)
	if err != nil {
		return err
	}
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

func newApp(con *console.Console) *cli.App {
	app := &cli.App{
		Name:      "clkit",
		HelpName:  "clkit",
		Usage:     "image filters, array kernels and terrain on any OpenCL device",
		UsageText: "clkit COMMAND [ARGUMENTS] [FLAGS]",
		Description: console.Help(`Flags may stand anywhere. "clkit help COMMAND" describes a command.`,
			"clkit filter in.png out.png --chain gauss,sobel,lum", "clkit transpose --dim 2048"),
		Flags:                     console.CommonFlags(),
		Commands:                  commands(con),
		DisableSliceFlagSeparator: true, // chains and settings have commas of their own
		Reader:                    con.Stdin,
		Writer:                    con.Stdout,
		ErrWriter:                 con.Stderr,
		ExitErrHandler:            func(*cli.Context, error) {}, // Main decides the status
		OnUsageError:              onUsageError,
	}
	for _, command := range app.Commands {
		command.Flags = append(command.Flags, console.CommonFlags()...)
		command.HideHelpCommand = true // a file may be called "help"
		command.OnUsageError = onUsageError
		command.Before = con.Configure
	}
	return app
}

// commands is the table of commands, in the order of the help.
func commands(con *console.Console) []*cli.Command {
	return slices.Concat(
		stoppable(devicecmd.Devices(con), devicecmd.Doctor(con), filtercmd.Stages(con)),
		traced(con, filtercmd.Filter(con), measurecmd.Command(con)),
		traced(con, evalcmd.Command(con)),
		traced(con, arraycmd.Commands(con)...),
		traced(con, terraincmd.Command(con), runcmd.Command(con), labcmd.Command(con), benchcmd.Command(con), tunecmd.Command(con)),
		stoppable(completionCommand(con), versionCommand(con)),
	)
}

func onUsageError(_ *cli.Context, err error, _ bool) error {
	return work.WrongCall("%s", strings.NewReplacer("flag -", "--", "for -", "for --", ": parse error", "").Replace(err.Error()))
}

// report prints the error, if any.
func report(stderr io.Writer, err error) {
	if err != nil {
		fmt.Fprintf(stderr, "clkit: %s\n", work.Legible(err.Error()))
	}
	if syntax, ok := errors.AsType[*pipeline.SyntaxError](err); ok {
		fmt.Fprintln(stderr, console.Indent(syntax.Pointer()))
	}
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, new(work.WrongCallError)), errors.As(err, new(*pipeline.SyntaxError)),
		errors.Is(err, imageops.ErrUnits), errors.Is(err, imageops.ErrRange):
		return exitWrongCall
	}
	return exitFailure
}
