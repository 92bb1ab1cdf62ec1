package lab

import (
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/plot"
)

// Result is all that a run of a lab found.
type Result struct {
	Name, Title, Summary, About string

	Device   cl.Info
	Scale    Scale
	Ceilings *Ceilings // nil if nothing needed them
	Outcomes []*Outcome
	Listings []Listing
}

// Outcome is what one experiment found.
type Outcome struct {
	Name, Title, About string

	Swept       Column // the parameter; without a name if there is none
	Rows        []*Row
	Charts      []plot.Chart
	Pictures    []Picture
	Conclusions []string
	Notes       []string // what the device lacks, and how to read a figure
	Failures    []string
	Worthless   string // why noise has made the times so, or nothing
}

// Picture is an image that an experiment made.
type Picture struct {
	Caption string
	Image   image.Image
}

// Listing is source code that ran.
type Listing struct {
	Name, Source string
	Origin       Origin
}

// Origin says whose code a row or a listing is.
type Origin int

// The origins.
const (
	Teaching Origin = iota // the lab's own kernels
	Library
	Student
	Host // Go
)

// Failures counts the wrong results and the experiments that broke off.
func (r *Result) Failures() (count int) {
	for _, o := range r.Outcomes {
		count += len(o.Failures)
	}
	return count
}

// Worthless counts the experiments that noise has made so.
func (r *Result) Worthless() (count int) {
	for _, o := range r.Outcomes {
		if o.Worthless != "" {
			count++
		}
	}
	return count
}

func (r *Result) show(name, source string, origin Origin) {
	if listing := (Listing{name, source, origin}); !slices.Contains(r.Listings, listing) {
		r.Listings = append(r.Listings, listing)
	}
}

// Column is a quantity that rows may have.
type Column struct {
	Name string
	Unit string // as for [plot.Format]
}

// The columns that [Problem.Measure] fills in.
var (
	Time          = Column{"time", "s"}
	WithTransfers = Column{"with transfers", "s"}
	Bandwidth     = Column{"bandwidth", "GB/s"}
	Arithmetic    = Column{"arithmetic", "GFLOP/s"}
	Share         = Column{"share of ceiling", "%"}
	SpeedUp       = Column{"speed-up", "×"}
)

// Format writes a value with the column's unit.
func (c Column) Format(value float64) string { return plot.Format(value, c.Unit) }

// Columns returns the columns that any row has: the usual ones, then the lab's own.
func (o *Outcome) Columns() []Column {
	columns := []Column{Time, WithTransfers, Bandwidth, Arithmetic, Share, SpeedUp}
	var used []Column
	for _, row := range o.Rows {
		for _, f := range row.figures {
			used = append(used, f.column)
			if !slices.Contains(columns, f.column) {
				columns = append(columns, f.column)
			}
		}
	}
	return slices.DeleteFunc(columns, func(c Column) bool { return !slices.Contains(used, c) })
}

// Parameter is a value of what an experiment sweeps. The zero Parameter is none.
type Parameter struct {
	Value float64
	Label string // empty if the value speaks for itself
	Valid bool
}

// At returns a parameter.
func At[T int | int64 | float64](value T) Parameter {
	return Parameter{Value: float64(value), Valid: true}
}

// Labelled returns a parameter that tables show as label, such as "16 × 16".
func Labelled[T int | int64 | float64](value T, label string) Parameter {
	return Parameter{Value: float64(value), Label: label, Valid: true}
}

// Label writes a row's parameter, or nothing if it has none.
func (o *Outcome) Label(at Parameter) string {
	if at.Label != "" || !at.Valid {
		return at.Label
	}
	return o.Swept.Format(at.Value)
}

// Status is what became of a variant.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Wrong   Status = "wrong"   // it failed its check, or could not be launched
	Skipped Status = "skipped" // the device lacks something
)

// Row is a variant's figures for one problem.
type Row struct {
	Variant string
	At      Parameter
	Origin  Origin
	Status  Status
	Detail  string  // why it is wrong or was skipped
	Spread  float64 // the width of the band around the median that holds half its times, as a share of the median
	// Slowdown is the time of a ceiling's kernel beside the row, as a multiple of its best.
	// It is 0 for a row that was not timed on the device.
	Slowdown float64

	figures   []figure
	whyAbove  string // how its share can be above 100 %, if it is
	timedOnce bool   // so its spread is unknown
}

type figure struct {
	column Column
	value  float64
}

// OK reports whether the variant ran and was right.
func (r *Row) OK() bool { return r != nil && r.Status == OK }

// Get returns a figure, or NaN if the row has none.
func (r *Row) Get(c Column) float64 {
	if r.OK() {
		if c == WithTransfers && r.Origin == Host {
			c = Time // the host needs none
		}
		for _, f := range r.figures {
			if f.column == c {
				return f.value
			}
		}
	}
	return math.NaN()
}

// Set records a figure. A row that is not OK takes none.
func (r *Row) Set(c Column, value float64) {
	if r.OK() {
		r.figures = append(slices.DeleteFunc(r.figures, func(f figure) bool { return f.column == c }), figure{c, value})
	}
}
