package pipeline_test

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
)

// This file restates the stages from their definitions, as plainly as it can:
// in float64, a pixel at a time, with no filter split in two.

// grid is an image of values, in the layout of imageops.Image.
type grid struct {
	width, height, channels int
	values                  []float64
}

// newGrid rounds to float32, which is what a stage hands to the next.
func newGrid(width, height, channels int, value func(x, y, c int) float64) grid {
	g := grid{width, height, channels, make([]float64, width*height*channels)}
	for i := range g.values {
		g.values[i] = float64(float32(value(i/channels%width, i/channels/width, i%channels)))
	}
	return g
}

var topLevel = map[imageops.Depth]float64{u8: 255, u16: 65535, f32: 1}

func gridOf(img *imageops.Image) grid {
	return newGrid(img.Width, img.Height, img.Channels, func(x, y, c int) float64 { return stored(img, x, y, c) / topLevel[img.Depth] })
}

func (g grid) at(x, y, c int) float64 { return g.values[(y*g.width+x)*g.channels+c] }
func (g grid) hasAlpha() bool         { return g.channels%2 == 0 }
func (g grid) isAlpha(c int) bool     { return g.hasAlpha() && c == g.channels-1 }
func (g grid) colours() int           { return (g.channels - 1) | 1 }

// recolour returns an image of so many colours, with g's alpha.
func (g grid) recolour(colours int, value func(x, y, c int) float64) grid {
	return newGrid(g.width, g.height, colours+g.channels-g.colours(), func(x, y, c int) float64 {
		if c == colours {
			return g.at(x, y, g.channels-1)
		}
		return value(x, y, c)
	})
}

func (g grid) sortedColours() (samples []float64) {
	for i, v := range g.values {
		if !g.isAlpha(i % g.channels) {
			samples = append(samples, v)
		}
	}
	slices.Sort(samples)
	return samples
}

// setting is what a stage may know beside the image so far.
type setting struct {
	border                     imageops.Border
	input                      grid
	outer                      grid // the image so far, outside the brackets
	inputIsFloat, outerIsFloat bool
	isFloat                    bool // the image so far comes from floats, and no stage has made fractions of them
}

// at reads g anywhere, by folding the position back a step at a time.
func (s setting) at(g grid, x, y, c int) float64 {
	fold := func(i, n int) int {
		for i < 0 || i >= n {
			edge, outwards := 0, -1
			if i >= n {
				edge, outwards = n-1, 1
			}
			switch {
			case s.border == zero:
				return -1
			case s.border == clamp || n == 1:
				i = edge
			case s.border == mirror:
				i = 2*edge + outwards - i
			case s.border == reflect101:
				i = 2*edge - i
			default:
				i -= outwards * n
			}
		}
		return i
	}
	if x, y = fold(x, g.width), fold(y, g.height); x < 0 || y < 0 {
		return 0
	}
	return g.at(x, y, c)
}

// tap is a position along one axis, and its weight.
type tap struct {
	at     int
	weight float64
}

// average is the weighted mean of channel c, in which colour counts by its alpha.
func (s setting) average(g grid, across, down []tap, c int) float64 {
	var sum, coverage, total float64
	for _, y := range down {
		for _, x := range across {
			weight := x.weight * y.weight
			total += weight
			if g.hasAlpha() && !g.isAlpha(c) {
				weight *= s.at(g, x.at, y.at, g.channels-1)
			}
			coverage += weight
			sum += weight * s.at(g, x.at, y.at, c)
		}
	}
	if coverage/total <= 1e-30 {
		return 0
	}
	return sum / coverage
}

// defined is a chain's text beside its definition.
type defined struct {
	text  string
	apply func(s setting, g grid) grid
}

func (d defined) of(in *imageops.Image, border imageops.Border) grid {
	return d.apply(setting{border: border, input: gridOf(in), isFloat: in.Depth == f32, inputIsFloat: in.Depth == f32}, gridOf(in))
}

func defChain(stages ...defined) defined {
	text := ""
	for i, d := range stages {
		if i > 0 {
			text += ","
		}
		text += d.text
	}
	return defined{text, func(s setting, g grid) grid {
		for _, d := range stages {
			g = d.apply(s, g)
			switch name, _, _ := strings.Cut(d.text, ":"); name {
			case "clamp", "threshold", "normalize", "equalize":
				s.isFloat = false
			case "this":
				s.isFloat = s.outerIsFloat
			case "file":
				s.isFloat = strings.HasSuffix(d.text, "x32")
			}
		}
		return g
	}}
}

func defPoint(text string, f func(v float64) float64) defined {
	return defined{text, func(_ setting, g grid) grid {
		return g.recolour(g.colours(), func(x, y, c int) float64 { return f(g.at(x, y, c)) })
	}}
}

var (
	defInvert = defPoint("invert", func(v float64) float64 { return 1 - v })
	defClamp  = defPoint("clamp", func(v float64) float64 { return min(max(v, 0), 1) })
)

func defGain(by, offset float64) defined {
	return defPoint(fmt.Sprintf("gain:%v:%v", by, offset), func(v float64) float64 { return v*by + offset })
}

func defGamma(value float64) defined {
	return defPoint(fmt.Sprint("gamma:", value), func(v float64) float64 { return math.Pow(max(v, 0), 1/value) })
}

func defThreshold(at float32) defined {
	return defPoint(fmt.Sprint("threshold:", at), func(v float64) float64 {
		if v >= float64(at) {
			return 1
		}
		return 0
	})
}

func defLevels(from, to float64) defined {
	return defPoint(fmt.Sprintf("normalize:from=%v:to=%v", from, to), func(v float64) float64 { return (v - from) / (to - from) })
}

func defLum(standard int) defined {
	w := map[int][3]float64{601: {0.299, 0.587, 0.114}, 709: {0.2126, 0.7152, 0.0722}}[standard]
	return defined{fmt.Sprint("lum:", standard), func(_ setting, g grid) grid {
		if g.colours() == 1 {
			return g
		}
		return g.recolour(1, func(x, y, _ int) float64 { return w[0]*g.at(x, y, 0) + w[1]*g.at(x, y, 1) + w[2]*g.at(x, y, 2) })
	}}
}

func defBlur(text string, radius int, weight func(distance float64) float64) defined {
	around := func(centre int) (taps []tap) {
		for d := -radius; d <= radius; d++ {
			taps = append(taps, tap{centre + d, weight(float64(d))})
		}
		return taps
	}
	return defined{text, func(s setting, g grid) grid {
		return newGrid(g.width, g.height, g.channels, func(x, y, c int) float64 { return s.average(g, around(x), around(y), c) })
	}}
}

func defGaussTo(sigma float64, radius int) defined {
	return defBlur(fmt.Sprintf("gauss:%v:%d", sigma, radius), radius, func(d float64) float64 { return math.Exp(-d * d / (2 * sigma * sigma)) })
}

func defGauss(sigma float64) defined {
	return defined{fmt.Sprint("gauss:", sigma), defGaussTo(sigma, int(math.Ceil(3*sigma))).apply}
}

func defBox(size int) defined {
	return defBlur(fmt.Sprint("box:", size), size/2, func(float64) float64 { return 1 })
}

func defSharpen(sigma, amount float64) defined {
	return defined{fmt.Sprintf("sharpen:%v:%v", sigma, amount), func(s setting, g grid) grid {
		blurred := defGauss(sigma).apply(s, g)
		return g.recolour(g.colours(), func(x, y, c int) float64 { return g.at(x, y, c) + amount*(g.at(x, y, c)-blurred.at(x, y, c)) })
	}}
}

func (s setting) weigh(g grid, weights [][]float64, x, y, c int) (sum float64) {
	for j, row := range weights {
		for i, w := range row {
			sum += w * s.at(g, x+i-len(row)/2, y+j-len(weights)/2, c)
		}
	}
	return sum
}

func defConv(weights [][]float64, scale, offset float64) defined {
	text := ""
	for _, row := range weights {
		cells := fmt.Sprint(row)
		text += "/" + cells[1:len(cells)-1]
	}
	return defined{fmt.Sprintf("conv:%s:%v:%v", text[1:], scale, offset), func(s setting, g grid) grid {
		return g.recolour(g.colours(), func(x, y, c int) float64 { return s.weigh(g, weights, x, y, c)*scale + offset })
	}}
}

func defSobel(dir string, scale, offset float64) defined {
	return defined{fmt.Sprintf("sobel:%v:%s:%v", scale, dir, offset), func(s setting, g grid) grid {
		return g.recolour(g.colours(), func(x, y, c int) float64 {
			gx := s.weigh(g, [][]float64{{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}, x, y, c)
			gy := s.weigh(g, [][]float64{{-1, -2, -1}, {0, 0, 0}, {1, 2, 1}}, x, y, c)
			return map[string]float64{"x": gx, "y": gy, "mag": math.Hypot(gx, gy)}[dir]*scale + offset
		})
	}}
}

func defRank(name string, size int) defined {
	place := map[string]int{"erode": 0, "median": size * size / 2, "dilate": size*size - 1}[name]
	return defined{fmt.Sprint(name, ":", size), func(s setting, g grid) grid {
		window := make([]float64, size*size)
		return newGrid(g.width, g.height, g.channels, func(x, y, c int) float64 {
			for k := range window {
				window[k] = s.at(g, x+k%size-size/2, y+k/size-size/2, c)
			}
			slices.Sort(window)
			return window[place]
		})
	}}
}

// defScatter has its own copy of the hash, which the definition leaves open.
// TestScatterNeverChanges pins it.
func defScatter(radius int, seed uint32) defined {
	mix := func(h uint32) uint32 {
		h = (h ^ h>>16) * 0x85ebca6b
		h = (h ^ h>>13) * 0xc2b2ae35
		return h ^ h>>16
	}
	offset := func(fraction uint32) int { return int(float64(fraction)/65536*float64(2*radius+1)) - radius }
	return defined{fmt.Sprintf("scatter:%d:%d", radius, seed), func(s setting, g grid) grid {
		return newGrid(g.width, g.height, g.channels, func(x, y, c int) float64 {
			hash := mix(uint32(x) ^ mix(uint32(y)^mix(seed+0x9e3779b9)))
			return s.at(g, x+offset(hash%65536), y+offset(hash/65536), c)
		})
	}}
}

func defNormalize(low, high float64) defined {
	return defined{fmt.Sprintf("normalize:%v:%v", low, high), func(s setting, g grid) grid {
		sorted := g.sortedColours()
		percentile := func(p float64) float64 { return sorted[int(math.Round(p/100*float64(len(sorted)-1)))] }
		if percentile(low) == percentile(high) {
			return g
		}
		return defLevels(percentile(low), percentile(high)).apply(s, g)
	}}
}

var defEqualize = defined{"equalize", func(s setting, g grid) grid {
	levels := g.sortedColours()
	percentile := func(p float64) float64 { return levels[int(math.Round(p/100*float64(len(levels)-1)))] }
	low, high := percentile(1), percentile(99)
	octaves := func(distance float64) float64 { // of float32's 256, with straight lines between the powers of two
		fraction, exponent := math.Frexp(distance)
		return (float64(exponent) + 125 + 2*fraction) / 256
	}
	level := func(v float64) float64 {
		switch {
		case !s.isFloat:
		case v < low:
			v = (1 - octaves(low-v)) / 4
		case v > high:
			v = (3 + octaves(v-high)) / 4
		case low < high:
			v = 0.25 + (v-low)/(high-low)/2
		default:
			v = 0.25 + min(max(v, 0), 1)/2
		}
		return math.Round(min(max(v, 0), 1) * 65535)
	}
	for i, v := range levels {
		levels[i] = level(v)
	}
	atOrBelow := func(l float64) float64 {
		n, _ := slices.BinarySearch(levels, l+1)
		return float64(n)
	}
	lowest, all := atOrBelow(levels[0]), float64(len(levels))
	return defPoint("", func(v float64) float64 {
		if lowest == all && s.isFloat {
			return (level(v) - 16384) / 32767
		} else if lowest == all {
			return level(v) / 65535
		}
		return (atOrBelow(level(v)) - lowest) / (all - lowest)
	}).apply(s, g)
}}

func defResize(scale float64, filter string) defined {
	return defined{fmt.Sprintf("resize:scale=%v:filter=%s", scale, filter), func(s setting, g grid) grid {
		side := func(n int) int { return max(int(math.Round(float64(n)*scale)), 1) }
		return defResizeTo(side(g.width), side(g.height), filter).apply(s, g)
	}}
}

func defResizeTo(width, height int, filter string) defined {
	reach, shape := 1.0, func(d float64) float64 { return 1 - d }
	if filter == "lanczos" {
		reach, shape = 3, func(d float64) float64 {
			if d == math.Trunc(d) {
				return max(1-d, 0)
			}
			return 3 * math.Sin(math.Pi*d) * math.Sin(math.Pi*d/3) / (math.Pi * math.Pi * d * d)
		}
	}
	// Pixel i covers i…i+1, and the two images cover the same length.
	centre := func(i, in, out int) float64 { return (float64(i) + 0.5) * float64(in) / float64(out) }
	around := func(i, in, out int) (taps []tap) {
		at, widening := centre(i, in, out), max(float64(in)/float64(out), 1)
		for k := int(at-reach*widening) - 2; float64(k) < at+reach*widening; k++ {
			// The distance is rounded, so that a tap on one of the filter's zeros weighs 0.
			if d := math.Round(math.Abs(float64(k)+0.5-at)/widening*1e12) / 1e12; d < reach {
				taps = append(taps, tap{k, shape(d)})
			}
		}
		return taps
	}
	return defined{fmt.Sprintf("resize:%d:%d:%s", width, height, filter), func(s setting, g grid) grid {
		return newGrid(width, height, g.channels, func(x, y, c int) float64 {
			if filter == "nearest" {
				return g.at(int(centre(x, g.width, width)), int(centre(y, g.height, height)), c)
			}
			return s.average(g, around(x, g.width, width), around(y, g.height, height), c)
		})
	}}
}

func defRotate(degrees float64, filter, size string) defined {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	isQuarterTurn := math.Mod(degrees, 90) == 0
	if isQuarterTurn {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	between := func(u float64) []tap {
		left := math.Floor(u)
		return []tap{{int(left), 1 - (u - left)}, {int(left) + 1, u - left}}
	}
	return defined{fmt.Sprintf("rotate:%v:%s:%s", degrees, filter, size), func(s setting, g grid) grid {
		w, h := float64(g.width), float64(g.height)
		width, height := w, h
		if size == "expand" {
			width, height = math.Ceil(w*math.Abs(cos)+h*math.Abs(sin)), math.Ceil(h*math.Abs(cos)+w*math.Abs(sin))
		}
		return newGrid(int(width), int(height), g.channels, func(x, y, c int) float64 {
			// With y upwards, a pixel comes from its own place turned clockwise.
			place := complex(float64(x)-(width-1)/2, (height-1)/2-float64(y)) * complex(cos, -sin)
			u, v := (w-1)/2+real(place), (h-1)/2-imag(place)
			if isQuarterTurn || filter == "nearest" {
				return s.at(g, int(math.Floor(u+0.5)), int(math.Floor(v+0.5)), c)
			}
			return s.average(g, between(u), between(v), c)
		})
	}}
}

// joins holds how each kind of branch combines two samples.
var joins = map[string]func(a, b float64) float64{
	"mul": func(a, b float64) float64 { return a * b },
	"add": func(a, b float64) float64 { return a + b },
	"sub": func(a, b float64) float64 { return a - b },
	"min": math.Min,
	"max": math.Max,
	"div": func(a, b float64) float64 {
		if b == 0 {
			return 0
		}
		return a / b
	},
	"mix:0.25": func(a, b float64) float64 { return 0.75*a + 0.25*b },
}

func defBranch(join string, stages ...defined) defined {
	bracket := defChain(stages...)
	return defined{join + "(" + bracket.text + ")", func(s setting, g grid) grid {
		s.outer, s.outerIsFloat, s.isFloat = g, s.isFloat, s.inputIsFloat
		other := bracket.apply(s, s.input)
		return g.recolour(max(g.colours(), other.colours()), func(x, y, c int) float64 {
			return joins[join](g.at(x, y, min(c, g.colours()-1)), other.at(x, y, min(c, other.colours()-1)))
		})
	}}
}

var defThis = defined{"this", func(s setting, _ grid) grid { return s.outer }}

// defFile is the second picture that parse reads.
func defFile(channels int, depth imageops.Depth) defined {
	return defined{fmt.Sprintf("file:%dx%d", channels, 8*depth.Size()), func(_ setting, g grid) grid {
		return gridOf(noise(shapeOf(g.width, g.height, channels, depth), 99))
	}}
}
