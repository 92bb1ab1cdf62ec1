package cli

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestCompletion(t *testing.T) {
	defer driver.Intercept(func(name string) driver.Status {
		t.Errorf("completion called %s", name)
		return driver.InvalidOperation
	})()
	for line, want := range map[string]string{
		"fil":                                     "words filter",
		"help terr":                               "words terrain",
		"--device host --json dev":                "words devices",
		"filter a b --bor":                        "words --border",
		"filter a b --border ":                    "words clamp mirror reflect101 wrap zero",
		"heat --border=":                          "words --border=clamp --border=wrap --border=zero --border=fixed",
		"terrain --algo ":                         "words ds te",
		"terrain --corners ":                      "words",
		"sort --device h":                         "words host",
		"filter --chain gauss,sob":                "parts gauss,sobel",
		"filter --chain 'lum,mul(medi":            "parts lum,mul(median",
		"filter --chain blur:2:r":                 "parts blur:2:radius=",
		"filter --chain=sobel:dir=m":              "parts --chain=sobel:dir=mag",
		"filter --steps ":                         "folders",
		"filter --trace ":                         "files",
		`filter --verify my\ `:                    "files",
		"filter -- --bor":                         "files",
		"bench transp":                            "parts transpose",
		"bench transpose/e":                       "parts transpose/even",
		"bench --first":                           "words",
		"lab al":                                  "words all",
		"tune transp":                             "words transpose",
		"stages gaus":                             "words gauss",
		"completion z":                            "words zsh",
		"nonsense --nonsense=":                    "words",
		`filter "a --chain" b --compression "fas`: "words fast",
	} {
		var answer strings.Builder
		status := Main(append([]string{completeWords}, splitLine(line)...), nil, &answer, io.Discard)
		var got []string
		for row := range strings.Lines(answer.String()) {
			text, _, _ := strings.Cut(strings.TrimSpace(row), "\t")
			got = append(got, text)
		}
		if status != exitOK || strings.Join(got, " ") != want {
			t.Errorf("%s: status %d and %q, want %s", line, status, got, want)
		}
	}
}

func TestCompletionInShells(t *testing.T) {
	const line = "clkit filter a b --chain=gauss:2,sob"
	for shell, c := range map[string]struct{ script, want string }{
		"bash": {`eval "$(clkit completion bash)"; COMP_LINE='` + line + `'; COMP_POINT=99; _clkit clkit 2,sob; echo "${COMPREPLY[@]}"`, "2,sobel\n"},
		"zsh": {`compdef() {}; _describe() { print -r -- $choices }; eval "$(clkit completion zsh)"; words=(` + line + `); CURRENT=5; PREFIX=$words[5]; _clkit`,
			`--chain=gauss\:2,sobel:`},
		"fish": {`clkit completion fish | source; complete -C '` + line + `'`, "--chain=gauss:2,sobel\t"},
	} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				testenv.MissingPeer(t, err)
			}
			got, err := exec.CommandContext(t.Context(), shell, "-c", c.script).Output()
			if err != nil || !strings.HasPrefix(string(got), c.want) {
				t.Errorf("got %q and %v, want %q", got, err, c.want)
			}
		})
	}
}

func TestExamplesUseWhatTheCommandsHave(t *testing.T) {
	app := newApp(new(console.Console))
	descriptions := []string{app.Description}
	for _, command := range app.Commands {
		descriptions = append(descriptions, command.Description)
	}
	for _, description := range descriptions {
		_, examples, _ := strings.Cut(description, "Examples:\n")
		for example := range strings.Lines(strings.ReplaceAll(examples, "\\\n", " ")) {
			for call := range strings.SplitSeq(example, " | ") {
				if words := splitLine(strings.TrimSpace(call)); words[0] == "clkit" {
					if _, err := arrange(app, words[1:]); err != nil {
						t.Errorf("%s: %v", call, err)
					}
				}
			}
		}
	}
}
