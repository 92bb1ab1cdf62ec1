package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
)

// joinedValue matches a macro or a folder given as compilers take it: -DNAME=VALUE, -IDIR.
var joinedValue = regexp.MustCompile(`^-(D[A-Za-z_]|I[^=])`)

// arrange rewrites a command line as COMMAND FLAGS -- ARGUMENTS, the only order
// in which the cli package sees every flag, and refuses unknown names.
func arrange(app *cli.App, args []string) ([]string, error) {
	takesValue := valueFlags(app)
	var flags, names, words []string
	var wantsHelp, wantsVersion bool
	var lacksValue string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if joinedValue.MatchString(arg) {
			arg = arg[:2] + "=" + arg[2:]
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case arg == "--":
			words = append(words, args[i+1:]...)
			i = len(args)
		case !isFlag(arg) || isNegation(app, words, args[i]):
			words = append(words, args[i])
		case name == "help" || name == "h":
			wantsHelp = true
		case name == versionName:
			wantsVersion = true
		default:
			flags, names = append(flags, arg), append(names, name)
			if takesValue[name] && !hasValue {
				if i+1 == len(args) || strings.HasPrefix(args[i+1], "--") {
					lacksValue = name
				} else {
					i++
					flags[len(flags)-1] += "=" + args[i]
				}
			}
		}
	}

	if wantsVersion {
		return []string{versionName, "--json=" + strconv.FormatBool(slices.Contains(args, "--json"))}, nil
	}
	if len(words) > 0 && words[0] == "help" {
		wantsHelp, words = true, words[1:]
	}
	if len(words) == 0 || words[0] == "help" {
		if len(args) == 0 || wantsHelp {
			return []string{"help"}, nil
		}
		return nil, work.WrongCall("no command: the commands are %s", strings.Join(commandNames(app), ", "))
	}
	command := app.Command(words[0])
	if command == nil {
		return nil, console.Unknown("command", words[0], "", commandNames(app), "clkit help")
	}
	if wantsHelp {
		return []string{"help", command.Name}, nil
	}
	if err := checkFlags(command, names); err != nil {
		return nil, err
	}
	// Of a repeated flag the last counts, but here that would drop stages unseen.
	if i := slices.Index(names, "chain"); (command.Name == "filter" || command.Name == "measure") && slices.Contains(names[i+1:], "chain") {
		return nil, work.WrongCall("%s takes one --chain: join the stages with commas, as in --chain gauss,sobel", command.Name)
	}
	if lacksValue != "" {
		return nil, work.WrongCall("--%s needs a value", lacksValue)
	}
	for i, flag := range flags {
		flags[i] = inDecimal(command, flag)
	}
	return slices.Concat(words[:1], flags, []string{"--"}, words[1:]), nil
}

// valueFlags says which flags take a value. No two commands use one name for both
// a switch and such a flag, so a line can be split before its command is known.
func valueFlags(app *cli.App) map[string]bool {
	takesValue := map[string]bool{}
	for _, command := range app.Commands {
		for _, flag := range command.Flags {
			_, isSwitch := flag.(*cli.BoolFlag)
			takesValue[flag.Names()[0]] = !isSwitch
		}
	}
	return takesValue
}

// isFlag tells a flag from an argument, which may be "-" or a negative number.
func isFlag(arg string) bool {
	_, notNumber := strconv.ParseFloat(arg, 64)
	return len(arg) > 1 && arg[0] == '-' && notNumber != nil
}

// isNegation reports whether arg, after those words, is eval's expression, such as -a*b, and no flag.
func isNegation(app *cli.App, words []string, arg string) bool {
	name, _, _ := strings.Cut(arg[1:], "=")
	return slices.Equal(words, []string{"eval"}) && arg[1] != '-' && !slices.Contains([]string{"h", "help", versionName}, name) &&
		checkFlags(app.Command("eval"), []string{name}) != nil
}

// inDecimal drops the leading zeros of a whole number in --name=value, which the
// cli package would take for octal.
func inDecimal(command *cli.Command, arg string) string {
	name, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	for _, flag := range command.Flags {
		if whole, ok := flag.(*cli.IntFlag); ok && whole.Name == name {
			if n, err := strconv.Atoi(value); err == nil {
				return fmt.Sprintf("--%s=%d", name, n)
			}
		}
	}
	return arg
}

func commandNames(app *cli.App) (names []string) {
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return names
}

func checkFlags(command *cli.Command, names []string) error {
	var known []string
	for _, flag := range command.Flags {
		known = append(known, flag.Names()...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return console.Unknown("flag", name, "--", known, "clkit help "+command.Name)
		}
	}
	return nil
}
