package report

import (
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
)

// key names a column for programs, in CSV and JSON.
func key(c lab.Column) string {
	switch c {
	case lab.Time:
		return "seconds"
	case lab.WithTransfers:
		return "seconds_with_transfers"
	case lab.Bandwidth:
		return "gb_per_second"
	case lab.Arithmetic:
		return "gflop_per_second"
	case lab.Share:
		return "percent_of_ceiling"
	}
	unit := strings.NewReplacer("%", "percent", "/s", " per second", "/", " per ").Replace(c.Unit)
	if word, ok := map[string]string{"s": "seconds", "B": "bytes"}[c.Unit]; ok {
		unit = word
	}
	words := strings.FieldsFunc(strings.ToLower(c.Name+" "+unit), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(words, "_")
}

// WriteCSV writes the rows of all a lab's experiments as one table.
func WriteCSV(w io.Writer, r *lab.Result) error {
	var all lab.Outcome
	for _, o := range r.Outcomes {
		all.Rows = append(all.Rows, o.Rows...)
	}
	columns := all.Columns()
	headings := []string{"device", "lab", "experiment", "variant", "parameter", "value", "label", "status"}
	for _, column := range columns {
		headings = append(headings, key(column))
	}
	var rows [][]plot.Cell
	for _, o := range r.Outcomes {
		for _, row := range o.Rows {
			var parameter, value plot.Cell
			if row.At.Valid {
				parameter, value = plot.Text(key(o.Swept)), plot.Value(row.At.Value)
			}
			cells := []plot.Cell{
				plot.Text(r.Device.Name), plot.Text(r.Name), plot.Text(o.Name), plot.Text(row.Variant),
				parameter, value, plot.Text(row.At.Label), plot.Text(string(row.Status)),
			}
			for _, column := range columns {
				cells = append(cells, plot.Value(row.Get(column)))
			}
			rows = append(rows, append(cells, plot.Value(spread(row)), plot.Text(row.Detail), plot.Text(noisyMark(row))))
		}
	}
	return plot.WriteCSV(w, append(headings, "spread", "detail", "noisy"), rows)
}

// spread is NaN for a row that was not timed.
func spread(row *lab.Row) float64 {
	if math.IsNaN(row.Get(lab.Time)) {
		return math.NaN()
	}
	return row.Spread
}

// Record is a lab's result, for encoding as JSON.
type Record struct {
	Name        string             `json:"name"`
	Title       string             `json:"title"`
	Experiments []experimentRecord `json:"experiments"`
}

type experimentRecord struct {
	Name        string      `json:"name"`
	Title       string      `json:"title"`
	Parameter   string      `json:"parameter,omitempty"`
	Worthless   string      `json:"worthless,omitempty"`
	Rows        []rowRecord `json:"rows"`
	Conclusions []string    `json:"conclusions,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
	Failures    []string    `json:"failures,omitempty"`
}

type rowRecord struct {
	Variant string             `json:"variant"`
	Value   *float64           `json:"value,omitempty"`
	Label   string             `json:"label,omitempty"`
	Status  lab.Status         `json:"status"`
	Detail  string             `json:"detail,omitempty"`
	Noisy   bool               `json:"noisy,omitempty"`
	Figures map[string]float64 `json:"figures,omitempty"`
}

// NewRecord leaves out the figures that JSON cannot hold: those that are not finite.
func NewRecord(r *lab.Result) Record {
	record := Record{Name: r.Name, Title: r.Title}
	for _, o := range r.Outcomes {
		e := experimentRecord{o.Name, o.Title, key(o.Swept), o.Worthless, []rowRecord{}, o.Conclusions, o.Notes, o.Failures}
		for _, row := range o.Rows {
			e.Rows = append(e.Rows, newRowRecord(row, o.Columns()))
		}
		record.Experiments = append(record.Experiments, e)
	}
	return record
}

func newRowRecord(row *lab.Row, columns []lab.Column) rowRecord {
	record := rowRecord{Variant: row.Variant, Label: row.At.Label, Status: row.Status, Detail: row.Detail, Noisy: row.Noisy(), Figures: map[string]float64{}}
	if row.At.Valid {
		record.Value = &row.At.Value
	}
	set := func(name string, value float64) {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			record.Figures[name] = value
		}
	}
	for _, column := range columns {
		set(key(column), row.Get(column))
	}
	set("spread", spread(row))
	return record
}
