package cli

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
)

// The scripts know nothing of clkit's commands. At each Tab they run clkit with one
// of these as its first argument, so they cannot go stale.
const (
	completeWords = "__complete"      // WORD... CURRENT
	completeLine  = "__complete_line" // LINE END: bash cuts words at = and :, and replaces only the END
)

//go:embed completion
var completionScripts embed.FS

var shells = []string{"bash", "zsh", "fish"}

func completionCommand(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script with which a shell completes commands, flags and stages",
		UsageText: "clkit completion SHELL",
		Description: console.Help("SHELL is bash, zsh or fish. In ~/.bashrc or ~/.zshrc, put a line such as\neval \"$(clkit completion bash)\", or save the script where the shell looks for it.",
			"clkit completion bash >~/.local/share/bash-completion/completions/clkit",
			"clkit completion fish >~/.config/fish/completions/clkit.fish"),
		Action: func(c *cli.Context) error { return printScript(con, c) },
	}
}

func printScript(con *console.Console, c *cli.Context) error {
	shell := c.Args().First()
	if c.NArg() != 1 || !slices.Contains(shells, shell) {
		return work.WrongCall("completion takes the name of one shell: %s", strings.Join(shells, ", "))
	}
	script, err := completionScripts.ReadFile("completion/clkit." + shell)
	if err != nil {
		return err
	}
	if con.JSON {
		return console.WriteJSON(con.Stdout, map[string]string{"shell": shell, "script": string(script)})
	}
	_, err = con.Stdout.Write(script)
	return err
}

func asksForCompletion(args []string) bool {
	return len(args) > 1 && args[0] == completeWords || len(args) == 3 && args[0] == completeLine
}

// answerShell prints the kind of offer, and then a line for each choice: its text,
// a tab and its meaning.
func answerShell(w io.Writer, app *cli.App, args []string) error {
	words, kept := args[1:], 0
	if args[0] == completeLine {
		if words = splitLine(args[1])[1:]; len(words) == 0 {
			return nil
		}
		kept = max(0, len(words[len(words)-1])-len(args[2]))
	}
	current := words[len(words)-1]
	o := complete(app, words[:len(words)-1], current)
	answer := string(o.kind) + "\n"
	for _, c := range o.choices {
		if strings.HasPrefix(c.text, current) {
			answer += fmt.Sprintf("%s\t%s\n", c.text[kept:], strings.Join(strings.Fields(c.meaning), " "))
		}
	}
	_, err := io.WriteString(w, answer)
	return err
}

// splitLine cuts an unfinished command line into words, as a shell would. The last
// is the one being typed, which may be empty or inside a quote.
func splitLine(line string) []string {
	words := []string{""}
	var quote rune
	var escaped, begun bool
	for _, r := range line {
		switch {
		case escaped:
			words[len(words)-1] += string(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			if begun {
				words, begun = append(words, ""), false
			}
			continue
		default:
			words[len(words)-1] += string(r)
		}
		begun = true
	}
	return words
}
