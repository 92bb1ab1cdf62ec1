package report

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/base64"
	"html/template"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
)

//go:embed page.html style.css
var templates embed.FS

// pages is parsed on first use, so that other commands do not pay for it.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"prose":    prose,
		"table":    newTable,
		"ceilings": ceilingsText,
		"bytes":    func(n int64) string { return plot.Format(float64(n), "B") },
		"svg":      func(chart plot.Chart) template.HTML { return template.HTML(chart.SVG()) }, // plot escapes its texts
		"inline":   inline,
		"listings": listings,
		"code":     code,
		"origin":   func(o lab.Origin) string { return originNames[o] },
		"sizes":    func(s lab.Scale) string { return sizeCaveats[s] },
		"page":     PageFile,
		"span":     func(t table) int { return len(t.Headings) - t.Labels },
		"cover":    cover,
	}).ParseFS(templates, "page.html", "style.css"))
})

var originNames = map[lab.Origin]string{lab.Teaching: "teaching", lab.Library: "library", lab.Student: "student", lab.Host: "host"}

var sizeCaveats = map[lab.Scale]string{
	lab.Quick: "small, as --quick asks: caches and the cost of a launch may hide effects that a full run shows",
	lab.Tiny:  "tiny: they check the kernels, and the times mean little",
}

// WritePage writes a lab's page, which needs no other file, no network and no script.
func WritePage(w io.Writer, r *lab.Result) error { return pages().ExecuteTemplate(w, "lab", r) }

// prose sets an explanation: paragraphs, lists whose items start with "- ",
// indented blocks of code, and `code` within a line.
func prose(text string) template.HTML {
	var page strings.Builder
	for block := range strings.SplitSeq(text, "\n\n") {
		switch block = strings.Trim(block, "\n"); {
		case block == "":
		case strings.HasPrefix(block, "    "):
			page.WriteString("<pre>" + template.HTMLEscapeString(strings.ReplaceAll(block[4:], "\n    ", "\n")) + "</pre>\n")
		case strings.HasPrefix(block, "- "):
			page.WriteString("<ul><li>" + strings.ReplaceAll(withCode(block[2:]), "\n- ", "</li>\n<li>") + "</li></ul>\n")
		default:
			page.WriteString("<p>" + withCode(block) + "</p>\n")
		}
	}
	return template.HTML(page.String())
}

func withCode(text string) string {
	parts := strings.Split(template.HTMLEscapeString(text), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return strings.Join(parts, "")
}

// code sets source with its comments apart from the rest.
func code(source string) template.HTML {
	var page strings.Builder
	for line := range strings.Lines(strings.ToValidUTF8(source, "\uFFFD")) {
		statement, comment, hasComment := strings.Cut(strings.TrimRight(line, "\r\n"), "//")
		page.WriteString(template.HTMLEscapeString(statement))
		if hasComment {
			page.WriteString("<i>//" + template.HTMLEscapeString(comment) + "</i>")
		}
		page.WriteByte('\n')
	}
	return template.HTML(page.String())
}

// listings puts the student's source first, and the library's last.
func listings(r *lab.Result) []lab.Listing {
	order := []lab.Origin{lab.Student, lab.Teaching, lab.Library}
	return slices.SortedStableFunc(slices.Values(r.Listings), func(a, b lab.Listing) int {
		return cmp.Compare(slices.Index(order, a.Origin), slices.Index(order, b.Origin))
	})
}

func inline(img image.Image) (template.URL, error) {
	var file bytes.Buffer
	err := png.Encode(&file, img)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), err
}

// cover returns a lab's first chart, or nil if it has none.
func cover(r *lab.Result) plot.Chart {
	for _, o := range r.Outcomes {
		if len(o.Charts) > 0 {
			return o.Charts[0]
		}
	}
	return nil
}
