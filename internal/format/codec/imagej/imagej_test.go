package imagej

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

var cyan, pink = bytes.Repeat([]byte{1}, tableSize), bytes.Repeat([]byte{2}, tableSize)

// composite returns two slices of two channels, drawn big-endian as ImageJ saves them.
func composite() Extras {
	shown, _ := binary.Append(nil, binary.BigEndian, []float64{0, 257, 514, 771})
	parts := [][]byte{
		[]byte("IJIJ" + "info\x00\x00\x00\x01" + "labl\x00\x00\x00\x04" + "rang\x00\x00\x00\x01" + "luts\x00\x00\x00\x02" + "plot\x00\x00\x00\x01" + "roi \x00\x00\x00\x01"),
		[]byte("\x00i"), []byte("\x00a"), []byte("\x00b"), []byte("\x00a"), []byte("\x00c"), shown, cyan, pink, []byte("plot"), []byte("Iout"),
	}
	var sizes []int
	for _, part := range parts {
		sizes = append(sizes, len(part))
	}
	fields := ifd.Tree{ifd.Integers(tagItemSizes, ifd.Long, sizes...), {Tag: tagItems, Type: ifd.Byte, Data: bytes.Join(parts, nil)}}
	e := Parse(fields.Block(binary.BigEndian))
	e.Pages = 4
	return e
}

// summary lists the Info, the labels, the ranges, the tables and the regions.
type summary struct {
	info, labels string
	ranges       []float64
	tables       int
	region       string
}

func summarize(e Extras) summary {
	e = Parse(e.Block())
	text := func(k kind) string {
		return strings.ReplaceAll(string(bytes.Join(e.items[k], []byte(","))), "\x00", "")
	}
	return summary{text(info), text(labels), append([]float64(nil), e.channelRanges()...), len(e.items[tables]), text(region)}
}

func TestExtrasStayTrue(t *testing.T) {
	grey := imageops.Shape{Channels: 1, Depth: imageops.Uint16}
	change := func(to imageops.Depth, step float64, levels describe.Levels) func(func(string)) Extras {
		c := describe.Change{From: grey, To: imageops.Shape{Depth: to}, StepX: [2]float64{step, 0}, StepY: [2]float64{0, 1}, Levels: levels}
		return func(warn func(string)) Extras { return composite().Alter(c, warn) }
	}
	project := func(groups ...[]int) func(func(string)) Extras {
		return func(warn func(string)) Extras { return composite().Project(groups, []int{0, 1, 0, 1}, warn) }
	}
	shown := []float64{0, 257, 514, 771}
	for name, c := range map[string]struct {
		do      func(warn func(string)) Extras
		want    summary
		warning string
	}{
		"a blur":       {change(imageops.Uint16, 1, describe.Kept), summary{"i", "a,b,a,c", shown, 2, "Iout"}, ""},
		"8 bits":       {change(imageops.Uint8, 1, describe.Kept), summary{"i", "a,b,a,c", []float64{0, 1, 2, 3}, 2, "Iout"}, ""},
		"signed":       {change(imageops.Int16, 1, describe.Kept), summary{"i", "a,b,a,c", []float64{32768, 33025, 33282, 33539}, 2, "Iout"}, ""},
		"new levels":   {change(imageops.Uint16, 1, describe.Remapped), summary{"i", "a,b,a,c", nil, 2, "Iout"}, ""},
		"a resize":     {change(imageops.Uint16, 2, describe.Kept), summary{"i", "a,b,a,c", shown, 2, ""}, "have moved"},
		"a projection": {project([]int{0, 2}, []int{1, 3}), summary{"i", "a,", shown, 2, ""}, "merged"},
		"all in one":   {project([]int{0, 1, 2, 3}), summary{info: "i"}, "merged"},
		"stripped":     {func(func(string)) Extras { return composite().Look() }, summary{ranges: shown, tables: 2}, ""},
		"other pages": {func(warn func(string)) Extras {
			e, _ := composite().Fit("", []imageops.Shape{grey, grey}, warn)
			return e
		}, summary{info: "i"}, "another number of pages"},
	} {
		warnings := ""
		got := summarize(c.do(func(message string) { warnings += message }))
		if !reflect.DeepEqual(got, c.want) || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: got %+v and the warnings %q, want %+v", name, got, warnings, c.want)
		}
	}
}

func TestOnePageTakesItsChannelsLook(t *testing.T) {
	first := composite()
	first.First = true
	for label, c := range map[string]struct {
		page  Extras
		table []byte
		shown string
	}{"a": {first, cyan, "min=0\nmax=257\n"}, "c": {composite().Page(3, 1), pink, "min=514\nmax=771\n"}} {
		got, description := Parse(c.page.Block()).Fit("", []imageops.Shape{{Channels: 1}}, func(string) {})
		if summarize(got).labels != label || !bytes.Equal(got.Table, c.table) || !strings.HasPrefix(description, "ImageJ=") || !strings.HasSuffix(description, c.shown) {
			t.Errorf("page %s has %+v and the description %q", label, summarize(got), description)
		}
	}
}

func TestPaint(t *testing.T) {
	green := Extras{Table: make([]byte, tableSize)}
	for i := range 256 {
		green.Table[256+i] = byte(i)
	}
	for _, c := range []struct {
		shown []float64
		img   *imageops.Image
	}{
		{nil, codectest.Row[uint8](t, 1, 0, 51, 255)},
		{nil, codectest.Row[float32](t, 1, -10, 10, 90)},
		{[]float64{100, 600}, codectest.Row[uint16](t, 1, 7, 200, 9000)},
		{[]float64{32768, 32868}, codectest.Row[int16](t, 1, -5, 20, 100)},
	} {
		green.Range = c.shown
		got, err := green.Paint(t.Context(), c.img)
		codectest.Must(t, err)
		codectest.Equal(t, got, codectest.Row[uint8](t, 3, 0, 0, 0, 0, 51, 0, 0, 255, 0))
	}
}

func FuzzExtras(f *testing.F) {
	f.Add(composite().Block())
	f.Add(Extras{Table: cyan, Inverted: true, Range: []float64{1, 2}, Pages: 1}.Block())
	f.Fuzz(func(t *testing.T, block []byte) {
		e, quiet := Parse(block), func(string) {}
		if again := Parse(e.Block()); !slices.Equal(again.Table, e.Table) || !reflect.DeepEqual(again.items[labels], e.items[labels]) {
			t.Fatalf("%+v reads back as %+v", e, again)
		}
		e = e.Alter(describe.Change{}, quiet).Project([][]int{{0, 1}, {2}}, []int{0, 0, 1}, quiet)
		if alone, _ := e.Page(1, 1).Fit("", []imageops.Shape{{Channels: 1}}, quiet); len(alone.Table)%tableSize != 0 {
			t.Fatalf("a table of %d bytes", len(alone.Table))
		}
	})
}
