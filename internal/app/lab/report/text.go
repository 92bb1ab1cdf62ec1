package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

const textWidth = 100

// Text returns an experiment's table and conclusions, for a terminal.
func Text(r *lab.Result, o *lab.Outcome) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\n", r.Name, o.Title)
	if o.Worthless != "" {
		text.WriteString(bullets("! ", []string{o.Worthless}) + "\n")
	}
	if len(o.Rows) > 0 {
		text.WriteString(newTable(o).text() + "\n")
	}
	remarks := bullets("! ", o.Failures) + bullets("* ", o.Conclusions) + bullets("note: ", o.Notes)
	if len(o.Pictures) > 0 {
		remarks += bullets("note: ", []string{"This experiment has pictures, on the page that --out writes."})
	}
	if remarks != "" {
		text.WriteString(remarks + "\n")
	}
	return text.String()
}

// CeilingsText returns a line on the ceilings, or nothing if none were measured.
func CeilingsText(c *lab.Ceilings) string {
	if c == nil {
		return ""
	}
	return "Ceilings measured: " + ceilingsText(c) + ".\n"
}

// text sets labels to the left and figures to the right.
func (t table) text() string {
	rows := [][]string{t.Headings}
	for _, l := range t.Lines {
		rows = append(rows, l.Cells)
	}
	widths := make([]int, len(t.Headings))
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, cells := range rows {
		var line string
		for i, cell := range cells {
			width := widths[i]
			if i == 0 {
				width = -width
			}
			line += fmt.Sprintf("  %*s", width, plot.Printable(cell))
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}

// bullets wraps each text after a mark. A compiler's log keeps its lines.
func bullets(mark string, texts []string) string {
	var out strings.Builder
	for _, text := range texts {
		start := "  " + mark
		for paragraph := range strings.Lines(text) {
			for _, line := range phrase.Wrap(plot.Printable(paragraph), textWidth-len(start)) {
				out.WriteString(start + line + "\n")
				start = strings.Repeat(" ", len(start))
			}
		}
	}
	return out.String()
}
