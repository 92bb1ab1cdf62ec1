package record

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

var (
	link        = regexp.MustCompile(`(?:\]\(|(?:src|href)=")([^)"\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`\]\(.*?\)|[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	pages := Pages(t)
	for _, problem := range brokenLinks(pages) {
		t.Error(problem)
	}
	wrong := Parse("docs/wrong.md", "# A `b`, c\n\n[1](#a-b-c) [2](../README.md) `x[3](y)`\n[4](#b) [5](none.md)\n")
	if got := brokenLinks([]Page{wrong}); len(got) != 2 {
		t.Errorf("of two broken links, found %q", got)
	}
}

func brokenLinks(pages []Page) (problems []string) {
	anchors := map[string][]string{}
	for _, page := range pages {
		anchors[page.Path] = anchorsOf(page)
	}
	for _, page := range pages {
		for _, prose := range page.Prose {
			for _, match := range link.FindAllStringSubmatch(span.ReplaceAllString(prose.Text, ""), -1) {
				if !resolves(page.Path, match[1], anchors) {
					problems = append(problems, fmt.Sprintf("%s: the link to %s leads nowhere", prose.Place(), match[1]))
				}
			}
		}
	}
	return problems
}

// resolves takes links to other sites on trust.
func resolves(from, target string, anchors map[string][]string) bool {
	if strings.Contains(target, "://") {
		return true
	}
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if file != "" {
		from = path.Join(path.Dir(from), file)
	}
	if hasAnchor {
		return slices.Contains(anchors[from], anchor)
	}
	_, err := os.Stat(testenv.Path(from))
	return err == nil
}

// anchorsOf names the headings as GitHub does.
func anchorsOf(page Page) (anchors []string) {
	for _, prose := range page.Prose {
		for _, match := range heading.FindAllStringSubmatch(prose.Text, -1) {
			anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
		}
	}
	return anchors
}
