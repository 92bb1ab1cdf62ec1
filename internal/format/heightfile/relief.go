package heightfile

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// MaxReliefSide is the longest side of a picture. A larger map is thinned to fit.
const MaxReliefSide = 2049

// SeaLevel is where the water ends, as a fraction of the way from Low to High.
const SeaLevel = 0.36

// ReliefStyle holds all that a picture depends on besides the heights, so that tiles
// drawn in one style match.
type ReliefStyle struct {
	Low, High float64 // the heights of the deepest blue, and of snow
	Span      float64 // the width of the largest features, in points
	Hurst     float64 // height differences grow as distance to this power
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
	{SeaLevel + 0.001, colour{222, 210, 160}}, {SeaLevel + 0.02, colour{126, 166, 92}}, {0.52, colour{78, 130, 72}},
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

// light returns the brightness of a slope that rises by dx to the right and dy
// downwards, with the sun at the top left. Level ground has 1.
func light(dx, dy float64) float64 {
	const ambient, cotangent = 0.3, 1.2 // the sun is 40° high
	direct := (1 + (dx+dy)*cotangent/math.Sqrt2) / math.Sqrt(1+dx*dx+dy*dy)
	return ambient + (1-ambient)*max(direct, 0)
}

// DrawRelief returns an 8-bit RGB picture of a map with width points in a row.
func DrawRelief(ctx context.Context, heights []float32, width int, style ReliefStyle) (*imageops.Image, error) {
	height := len(heights) / width
	stride := (max(width, height, 2)-2)/(MaxReliefSide-1) + 1
	img, err := imageops.NewImage(imageops.Shape{Width: (width-1)/stride + 1, Height: (height-1)/stride + 1, Channels: 3, Depth: imageops.Uint8})
	if err != nil {
		return nil, err
	}
	level := func(x, y int) float64 {
		if style.High <= style.Low {
			return 0.5
		}
		return (float64(heights[y*stride*width+x*stride]) - style.Low) / (style.High - style.Low)
	}
	// This gives about the same contrast at every size and roughness.
	steepness := 0.9 * math.Pow(max(style.Span/float64(stride), 1), style.Hurst)
	return img, parallel.For(ctx, img.Height, 16, func(from, to int) {
		for y := from; y < to; y++ {
			up, down := max(y-1, 0), min(y+1, img.Height-1)
			for x := range img.Width {
				left, right := max(x-1, 0), min(x+1, img.Width-1)
				dx := (level(right, y) - level(left, y)) / float64(max(right-left, 1))
				dy := (level(x, down) - level(x, up)) / float64(max(down-up, 1))
				here := level(x, y)
				gain := steepness * min(max(here, SeaLevel), 1) // lowlands look gentler
				brightness := light(gain*dx, gain*dy)
				if here < SeaLevel {
					brightness = 1 + (brightness-1)*0.15 // the sea bed only shows through
				}
				for c, value := range tint(here) {
					img.Pix[(y*img.Width+x)*3+c] = uint8(min(value*brightness, 255) + 0.5)
				}
			}
		}
	})
}
