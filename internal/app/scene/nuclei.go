package scene

import (
	"image"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A nucleus is an ellipse of stain.
type nucleus struct{ x, y, long, short, angle, brightness float64 }

// reach is 1 on the rim, and 0 at the centre.
func (n nucleus) reach(x, y float64) float64 {
	sin, cos := math.Sincos(n.angle)
	return math.Hypot(((x-n.x)*cos+(y-n.y)*sin)/n.long, ((y-n.y)*cos-(x-n.x)*sin)/n.short)
}

// scatterNuclei lets them touch, but not lie on one another. None is so near an edge that it is unclear whether it is cut.
func scatterNuclei(width, height float64) (all []nucleus) {
	for i := range 170 {
		draw := func(k float64) float64 { return hash(float64(i), k) }
		n := nucleus{x: draw(1) * width, y: draw(2) * height, short: 11 + 4*draw(3), angle: math.Pi * draw(4), brightness: 0.5 + 0.25*draw(5)}
		n.long = n.short * (1 + 0.3*draw(6))
		edge := min(n.x, n.y, width-n.x, height-n.y)
		crowded := slices.ContainsFunc(all, func(o nucleus) bool { return math.Hypot(n.x-o.x, n.y-o.y) < 0.88*(n.long+o.long) })
		if !crowded && (edge < n.short-4 || edge > n.long+4) {
			all = append(all, n)
		}
	}
	return all
}

// Nuclei draws stained nuclei as a microscope shows them: some touch, some have a dark
// nucleolus, and there are specks of dirt and noise. whole counts those that no edge cuts.
func Nuclei() (img *image.Gray, whole int) {
	const width, height = 480, 320
	all := scatterNuclei(width, height)
	for _, n := range all {
		if min(n.x, n.y, width-n.x, height-n.y) > n.long {
			whole++
		}
	}
	img = image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		x, y := float64(i%width), float64(i/width)
		stain := 0.0
		for k, n := range all {
			if math.Abs(x-n.x)+math.Abs(y-n.y) > 2*n.long {
				continue
			}
			v := n.brightness * ramp(1.1, 0.9, n.reach(x, y)) * (0.8 + 0.4*noise(x/3, y/3))
			if k%4 == 0 {
				v *= ramp(2.5, 6, math.Hypot(x-n.x-2, y-n.y+1))
			}
			stain = max(stain, v)
		}
		const cell = 40 // one in four has a speck
		if u, v := math.Floor(x/cell), math.Floor(y/cell); hash(u+90, v) < 0.25 {
			stain = max(stain, 0.9*ramp(3.2, 1.6, math.Hypot(x-(u+0.2+0.6*hash(u, v+90))*cell, y-(v+0.2+0.6*hash(v, u+70))*cell)))
		}
		light := 0.05 + 0.06*noise(x/150, y/150) + stain
		img.Pix[i] = dtype.Round8(float32(light + 0.22*math.Sqrt(light)*(hash(x+500, y)-hash(x, y+500))))
	}
	return img, whole
}
