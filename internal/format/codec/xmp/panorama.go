package xmp

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// spacePanorama is Google's GPano, which places a picture on a sphere.
const spacePanorama = "http://ns.google.com/photos/1.0/panorama/"

// panoramaLengths has, across and down, the properties that count pixels: the
// picture's side, the whole sphere's, and then others.
var panoramaLengths = [2][]string{
	{"CroppedAreaImageWidthPixels", "FullPanoWidthPixels", "CroppedAreaLeftPixels", "LargestValidInteriorRectLeft", "LargestValidInteriorRectWidth"},
	{"CroppedAreaImageHeightPixels", "FullPanoHeightPixels", "CroppedAreaTopPixels", "LargestValidInteriorRectTop", "LargestValidInteriorRectHeight"},
}

// Alter returns a packet whose panorama is true after a change. A broken one stays, for writing to warn of.
func Alter(data []byte, c describe.Change, warn func(string)) []byte {
	p, err := Parse(data)
	if err != nil || !slices.ContainsFunc(p.properties, isPanorama) {
		return data
	}
	if c.StepX[1] != 0 || c.StepY[0] != 0 || !(c.StepX[0] > 0 && c.StepY[1] > 0) {
		p.dropPanorama("the picture was turned, flipped or warped", warn)
	} else if why := p.cropPanorama(c); why != "" {
		p.dropPanorama(why, warn)
	}
	p.scalePanorama([2]float64{1 / c.StepX[0], 1 / c.StepY[1]})
	return p.Bytes()
}

// cropPanorama narrows the panorama to the part that a change keeps. Where it cannot, it returns the reason.
func (p *Packet) cropPanorama(c describe.Change) string {
	olds, spans := [2]int{c.From.Width, c.From.Height}, [2]float64{c.StepX[0] * float64(c.To.Width), c.StepY[1] * float64(c.To.Height)}
	for axis, names := range panoramaLengths {
		start, span, old := c.Origin[axis], spans[axis], float64(olds[axis])
		switch {
		case math.Abs(start) < 0.5 && math.Abs(span-old) < 0.5: // a change without shapes has sides of 0, which pass
			continue
		case start <= -0.5 || start+span >= old+0.5:
			return "the picture has gained a margin"
		case p.find(spacePanorama, names[0]) == nil || p.find(spacePanorama, names[2]) == nil:
			return "they do not place the picture on the sphere, and so cannot follow a crop"
		}
		unit := p.length(names[0]) / old
		p.find(spacePanorama, names[0]).Text = strconv.Itoa(int(math.Round(span * unit)))
		p.find(spacePanorama, names[2]).Text = strconv.Itoa(int(math.Round(p.length(names[2]) + start*unit)))
		p.properties = slices.DeleteFunc(p.properties, func(n node) bool {
			return isPanorama(n) && strings.HasPrefix(n.XMLName.Local, "LargestValidInteriorRect")
		})
	}
	return ""
}

// Fit makes the panorama that of a picture of this size, which has to be the old one resized in proportion.
func (p *Packet) Fit(width, height int, warn func(string)) {
	oldWidth, oldHeight := p.length(panoramaLengths[0][0]), p.length(panoramaLengths[1][0])
	if oldWidth <= 0 || oldHeight <= 0 {
		return
	}
	// Either side may have been rounded by up to a pixel.
	if math.Abs(float64(width)*oldHeight-float64(height)*oldWidth) > max(oldWidth, oldHeight) {
		p.dropPanorama("the picture has other proportions", warn)
	}
	p.scalePanorama([2]float64{float64(width) / oldWidth, float64(height) / oldHeight})
}

func (p *Packet) scalePanorama(factors [2]float64) {
	for axis, names := range panoramaLengths {
		for _, name := range names {
			if property := p.find(spacePanorama, name); property != nil && factors[axis] != 1 {
				property.Text = strconv.Itoa(int(math.Round(p.length(name) * factors[axis])))
			}
		}
		// Rounding must not push the picture past the sphere's edge.
		if room := p.length(names[1]) - p.length(names[0]); factors[axis] != 1 && room >= 0 && p.length(names[2]) == room+1 {
			p.find(spacePanorama, names[2]).Text = strconv.Itoa(int(room))
		}
	}
}

// length returns a number of pixels, or 0.
func (p *Packet) length(name string) float64 {
	if property := p.find(spacePanorama, name); property != nil {
		if v, err := strconv.ParseFloat(strings.TrimSpace(property.Text), 64); err == nil && math.Abs(v) < math.MaxInt32 {
			return math.Round(v)
		}
	}
	return 0
}

func (p *Packet) dropPanorama(reason string, warn func(string)) {
	warn("the panorama's tags are dropped: " + reason)
	p.properties = slices.DeleteFunc(p.properties, isPanorama)
}

func isPanorama(property node) bool { return property.XMLName.Space == spacePanorama }
