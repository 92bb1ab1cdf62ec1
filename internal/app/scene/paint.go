package scene

import "math"

// Colour has components that mean 0…1.
type Colour struct{ R, G, B float64 }

func rgb(hex uint32) Colour {
	return Colour{float64(hex >> 16), float64(hex >> 8 & 0xff), float64(hex & 0xff)}.scale(1.0 / 255)
}

func (c Colour) scale(by float64) Colour { return Colour{c.R * by, c.G * by, c.B * by} }

func (c Colour) mix(d Colour, t float64) Colour {
	return Colour{lerp(c.R, d.R, t), lerp(c.G, d.G, t), lerp(c.B, d.B, t)}
}

func lerp(a, b, t float64) float64 { return a + (b-a)*t }

func fraction(v float64) float64 { return v - math.Floor(v) }

// ramp rises smoothly from 0 at v = from to 1 at v = to.
func ramp(from, to, v float64) float64 {
	t := min(max((v-from)/(to-from), 0), 1)
	return t * t * (3 - 2*t)
}

// hash gives each pair of whole numbers a value in [0, 1).
func hash(i, j float64) float64 {
	h := uint32(int32(i))*0x9e3779b1 ^ uint32(int32(j))*0x85ebca77
	h = (h ^ h>>15) * 0x2c1b3c6d
	h = (h ^ h>>12) * 0x297a2d39
	return float64(h^h>>15) / (1 << 32)
}

// noise passes smoothly through the hashes at whole coordinates.
func noise(x, y float64) float64 {
	i, j := math.Floor(x), math.Floor(y)
	s, t := ramp(0, 1, x-i), ramp(0, 1, y-j)
	return lerp(lerp(hash(i, j), hash(i+1, j), s), lerp(hash(i, j+1), hash(i+1, j+1), s), t)
}

// fractal adds ever finer and fainter noise.
func fractal(x, y float64, octaves int) (sum float64) {
	total := 0.0
	for weight := 1.0; octaves > 0; octaves, weight = octaves-1, weight/2 {
		sum, total = sum+weight*noise(x, y), total+weight
		x, y = 2*x+17, 2*y+5
	}
	return sum / total
}

// ridges is fractal noise folded so that it has sharp crests.
func ridges(x, y float64) (sum float64) {
	for weight := 0.5; weight > 0.02; weight /= 2 {
		sum += weight * (1 - math.Abs(2*noise(x, y)-1))
		x, y = 2.1*x+17, 2.1*y+5
	}
	return sum
}
