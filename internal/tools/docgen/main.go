// Docgen writes the parts of the manual that come from the code: the table of
// stages, and the gallery with its pictures. Run it with "make docs".
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

const stagesPage = "docs/stages.md"

func main() {
	page, err := os.ReadFile(stagesPage)
	if err == nil {
		err = os.WriteFile(stagesPage, []byte(withStageTable(string(page))), 0o644)
	}
	if err == nil {
		err = drawGallery(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}

// withStageTable replaces what stands between the page's two markers.
func withStageTable(page string) string {
	const begin, end = "<!-- begin: written by make docs -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(page, begin)
	_, after, _ := strings.Cut(rest, end)
	return before + begin + stageTable() + end + after
}

func stageTable() string {
	stages := "| stage | kind | result | parameters, in order (default; range) |\n| --- | --- | --- | --- |\n"
	presets := "| preset | result | stands for |\n| --- | --- | --- |\n"
	for _, s := range imageops.Catalog() {
		if s.Chain != "" {
			presets += fmt.Sprintf("| `%s` | %s | `%s` |\n", s.Name, s.Help, s.Chain)
			continue
		}
		name := s.Name
		if s.Operand != "" {
			name += "(…)"
		}
		var params []string
		for _, p := range s.Params {
			params = append(params, fmt.Sprintf("`%s` (%s; %s): %s", p.Name, p.Default, p.Range, p.Help))
		}
		names := strings.Join(append([]string{name}, s.Aliases...), "`, `")
		stages += fmt.Sprintf("| `%s` | %s | %s | %s |\n", names, s.Kind, s.Help, strings.Join(params, "<br>"))
	}
	return stages + "\n" + presets
}
