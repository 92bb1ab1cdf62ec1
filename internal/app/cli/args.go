package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/base/suggest"
)

// joinedDefine matches a macro given as compilers take it: -DNAME=VALUE.
var joinedDefine = regexp.MustCompile(`^-D[A-Za-z_]`)

// arrange rewrites a command line as COMMAND FLAGS -- ARGUMENTS, the only order
// in which the cli package sees every flag, and refuses unknown names.
func arrange(app *cli.App, args []string) ([]string, error) {
	takesValue := valueFlags(app)
	var flags, names, words []string
	var wantsHelp, wantsVersion bool
	var lacksValue string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if joinedDefine.MatchString(arg) {
			arg = "-D=" + arg[len("-D"):]
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case arg == "--":
			words = append(words, args[i+1:]...)
			i = len(args)
		case !isFlag(arg):
			words = append(words, arg)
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
		return nil, wrongCall("no command: the commands are %s", strings.Join(commandNames(app), ", "))
	}
	command := app.Command(words[0])
	if command == nil {
		return nil, unknown("command", words[0], "", commandNames(app), "clkit help")
	}
	if wantsHelp {
		return []string{"help", command.Name}, nil
	}
	if err := checkFlags(command, names); err != nil {
		return nil, err
	}
	// Of a repeated flag the last counts, but here that would drop stages unseen.
	if i := slices.Index(names, "chain"); command.Name == "filter" && slices.Contains(names[i+1:], "chain") {
		return nil, wrongCall("filter takes one --chain: join the stages with commas, as in --chain gauss,sobel")
	}
	if lacksValue != "" {
		return nil, wrongCall("--%s needs a value", lacksValue)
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
			return unknown("flag", name, "--", known, "clkit help "+command.Name)
		}
	}
	return nil
}

// unknown refuses a name, and offers the nearest known one or else the command that lists them.
func unknown(what, name, prefix string, known []string, lister string) error {
	advice := fmt.Sprintf("%q lists them", lister)
	if nearest := suggest.Nearest(name, known); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", prefix+nearest)
	}
	return wrongCall("unknown %s %q: %s", what, prefix+name, advice)
}

// parseTime reads a flag such as "90s" or "10m", or a number of seconds.
func parseTime(c *cli.Context, flag string) (time.Duration, error) {
	text := c.String(flag)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, wrongCall("--%s takes a time above 0, such as 90s or 10m, not %q", flag, c.String(flag))
	}
	return duration, nil
}

// parseSides reads a flag of the form "A" or "AxB". For the first, b is 0.
func parseSides(c *cli.Context, flag, form string) (a, b int, err error) {
	const limit = 1<<31 - 1
	first, second, isPair := strings.Cut(strings.ToLower(strings.ReplaceAll(c.String(flag), "×", "x")), "x")
	a, err = strconv.Atoi(first)
	if isPair && err == nil {
		b, err = strconv.Atoi(second)
	}
	switch {
	case errors.Is(err, strconv.ErrRange) || a > limit || b > limit:
		return 0, 0, wrongCall("--%s %s is past the limit of %d a side", flag, c.String(flag), limit)
	case err != nil || a < 1 || isPair && b < 1:
		return 0, 0, wrongCall("--%s takes %s, in whole numbers from 1, not %q", flag, form, c.String(flag))
	}
	return a, b, nil
}
