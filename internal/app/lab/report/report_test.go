package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
)

const hostile = "=cmd|'\"></title></svg></pre><script>alert(1)</script>\x1b[2J&"

// resultWith has the text wherever a driver or a user can put any.
func resultWith(text string) *lab.Result {
	right := &lab.Row{Variant: text, At: lab.At(4096), Status: lab.OK}
	right.Set(lab.Time, 0.00125)
	right.Set(lab.Share, 49.6)
	right.Set(lab.Column{Name: "lost updates", Unit: "%"}, math.Inf(1))
	wrong := &lab.Row{Variant: "broken", Status: lab.Wrong, Detail: text, Origin: lab.Student}
	return &lab.Result{
		Name: "demo", Title: "Demo", About: "Uses `a < b`.\n\n- one\n- two\n\n    x < y",
		Device: cl.Info{Name: text, Platform: text, Driver: text}, Ceilings: &lab.Ceilings{Bandwidth: 1, Arithmetic: 2, CopyBytes: 2048},
		Listings: []lab.Listing{{Name: text, Source: text + " // " + text, Origin: lab.Student}},
		Outcomes: []*lab.Outcome{{
			Name: "only", Title: "Only", Swept: lab.Column{Name: "size", Unit: "B"}, Rows: []*lab.Row{right, wrong},
			Charts:      []plot.Chart{plot.Bars{Title: text, Bars: []plot.Bar{{Label: text, Value: 1}}}},
			Pictures:    []lab.Picture{{Caption: text, Image: image.NewGray(image.Rect(0, 0, 2, 2))}},
			Conclusions: []string{text}, Notes: []string{text}, Failures: []string{text},
		}},
	}
}

// written returns the contents of all the files for a result, by name.
func written(t *testing.T, r *lab.Result) map[string]string {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(WriteFiles(t.Context(), dir, r), WriteIndex(t.Context(), dir, []*lab.Result{r})); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, name := range []string{"demo.csv", "demo.html", "demo-only-1.svg", "index.html"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	return files
}

func TestHostileTextAddsNoMarkup(t *testing.T) {
	// Charts break text into lines, so only their other tags are compared.
	tags := func(page string) string {
		page = strings.NewReplacer("<text", "", "</text", "").Replace(page)
		return strings.Join(regexp.MustCompile(`</?\w+|\w+="`).FindAllString(regexp.MustCompile(`(?s)<svg.*</svg>`).ReplaceAllString(page, ""), -1), " ")
	}
	plain, attacked := written(t, resultWith("plain")), written(t, resultWith(hostile))
	for _, name := range []string{"demo.html", "index.html", "demo-only-1.svg"} {
		page := attacked[name]
		if tags(page) != tags(plain[name]) || strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
			t.Errorf("%s is\n%s", name, page)
		}
	}
	lines, err := csv.NewReader(strings.NewReader(attacked["demo.csv"])).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range slices.Concat(lines...) {
		if strings.HasPrefix(cell, "=") {
			t.Errorf("%q is a formula", cell)
		}
	}
	if r := resultWith(hostile); strings.Contains(Text(r, r.Outcomes[0]), "\x1b") {
		t.Error("the terminal gets a control character")
	}
}

func TestPageStandsAlone(t *testing.T) {
	page := written(t, resultWith("plain"))["demo.html"]
	for _, link := range regexp.MustCompile(`(?:src|href)="[^"]*|url\(|@import`).FindAllString(page, -1) {
		if !strings.HasPrefix(link, `href="#`) && !strings.HasPrefix(link, `src="data:image/png;base64,`) {
			t.Errorf("the page needs %s", link)
		}
	}
	for _, part := range []string{
		"<svg", "<img", "<code>a &lt; b</code>", "<li>one</li>\n<li>two</li>", "<pre>x &lt; y</pre>",
		"<td>1.25 ms</td>", `<td colspan="3" class="wrong">wrong</td>`, "plain <i>// plain</i>", "1 GB/s for a copy of 1 KiB",
	} {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
}

func TestEveryFormSaysWhatNoiseHasSpoilt(t *testing.T) {
	r := resultWith("plain")
	o := r.Outcomes[0]
	o.Worthless, o.Rows[0].Slowdown = "It was too busy.", 3
	record, err := json.Marshal(NewRecord(r))
	if err != nil {
		t.Fatal(err)
	}
	files := written(t, r)
	for got, parts := range map[string][]string{
		Text(r, o):         {"! It was too busy.", " %  noisy\n"},
		files["demo.html"]: {"1 of the 1 experiments are worthless", `"failure">It was too busy.`, "<td>noisy</td>"},
		files["demo.csv"]:  {",0,,noisy\n"},
		string(record):     {`"worthless":"It was too busy."`, `"noisy":true`},
	} {
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("got\n%s\nwant in it %q", got, part)
			}
		}
	}
}

func TestTextCSVAndJSON(t *testing.T) {
	r := resultWith("plain")
	record, err := json.Marshal(NewRecord(r))
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		Text(r, r.Outcomes[0]): `
  variant   size     time  of ceiling  lost updates
  plain    4 KiB  1.25 ms        50 %        +Inf %
  broken            wrong
`,
		written(t, r)["demo.csv"]: `device,lab,experiment,variant,parameter,value,label,status,seconds,percent_of_ceiling,lost_updates_percent,spread,detail,noisy
plain,demo,only,plain,size_bytes,4096,,ok,0.00125,49.6,,0,,
plain,demo,only,broken,,,,wrong,,,,,plain,
`,
		string(record): `"rows":[{"variant":"plain","value":4096,"status":"ok","figures":{"percent_of_ceiling":49.6,"seconds":0.00125,"spread":0}},` +
			`{"variant":"broken","status":"wrong","detail":"plain"}]`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant in it\n%s", got, want)
		}
	}
}

func TestFailedPageLeavesTheOldOne(t *testing.T) {
	dir, r := t.TempDir(), resultWith("plain")
	path := filepath.Join(dir, "demo.html")
	if err := os.WriteFile(path, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	r.Outcomes[0].Pictures[0].Image = image.NewGray(image.Rectangle{}) // which PNG cannot hold
	err := WriteFiles(t.Context(), dir, r)
	if page, _ := os.ReadFile(path); err == nil || string(page) != "old" {
		t.Errorf("the error is %v, and the page %q", err, page)
	}
}
