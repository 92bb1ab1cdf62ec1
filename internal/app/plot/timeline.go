package plot

import "slices"

// Timeline shows when things ran. Lanes and kinds take the order in which they
// first appear, and time counts from the earliest start.
type Timeline struct {
	Title string
	Spans []Span
	// Length is the least time that the axis covers, in seconds, so that several
	// timelines can share a scale.
	Length float64
}

// Span is one of a [Timeline]'s bars.
type Span struct {
	Lane       string  // its line, such as "queue 1"
	Kind       string  // its colour, such as "upload"
	Start, End float64 // in seconds
}

// SVG implements [Chart].
func (t Timeline) SVG() string {
	c := newCanvas(t.Title)
	spans := slices.DeleteFunc(slices.Clone(t.Spans), func(s Span) bool { return !finite(s.Start) || !finite(s.End) })
	var lanes, kinds []string
	var moments []float64
	var labelWidth float64
	for _, span := range spans {
		if !slices.Contains(lanes, span.Lane) {
			lanes = append(lanes, span.Lane)
		}
		if !slices.Contains(kinds, span.Kind) {
			kinds = append(kinds, span.Kind)
		}
		moments = append(moments, span.Start, span.End)
		labelWidth = min(max(labelWidth, textWidth(span.Lane)), maxLabelWidth)
	}
	axis := Axis{Name: "time", Unit: "s"}
	first, last := extent(axis, moments)
	s := newScale(axis, []float64{last - first, t.Length})
	s.from, s.to = margin+labelWidth+8, width-2*margin

	top := c.y
	middle := func(lane int) float64 { return top + (float64(lane)+0.5)*(barHeight+barGap) }
	c.y += float64(len(lanes)) * (barHeight + barGap)
	c.bottomAxis(s, top)
	for i, lane := range lanes {
		c.text(s.from-8, middle(i), toRight, shorten(lane, maxLabelWidth))
	}
	for _, span := range spans {
		start, end := s.place(span.Start-first), s.place(span.End-first)
		// A hair's gap keeps neighbours of one kind apart.
		c.box(start, middle(slices.Index(lanes, span.Lane))-barHeight/2, max(end-start-0.6, 0.8), barHeight,
			Plain.color(slices.Index(kinds, span.Kind)), span.Kind+": "+Format(span.End-span.Start, "s"))
	}
	var keys []key
	for i, kind := range kinds {
		keys = append(keys, key{kind, func(x, y float64) { c.box(x, y-6, keyWidth, 12, Plain.color(i), kind) }})
	}
	c.legend(keys)
	return c.svg()
}
