// Package scene draws the project's sample picture: a lake at sunset, with soft
// gradients, texture, fine lines and hard edges, so that every filter shows on it.
// [Nuclei] is the sample for finding objects.
package scene

//go:generate go run ./draw ../../../testdata/sample.png

import (
	"image"
	"image/color"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// The picture's size in pixels.
const (
	Width  = 640
	Height = 400
)

const horizon = 262 // the row where the lake begins

// Draw returns the pixels row after row, each the mean of 2 × 2 points.
func Draw() []Colour {
	pixels := make([]Colour, Width*Height)
	for i := range pixels {
		x, y := float64(i%Width), float64(i/Width)
		upper := at(x+0.25, y+0.25).mix(at(x+0.75, y+0.25), 0.5)
		lower := at(x+0.25, y+0.75).mix(at(x+0.75, y+0.75), 0.5)
		pixels[i] = upper.mix(lower, 0.5)
	}
	return pixels
}

// Image returns the picture at 8 bits.
func Image() *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, Width, Height))
	for i, c := range Draw() {
		img.SetRGBA(i%Width, i/Width, color.RGBA{
			R: dtype.Round8(float32(c.R)), G: dtype.Round8(float32(c.G)), B: dtype.Round8(float32(c.B)), A: 255,
		})
	}
	return img
}

// at paints one point, from the back to the front.
func at(x, y float64) Colour {
	var c Colour
	if y < horizon {
		c = farSide(x, y)
	} else {
		c = lake(x, y)
	}
	return meadow(boat(c, x, y), x, y)
}

func farSide(x, y float64) Colour {
	return forest(mountains(balloon(sky(x, y), x, y), x, y), x, y)
}

func sky(x, y float64) Colour {
	c := rgb(0x24478f).mix(rgb(0x9a86c0), ramp(-20, 110, y)).mix(rgb(0xffb877), ramp(70, 185, y))
	sun := math.Hypot(x-452, y-128)
	c = c.mix(rgb(0xffe2a0), 0.85*math.Exp(-sun/75))
	if sun < 21 {
		c = rgb(0xfffbe8)
	}
	cloud := fractal(x/130+3, y/24+x/400, 5)
	lit := rgb(0xffd3b8).mix(rgb(0x8a6c9e), ramp(0.58, 0.8, cloud))
	return c.mix(lit, 0.85*ramp(0.52, 0.68, cloud))
}

func balloon(c Colour, x, y float64) Colour {
	const radius = 36
	u, v := (x-150)/radius, (y-62)/radius
	half := math.Sqrt(1 - v*v) // the half width: a circle above, a cone below
	if v > 0.6 {
		half = 0.8 - (v-0.6)*0.78
	}
	switch {
	case v > -1 && v < 1.35 && math.Abs(u) < half:
		gores := []uint32{0xe63946, 0xfff3d6, 0x1d9a9a, 0xffc23c}
		gore := rgb(gores[int((math.Asin(u/half)/math.Pi+0.5)*11)%len(gores)])
		return gore.scale(0.82 + 0.2*u - 0.12*v)
	case v >= 1.35 && v < 1.58 && math.Abs(math.Abs(u)-(0.2-(v-1.35)*0.35)) < 0.014:
		return rgb(0x2b2030)
	case v >= 1.58 && v < 1.78 && math.Abs(u) < 0.14:
		return rgb(0x70442a)
	}
	return c
}

func mountains(c Colour, x, y float64) Colour {
	if top := 208 - 105*ridges(x/170+7.3, 0.5); y > top {
		slope := ridges((x+1.5)/52, y/64) - ridges((x-1.5)/52, y/64)
		rock := rgb(0x4f4a80)
		if y < 132+50*fractal(x/11, y/15, 3) {
			rock = rgb(0xe9d3e4) // snow
		}
		c = rock.scale(0.9-3.2*slope).mix(rgb(0xd79a9c), 0.75*ramp(140, 250, y))
	}
	if top := 252 - 66*fractal(x/120+21, 4.5, 5); y > top {
		c = rgb(0x35506e).scale(0.8+0.4*fractal(x/6, y/4, 2)).mix(rgb(0x9c86a0), 0.6*ramp(205, horizon, y))
	}
	return c
}

// forest plants a fir every few pixels along the far shore.
func forest(c Colour, x, y float64) Colour {
	const spacing = 7
	for tree := math.Floor(x/spacing) - 2; tree <= math.Floor(x/spacing)+2; tree++ {
		trunk := (tree + hash(tree, 1)) * spacing
		height := (10 + 44*ramp(120, 330, math.Abs(trunk-350))) * (0.55 + 0.45*hash(tree, 2))
		down := y - (horizon - height)
		if down > 0 && math.Abs(x-trunk) < down*(0.15+0.12*fraction(down/5)) {
			c = rgb(0x10302f).mix(rgb(0x2f5c3c), hash(tree, 3)).scale(1 + 0.04*(x-trunk))
		}
	}
	return c
}

// lake mirrors the far side, through ripples that widen towards the viewer.
func lake(x, y float64) Colour {
	depth := y - horizon
	ripple := fractal(x/(18+depth/3), 55*math.Log(depth+30), 2) - 0.5
	c := farSide(x+ripple*(3+depth/5), horizon-1-1.25*depth+ripple*depth/5)
	c = c.mix(rgb(0x143a5e), 0.28+depth/420)
	aside := (x - 452) / (14 + depth/4) // from the sun's path
	glitter := ramp(0.1, 0.25, ripple) * math.Exp(-aside*aside)
	return c.mix(rgb(0xfff0c0), glitter*ramp(5, 50, depth))
}

func boat(c Colour, x, y float64) Colour {
	u, up := x-318, 330-y // from the foot of the mast
	switch {
	case up < -11 && up > -24 && math.Abs(u+2+3*math.Sin(y*1.7)) < 52+up*1.6:
		return c.scale(0.55) // the shadow on the water
	case up <= 0 && up >= -11 && u > -44-up*0.6 && u < 44+up*1.3:
		if up > -3 {
			return rgb(0xf6efe2)
		}
		return rgb(0xb5242c).scale(1 + up/30)
	case up > 0 && up < 98 && math.Abs(u) < 0.9:
		return rgb(0x2a1d1c)
	case up > 6 && up < 94 && u < -2 && -u < 2+40*math.Pow((94-up)/88, 0.75):
		if fraction(up/15) < 0.25 {
			return rgb(0x1f5fa8)
		}
		return rgb(0xfff8ea).scale(1 + u/220)
	case up > 5 && u > 3 && u < 38*(84-up)/79:
		return rgb(0xff9f2e).scale(0.85 + u/200)
	case up > 0 && up < 96 && math.Abs(u-43*(96-up)/96) < 0.4:
		return rgb(0x2a1d1c) // the forestay
	}
	return c
}

// meadow is the near bank, with blades of grass and flowers.
func meadow(c Colour, x, y float64) Colour {
	bank := 412 - 78*ramp(290, -30, x) - 44*ramp(480, 680, x)
	blade := noise((x+(y-bank)*0.7*(noise(x/17, 9)-0.5))/1.3, y/26)
	if y < bank-20*blade*blade {
		return c
	}
	c = rgb(0x143018).mix(rgb(0x8fae3c), blade*(1-0.6*ramp(-10, 60, y-bank)))

	const cell = 13
	i, j := math.Floor(x/cell), math.Floor(y/cell)
	dx, dy := x-(i+0.3+0.4*hash(i, j))*cell, y-(j+0.3+0.4*hash(j, i))*cell
	if hash(i+50, j) < 0.55 || j*cell < bank-4 {
		return c
	}
	petals := []uint32{0xf2413a, 0xfffaf0, 0xc99cf2}
	switch r := math.Hypot(dx, dy); {
	case r < 1.1:
		return rgb(0xffcf33)
	case r < 3+0.8*math.Cos(5*math.Atan2(dy, dx)+i):
		return rgb(petals[int(hash(i, j+50)*3)])
	}
	return c
}
