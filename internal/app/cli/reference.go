package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
)

// manyCommands is how many commands must share a flag for it to be listed once.
const manyCommands = 4

// Reference returns the commands and their flags in Markdown, made from the same
// declarations as [Manual].
func Reference() string {
	all := commands(new(console.Console))
	takers := map[string][]string{} // the commands that have each flag
	for _, command := range all {
		for _, flag := range command.VisibleFlags() {
			takers[flag.String()] = append(takers[flag.String()], "`"+command.Name+"`")
		}
	}

	var own strings.Builder
	var groups []string // each names the commands that share some flags
	shared := map[string][]cli.Flag{}
	for _, command := range all {
		fmt.Fprintf(&own, "\n### %s\n\n%s.\n", command.Name, strings.ToUpper(command.Usage[:1])+command.Usage[1:])
		usage := cmp.Or(command.UsageText, "clkit "+command.Name+" "+command.ArgsUsage)
		fmt.Fprintf(&own, "\n```\n%s\n```\n", strings.ReplaceAll(usage, " [FLAGS]", ""))
		var flags []cli.Flag
		for _, flag := range command.VisibleFlags() {
			names := takers[flag.String()]
			if len(names) < manyCommands {
				flags = append(flags, flag)
			} else if names[0] == "`"+command.Name+"`" {
				group := strings.Join(names, ", ")
				if !slices.Contains(groups, group) {
					groups = append(groups, group)
				}
				shared[group] = append(shared[group], flag)
			}
		}
		listFlags(&own, flags)
	}

	var page strings.Builder
	page.WriteString("## Shared flags\n\nFor every command:\n")
	listFlags(&page, console.CommonFlags())
	for _, group := range groups {
		fmt.Fprintf(&page, "\nFor %s:\n", group)
		listFlags(&page, shared[group])
	}
	return page.String() + "\n## Each command\n" + own.String()
}

func listFlags(page io.Writer, flags []cli.Flag) {
	if len(flags) > 0 {
		fmt.Fprintln(page)
	}
	for _, flag := range flags {
		form, meaning, _ := strings.Cut(flag.String(), "\t")
		meaning = strings.ReplaceAll(meaning, `"`, "") // around the defaults of text
		form, _, repeats := strings.Cut(form, " [ ")
		if repeats {
			meaning += " (repeatable)"
		}
		fmt.Fprintf(page, "- `%s`: %s\n", form, meaning)
	}
}
