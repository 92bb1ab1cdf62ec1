package labcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/work"
)

// maxSubmission keeps a wrong file, such as a device or a video, from the compiler.
const maxSubmission = 1 << 20

func hasNoStarter(l lab.Lab) bool { return l.Starter == nil }

func noStarter(l lab.Lab) error {
	return work.WrongCall(`the lab %s has no kernel to improve: "clkit lab" shows which have a starter`, l.Name)
}

// writeStarters writes those files that do not exist yet, and fails if any did.
func (cmd command) writeStarters(c *cli.Context, chosen []lab.Lab) error {
	if !slices.ContainsFunc(c.Args().Slice(), func(name string) bool { return strings.EqualFold(name, allLabs) }) {
		if i := slices.IndexFunc(chosen, hasNoStarter); i >= 0 {
			return noStarter(chosen[i])
		}
	}
	dir := c.String("starter")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var failure error
	written := []string{}
	for _, l := range slices.DeleteFunc(chosen, hasNoStarter) {
		path := filepath.Join(dir, l.Name+".cl")
		source, err := l.StarterSource()
		if err == nil {
			err = writeNew(path, source)
		}
		if failure = errors.Join(failure, err); err == nil {
			written = append(written, path)
			cmd.Note("wrote %s; measure it with: clkit lab %s --kernel %[1]s", path, l.Name)
		}
	}
	if cmd.JSON {
		return errors.Join(failure, console.WriteJSON(cmd.Stdout, map[string][]string{"files": written}))
	}
	return failure
}

// writeNew never replaces a file, which may hold a student's work.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and was left as it is: move it, or choose another folder", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// keepSubmission refuses a --kernel that is also a page, a table or a plot in --out.
func keepSubmission(c *cli.Context) error {
	entries, _ := os.ReadDir(c.String("out")) // a folder that cannot be read is found later
	for _, entry := range entries {
		path := filepath.Join(c.String("out"), entry.Name())
		if slices.Contains([]string{".html", ".csv", ".svg"}, filepath.Ext(path)) && console.SamePath(path, c.String("kernel")) {
			return work.WrongCall("--out could overwrite --kernel %s, which is also %s: choose another folder", c.String("kernel"), path)
		}
	}
	return nil
}

// readSubmission returns nil without --kernel.
func (cmd command) readSubmission(c *cli.Context, chosen []lab.Lab) (*lab.Submission, error) {
	path, input := c.String("kernel"), cmd.Stdin
	switch {
	case path == "":
		return nil, nil
	case len(chosen) > 1:
		return nil, work.WrongCall("--kernel goes with one lab, not %d", len(chosen))
	case hasNoStarter(chosen[0]):
		return nil, noStarter(chosen[0])
	case path == work.StandardStream:
		path = "stdin.cl"
	default:
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	source, err := work.Background(c.Context, func() ([]byte, error) { return io.ReadAll(io.LimitReader(input, maxSubmission+1)) })()
	switch {
	case err != nil:
		return nil, work.Naming(path, err)
	case len(source) > maxSubmission || slices.Contains(source, 0):
		return nil, fmt.Errorf("%s is not OpenCL C source: that is text in UTF-8, of at most %d MiB", path, maxSubmission>>20)
	}
	return &lab.Submission{File: path, Source: string(source)}, nil
}
