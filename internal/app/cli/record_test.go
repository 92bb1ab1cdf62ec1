package cli

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/record"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestRecordOfCommands(t *testing.T) {
	app := newApp(new(console))
	lines := describeFlags(app.Name, app.Flags)
	for _, flag := range []string{"--help", "-h", "--version"} { // arrange reads these itself
		if args, err := arrange(app, []string{flag}); err == nil {
			lines = append(lines, app.Name+" "+flag+" runs "+args[0])
		}
	}
	for _, command := range app.Commands {
		if command.Hidden {
			continue
		}
		name := app.Name + " " + command.Name
		lines = append(append(lines, name), describeFlags(name, command.Flags)...)
		for _, alias := range command.Aliases {
			lines = append(lines, name+" alias "+alias)
		}
	}
	record.Check(t, "commands.txt", lines)
}

func TestEveryPromisedKeyIsInTheManual(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(testenv.Path(path))
		codectest.Must(t, err)
		return strings.ReplaceAll(string(text), "\r", "")
	}
	// A command is described in its part of commands.md, and perhaps on a page of its own.
	described := map[string]string{}
	for part := range strings.SplitSeq(read("docs/commands.md"), "\n## ") {
		heading, _, _ := strings.Cut(part, "\n")
		described[strings.Replace(heading, "The array commands", "array", 1)] = part
	}
	for command, page := range map[string]string{"filter": "batches", "lab": "labs", "run": "run", "terrain": "terrain", "tune": "tuning", "version": "install"} {
		described[command] += "\n" + read("docs/"+page+".md")
	}
	name, quoted := regexp.MustCompile(`[-\w]+`), map[string][]string{}
	for command, text := range described {
		for _, span := range record.Parse(command, text).Spans() {
			quoted[command] = append(quoted[command], name.FindAllString(span.Text, -1)...)
		}
	}
	for _, line := range strings.Split(strings.TrimSpace(read("api/json.txt")), "\n")[1:] {
		fields := strings.Fields(line)
		for _, key := range name.FindAllString(fields[1], -1) {
			if !slices.Contains(quoted[fields[0]], key) {
				t.Errorf("%s: the manual of %s does not name %s", line, fields[0], key)
			}
		}
	}
}

func TestEveryPromisedVariableIsInTheCommandsPage(t *testing.T) {
	promised, err := os.ReadFile(testenv.Path("api/environment.txt"))
	codectest.Must(t, err)
	page, err := os.ReadFile(testenv.Path("docs/commands.md"))
	codectest.Must(t, err)
	want := regexp.MustCompile(`CLKIT_\w+`).FindAllString(string(promised), -1)
	var got []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(CLKIT_\\w+)`").FindAllStringSubmatch(string(page), -1) {
		got = append(got, row[1])
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the table of variables has %v, and the record %v", got, want)
	}
}

func describeFlags(command string, flags []cli.Flag) (lines []string) {
	for _, flag := range flags {
		if !flag.(cli.VisibleFlag).IsVisible() {
			continue
		}
		name, fields := command+" --"+flag.Names()[0], reflect.ValueOf(flag).Elem()
		line := name + " " + strings.ToLower(strings.TrimSuffix(fields.Type().Name(), "Flag"))
		if value := fields.FieldByName("Value"); !value.IsZero() {
			line += fmt.Sprintf(", default %v", value)
		}
		lines = append(lines, line)
		for _, alias := range flag.Names()[1:] {
			lines = append(lines, name+" alias "+alias)
		}
		for _, variable := range flag.(cli.DocGenerationFlag).GetEnvVars() {
			lines = append(lines, name+" from "+variable)
		}
	}
	return lines
}
