package plot

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFormat(t *testing.T) {
	for _, c := range []struct {
		value      float64
		unit, want string
	}{
		{0, "s", "0 s"}, {1.2345e-3, "s", "1.23 ms"}, {0.00099996, "s", "1.00 ms"}, {12e-6, "s", "12 µs"}, {90, "s", "90 s"},
		{3 << 20, "B", "3 MiB"}, {1000, "B", "1000 B"}, {4211.4, "GB/s", "4211 GB/s"}, {9.996, "", "10.0"}, {0.04567, "", "0.0457"},
		{1 << 20, "", "1,048,576"}, {-123456, "", "-123,456"}, {2.5e-7, "", "2.50e-7"}, {1e-9, "", "1e-9"}, {math.Inf(1), "", "+Inf"},
	} {
		if got := Format(c.value, c.unit); got != c.want {
			t.Errorf("Format(%v, %q) = %q, want %q", c.value, c.unit, got, c.want)
		}
	}
}

func TestCSVHoldsNoFormulas(t *testing.T) {
	hostile := []string{"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1", "a\n=1", `"=1"`, "a;=1", "＝1", `a",=1`}
	var rows [][]Cell
	for _, text := range hostile {
		rows = append(rows, []Cell{Text(text), Value(-1.5), Value(math.NaN()), Value(1 << 30)})
	}
	var file strings.Builder
	if err := WriteCSV(&file, []string{"=name", "b", "c", "d"}, rows); err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(file.String())).ReadAll()
	if err != nil || len(lines) != 1+len(hostile) || strings.Count(file.String(), "\n") != len(lines) {
		t.Fatalf("%d lines, %v:\n%s", len(lines), err, &file)
	}
	for i, line := range lines {
		for part := range strings.SplitSeq(line[0], ";") {
			if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝") == 0 {
				t.Errorf("%q is a formula", line[0])
			}
		}
		if i > 0 && !slices.Equal(line[1:], []string{"-1.5", "", "1073741824"}) {
			t.Errorf("the numbers are %q", line[1:])
		}
	}
}

// element is what an XML parser finds in a chart.
type element struct {
	name, text string
	attributes map[string]string
}

func (e element) number(name string) float64 {
	value, _ := strconv.ParseFloat(e.attributes[name], 64)
	return value
}

type failer interface{ Fatalf(string, ...any) }

// parse requires well-formed XML of the few elements that charts use, with finite numbers.
func parse(t failer, chart Chart) (elements []element) {
	svg := chart.SVG()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, svg)
		}
		switch token := token.(type) {
		case xml.CharData:
			elements[len(elements)-1].text += strings.Trim(string(token), "\n")
		case xml.StartElement:
			e := element{name: token.Name.Local, attributes: map[string]string{}}
			for _, a := range token.Attr {
				e.attributes[a.Name.Local] = a.Value
			}
			all := strings.Join(slices.Collect(maps.Values(e.attributes)), " ")
			if !slices.Contains([]string{"svg", "title", "rect", "text", "path"}, e.name) || strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
				t.Fatalf("%v in\n%s", e, svg)
			}
			elements = append(elements, e)
		}
	}
}

func TestAnyTextAndAnyNumbers(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"</text><script>x</script>", `"><a href="`, "&\x00\xff\uffff]]>", "s", "B"}))
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 5e-324}))
	rapid.Check(t, func(t *rapid.T) {
		s, x := func() string { return text.Draw(t, "text") }, func() float64 { return number.Draw(t, "number") }
		axis := func() Axis { return Axis{s(), s(), rapid.Bool().Draw(t, "log")} }
		bars, timeline := Bars{Title: s(), Axis: axis()}, Timeline{Title: s(), Length: x()}
		lines := Lines{Title: s(), X: axis(), Y: axis()}
		for range rapid.IntRange(0, 3).Draw(t, "count") {
			bars.Bars, bars.Levels = append(bars.Bars, Bar{Label: s(), Value: x(), Note: s()}), append(bars.Levels, Level{Label: s(), Value: x()})
			lines.Series, lines.Levels = append(lines.Series, Series{Label: s(), Points: []Point{{x(), x()}, {x(), x()}}}), bars.Levels
			timeline.Spans = append(timeline.Spans, Span{s(), s(), x(), x()})
		}
		for _, chart := range []Chart{bars, lines, timeline} {
			parse(t, chart)
		}
	})
}

func named(elements []element, name string) []element {
	return slices.DeleteFunc(slices.Clone(elements), func(e element) bool { return e.name != name })
}

func requireTexts(t *testing.T, elements []element, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !slices.ContainsFunc(named(elements, "text"), func(e element) bool { return e.text == text }) {
			t.Errorf("the chart lacks the text %q", text)
		}
	}
}

func TestBarsAreToScale(t *testing.T) {
	elements := parse(t, Bars{Title: "<b>", Axis: Axis{Name: "time", Unit: "s"}, Bars: []Bar{
		{Label: "a", Value: 0.001}, {Label: "b", Value: 0.004}, {Label: "c", Value: math.NaN(), Note: "wrong"},
	}})
	requireTexts(t, elements, "<b>", "time (ms)", "4 ms", "wrong")
	bars := named(elements, "rect")[1:] // the first is the background
	if len(bars) != 2 || math.Abs(bars[1].number("width")/bars[0].number("width")-4) > 0.01 {
		t.Errorf("the bars are %v", bars)
	}
}

func TestLogAxes(t *testing.T) {
	elements := parse(t, Lines{
		X: Axis{"size", "B", true}, Y: Axis{"bandwidth", "GB/s", true},
		Series: []Series{{Label: "copy", Points: []Point{{1 << 30, 1000}, {1 << 10, 0.1}, {1 << 20, 10}, {1 << 25, 0}}}},
	})
	requireTexts(t, elements, "size (log scale)", "bandwidth (GB/s, log scale)", "1 KiB", "1 MiB", "1 GiB", "0.1", "1000", "copy")
	var points []Point
	for _, path := range named(elements, "path") {
		if p := (Point{}); path.attributes["fill"] != "" {
			if _, err := fmt.Sscanf(path.attributes["d"], "M%f %f", &p.X, &p.Y); err != nil {
				t.Fatal(err)
			}
			points = append(points, p)
		}
	}
	// Three markers and the legend's: the second lies halfway between its neighbours.
	if len(points) != 4 || math.Hypot(points[0].X+points[2].X-2*points[1].X, points[0].Y+points[2].Y-2*points[1].Y) > 0.3 || points[0].Y <= points[2].Y {
		t.Errorf("the markers are at %v", points)
	}
}

func TestTimeline(t *testing.T) {
	elements := parse(t, Timeline{Spans: []Span{{"queue 1", "upload", 5, 5.002}, {"queue 2", "kernel", 5.001, 5.003}}})
	requireTexts(t, elements, "queue 1", "queue 2", "upload", "kernel", "time (ms)")
	first, second := named(elements, "rect")[1], named(elements, "rect")[2]
	if middle := first.number("x") + first.number("width")/2; math.Abs(second.number("x")-middle) > 1 || second.number("y") <= first.number("y") {
		t.Errorf("the spans are %v and %v", first, second)
	}
}
