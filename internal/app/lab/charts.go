package lab

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/plot"
)

// An axis turns logarithmic when its values span more than these factors. Bars
// do so last, since their lengths then no longer compare.
const (
	wideSweep  = 7
	wideValues = 40
	wideBars   = 300
)

// Plot adds any chart.
func (s *Session) Plot(chart plot.Chart) { s.outcome.Charts = append(s.outcome.Charts, chart) }

// Picture adds an image, which must not change afterwards.
func (s *Session) Picture(caption string, img image.Image) {
	s.outcome.Pictures = append(s.outcome.Pictures, Picture{caption, img})
}

// Bars plots a column with a bar for each of the rows, or else of all so far.
func (s *Session) Bars(title string, c Column, rows ...*Row) {
	rows = s.orAll(rows)
	chart := plot.Bars{Title: title, Axis: axisFor(c, rows, wideBars), Levels: s.ceilingLevel(c, rows)}
	for _, row := range rows {
		if row == nil || row.OK() && math.IsNaN(row.Get(c)) {
			continue
		}
		bar := plot.Bar{Label: row.Variant, Value: row.Get(c), Tone: row.tone(), Note: string(row.Status)}
		if row.At.Valid && slices.ContainsFunc(rows, func(other *Row) bool { return other != nil && other.At != row.At }) {
			bar.Label += ", " + s.outcome.Label(row.At)
		}
		if row.Origin == Library {
			bar.Color = 2
		}
		chart.Bars = append(chart.Bars, bar)
	}
	if len(chart.Bars) > 0 {
		s.Plot(chart)
	}
}

// Lines plots a column against the swept parameter, with a line for each variant
// among the rows, or else among all so far. A row without a parameter is a level.
func (s *Session) Lines(title string, c Column, rows ...*Row) {
	rows = slices.DeleteFunc(slices.Clone(s.orAll(rows)), func(row *Row) bool { return math.IsNaN(row.Get(c)) })
	swept := s.outcome.Swept
	chart := plot.Lines{Title: title, X: plot.Axis{Name: swept.Name, Unit: swept.Unit}, Y: axisFor(c, rows, wideValues), Levels: s.ceilingLevel(c, rows)}
	var xs []float64
	for _, row := range rows {
		if !row.At.Valid {
			chart.Levels = append(chart.Levels, plot.Level{Label: row.Variant, Value: row.Get(c), Tone: row.tone()})
			continue
		}
		i := slices.IndexFunc(chart.Series, func(series plot.Series) bool { return series.Label == row.Variant })
		if i < 0 {
			i, chart.Series = len(chart.Series), append(chart.Series, plot.Series{Label: row.Variant, Tone: row.tone(), Style: s.style(row)})
		}
		chart.Series[i].Points = append(chart.Series[i].Points, plot.Point{X: row.At.Value, Y: row.Get(c)})
		xs = append(xs, row.At.Value)
	}
	if len(xs) > 0 {
		chart.X.Log = slices.Min(xs) > 0 && plot.Wide(xs, wideSweep) && !evenlySpaced(xs)
		s.Plot(chart)
	}
}

// style numbers the variants as they first appear in the experiment's lines. The
// host and the student have colours of their own, and use none up.
func (s *Session) style(row *Row) int {
	if row.tone() != plot.Plain {
		return 0
	}
	if !slices.Contains(s.styled, row.Variant) {
		s.styled = append(s.styled, row.Variant)
	}
	return 1 + slices.Index(s.styled, row.Variant)
}

func evenlySpaced(values []float64) bool {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	for i := 2; i < len(values); i++ {
		if values[i]-values[i-1] != values[1]-values[0] {
			return false
		}
	}
	return len(values) > 2
}

func axisFor(c Column, rows []*Row, wide float64) plot.Axis {
	var values []float64
	for _, row := range rows {
		values = append(values, row.Get(c))
	}
	return plot.Axis{Name: c.Name, Unit: c.Unit, Log: plot.Wide(values, wide)}
}

func (r *Row) tone() plot.Tone {
	switch r.Origin {
	case Host:
		return plot.Muted
	case Student:
		return plot.Vivid
	}
	return plot.Plain
}

// ceilingLevel returns the column's ceiling if it applies to the rows, and is near
// enough to leave them room.
func (s *Session) ceilingLevel(c Column, rows []*Row) []plot.Level {
	if s.runner.ceilings == nil {
		return nil
	}
	ceiling := map[Column]float64{Bandwidth: s.runner.ceilings.Bandwidth, Arithmetic: s.runner.ceilings.Arithmetic}[c]
	isNear := func(row *Row) bool { return row.Get(Share) > 0 && row.Get(c) > ceiling/10 }
	if ceiling == 0 || !slices.ContainsFunc(rows, isNear) {
		return nil
	}
	return []plot.Level{{Label: "measured ceiling", Value: ceiling, Tone: plot.Dark}}
}

// Span is a command on a timeline.
type Span struct {
	Lane  string // its line, such as "queue 1"
	Kind  string // its colour, such as "upload"
	Event *cl.Event
}

// Timeline waits for the commands, and plots when the device ran them. All the
// timelines of an experiment have the same scale.
func (s *Session) Timeline(title string, spans []Span) {
	if len(spans) == 0 {
		return
	}
	chart := &plot.Timeline{Title: title}
	origin := Must(spans[0].Event.Times(s.Ctx)).Start // keeps the nanoseconds within a float64's digits
	first, last := math.Inf(1), math.Inf(-1)
	for _, span := range spans {
		t := Must(span.Event.Times(s.Ctx))
		start, end := (t.Start - origin).Seconds(), (t.End - origin).Seconds()
		chart.Spans = append(chart.Spans, plot.Span{Lane: cmp.Or(span.Lane, "queue"), Kind: span.Kind, Start: start, End: end})
		first, last = min(first, start), max(last, end)
	}
	chart.Length = last - first
	for _, other := range s.outcome.Charts {
		if other, ok := other.(*plot.Timeline); ok {
			chart.Length = max(chart.Length, other.Length)
			other.Length = chart.Length
		}
	}
	s.Plot(chart)
}
