// Package report presents the results of labs: as text, JSON, CSV and web pages.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
)

// table is an experiment's rows as people read them.
type table struct {
	Headings []string
	Labels   int // how many of the first columns say what was measured; the rest are figures
	Lines    []line
}

type line struct {
	Cells   []string
	Row     *lab.Row
	NewPart bool // a rule is drawn above it
}

// absent fills a cell that has no figure.
const absent = "–"

func newTable(o *lab.Outcome) table {
	t := table{Headings: []string{"variant"}}
	if o.Swept.Name != "" {
		t.Headings = append(t.Headings, o.Swept.Name)
	}
	t.Labels = len(t.Headings)
	columns := o.Columns()
	for _, column := range columns {
		t.Headings = append(t.Headings, heading(column))
	}
	marks := slices.ContainsFunc(o.Rows, (*lab.Row).Noisy)
	if len(columns) == 0 || marks {
		t.Headings = append(t.Headings, "")
	}
	for i, row := range o.Rows {
		cells := []string{row.Variant, o.Label(row.At)}[:t.Labels]
		for _, column := range columns {
			cells = append(cells, cell(column, row.Get(column)))
		}
		if marks {
			cells = append(cells, noisyMark(row))
		}
		if !row.OK() {
			cells = append(cells[:t.Labels], string(row.Status))
		}
		t.Lines = append(t.Lines, line{cells, row, startsPart(o.Rows, i)})
	}
	return t
}

func noisyMark(row *lab.Row) string {
	if row.Noisy() {
		return "noisy"
	}
	return ""
}

// startsPart reports whether a sweep begins anew at a row. It may take all the
// values for each variant, or all the variants for each value.
func startsPart(rows []*lab.Row, i int) bool {
	switch {
	case i == 0:
		return false
	case rows[1].Variant == rows[0].Variant:
		return rows[i].Variant != rows[i-1].Variant
	}
	return rows[1].At == rows[0].At && rows[i].At != rows[i-1].At && rows[0].At.Valid
}

func heading(c lab.Column) string {
	switch c {
	case lab.Bandwidth, lab.Arithmetic:
		return c.Unit
	case lab.Share:
		return "of ceiling"
	}
	return c.Name
}

func cell(c lab.Column, value float64) string {
	switch {
	case math.IsNaN(value):
		return absent
	case c == lab.Bandwidth, c == lab.Arithmetic:
		return plot.Number(value)
	case c == lab.Share && value < 1:
		return strconv.FormatFloat(value, 'f', 2, 64) + " %"
	case c == lab.Share:
		return strconv.FormatFloat(value, 'f', 0, 64) + " %"
	}
	return c.Format(value)
}

// ceilingsText is one sentence on the ceilings, or nothing if none were measured.
func ceilingsText(c *lab.Ceilings) string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf("%s for a copy of %s, and %s of float32 arithmetic",
		lab.Bandwidth.Format(c.Bandwidth), plot.Format(float64(c.CopyBytes/2), "B"), lab.Arithmetic.Format(c.Arithmetic))
}
