package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// traced makes commands stoppable, and gives them the flag --trace.
func traced(con *console.Console, list ...*cli.Command) []*cli.Command {
	for _, command := range stoppable(list...) {
		command.Flags = append(command.Flags,
			&cli.StringFlag{Name: "trace", Usage: "write a timeline of the host and the device to `FILE`, for ui.perfetto.dev"})
		action := command.Action
		command.Action = func(c *cli.Context) error {
			if !c.IsSet("trace") {
				return action(c)
			}
			return runTraced(con, c, action)
		}
	}
	return list
}

// runTraced runs a command's action, and writes its trace however it ends: that of a
// failure or an interrupt may be the one that is wanted. A wrong call has none.
func runTraced(con *console.Console, c *cli.Context, action cli.ActionFunc) error {
	path := c.String("trace")
	if err := checkTrace(con, c, path); err != nil {
		return err
	}
	recording := trace.Start(trace.DefaultLimit)
	ctx, end := trace.Nest(c.Context, "clkit "+c.Command.Name)
	c.Context = ctx
	err := action(c)
	end()
	recording.Stop()
	if exitStatus(err) == exitWrongCall {
		return err
	}
	if note := recording.Note(); note != "" {
		con.Warn(note)
	}
	if writeErr := saveTrace(delayed(ctx, timeToRecord-timeToStop), path, recording); writeErr != nil {
		return errors.Join(err, fmt.Errorf("--trace: %w", writeErr))
	}
	return err
}

func saveTrace(ctx context.Context, path string, recording *trace.Recording) error {
	if !console.MayReplace(path, trace.Opening) {
		return fmt.Errorf("%s is now one of the outputs, so no trace was written", path)
	}
	// This may be an output folder that the command never came to make.
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(ctx, path, recording.Write)
}

// checkTrace finds, before any work, a trace that cannot be written or that would
// take the place of another file. A command checks the files that the command line
// does not name itself, with [console.Console.KeepApart].
func checkTrace(con *console.Console, c *cli.Context, path string) error {
	if path == "" || con.IsStandardOutput(path) {
		return work.WrongCall("--trace takes the name of a file, such as trace.json: standard output is for results")
	}
	files, folders := namedPaths(c)
	con.TracePath = path
	if slices.ContainsFunc(slices.Concat(files, folders), func(other string) bool { return console.SamePath(path, other) }) {
		return work.WrongCall("--trace %s would overwrite a file that the command reads or writes", path)
	}
	if !console.MayReplace(path, trace.Opening) {
		return work.WrongCall("--trace %s would overwrite a file that is no trace: choose a new name", path)
	}
	err := atomicfile.Check(path)
	if dir := filepath.Dir(path); errors.Is(err, os.ErrNotExist) && slices.ContainsFunc(folders, func(other string) bool { return console.SamePath(dir, other) }) {
		err = console.CheckFolder(dir)
	}
	if err != nil {
		return fmt.Errorf("--trace: %w", err)
	}
	return nil
}

// namedPaths returns all on the command line that may be a path, but for the trace's.
func namedPaths(c *cli.Context) (files, folders []string) {
	add := func(values []string) {
		for _, value := range values {
			_, bound, _ := strings.Cut(value, "=") // as in a=a.npy
			files = append(files, value, bound)
		}
	}
	add(c.Args().Slice())
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if name == "trace" || !c.IsSet(name) {
			continue
		}
		values := c.StringSlice(name)
		if _, single := flag.(*cli.StringFlag); single {
			values = []string{c.String(name)}
		}
		if placeholder(flag) == "DIR" {
			folders = append(folders, values...)
			continue
		}
		add(values)
	}
	return files, folders
}

// placeholder returns what stands for a flag's value in its help, such as "FILE".
func placeholder(flag cli.Flag) string {
	documented, ok := flag.(cli.DocGenerationFlag)
	if !ok {
		return ""
	}
	_, rest, _ := strings.Cut(documented.GetUsage(), "`")
	name, _, _ := strings.Cut(rest, "`")
	return name
}
