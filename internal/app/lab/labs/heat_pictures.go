package labs

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/kernels"
)

// heatPictures follows a plate through the library's kernel, and times nothing.
func heatPictures(s *lab.Session) {
	spareEmulator(s)
	s.Sweep("steps", "")
	hottest, mean := lab.Column{Name: "hottest cell"}, lab.Column{Name: "mean temperature"}
	side, all := lab.Pick(s, 17, 256, 256, 256), []int{0, 30, 300, 3000}
	field, taken := heatShapes(side), 0
	var means []float64
	for _, steps := range lab.Pick(s, []int{0, 2}, []int{0, 30, 300, 1500}, all, all) {
		field, taken = heatAdvance(s, field, side, steps-taken), steps
		means = append(means, float64(lab.Must(arrays.Sum[float32](s.Ctx, field)))/float64(len(field)))
		row := s.Add("tuned", lab.At(steps))
		row.Origin = lab.Library
		row.Set(hottest, float64(slices.Max(field)))
		row.Set(mean, means[len(means)-1])
		s.Picture(fmt.Sprintf("After %d steps: black is 0, and white is 1", steps), heatPicture(field, side))
	}
	s.Conclude("After %d steps the hottest cell has gone from 1 to %.3g. The total, which the insulated rim should keep, has changed by %s of itself.",
		taken, slices.Max(field), plot.Number(math.Abs(means[len(means)-1]/means[0]-1)))
}

// heatAdvance returns the field so many steps later, once that has been checked.
func heatAdvance(s *lab.Session, field []float32, side, steps int) []float32 {
	p, next := s.Problem(lab.Work{}), make([]float32, len(field))
	defer p.Close()
	src, dst := lab.Input(p, field), lab.Scratch[float32](p, len(field))
	lab.Must(kernels.Heat2D(s.Ctx, s.Queue, dst.Buffer, src.Buffer, side, side, steps, heatAlpha, kernels.BorderClamp))
	s.Must(dst.Download(s.Ctx, s.Queue, next))
	s.Must(arrays.CheckHeat2D(s.Ctx, next, field, side, side, steps, heatAlpha, border.Clamp))
	return next
}

// heatShapes returns a cold plate with hot features of several widths: a disc, a
// ring, fine stripes and coarse squares.
func heatShapes(side int) []float32 {
	field := make([]float32, side*side)
	for i := range field {
		x, y := (float64(i%side)+0.5)/float64(side), (float64(i/side)+0.5)/float64(side)
		disc := math.Hypot(x-0.27, y-0.27) < 0.17
		ring := math.Abs(math.Hypot(x-0.73, y-0.27)-0.14) < 0.02
		stripes := x > 0.1 && x < 0.44 && y > 0.58 && y < 0.9 && int(x*64)%2 == 0
		squares := x > 0.6 && y > 0.6 && (int(x*10)+int(y*10))%2 == 0
		if disc || ring || stripes || squares {
			field[i] = 1
		}
	}
	return field
}

// heatPicture colours a field as metal glows: black, red, yellow, white.
func heatPicture(field []float32, side int) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for i, u := range field {
		third := func(number float32) uint8 { return uint8(255 * min(max(3*u-number, 0), 1)) }
		picture.SetRGBA(i%side, i/side, color.RGBA{R: third(0), G: third(1), B: third(2), A: 255})
	}
	return picture
}
