package plot

import (
	"fmt"
	"html"
	"strings"
	"unicode/utf8"

	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Sizes are in the SVG's own units. A chart is narrow for its type, so that it
// can still be read when a phone shrinks it.
const (
	width      = 480.0
	margin     = 12.0
	fontSize   = 14.0
	lineHeight = 19.0
	charWidth  = 0.56 * fontSize // a little over the mean of common sans-serif fonts
)

// canvas collects SVG elements, from the top of a chart down.
type canvas struct {
	title string
	body  strings.Builder
	y     float64 // where the free space begins
}

func newCanvas(title string) *canvas {
	c := &canvas{title: title, y: margin}
	for _, line := range wrap(title, width-2*margin) {
		c.text(margin, c.y+lineHeight/2, `font-weight="bold"`, line)
		c.y += lineHeight
	}
	c.y += 6
	return c
}

func (c *canvas) svg() string {
	height := c.y + margin
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %.0f" width="%[1]g" height="%.0[2]f" role="img" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="%g" fill="%s">`+"\n"+
		`<title>%s</title><rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n",
		width, height, fontSize, inkColor, escape(c.title), c.body.String())
}

func escape(text string) string { return html.EscapeString(Printable(text)) }

// Attributes for text and lines.
const (
	centred = `text-anchor="middle"`
	toRight = `text-anchor="end"`
	dashed  = `stroke-dasharray="6 4" stroke-width="1.5"`
)

// text writes a line whose middle is at height y.
func (c *canvas) text(x, y float64, attributes, text string) {
	fmt.Fprintf(&c.body, `<text x="%.1f" y="%.1f" %s>%s</text>`+"\n", x, y+0.35*fontSize, attributes, escape(text))
}

func (c *canvas) line(x1, y1, x2, y2 float64, color, attributes string) {
	fmt.Fprintf(&c.body, `<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" %s/>`+"\n", x1, y1, x2, y2, color, attributes)
}

// box draws a rectangle, with a tip that shows under the pointer.
func (c *canvas) box(x, y, w, h float64, color, tip string) {
	fmt.Fprintf(&c.body, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s</title></rect>`+"\n",
		x, y, w, h, color, escape(tip))
}

// markers tell lines apart where there is no colour. Each starts from its centre.
var markers = []string{
	"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3.2-3.2h6.4v6.4h-6.4z",
	"m0-4.5l4.2 7.5h-8.4z", "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z", "m0 4.5l4.2-7.5h-8.4z",
}

func (c *canvas) marker(x, y float64, number int, color, tip string) {
	fmt.Fprintf(&c.body, `<path d="M%.1f %.1f%s" fill="%s"><title>%s</title></path>`+"\n",
		x, y, markers[number%len(markers)], color, escape(tip))
}

// key is an entry of a legend. draw makes its sample, keyWidth wide, from (x, y) on.
type key struct {
	label string
	draw  func(x, y float64)
}

const keyWidth = 22.0

func (c *canvas) levelKey(level Level, unit, color string) key {
	return key{level.Label + ": " + Format(level.Value, unit), func(x, y float64) { c.line(x, y, x+keyWidth, y, color, dashed) }}
}

// legend lays keys out in as many lines as they need.
func (c *canvas) legend(keys []key) {
	if len(keys) == 0 {
		return
	}
	x := margin
	c.y += 6
	for _, k := range keys {
		label := shorten(k.label, width-2*margin-keyWidth-6)
		needed := keyWidth + 6 + textWidth(label)
		if x > margin && x+needed > width-margin {
			x, c.y = margin, c.y+lineHeight
		}
		k.draw(x, c.y+lineHeight/2)
		c.text(x+keyWidth+6, c.y+lineHeight/2, "", label)
		x += needed + 10
	}
	c.y += lineHeight
}

// bottomAxis draws the grid from top down to the free space, and the axis there.
func (c *canvas) bottomAxis(s scale, top float64) {
	taken := 0.0 // labels may not overlap
	for _, t := range s.ticks {
		x, half := s.place(t.value), textWidth(t.label)/2
		c.line(x, top, x, c.y+4, gridColor, "")
		if x = min(x, width-half); x-half >= taken {
			c.text(x, c.y+14, centred, t.label)
			taken = x + half + 4
		}
	}
	c.line(s.from, c.y, s.to, c.y, mutedColor, "")
	title := shorten(s.title, width-2*margin)
	c.text(min((s.from+s.to)/2, width-textWidth(title)/2), c.y+35, centred, title)
	c.y += 44
}

func textWidth(text string) float64 { return float64(utf8.RuneCountInString(text)) * charWidth }

// shorten cuts text to fit a width.
func shorten(text string, room float64) string {
	letters, limit := []rune(text), int(room/charWidth+0.01)
	if len(letters) <= limit {
		return text
	}
	return string(letters[:max(limit-1, 0)]) + "…"
}

// wrap breaks text into lines that fit a width.
func wrap(text string, room float64) []string {
	lines := phrase.Wrap(text, int(room/charWidth))
	for i, line := range lines {
		lines[i] = shorten(line, room)
	}
	return lines
}
