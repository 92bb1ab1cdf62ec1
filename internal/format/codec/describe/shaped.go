package describe

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// shaped is tifffile's description: a JSON object that gives the shape of the
// array that begins at its page, and perhaps the names of the axes.
type shaped struct {
	text  string
	sizes []int
	names string // one letter for each size, or none
}

// IsShaped reports whether text is tifffile's description of an array.
func IsShaped(text string) bool { return parseShaped(text) != nil }

// parseShaped returns nil unless text has a shape.
func parseShaped(text string) dialect {
	if list, ok := strings.CutPrefix(text, "shape=("); ok { // the form before JSON
		text = `{"shape": [` + strings.TrimRight(list, ",)") + "]}"
	}
	d := &shaped{text: text}
	start, end := d.find("shape")
	if json.Unmarshal([]byte(text[start:end]), &d.sizes) != nil || !json.Valid([]byte(text)) ||
		len(d.sizes) == 0 || slices.Min(d.sizes) < 1 || slices.Max(d.sizes) > maxCount {
		return nil
	}
	start, end = d.find("axes")
	if json.Unmarshal([]byte(text[start:end]), &d.names) != nil || len(d.names) != len(d.sizes) ||
		strings.ContainsFunc(d.names, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		d.names = ""
	}
	return d
}

func (d *shaped) String() string { return d.text }

// find returns the place of a key's value, which is empty if there is none.
func (d *shaped) find(key string) (start, end int) {
	decoder := json.NewDecoder(strings.NewReader(d.text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return 0, 0
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		if name == key {
			end = int(decoder.InputOffset())
			return end - len(value), end
		}
	}
	return 0, 0
}

// replace changes the value of a key, if it is there.
func (d *shaped) replace(key, value string) {
	if start, end := d.find(key); end > 0 {
		d.text = d.text[:start] + value + d.text[end:]
	}
}

func (d *shaped) axes() []Axis {
	axes := make([]Axis, len(d.sizes))
	for i, size := range d.sizes {
		if axes[i] = (Axis{'Q', size}); d.names != "" { // Q is tifffile's unknown axis
			axes[i].Name = d.names[i]
		}
	}
	return axes
}

// around returns the axes along which pages lie, if the others are those of this shape.
func (d *shaped) around(shape imageops.Shape) (outer []Axis, ok bool) {
	h, w, samples := shape.Height, shape.Width, shape.Channels
	for _, page := range [][]int{{h, w, samples}, {h, w}, {samples, h, w}} {
		cut := len(d.sizes) - len(page)
		planar := cut > 0 && len(page) == 2 && samples > 1 && d.sizes[cut-1] == samples
		if cut >= 0 && slices.Equal(d.sizes[cut:], page) && !planar {
			return d.axes()[:cut], true
		}
	}
	return nil, false
}

// across returns the axes along which so many pages lie, if that leaves each its
// rows and columns, and perhaps its samples.
func (d *shaped) across(pages int) (outer []Axis, ok bool) {
	axes := d.axes()
	for _, cut := range []int{len(axes) - 2, len(axes) - 3} {
		if cut >= 0 && product(axes[:cut]) == pages {
			return axes[:cut], true
		}
	}
	return nil, false
}

func (d *shaped) setAxes(axes []Axis) {
	var sizes []string
	d.sizes, d.names = nil, ""
	for _, axis := range axes {
		sizes = append(sizes, strconv.Itoa(axis.Size))
		d.sizes, d.names = append(d.sizes, axis.Size), d.names+string(axis.Name)
	}
	d.replace("shape", "["+strings.Join(sizes, ", ")+"]")
	d.replace("axes", strconv.Quote(d.names))
	d.replace("truncated", "false") // each page now has its directory
}

// withPage returns the axes of an array of pages that have this shape.
func withPage(outer []Axis, shape imageops.Shape) []Axis {
	axes := slices.Concat(outer, []Axis{{'Y', shape.Height}, {'X', shape.Width}})
	if shape.Channels > 1 {
		axes = append(axes, Axis{'S', shape.Channels})
	}
	return axes
}

func (d *shaped) series(pages int) ([]Series, error) {
	if outer, ok := d.across(pages); ok {
		return []Series{inOrder(outer)}, nil
	}
	return nil, nil
}

// alter changes the page's axes while the old shape can still tell which they are.
func (d *shaped) alter(_ int, changeOf func(int) Change, _ func(string)) {
	change := changeOf(0)
	if outer, ok := d.around(change.From); ok {
		d.setAxes(withPage(outer, change.To))
	}
}

func (d *shaped) project(pages int) error {
	if outer, _ := d.across(pages); along(outer) >= 0 {
		d.setAxes(slices.Delete(d.axes(), along(outer), along(outer)+1))
	}
	return nil // otherwise one page is left, which fit describes
}

func (d *shaped) fit(shapes []imageops.Shape) error {
	// An array may have fewer pages than there are, since others can follow it.
	outer, ok := d.around(shapes[0])
	if n := product(outer); !ok || n > len(shapes) || run(shapes[:n]) < n {
		pages := run(shapes)
		if outer, ok = d.across(pages); !ok && pages > 1 {
			outer = []Axis{{'Q', pages}}
		}
	}
	d.setAxes(withPage(outer, shapes[0]))
	return nil
}
