package describe

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// aperio is what may travel of a slide's description: the library that wrote it,
// the picture's size, and its scale. The rest names the file, the scanner and the
// operator, and can name the patient.
type aperio struct {
	library       string
	size          string
	magnification string
	microns       string // in a pixel
}

var (
	aperioLibrary = regexp.MustCompile(`^Aperio [A-Za-z0-9 ]*(Library|GT450)[ A-Z]* ?v?[0-9.]*`)
	aperioKey     = regexp.MustCompile(`\|\s*(AppMag|MPP)\s*=\s*([0-9][0-9.,eE+-]*)`)
)

// IsAperio reports whether text is the description of an Aperio slide.
func IsAperio(text string) bool { return strings.HasPrefix(text, "Aperio ") }

func parseAperio(text string) *aperio {
	d := &aperio{library: "Aperio Image Library"}
	if name := aperioLibrary.FindString(text); name != "" {
		d.library = strings.TrimSpace(name)
	}
	for _, match := range aperioKey.FindAllStringSubmatch(text, -1) {
		if value := strings.Replace(match[2], ",", ".", 1); match[1] == "MPP" { // some scanners write a decimal comma
			d.microns = value
		} else {
			d.magnification = value
		}
	}
	if _, rest, ok := strings.Cut(text, "\n"); ok {
		d.size = aperioSize.FindString(rest)
	}
	return d
}

var aperioSize = regexp.MustCompile(`^\d+x\d+`)

// Slide returns what may travel of an Aperio slide's description, and the microns
// in a pixel, which are 0 if it does not say.
func Slide(text string, shape imageops.Shape) (kept string, microns float64) {
	d := parseAperio(text)
	_ = d.fit([]imageops.Shape{shape}) // any shape will do
	microns, _ = strconv.ParseFloat(d.microns, 64)
	return d.String(), microns
}

func (d *aperio) String() string {
	text := d.library + "\n" + d.size
	if d.magnification != "" {
		text += "|AppMag = " + d.magnification
	}
	if d.microns != "" {
		text += "|MPP = " + d.microns
	}
	return text
}

func (*aperio) series(int) ([]Series, error) { return nil, nil }
func (*aperio) project(int) error            { return nil }

func (d *aperio) fit(shapes []imageops.Shape) error {
	d.size = fmt.Sprintf("%dx%d", shapes[0].Width, shapes[0].Height)
	return nil
}

func (d *aperio) alter(_ int, changeOf func(int) Change, warn func(string)) {
	change := changeOf(0)
	x, y := change.Resolution(1, 1)
	// A resize in proportion rounds one side to whole pixels.
	slack := 0.01
	if side := min(change.To.Width, change.To.Height); side > 0 {
		slack = max(slack, 0.5/float64(side))
	}
	if x > 0 && math.Abs(x-y) <= slack*max(x, y) {
		d.microns, d.magnification = scaled(d.microns, 1/x), scaled(d.magnification, x)
	} else if d.microns+d.magnification != "" {
		d.microns, d.magnification = "", ""
		warn("the slide's microns a pixel and magnification are dropped from its description: the pixels are no longer square")
	}
}
