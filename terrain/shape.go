package terrain

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// A shape is land that is a sum of octaves of gradient noise, which unlike subdivision
// can be read between the points and has no creases. shape.cl has the same arithmetic,
// and explains it.
type shape struct {
	key              uint32
	wrap, ridged     bool
	warp             float32 // in 2⁻²⁴ of the feature size
	amplitude, decay float32
	island           [2]float32 // 2 ÷ the map's sides, or 0
}

// newShape returns nil if the land is made by subdivision.
func newShape(c config, w window) *shape {
	if !c.shaped() {
		return nil
	}
	s := &shape{
		key: uint32(spread(c.seed)), wrap: c.wrap, ridged: c.ridged, warp: float32(int32(c.warp * (1 << 22))),
		amplitude: float32(c.amplitude), decay: float32(0.4 + float64(0.35*c.roughness)),
	}
	if c.island {
		s.island = [2]float32{2 / float32(max(w.width-1, 1)), 2 / float32(max(w.height-1, 1))}
	}
	return s
}

// scramble hashes a position, as draw does.
func scramble(x, y, key uint32) uint32 {
	h := x*0xc13fa9a9 + y*0x91e10da5 + key
	h = (h^h>>16)*0x7feb352d + y
	h = (h ^ h>>15) * 0x846ca68b
	return h ^ h>>16
}

func lerp(a, b, t float32) float32 { return a + float32((b-a)*t) }

func fade(t float32) float32 { return float32(float32(t*t) * (3 - (t + t))) }

// noise returns gradient noise with 2^octave squares to the feature size, within ± 1.
func (s *shape) noise(u, v uint64, octave int, salt uint32) float32 {
	key, mask := s.key+salt*0x9e3779b9, ^uint32(0)
	if s.wrap {
		mask = 1<<octave - 1
	}
	u, v = u<<octave+uint64(key*0x2c1b3c6d), v<<octave+uint64(key*0x297a2d39)
	x, y := uint32(u>>32), uint32(v>>32)
	fx, fy := float32(float32(uint32(u)>>12)*0x1p-20), float32(float32(uint32(v)>>12)*0x1p-20)
	ramp := func(x, y uint32, dx, dy float32) float32 {
		h := scramble(x&mask, y&mask, key)
		return float32(float32(int16(h))*dx) + float32(float32(int32(h)>>16)*dy)
	}
	across := fade(fx)
	top := lerp(ramp(x, y, fx, fy), ramp(x+1, y, fx-1, fy), across)
	bottom := lerp(ramp(x, y+1, fx, fy-1), ramp(x+1, y+1, fx-1, fy-1), across)
	return float32(lerp(top, bottom, fade(fy)) * 0x1p-15)
}

// height returns the land at a point of the lattice of that level, from the octaves below end.
func (s *shape) height(level, end int, x, y int64) float32 {
	u, v := uint64(x)<<(32-level), uint64(y)<<(32-level)
	bend := func(salt uint32) uint64 {
		by := s.noise(u, v, 2, salt) + float32(s.noise(u, v, 3, salt+1)*0.375)
		return uint64(int64(by*s.warp) << 8)
	}
	if s.warp != 0 {
		u, v = u+bend(64), v+bend(66)
	}
	sum := s.noise(u, v, 1, 1)
	if s.island[0] != 0 {
		dx, dy := float32(float32(x)*s.island[0])-1, float32(float32(y)*s.island[1])-1
		inland := max(1-(float32(dx*dx)+float32(dy*dy)), 0)
		shelf := float32(inland * min(float32(inland*4), 1)) // which meets the sea's floor without a crease
		bays := s.noise(u, v, 2, 68) + float32(s.noise(u, v, 3, 69)*0.5)
		sum = float32(shelf*min(max((0.875+sum)+bays, 0.25), 1.5)) - 0.5
	}
	step := float32(0.75)
	for octave := 2; octave < end; octave++ {
		n := s.noise(u, v, octave, uint32(octave))
		// Each octave bends the next, so that no lattice shows.
		u, v = u+uint64(int64(n*0x1p30)>>octave), v-uint64(int64(n*0x1p30)>>octave)
		if s.ridged {
			crest := 1 - max(n, -n)
			n = float32(float32(crest*crest)*1.25) - 0.75
		}
		sum += float32(float32(n*step) * min(max(sum+0.5, 0.25), 1))
		step = float32(step * s.decay)
	}
	return float32(((sum + 4) - 4) * s.amplitude)
}

func (s *shape) fill(ctx context.Context, g grid) error {
	return parallel.For(ctx, g.height, 8, func(from, to int) {
		for y := from; y < to; y++ {
			for x := range g.width {
				g.heights[y*g.width+x] = s.height(g.level, g.level, g.left+int64(x), g.top+int64(y))
			}
		}
	})
}

// bound returns a limit on the heights' magnitude.
func (s *shape) bound() float32 { return float32((1 + 0.75/(1-s.decay)) * s.amplitude) }
