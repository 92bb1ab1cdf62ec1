package record

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// A Page is one Markdown file.
type Page struct {
	Path   string  // from the module's root, with slashes
	Prose  []Piece // the paragraphs, tables and headings
	Blocks []Block
}

// A Piece is a part of a page.
type Piece struct {
	Path string
	Line int
	Text string
}

// Place returns where the piece begins, as FILE:LINE.
func (p Piece) Place() string { return fmt.Sprintf("%s:%d", p.Path, p.Line) }

// A Block is code, fenced or indented.
type Block struct {
	Piece
	Language string
	Given    string // from a line <!-- given: DECLARATIONS --> above it
}

// Pages returns the whole manual: the pages at the module's root, and all under docs.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	paths := []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"}
	err := fs.WalkDir(os.DirFS(testenv.Path(".")), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(testenv.Path(path))
		if err != nil {
			t.Fatal(err)
		}
		current := string(text)
		if path == "CHANGELOG.md" { // upgrade steps, and the releases before them, name what is gone
			current, _, _ = strings.Cut(current, upgrading)
		}
		pages = append(pages, Parse(path, current))
	}
	return pages
}

var (
	// Each part of a page is a fenced block, an indented one, or lines of prose.
	part = regexp.MustCompile("(?m)^ *```(.*)\n((?s:.*?))^ *```$|((?:^    .*\n)+)|(?:^ *(?:[^` \n]|`[^`]).*\n)+")
	// given names the variables that a block of Go uses without declaring them.
	given = regexp.MustCompile(`<!-- given: (.*) -->\n+$`)
	span  = regexp.MustCompile("`([^`]+)`")
)

// Parse takes the text of a page apart.
func Parse(path, text string) Page {
	text = strings.ReplaceAll(text, "\r", "") + "\n"
	page := Page{Path: path}
	piece := func(start, end int) Piece { return Piece{path, 1 + strings.Count(text[:start], "\n"), text[start:end]} }
	for _, at := range part.FindAllStringSubmatchIndex(text, -1) {
		switch {
		case at[2] >= 0:
			block := Block{Piece: piece(at[4], at[5]), Language: text[at[2]:at[3]]}
			if match := given.FindStringSubmatch(text[:at[0]]); match != nil {
				block.Given = match[1]
			}
			page.Blocks = append(page.Blocks, block)
		case at[6] >= 0:
			page.Blocks = append(page.Blocks, Block{Piece: piece(at[6], at[7])})
		default:
			page.Prose = append(page.Prose, piece(at[0], at[1]))
		}
	}
	return page
}

// Spans returns the code that stands within the prose.
func (p Page) Spans() (spans []Piece) {
	for _, prose := range p.Prose {
		for _, at := range span.FindAllStringSubmatchIndex(prose.Text, -1) {
			line := prose.Line + strings.Count(prose.Text[:at[0]], "\n")
			spans = append(spans, Piece{p.Path, line, strings.ReplaceAll(prose.Text[at[2]:at[3]], "\n", " ")})
		}
	}
	return spans
}
