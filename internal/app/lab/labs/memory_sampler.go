package labs

import (
	"image"
	"image/color"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/base/border"
)

// samplerArt has no symmetry, so that a repeat can be told from a mirror image,
// and a different colour along each edge.
var samplerArt = [...]string{
	"rrrrrrry",
	"b......y",
	"b.####.y",
	"b.#....y",
	"b.###..y",
	"b.#....y",
	"b.#....y",
	"bggggggg",
}

const samplerSide = len(samplerArt)

var samplerInks = map[byte][4]uint8{
	'r': {213, 70, 40, 255}, 'y': {240, 190, 50, 255}, 'g': {20, 150, 110, 255}, 'b': {30, 110, 190, 255},
	'.': {245, 245, 240, 255}, '#': {50, 40, 70, 255},
}

var samplerModes = []struct {
	name       string
	addressing cl.Addressing
}{
	{"clamp to edge", cl.ClampToEdge}, {"clamp to zero", cl.ClampToZero},
	{"repeat", cl.Repeat}, {"mirrored repeat", cl.MirroredRepeat},
}

var samplerFilters = []struct {
	name      string
	filter    cl.Filter
	tolerance float64
}{
	// OpenCL allows 1.5 units in the last place for turning a byte into a float.
	{"nearest", cl.Nearest, 0x1p-22},
	// It sets no bound on blending. This one allows each of the two weights to have
	// only 8 bits, and the result too.
	{"linear", cl.Linear, 2.0/256 + 0.5/255},
}

var samplerError = lab.Column{Name: "largest error, in levels of 255"}

func memorySamplers(s *lab.Session) {
	picture := lab.Must(cl.NewImage[uint8](s.Ctx, s.Device, samplerSide, samplerSide, 4))
	s.Defer(picture)
	s.Must(picture.Write(s.Ctx, s.Queue, generate(s, 4*samplerSide*samplerSide, func(i int) uint8 {
		return samplerInks[samplerArt[i/4/samplerSide][i/4%samplerSide]][i%4]
	})))
	side := 3 * samplerSide * lab.Pick(s, 2, 8, 8, 8)

	for _, f := range samplerFilters {
		worst, passed := 0.0, 0
		for _, mode := range samplerModes {
			sampling := cl.Sampling{Addressing: mode.addressing, Filter: f.filter, Normalized: true}
			if row := samplerEnlarge(s, mode.name+", "+f.name, picture, sampling, side, f.tolerance); row.OK() {
				worst, passed = max(worst, row.Get(samplerError)), passed+1
			}
		}
		if passed > 0 {
			s.Conclude("With %s filtering, %d of the %d address modes agree with the Go form, to within %s of a level in 255.",
				f.name, passed, len(samplerModes), samplerError.Format(worst))
		}
	}
}

// samplerEnlarge has the device draw the picture through a sampler, and shows what it drew.
func samplerEnlarge(s *lab.Session, name string, picture *cl.Image[uint8], sampling cl.Sampling, side int, tolerance float64) *lab.Row {
	sampler := lab.Must(cl.NewSampler(s.Device, sampling))
	defer sampler.Close()
	p := s.Problem(lab.Work{NoCeiling: true})
	defer p.Close()
	place := func(pixel int) float64 { return (3*(float64(pixel)+0.5)/float64(side) - 1) * float64(samplerSide) }
	want := generate(s, 4*side*side, func(i int) float32 {
		return float32(samplerRead(sampling, place(i/4%side), place(i/4/side), i%4))
	})
	dst := lab.Output(p, "dst", want)
	dst.Tolerance, dst.Cols = tolerance, 4*side
	row := p.Measure(lab.Variant{
		Name: name, Kernel: "enlarge", Rough: sampling.Filter == cl.Linear,
		Items: lab.Size{side, side}, Group: lab.Size{8, 4}, Args: lab.Args{dst, picture, sampler},
	})
	if row.OK() {
		row.Set(samplerError, 255*largestOf(s, len(want), func(i int) float64 { return math.Abs(float64(dst.Values[i] - want[i])) }))
		s.Picture(name, samplerDrawing(dst.Values, side))
	}
	return row
}

// samplerRead is read_imagef for one channel, at a place that is counted in pixels.
func samplerRead(sampling cl.Sampling, x, y float64, channel int) float64 {
	rule := samplerBorders[sampling.Addressing]
	at := func(x, y float64) float64 {
		col, row := rule.Index(int(x), samplerSide), rule.Index(int(y), samplerSide)
		if col < 0 || row < 0 {
			return 0
		}
		return float64(samplerInks[samplerArt[row][col]][channel]) / 255
	}
	if sampling.Filter == cl.Nearest {
		return at(math.Floor(x), math.Floor(y))
	}
	left, top := math.Floor(x-0.5), math.Floor(y-0.5) // a pixel's value lies at its centre
	across, down := x-0.5-left, y-0.5-top
	upper := (1-across)*at(left, top) + across*at(left+1, top)
	lower := (1-across)*at(left, top+1) + across*at(left+1, top+1)
	return (1-down)*upper + down*lower
}

// samplerBorders gives the rule by which each address mode extends a row or a column.
var samplerBorders = map[cl.Addressing]border.Rule{
	cl.ClampToEdge: border.Clamp, cl.ClampToZero: border.Zero, cl.Repeat: border.Wrap, cl.MirroredRepeat: border.Mirror,
}

// samplerDrawing leaves alpha out, so that zeros show as black.
func samplerDrawing(samples []float32, side int) image.Image {
	drawing := image.NewRGBA(image.Rect(0, 0, side, side))
	level := func(i int) uint8 { return uint8(min(max(samples[i], 0), 1)*255 + 0.5) }
	for i := range side * side {
		drawing.SetRGBA(i%side, i/side, color.RGBA{level(4 * i), level(4*i + 1), level(4*i + 2), 255})
	}
	return drawing
}
