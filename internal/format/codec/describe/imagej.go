package describe

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// imageJ is ImageJ's description: lines of key=value. The size of a pixel is
// not among them: it is the TIFF resolution, in the unit that they name.
type imageJ struct{ lines []string }

var imageJAxes = map[byte]string{'C': "channels", 'Z': "slices", 'T': "frames"}

func isImageJ(text string) bool {
	return strings.HasPrefix(text, "ImageJ=") || strings.HasPrefix(text, "SCIFIO=")
}

func parseImageJ(text string) *imageJ {
	return &imageJ{strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
}

func (d *imageJ) String() string { return strings.Join(d.lines, "\n") + "\n" }

func (d *imageJ) find(key string) int {
	return slices.IndexFunc(d.lines, func(line string) bool { return strings.HasPrefix(line, key+"=") })
}

func (d *imageJ) get(key string) string {
	if i := d.find(key); i >= 0 {
		return d.lines[i][len(key)+1:]
	}
	return ""
}

func (d *imageJ) set(key, value string) {
	if i := d.find(key); i >= 0 {
		d.lines[i] = key + "=" + value
	} else {
		d.lines = append(d.lines, key+"="+value)
	}
}

func (d *imageJ) remove(keys ...string) {
	d.lines = slices.DeleteFunc(d.lines, func(line string) bool {
		key, _, _ := strings.Cut(line, "=")
		return slices.Contains(keys, key)
	})
}

func (d *imageJ) number(key string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(d.get(key)), 64)
	return v, err == nil
}

// follow changes a key's number, if it has one.
func (d *imageJ) follow(key string, change func(float64) float64) {
	if v, ok := d.number(key); ok && change(v) != v {
		d.set(key, strconv.FormatFloat(change(v), 'g', 15, 64))
	}
}

// axes returns the three axes, for a file of so many pages.
func (d *imageJ) axes(pages int) []Axis {
	order := strings.ToUpper(strings.TrimSpace(d.get("order"))) // the fastest first
	if !isOrder(order) {
		order = "CZT"
	}
	axes := make([]Axis, len(order))
	for i := range order {
		axes[len(order)-1-i] = Axis{order[i], max(count(d.get(imageJAxes[order[i]]), 1), 1)}
	}
	// Some writers count the colours of an RGB page as channels.
	if c := index(axes, 'C'); c >= 0 && product(axes) == pages*axes[c].Size {
		axes[c].Size = 1
	}
	return axes
}

func isOrder(order string) bool {
	return string(slices.Sorted(slices.Values([]byte(order)))) == "CTZ"
}

func (d *imageJ) setAxes(axes []Axis) {
	set := func(key string, n int) {
		if n > 1 {
			d.set(key, strconv.Itoa(n))
		} else if count(d.get(key), 0) != 1 {
			d.remove(key)
		}
	}
	set("images", product(axes))
	for _, axis := range axes {
		set(imageJAxes[axis.Name], axis.Size)
	}
}

func (d *imageJ) series(pages int) ([]Series, error) {
	if axes := d.axes(pages); product(axes) == pages {
		return []Series{inOrder(axes)}, nil
	}
	return nil, nil
}

func (d *imageJ) project(pages int) error {
	axes := d.axes(pages)
	if product(axes) != pages {
		axes, _ = recounted(axes, 1)
	}
	d.setAxes(projected(axes))
	return nil
}

func (d *imageJ) fit(shapes []imageops.Shape) error {
	pages := len(shapes)
	if run(shapes) < pages {
		return errors.New("ImageJ's stacks have pages of one shape, and these differ")
	}
	axes := d.axes(pages)
	switch n := product(axes); {
	case n == 1 && pages > 1: // a plain stack need not name its axis
		d.setAxes(axes)
		d.set("images", strconv.Itoa(pages))
		return nil
	case n != pages:
		var ok bool
		if axes, ok = recounted(axes, pages); !ok {
			return fmt.Errorf("it is of a hyperstack of %d pages, and the file has %d", n, pages)
		}
	}
	if d.setAxes(axes); pages == 1 {
		d.remove("hyperstack", "mode", "loop")
	}
	return nil
}

func (d *imageJ) alter(_ int, changeOf func(int) Change, warn func(string)) {
	change := changeOf(0)
	if change.upright() {
		d.follow("xorigin", func(x float64) float64 { return (x - change.Origin[0]) / change.StepX[0] }) // in pixels
		d.follow("yorigin", func(y float64) float64 { return (y - change.Origin[1]) / change.StepY[1] })
	} else {
		d.remove("xorigin", "yorigin")
	}
	if x, y := d.get("unit"), d.get("yunit"); change.exchanged() && y != "" {
		d.setUnits(y, x)
	}
	d.follow("min", change.Displayed)
	d.follow("max", change.Displayed)
	if change.Levels == Remapped {
		d.remove("min", "max") // ImageJ then finds a range to display
	}
	d.alterFunction(change, warn)
}

// setUnits leaves z's unit as it is, though that follows x's by default.
func (d *imageJ) setUnits(x, y string) {
	if d.find("zunit") < 0 {
		d.set("zunit", d.get("unit"))
	}
	d.set("unit", x)
	d.set("yunit", y)
}

// WithoutUnit corrects text for a file that has lost its resolution, in which
// ImageJ would take a pixel for one unit.
func WithoutUnit(text string) string {
	if !NamesUnit(text) {
		return text
	}
	d := parseImageJ(text)
	d.setUnits("pixel", "pixel")
	return d.String()
}

// NamesUnit reports whether text gives the unit of the resolution.
func NamesUnit(text string) bool { return isImageJ(text) && parseImageJ(text).find("unit") >= 0 }

// ChannelOf returns the channel of one of a file's pages, or -1 unless text is ImageJ's and true.
func ChannelOf(text string, pages, page int) int {
	if axes := parseImageJ(text).axes(pages); isImageJ(text) && product(axes) == pages {
		return Series{Axes: axes}.Channel(page)
	}
	return -1
}
