package local

import (
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Canny finds the ridges of Sobel's gradient, as OpenCV does with L2gradient. They are
// weak above Low and strong above High, and an edge is a connected ridge with a strong pixel.
type Canny struct {
	// Top is the highest level, if the samples are stored as levels, and otherwise 1.
	// Slopes are then whole numbers, so that equal ones are equal to the bit.
	Top float32
	// Low and High are squares of magnitudes, in levels.
	Low, High float32
}

// tan22 is the tangent of 22.5°, as OpenCV and ridges.cl round it.
const tan22 = 13573.0 / (1 << 15)

// Weak is the mark of a weak ridge. That of a strong one is 1.
const Weak = 128.0 / 255

// slopes is a row of gradients. Its magnitudes are squared, and have a 0 at each end.
type slopes struct{ x, y, magnitude []float32 }

// Ridges returns the marks.
func (c Canny) Ridges(env graph.Env, src graph.Field) (graph.Field, error) {
	out := env.Like(src)
	const blocks = 8 // of the usual size, since each begins with four rows that are not its own
	return out, env.Rows(max(src.Width/blocks, 1), src.Height, func(from, to int) {
		var samples [3][]float32
		var rows [3]slopes
		for i := range rows {
			row := func() []float32 { return make([]float32, src.Width+2) }
			samples[i], rows[i] = row(), slopes{row(), row(), row()}
		}
		for y := from - 4; y < to; y++ {
			samples, rows = [3][]float32{samples[1], samples[2], samples[0]}, [3]slopes{rows[1], rows[2], rows[0]}
			c.load(samples[2], env, src, y+2)
			if clear(rows[2].magnitude); y+1 >= 0 && y+1 < src.Height {
				rows[2].find(samples[0], samples[1], samples[2])
			}
			if y >= from {
				c.mark(out.Row(y), rows[0].magnitude, rows[1], rows[2].magnitude)
			}
		}
	})
}

func (c Canny) load(dst []float32, env graph.Env, src graph.Field, y int) {
	if extendRow(dst, env, src, y); c.Top > 1 {
		for x, v := range dst {
			dst[x] = float32(int32(v*c.Top + 0.5))
		}
	}
}

func (s slopes) find(above, here, below []float32) {
	for x := 1; x < len(here)-1; x++ {
		gx := (above[x+1] + below[x+1] + 2*here[x+1]) - (above[x-1] + below[x-1] + 2*here[x-1])
		gy := (below[x-1] - above[x-1]) + (below[x+1] - above[x+1]) + 2*(below[x]-above[x])
		s.x[x], s.y[x], s.magnitude[x] = gx, gy, fma(gx, gx, float32(gy*gy))
	}
}

func (c Canny) mark(dst, above []float32, here slopes, below []float32) {
	clear(dst)
	for x := 1; x <= len(dst); x++ {
		m, gx, gy := here.magnitude[x], here.x[x], here.y[x]
		var isRidge bool
		switch {
		case !(m > c.Low):
		case abs(gy) < abs(gx)*tan22:
			isRidge = m > here.magnitude[x-1] && m >= here.magnitude[x+1]
		case abs(gy) > abs(gx)*(tan22+2):
			isRidge = m > above[x] && m >= below[x]
		case gx < 0 != (gy < 0):
			isRidge = m > above[x+1] && m > below[x-1]
		default:
			isRidge = m > above[x-1] && m > below[x+1]
		}
		if isRidge && m > c.High {
			dst[x-1] = 1
		} else if isRidge {
			dst[x-1] = Weak
		}
	}
}

// Scratch returns the bytes for each pixel that the Go form takes besides its result.
func (Canny) Scratch() int { return 4 }
