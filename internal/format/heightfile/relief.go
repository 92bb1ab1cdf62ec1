package heightfile

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// MaxReliefSide is the longest side of a picture. A larger map is thinned to fit.
const MaxReliefSide = 2049

// SeaLevel is where the water ends in the palette, which runs from 0 to 1.
const SeaLevel = 0.36

// ReliefStyle holds all that a picture depends on besides the heights, so that tiles
// drawn in one style match.
type ReliefStyle struct {
	Low, High float64  // the heights of the deepest blue, and of snow
	Sea       *float64 // the height of the coast, if it is not at SeaLevel. With −Inf, Low is the lowest land
	Shadows   bool     // which would not match across an edge
	Span      float64  // the width of the largest features, in points
	Hurst     float64  // height differences grow as distance to this power
}

type colour [3]float64

func (c colour) mix(other colour, t float64) colour {
	for i := range c {
		c[i] += (other[i] - c[i]) * t
	}
	return c
}

var palette = []struct {
	at float64
	colour
}{
	{0, colour{14, 42, 88}}, {SeaLevel - 0.1, colour{32, 92, 148}}, {SeaLevel - 0.02, colour{68, 148, 184}}, {SeaLevel, colour{128, 196, 206}},
	{SeaLevel + 0.001, colour{222, 210, 160}}, {SeaLevel + 0.005, colour{146, 176, 104}}, {0.52, colour{78, 130, 72}},
	{0.66, colour{150, 150, 96}}, {0.78, colour{146, 122, 98}}, {0.86, colour{164, 156, 152}}, {0.91, colour{246, 248, 252}},
}

func tint(level float64) colour {
	for i, stop := range palette[1:] {
		if before := palette[i]; level < stop.at {
			return before.mix(stop.colour, max(level-before.at, 0)/(stop.at-before.at))
		}
	}
	return palette[len(palette)-1].colour
}

// cotangent is that of the sun's height, 40°. It stands at the top left.
const cotangent = 1.2

// light returns the brightness of a slope that rises by dx to the right and dy
// downwards, and gets that share of the sun. Level ground in the sun has 1.
func light(dx, dy, sun float64) float64 {
	const ambient = 0.48
	length := math.Sqrt(1 + dx*dx + dy*dy)
	return ambient*(0.5+0.5/length) + (1-ambient)*sun*max((1+(dx+dy)*cotangent/math.Sqrt2)/length, 0)
}

// place returns where a height lies in the palette.
func (r *relief) place(height float64) float64 {
	switch {
	case r.High <= r.Low:
		return 0.5
	case math.IsInf(r.sea, -1):
		const grass = SeaLevel + 0.02
		return grass + (1-grass)*max(height-r.Low, 0)/(r.High-r.Low)
	case height <= r.sea:
		return SeaLevel * (1 - (r.sea-height)/max(r.sea-r.Low, math.SmallestNonzeroFloat32))
	}
	return SeaLevel + 0.001 + (1-SeaLevel)*(height-r.sea)/max(r.High-r.sea, math.SmallestNonzeroFloat32)
}

// A relief is a map, thinned to a picture's size.
type relief struct {
	ReliefStyle
	heights, flow []float32
	pitch, stride int // the points in a row of the map, and from pixel to pixel
	width, height int
	sea           float64
	steepness     float64 // the length in pixels of one unit of height
}

// at returns NaN in a gap.
func (r *relief) at(x, y int) float64 { return float64(r.heights[(y*r.pitch+x)*r.stride]) }

// shade returns how far each pixel lies below the last ray of the sun that passes the land, in pixels.
func (r *relief) shade() []float32 {
	depths := make([]float32, r.width*r.height)
	for y := 1; y < r.height && r.Shadows; y++ {
		for x := 1; x < r.width; x++ {
			fall := (max(r.at(x-1, y-1), r.sea)-max(r.at(x, y), r.sea))*r.steepness*0.8 - math.Sqrt2/cotangent
			if depth := depths[(y-1)*r.width+x-1] + float32(fall); depth > 0 {
				depths[y*r.width+x] = depth
			}
		}
	}
	return depths
}

// river returns how much of a pixel is water, from the largest flow among its points.
func (r *relief) river(x, y int) float64 {
	var most float32
	rows := len(r.flow) / r.pitch
	for row := y * r.stride; row < min((y+1)*r.stride, rows); row++ {
		for _, area := range r.flow[row*r.pitch+x*r.stride : row*r.pitch+min((x+1)*r.stride, r.pitch)] {
			most = max(most, area)
		}
	}
	// A river shows from where it drains a 3000th of the map, and in full from eight times that.
	return min(max(math.Log2(float64(most)*3000/float64(max(len(r.flow), 1<<16)))/3, 0), 1)
}

// difference returns the rise for each pixel between two that are so far apart, or 0 at a gap.
func difference(from, to float64, apart int) float64 {
	if math.IsNaN(to - from) {
		return 0
	}
	return (to - from) / float64(max(apart, 1))
}

func (r *relief) pixel(x, y int, shade float32) (c colour, brightness float64) {
	if math.IsNaN(r.at(x, y)) {
		return colour{}, 0
	}
	left, right, up, down := max(x-1, 0), min(x+1, r.width-1), max(y-1, 0), min(y+1, r.height-1)
	here := r.place(r.at(x, y))
	gain := r.steepness * min(max(here, 0.6), 1) // lowlands look gentler
	dx, dy := gain*difference(r.at(left, y), r.at(right, y), right-left), gain*difference(r.at(x, up), r.at(x, down), down-up)
	brightness = light(dx, dy, 1-0.6*min(float64(shade)/2, 1))
	if here <= SeaLevel {
		return tint(here), 1 + (brightness-1)*0.15 // the sea bed only shows through
	}
	water := r.river(x, y)
	return tint(here).mix(colour{60, 130, 205}, water), brightness + (1-brightness)*water/2
}

// DrawRelief returns an 8-bit RGB picture of a map with width points in a row. It has
// rivers, unless flow is nil. Gaps are black.
func DrawRelief(ctx context.Context, heights, flow []float32, width int, style ReliefStyle) (*imageops.Image, error) {
	height := len(heights) / width
	r := relief{ReliefStyle: style, heights: heights, flow: flow, pitch: width, stride: (max(width, height, 2)-2)/(MaxReliefSide-1) + 1}
	r.width, r.height = (width-1)/r.stride+1, (height-1)/r.stride+1
	if r.sea = style.Low + SeaLevel*(style.High-style.Low); style.Sea != nil {
		r.sea = *style.Sea
	}
	if style.High > style.Low { // This gives about the same contrast at every size and roughness.
		r.steepness = 0.9 * math.Pow(max(style.Span/float64(r.stride), 1), style.Hurst) / (style.High - style.Low)
	}
	img, err := imageops.NewImage(imageops.Shape{Width: r.width, Height: r.height, Channels: 3, Depth: imageops.Uint8})
	if err != nil {
		return nil, err
	}
	shade := r.shade()
	return img, parallel.For(ctx, r.height, 16, func(from, to int) {
		for i := from * r.width; i < to*r.width; i++ {
			hue, brightness := r.pixel(i%r.width, i/r.width, shade[i])
			for c, value := range hue {
				img.Pix[3*i+c] = uint8(min(value*brightness, 255) + 0.5)
			}
		}
	})
}
