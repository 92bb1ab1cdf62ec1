// Package local has the parameters and the Go forms of the filters that adapt to each pixel's
// surroundings: the bilateral filter, Canny's edges and CLAHE. Their kernels are in package pass.
package local

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Bilateral is a mean over a disc, in which a pixel counts less the further it is from the
// centre, in place and in colour. Its weight is 2^(ByPlace × distance² + ByColour × difference²).
type Bilateral struct {
	Radius            int
	ByPlace, ByColour float32
	// Finite says that no sample is NaN or infinite, so that a kernel need not look for them.
	Finite bool
}

// These are as in bilateral.cl.
const (
	leastExponent = -100   // a pixel with less takes no part
	faintestOwn   = 0x1p-8 // the least weight of the centre, whatever its alpha
)

// Filter returns the filtered colours, interleaved. Neighbours also count by alpha, unless that is nil.
func (b Bilateral) Filter(env graph.Env, colours []graph.Field, alpha *graph.Field) (graph.Field, error) {
	width, n := colours[0].Width, len(colours)
	out := env.NewField(width*n, colours[0].Height)
	return out, env.Rows(width*b.Radius*b.Radius, out.Height, func(from, to int) {
		near, nearAlpha := make([][]float32, n), make([]float32, width+2*b.Radius)
		for c := range near {
			near[c] = make([]float32, len(nearAlpha))
		}
		weights, totals, sums := make([]float32, width), make([]float32, width), make([]float32, n*width)
		for y := from; y < to; y++ {
			clear(sums)
			for x := range totals {
				if totals[x] = 1; alpha != nil {
					totals[x] = max(alpha.Row(y)[x], faintestOwn)
				}
			}
			for dy := -b.Radius; dy <= b.Radius; dy++ {
				for c, plane := range colours {
					extendRow(near[c], env, plane, y+dy)
				}
				if alpha != nil {
					extendRow(nearAlpha, env, *alpha, y+dy)
				}
				for dx := -b.Radius; dx <= b.Radius; dx++ {
					distance := dx*dx + dy*dy
					if distance == 0 || distance > b.Radius*b.Radius {
						continue
					}
					clear(weights)
					for c, plane := range colours {
						addDifferences(weights, near[c][b.Radius+dx:], plane.Row(y))
					}
					b.weigh(weights, b.ByPlace*float32(distance))
					for x := range weights {
						if alpha != nil {
							weights[x] *= nearAlpha[x+b.Radius+dx]
						}
						totals[x] += weights[x]
					}
					for c, plane := range colours {
						addWeighted(sums[c*width:], weights, near[c][b.Radius+dx:], plane.Row(y))
					}
				}
			}
			for c, plane := range colours {
				for x, own := range plane.Row(y) {
					out.Row(y)[x*n+c] = own + sums[c*width+x]/totals[x]
				}
			}
		}
	})
}

func addDifferences(sums, theirs, own []float32) {
	for x, v := range own {
		sums[x] += abs(theirs[x] - v)
	}
}

// weigh replaces differences in colour by weights.
func (b Bilateral) weigh(values []float32, place float32) {
	for x, difference := range values {
		if t := b.ByColour*difference*difference + place; t > leastExponent {
			values[x] = exp2(t)
		} else {
			values[x] = 0
		}
	}
}

func addWeighted(sums, weights, theirs, own []float32) {
	for x, w := range weights {
		if w != 0 { // and so the difference is finite
			sums[x] += w * (theirs[x] - own[x])
		}
	}
}

// exp2 is 2^t for t from −126 to 0, by the series in bilateral.cl. [math.Exp2] takes ten times as long.
func exp2(t float32) float32 {
	n := int32(t - 0.5)
	f := t - float32(n)
	series := 1 + f*(0.693147181+f*(0.240226507+f*(0.0555041087+f*(0.00961812911+f*0.00133335581))))
	return series * math.Float32frombits(uint32(n+127)<<23)
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

// extendRow fills dst with row y of f, and as much of the border at both ends as there is room for.
func extendRow(dst []float32, env graph.Env, f graph.Field, y int) {
	margin := (len(dst) - f.Width) / 2
	for k := range margin {
		dst[k], dst[margin+f.Width+k] = env.At(f, k-margin, y), env.At(f, f.Width+k, y)
	}
	if y = env.Border.Index(y, f.Height); y >= 0 {
		copy(dst[margin:], f.Row(y))
	} else {
		clear(dst)
	}
}
