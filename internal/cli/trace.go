package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/atomicfile"
	"github.com/clkit-go/clkit/internal/trace"
)

// traced makes commands stoppable, and gives them the flag --trace.
func (con *console) traced(list ...*cli.Command) []*cli.Command {
	for _, command := range stoppable(list...) {
		command.Flags = append(command.Flags,
			&cli.StringFlag{Name: "trace", Usage: "write a timeline of the host and the device to `FILE`, for ui.perfetto.dev"})
		action := command.Action
		command.Action = func(c *cli.Context) error {
			if !c.IsSet("trace") {
				return action(c)
			}
			return con.trace(c, action)
		}
	}
	return list
}

// trace runs a command's action, and writes its trace however it ends: that of a
// failure or an interrupt may be the one that is wanted. A wrong call has none.
func (con *console) trace(c *cli.Context, action cli.ActionFunc) error {
	path := c.String("trace")
	if err := checkTrace(c, path); err != nil {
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
		con.warn(note)
	}
	writeErr := os.MkdirAll(filepath.Dir(path), 0o777) // an output folder that the command never came to make
	if writeErr == nil {
		writeErr = atomicfile.Write(delayed(ctx, timeToRecord-timeToStop), path, recording.Write)
	}
	if writeErr != nil {
		return errors.Join(err, fmt.Errorf("--trace: %w", writeErr))
	}
	return err
}

// checkTrace finds, before any work, a trace that cannot be written or that would
// take the place of one of the command's own files.
func checkTrace(c *cli.Context, path string) error {
	if path == "" || path == standardStream {
		return wrongCall("--trace takes the name of a file, such as trace.json")
	}
	files, folders := namedPaths(c)
	if slices.ContainsFunc(slices.Concat(files, folders), func(other string) bool { return samePath(path, other) }) {
		return wrongCall("--trace %s would overwrite a file that the command reads or writes", path)
	}
	err := atomicfile.Check(path)
	if dir := filepath.Dir(path); errors.Is(err, os.ErrNotExist) && slices.ContainsFunc(folders, func(other string) bool { return samePath(dir, other) }) {
		err = checkFolder(dir)
	}
	if err != nil {
		return fmt.Errorf("--trace: %w", err)
	}
	return nil
}

// namedPaths returns all on the command line that may be a path, but for the trace's.
func namedPaths(c *cli.Context) (files, folders []string) {
	files = c.Args().Slice()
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
		for _, value := range values {
			_, bound, _ := strings.Cut(value, "=") // as in --arg a=a.npy
			files = append(files, value, bound)
		}
	}
	return files, folders
}

// samePath reports whether two names are of one file, which need not exist yet.
func samePath(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst == nil && errSecond == nil {
		return os.SameFile(first, second) && (first.Mode().IsRegular() || first.IsDir())
	}
	a, errFirst = filepath.Abs(a)
	b, errSecond = filepath.Abs(b)
	return errFirst == nil && errSecond == nil && a == b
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
