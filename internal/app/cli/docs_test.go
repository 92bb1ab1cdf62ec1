package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/record"
	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

// standIn matches a word that stands for others: OUT, FILE.cl, [NAME...] or …
var standIn = regexp.MustCompile(`^[A-Z]+(\.\.\.|\.\w+)?$|^\[|…`)

// scriptLines returns the lines that call clkit in the manual's blocks of commands.
func scriptLines(t *testing.T) (lines []record.Line) {
	for _, page := range record.Pages(t) {
		for _, block := range page.Blocks {
			if slices.Contains([]string{"", "sh", "console", "c"}, block.Language) {
				lines = append(lines, block.Lines()...)
			}
		}
	}
	return lines
}

func TestTheManualsCommandsParse(t *testing.T) {
	lines := scriptLines(t)
	for _, page := range record.Pages(t) {
		for _, span := range page.Spans() {
			lines = append(lines, span.Lines()...)
		}
	}
	for _, command := range commands(new(console.Console)) {
		_, examples, _ := strings.Cut(command.Description, "Examples:\n")
		lines = append(lines, record.Piece{Path: "the help of " + command.Name, Line: 1, Text: examples}.Lines()...)
	}
	for _, line := range lines {
		for _, call := range line.Calls {
			if err := parseOnly(t.Context(), call.Args); err != nil {
				t.Errorf("%s: %s: %v", line.Place(), line.Text, err)
			}
		}
	}
	t.Logf("parsed %d lines", len(lines))

	for _, wrong := range []string{"flip a b", "sort IN OUT --fast", "heat --steps many", "filter a b --chain gauss,sobol"} {
		if parseOnly(t.Context(), strings.Fields(wrong)) == nil {
			t.Errorf("%q passes", wrong)
		}
	}
}

// parseOnly takes a call as far as its command, and reads its chains. Of a call
// with placeholders, or that ends in a flag's name, it checks the names alone.
func parseOnly(ctx context.Context, args []string) error {
	app := newApp(&console.Console{Stdout: io.Discard, Stderr: io.Discard})
	partial := slices.ContainsFunc(args, standIn.MatchString)
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "[") {
			args[i] = strings.Trim(arg, "[]")
		}
	}
	if len(args) == 0 || standIn.MatchString(args[0]) || args[0] == "help" && partial {
		return nil
	}
	if valueFlags(app)[strings.TrimLeft(args[len(args)-1], "-")] && isFlag(args[len(args)-1]) {
		args, partial = append(args, "VALUE"), true
	}
	args, err := arrange(app, args)
	if err != nil || partial {
		return err
	}
	for _, command := range app.Commands {
		command.Action = func(*cli.Context) error { return nil }
	}
	err = app.RunContext(ctx, append([]string{app.Name}, args...))
	for _, arg := range args {
		if chain, ok := strings.CutPrefix(arg, "--chain="); ok {
			_, mistake := pipeline.Parse(chain,
				pipeline.WithImageReader(func(string) (image.Image, error) { return image.NewGray(image.Rect(0, 0, 1, 1)), nil }),
				pipeline.WithFileReader(func(string) ([]byte, error) { return []byte("1"), nil }))
			err = errors.Join(err, mistake)
		}
	}
	return err
}

// runnable reports whether a line is whole, stays in its folder and needs no device.
// TestRunManual runs the transcripts of "clkit run"; measuring takes minutes.
func runnable(line record.Line) bool {
	elsewhere := regexp.MustCompile(`^[/~]|\.\.|\$|^--device`)
	return line.Alone && !slices.ContainsFunc(line.Calls, func(call record.Call) bool {
		words := append([]string{call.Input, call.Output}, call.Args...)
		return slices.ContainsFunc(words, standIn.MatchString) || slices.ContainsFunc(words, elsewhere.MatchString) ||
			len(call.Args) == 0 || slices.Contains([]string{"run", "lab", "bench", "tune", "doctor"}, call.Args[0])
	})
}

func TestTheManualsCommandsRun(t *testing.T) {
	inputs := drawManualInputs(t)
	lines := slices.DeleteFunc(scriptLines(t), func(line record.Line) bool { return !runnable(line) })
	if len(lines) < 20 {
		t.Errorf("found only %d lines to run", len(lines))
	}
	folders := map[string]string{} // a line may read what an earlier one of its page wrote
	for _, line := range lines {
		if folders[line.Path] == "" {
			folders[line.Path] = t.TempDir()
			if err := os.CopyFS(folders[line.Path], os.DirFS(inputs)); err != nil {
				t.Fatal(err)
			}
		}
		if err := runLine(t.Context(), folders[line.Path], line); err != nil {
			t.Errorf("%s: %s: %v", line.Place(), line.Text, err)
		}
	}
	t.Logf("ran %d lines", len(lines))
}

func runLine(ctx context.Context, folder string, line record.Line) (err error) {
	var piped []byte
	for _, call := range line.Calls {
		if piped, err = runOnHost(ctx, folder, call, piped); err != nil {
			return err
		}
	}
	return nil
}

func runOnHost(ctx context.Context, folder string, call record.Call, stdin []byte) (stdout []byte, err error) {
	if call.Input != "" {
		if stdin, err = os.ReadFile(filepath.Join(folder, call.Input)); err != nil {
			return nil, err
		}
	}
	var stderr strings.Builder
	command := exec.CommandContext(ctx, "clkit", call.Args...)
	command.Dir, command.Stdin, command.Stderr = folder, bytes.NewReader(stdin), &stderr
	command.Env = append(os.Environ(), "CLKIT_DEVICE=host", "CLKIT_CACHE_DIR="+filepath.Join(folder, "cache"))
	if stdout, err = command.Output(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	if call.Output != "" && len(stdout) == 0 {
		return nil, fmt.Errorf("nothing went to %s", call.Output)
	}
	return stdout, nil
}

// drawManualInputs returns a folder with the files that the manual's commands read.
func drawManualInputs(t *testing.T) string {
	folder := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.CopyFS(filepath.Join(folder, "testdata"), os.DirFS(testenv.Path("testdata"))))
	check(os.WriteFile(filepath.Join(folder, "weights.txt"), []byte("0 1 0\n1 -4 1\n0 1 0\n"), 0o666))
	check(os.Mkdir(filepath.Join(folder, "photos"), 0o777))

	img := codectest.Noise(imageops.Shape{Width: 64, Height: 8, Channels: 3, Depth: imageops.Uint8})
	for _, name := range strings.Fields("in.png scan.tif blank.tif dark.tif field.tif photos/a.jpg photos/b.png") {
		check(imageio.Save(t.Context(), filepath.Join(folder, name), img))
	}
	var stack bytes.Buffer
	pages, err := imageio.NewStackWriter(&stack, []imageops.Shape{img.Shape, img.Shape})
	check(err)
	check(errors.Join(pages.Add(t.Context(), img), pages.Add(t.Context(), img), pages.Close()))
	check(os.WriteFile(filepath.Join(folder, "cells.tif"), stack.Bytes(), 0o666))

	check(os.Mkdir(filepath.Join(folder, "plates"), 0o777))
	volume := codectest.Noise(imageops.Shape{Width: 16, Height: 8, Slices: 2, Channels: 1, Depth: imageops.Uint16})
	check(imageio.Save(t.Context(), filepath.Join(folder, "plates/a.tif"), volume))
	check(imageio.Save(t.Context(), filepath.Join(folder, "dyes.tif"), volume, imageio.WithMetadata(imageio.Metadata{Description: "ImageJ=1\nchannels=2\n"})))
	return folder
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Path(path))
	codectest.Must(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

func TestEveryCommandHasAnExampleAndExplainsItsFlags(t *testing.T) {
	isSwitch := map[string]bool{}
	for _, command := range commands(new(console.Console)) {
		if !strings.Contains(command.Description, "Examples:\n  clkit "+command.Name) {
			t.Errorf("%s has no example", command.Name)
		}
		for _, flag := range append(command.Flags, console.CommonFlags()...) {
			name := flag.Names()[0]
			if flag.(cli.VisibleFlag).IsVisible() && flag.(cli.DocGenerationFlag).GetUsage() == "" {
				t.Errorf("the help of %s does not explain --%s", command.Name, name)
			}
			// arrange depends on this.
			_, now := flag.(*cli.BoolFlag)
			if before, seen := isSwitch[name]; seen && before != now {
				t.Errorf("--%s is a switch in one command and takes a value in another", name)
			}
			isSwitch[name] = now
		}
	}
}

func TestEveryPromisedKeyIsInTheManual(t *testing.T) {
	described := map[string]string{} // by each heading's command
	for part := range strings.SplitSeq(readText(t, "docs/reference/json.md"), "\n## ") {
		heading, _, _ := strings.Cut(part, "\n")
		described[strings.Replace(heading, "The array commands", "array", 1)] = part
	}
	name, quoted := regexp.MustCompile(`[-\w]+`), map[string][]string{}
	for command, text := range described {
		for _, span := range record.Parse(command, text).Spans() {
			quoted[command] = append(quoted[command], name.FindAllString(span.Text, -1)...)
		}
	}
	for _, line := range strings.Split(strings.TrimSpace(readText(t, "api/json.txt")), "\n")[1:] {
		fields := strings.Fields(line)
		for _, key := range name.FindAllString(fields[1], -1) {
			if !slices.Contains(quoted[fields[0]], key) {
				t.Errorf("%s: the manual of %s does not name %s", line, fields[0], key)
			}
		}
	}
}

func TestEveryPromisedVariableIsInTheCommandsPage(t *testing.T) {
	promised, page := readText(t, "api/environment.txt"), readText(t, "docs/reference/commands.md")
	want := regexp.MustCompile(`CLKIT_\w+`).FindAllString(promised, -1)
	var got []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(CLKIT_\\w+)`").FindAllStringSubmatch(page, -1) {
		got = append(got, row[1])
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the table of variables has %v, and the record %v", got, want)
	}
}

// TestRunManual runs each transcript in the manual, in the folder of the example kernels.
func TestRunManual(t *testing.T) {
	transcripts := regexp.MustCompile("(?s)```console\n\\$ clkit (run (\\S+).*?)\n(.*?)```").FindAllStringSubmatch(readText(t, "docs/guide/labs.md"), -1)
	if len(transcripts) < 4 {
		t.Fatalf("found only %d transcripts", len(transcripts))
	}
	cache := t.TempDir()
	for _, transcript := range transcripts {
		t.Run(transcript[2], func(t *testing.T) {
			t.Parallel()
			if _, group, found := strings.Cut(transcript[1], "--group "); found {
				var items int
				_, _ = fmt.Sscan(group, &items)
				cltest.NeedGroup(t, cltest.Device(t), items)
			}
			var stderr strings.Builder
			command := exec.CommandContext(t.Context(), "clkit", strings.Fields(transcript[1])...)
			command.Dir, command.Stderr, command.Env = testenv.Path("examples/kernels"), &stderr, append(os.Environ(), "CLKIT_CACHE_DIR="+cache)
			stdout, err := command.Output()
			got := string(stdout)
			if transcript[2] == "hello.cl" { // work-items print in any order
				got = strings.Join(slices.Sorted(strings.Lines(got)), "")
			}
			if err != nil || got != transcript[3] {
				t.Errorf("got %v and\n%s%swant\n%s", err, got, &stderr, transcript[3])
			}
		})
	}
}
