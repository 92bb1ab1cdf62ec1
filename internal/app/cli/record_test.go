package cli

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/testing/record"
)

func TestRecordOfCommands(t *testing.T) {
	app := newApp(new(console.Console))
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
