package plot

import (
	"cmp"
	"fmt"
	"slices"
)

// Lines is a chart of values against a swept parameter.
type Lines struct {
	Title  string
	X, Y   Axis
	Series []Series
	Levels []Level // along Y
}

// Series is one of [Lines]. Its points may be in any order.
type Series struct {
	Label string
	Tone  Tone
	// Style, from 1, picks the colour and the marker, so that they can stay the same
	// from chart to chart. By default it is the series' place.
	Style  int
	Points []Point
}

// Point is a measurement.
type Point struct{ X, Y float64 }

const (
	linesHeight = 240.0
	maxOwnTicks = 32 // a parameter with more values gets ticks at round numbers
)

// SVG implements [Chart].
func (l Lines) SVG() string {
	c := newCanvas(l.Title)
	levels := slices.DeleteFunc(slices.Clone(l.Levels), func(level Level) bool { return !l.Y.shows(level.Value) })
	x, y := l.scales(levels)
	var labelWidth float64
	for _, t := range y.ticks {
		labelWidth = max(labelWidth, textWidth(t.label))
	}
	x.from, x.to = margin+lineHeight+labelWidth+10, width-2*margin
	y.from, y.to = c.y+6+linesHeight, c.y+6

	for _, t := range y.ticks {
		c.line(x.from-4, y.place(t.value), x.to, y.place(t.value), gridColor, "")
		c.text(x.from-8, y.place(t.value), toRight, t.label)
	}
	middle := (y.from + y.to) / 2
	c.text(margin+6, middle, fmt.Sprintf(`%s transform="rotate(-90 %g %g)"`, centred, margin+6, middle), shorten(y.title, linesHeight+80))
	c.y = y.from
	c.bottomAxis(x, y.to)

	var keys []key
	for i, series := range l.Series {
		keys = append(keys, l.draw(c, x, y, series, cmp.Or(max(series.Style, 0), i+1)-1))
	}
	for i, level := range levels {
		color := level.Tone.color(l.styles() + i)
		c.line(x.from, y.place(level.Value), x.to, y.place(level.Value), color, dashed)
		keys = append(keys, c.levelKey(level, l.Y.Unit, color))
	}
	c.legend(keys)
	return c.svg()
}

// styles returns the highest style in use, after which the levels' colours follow.
func (l Lines) styles() int {
	highest := len(l.Series)
	for _, series := range l.Series {
		highest = max(highest, series.Style)
	}
	return highest
}

// shown returns the points that have a place on both axes, from left to right.
func (l Lines) shown(series Series) []Point {
	points := slices.DeleteFunc(slices.Clone(series.Points), func(p Point) bool { return !l.X.shows(p.X) || !l.Y.shows(p.Y) })
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	return points
}

func (l Lines) scales(levels []Level) (x, y scale) {
	var xs, ys []float64
	for _, series := range l.Series {
		for _, p := range l.shown(series) {
			xs, ys = append(xs, p.X), append(ys, p.Y)
		}
	}
	for _, level := range levels {
		ys = append(ys, level.Value)
	}
	slices.Sort(xs)
	if xs = slices.Compact(xs); len(xs) == 0 || len(xs) > maxOwnTicks {
		return newScale(l.X, xs), newScale(l.Y, ys)
	}
	return scaleAt(l.X, xs), newScale(l.Y, ys)
}

func (l Lines) draw(c *canvas, x, y scale, series Series, number int) key {
	const stroke = `stroke-width="2" stroke-linecap="round"`
	color, points := series.Tone.color(number), l.shown(series)
	for i, p := range points {
		if i > 0 {
			c.line(x.place(points[i-1].X), y.place(points[i-1].Y), x.place(p.X), y.place(p.Y), color, stroke)
		}
		tip := fmt.Sprintf("%s at %s: %s", series.Label, Format(p.X, l.X.Unit), Format(p.Y, l.Y.Unit))
		c.marker(x.place(p.X), y.place(p.Y), number, color, tip)
	}
	return key{series.Label, func(x, y float64) {
		c.line(x, y, x+keyWidth, y, color, stroke)
		c.marker(x+keyWidth/2, y, number, color, series.Label)
	}}
}
