package plot

import "slices"

// Bars is a chart of horizontal bars, each with its label and its value.
type Bars struct {
	Title  string
	Axis   Axis
	Bars   []Bar
	Levels []Level
}

// Bar is one of [Bars].
type Bar struct {
	Label string
	Value float64
	Tone  Tone
	Color int    // plain bars with the same number have the same colour
	Note  string // stands in for a value that is not finite, such as "wrong"
}

const (
	barHeight     = 17.0
	barGap        = 8.0
	maxLabelWidth = 180.0
)

// SVG implements [Chart].
func (b Bars) SVG() string {
	c := newCanvas(b.Title)
	levels := slices.DeleteFunc(slices.Clone(b.Levels), func(l Level) bool { return !b.Axis.shows(l.Value) })
	var values []float64
	var labelWidth, valueWidth, height float64
	for _, bar := range b.Bars {
		values = append(values, bar.Value)
		labelWidth = min(max(labelWidth, textWidth(bar.Label)), maxLabelWidth)
		valueWidth = min(max(valueWidth, textWidth(b.caption(bar))), maxLabelWidth)
		height += bar.height()
	}
	for _, level := range levels {
		values = append(values, level.Value)
	}
	s := newScale(b.Axis, values)
	s.from, s.to = margin+labelWidth+8, width-margin-valueWidth-8

	top := c.y
	c.y += height
	c.bottomAxis(s, top)
	y := top
	for _, bar := range b.Bars {
		b.draw(c, s, bar, y+bar.height()/2)
		y += bar.height()
	}
	var keys []key
	for _, level := range levels {
		c.line(s.place(level.Value), top, s.place(level.Value), y, inkColor, dashed)
		keys = append(keys, c.levelKey(level, b.Axis.Unit, inkColor))
	}
	c.legend(keys)
	return c.svg()
}

func (bar Bar) height() float64 {
	return max(barHeight, float64(len(wrap(bar.Label, maxLabelWidth)))*fontSize*1.1) + barGap
}

func (b Bars) caption(bar Bar) string {
	if !finite(bar.Value) {
		return shorten(bar.Note, maxLabelWidth)
	}
	if takesPrefix(b.Axis.Unit) {
		return Format(bar.Value, b.Axis.Unit)
	}
	return Number(bar.Value)
}

// draw puts a bar's middle at height y. The values make a column at the right,
// where no line of the grid runs through them.
func (b Bars) draw(c *canvas, s scale, bar Bar, y float64) {
	lines := wrap(bar.Label, maxLabelWidth)
	for i, line := range lines {
		c.text(s.from-8, y+(float64(i)-float64(len(lines)-1)/2)*fontSize*1.1, toRight, line)
	}
	if b.Axis.shows(bar.Value) {
		start, end := s.place(0), s.place(bar.Value)
		start, end = min(start, end), max(start, end)
		c.box(start, y-barHeight/2, max(end-start, 1), barHeight, bar.Tone.color(max(bar.Color, 0)), bar.Label+": "+Format(bar.Value, b.Axis.Unit))
	}
	c.text(width-margin, y, toRight, b.caption(bar))
}
