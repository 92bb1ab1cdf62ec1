// Docgen writes the parts of the manual that come from the code, and draws the
// guide's pictures. Run it with "make docs".
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli"
)

// pages has, for each page, the function that writes its generated part.
var pages = map[string]func() string{
	"docs/guide/gallery.md":      galleryTable,
	"docs/reference/commands.md": cli.Reference,
	"docs/reference/stages.md":   stageTable,
}

func main() {
	for path, part := range pages {
		page, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(withPart(string(page), part())), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	if err := errors.Join(drawGallery(context.Background()), drawObjects(context.Background())); err != nil {
		log.Fatal(err)
	}
}

// withPart replaces what stands between the page's two markers. A page without
// them gets the part at its end.
func withPart(page, part string) string {
	const begin, end = "<!-- begin: written by make docs -->\n", "<!-- end -->\n"
	before, rest, _ := strings.Cut(page, begin)
	_, after, _ := strings.Cut(rest, end)
	return before + begin + part + end + after
}

func stageTable() string {
	stages := "| stage | kind | result | parameters, in order (default; range) |\n| --- | --- | --- | --- |\n"
	presets := "| preset | result | stands for |\n| --- | --- | --- |\n"
	firstWith := map[string]string{} // the stage whose row spells out a parameter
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
			text := fmt.Sprintf("`%s` (%s; %s): %s", p.Name, p.Default, p.Range, p.Help)
			if first, isRepeated := firstWith[text]; isRepeated {
				text = fmt.Sprintf("`%s`: as for `%s`", p.Name, first)
			} else {
				firstWith[text] = s.Name
			}
			params = append(params, text)
		}
		names := strings.Join(append([]string{name}, s.Aliases...), "`, `")
		stages += fmt.Sprintf("| `%s` | %s | %s | %s |\n", names, s.Kind, strings.ReplaceAll(s.Help, "|", `\|`), strings.Join(params, "<br>"))
	}
	return stages + "\n" + presets
}
