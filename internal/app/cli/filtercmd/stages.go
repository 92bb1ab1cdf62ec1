package filtercmd

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
)

// Stages declares clkit stages.
func Stages(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "stages",
		Usage:     "list the stages of a chain, or describe some",
		UsageText: "clkit stages [NAME...]",
		Description: console.Help("In a chain, commas separate stages and colons separate parameters. The first\nparameter's name may be left out, as in gauss:2,median:5.",
			"clkit stages", "clkit stages gauss"),
		Action: command{con}.stages,
	}
}

type stageEntry struct {
	Name    string       `json:"name"`
	Aliases []string     `json:"aliases,omitempty"`
	Kind    string       `json:"kind"`
	Help    string       `json:"help"`
	Params  []paramEntry `json:"parameters,omitempty"`
	Operand string       `json:"operand,omitempty"`
	Chain   string       `json:"chain,omitempty"`
}

type paramEntry struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Range   string `json:"range"`
	Help    string `json:"help"`
}

func (cmd command) stages(c *cli.Context) error {
	stages, err := findStages(c.Args().Slice())
	if err != nil {
		return err
	}
	switch {
	case cmd.JSON:
		entries := make([]stageEntry, len(stages))
		for i, s := range stages {
			entries[i] = stageEntry{Name: s.Name, Aliases: s.Aliases, Kind: s.Kind, Help: s.Help, Operand: s.Operand, Chain: s.Chain}
			for _, p := range s.Params {
				entries[i].Params = append(entries[i].Params, paramEntry{p.Name, p.Default, p.Range, p.Help})
			}
		}
		return console.WriteJSON(cmd.Stdout, map[string][]stageEntry{"stages": entries})
	case c.Args().Present():
		for i, s := range stages {
			if i > 0 {
				fmt.Fprintln(cmd.Stdout)
			}
			if err := describeStage(cmd.Stdout, s); err != nil {
				return err
			}
		}
		return nil
	default:
		for _, s := range stages {
			if _, err := fmt.Fprintf(cmd.Stdout, "%s\n    %s\n", stageSyntax(s), s.Help); err != nil {
				return err
			}
		}
		cmd.Note(`"clkit stages NAME" describes a stage's parameters`)
		return nil
	}
}

// findStages returns the stages with those names or aliases, or all if there are no names.
func findStages(names []string) (found []imageops.StageInfo, _ error) {
	catalog := imageops.Catalog()
	if len(names) == 0 {
		return catalog, nil
	}
	var known []string
	for _, s := range catalog {
		known = append(append(known, s.Name), s.Aliases...)
	}
	for _, name := range names {
		name = strings.ToLower(name)
		i := slices.IndexFunc(catalog, func(s imageops.StageInfo) bool { return s.Name == name || slices.Contains(s.Aliases, name) })
		if i < 0 {
			return nil, console.Unknown("stage", name, "", known, "clkit stages")
		}
		found = append(found, catalog[i])
	}
	return found, nil
}

// stageSyntax writes a stage as in a chain, with the defaults that are plain values.
func stageSyntax(s imageops.StageInfo) string {
	syntax := s.Name
	for _, p := range s.Params {
		value := p.Default
		_, notNumber := strconv.ParseFloat(value, 64)
		if isChoice := value != "" && strings.Contains(p.Range, value); notNumber != nil && !isChoice {
			value = "…"
		}
		syntax += ":" + p.Name + "=" + value
	}
	if s.Operand != "" {
		syntax += "(…)"
	}
	if s.Chain != "" {
		syntax += " = " + s.Chain
	}
	return syntax
}

func describeStage(w io.Writer, s imageops.StageInfo) error {
	fmt.Fprintf(w, "%s\n  %s\n  kind: %s\n", stageSyntax(s), s.Help, s.Kind)
	if len(s.Aliases) > 0 {
		fmt.Fprintf(w, "  also called: %s\n", strings.Join(s.Aliases, ", "))
	}
	if s.Operand != "" {
		fmt.Fprintf(w, "  in the brackets: %s\n", s.Operand)
	}
	if len(s.Params) == 0 {
		return nil
	}
	rows := [][]string{{}, {"  PARAMETER", "DEFAULT", "RANGE", "MEANING"}}
	for _, p := range s.Params {
		rows = append(rows, []string{"  " + p.Name, cmp.Or(p.Default, "-"), cmp.Or(p.Range, "-"), p.Help})
	}
	return console.WriteTable(w, rows)
}
