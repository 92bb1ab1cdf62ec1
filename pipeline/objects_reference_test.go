package pipeline_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/pipeline"
)

// This file restates the measurements and select from their definitions, in float64.

func labelShape(width, height, count int) imageops.Shape {
	return imageops.Shape{Width: width, Height: height, Channels: 1, Depth: u32, Labels: true}.WithSlices(count)
}

func placeIn(s imageops.Shape, i int) [3]int {
	return [3]int{i % s.Width, i / s.Width % s.Height, i / s.Width / s.Height}
}

func labelImage(s imageops.Shape, label func(x, y, z int) uint32) *imageops.Image {
	labels := make([]uint32, s.NumPixels())
	for i := range labels {
		p := placeIn(s, i)
		labels[i] = label(p[0], p[1], p[2])
	}
	return &imageops.Image{Shape: s, Pix: dtype.Cast[byte](labels)}
}

// labelPatterns are the ways in which labels can lie: each strains another step of the kernels.
var labelPatterns = map[string]func(x, y, z int) uint32{
	"none":        func(_, _, _ int) uint32 { return 0 },
	"one":         func(_, _, _ int) uint32 { return math.MaxUint32 },
	"two in turn": func(x, y, z int) uint32 { return uint32(1 + (x+y+z)%2) },
	"each pixel":  func(x, y, z int) uint32 { return uint32((z*211+y)*601+x) << 11 },
	"slanted patches": func(x, y, z int) uint32 {
		patch := uint32((x+y/2+z)/9*37 + (y+2*z)/7)
		return patch % 3 * (patch%101 + 1) * 0x9e3779b1
	},
}

// anyBits returns samples with random bits: as floats they have every exponent, and NaN.
// A few have the no-data value, if there is one.
func anyBits(s imageops.Shape, seed uint64) *imageops.Image {
	random, img := rand.New(rand.NewPCG(seed, 3)), &imageops.Image{Shape: s, Pix: make([]byte, s.NumBytes())}
	for i := range img.Pix {
		img.Pix[i] = byte(random.Uint32())
	}
	if noData, has := s.NoData.Value(); has {
		element := dtype.ForImages[s.Depth]
		for i := 0; i < s.NumPixels()*s.Channels; i += 1 + random.IntN(9) {
			dtype.Store(img.Pix, []float32{float32(noData) / element.FullScale()}, element, i, 1)
		}
	}
	return img
}

// pixelsByLabel returns the indices of each object's pixels.
func pixelsByLabel(labels *imageops.Image) map[uint32][]int {
	pixels := map[uint32][]int{}
	for i, label := range dtype.Cast[uint32](labels.Pix) {
		pixels[label] = append(pixels[label], i)
	}
	delete(pixels, 0)
	return pixels
}

func definedObjects(labels *imageops.Image, intensities []*imageops.Image) (all []pipeline.Object) {
	pixels := pixelsByLabel(labels)
	for _, label := range slices.Sorted(maps.Keys(pixels)) {
		o := definedGeometry(labels.Shape, pixels[label])
		o.Label = label
		for _, img := range intensities {
			for c := range img.Channels {
				o.Intensities = append(o.Intensities, definedIntensity(img, c, pixels[label]))
			}
		}
		all = append(all, o)
	}
	return all
}

func definedGeometry(s imageops.Shape, pixels []int) pipeline.Object {
	o, n := pipeline.Object{Pixels: len(pixels), Min: placeIn(s, pixels[0])}, float64(len(pixels))
	for _, i := range pixels {
		for a, v := range placeIn(s, i) {
			o.Centroid[a], o.Min[a], o.Max[a] = o.Centroid[a]+float64(v)/n, min(o.Min[a], v), max(o.Max[a], v)
		}
	}
	var c [3][3]float64
	steps := [3]float64{1, 1, s.Spacing}
	for _, i := range pixels {
		p := placeIn(s, i)
		for k := range 9 {
			a, b := k/3, k%3
			c[a][b] += (float64(p[a]) - o.Centroid[a]) * steps[a] * (float64(p[b]) - o.Centroid[b]) * steps[b] / n
		}
	}
	mean, half := (c[0][0]+c[1][1])/2, math.Hypot((c[0][0]-c[1][1])/2, c[0][1])
	o.Major, o.Minor = 4*math.Sqrt(mean+half), 4*math.Sqrt(max(mean-half, 0))
	if s.IsVolume() {
		o.Major, o.Minor = math.Sqrt(-20*leastEigenvalue(c, -1)), math.Sqrt(20*max(leastEigenvalue(c, 1), 0))
	}
	return o
}

// leastEigenvalue returns that of sign × c, by bisection: below it, all pivots are positive.
func leastEigenvalue(c [3][3]float64, sign float64) float64 {
	high := c[0][0] + c[1][1] + c[2][2]
	for low, turns := -high, 0; turns < 60; turns++ {
		v := (low + high) / 2
		xx, yy, zz := sign*c[0][0]-v, sign*c[1][1]-v, sign*c[2][2]-v
		yz := sign*c[1][2] - c[0][1]*c[0][2]/xx
		if yy -= c[0][1] * c[0][1] / xx; xx > 0 && yy > 0 && zz-c[0][2]*c[0][2]/xx-yz*yz/yy > 0 {
			low = v
		} else {
			high = v
		}
	}
	return min(high, sign*c[0][0])
}

func definedIntensity(img *imageops.Image, c int, pixels []int) pipeline.Intensity {
	noData, has := img.NoData.Value()
	var values []float64
	for _, i := range pixels {
		if v := stored(img, i, 0, c); v == v && (!has || v != noData || img.HasAlpha() && c == img.Channels-1) {
			values = append(values, v)
		}
	}
	if nan := math.NaN(); len(values) == 0 {
		return pipeline.Intensity{Mean: nan, Std: nan, Min: nan, Max: nan}
	}
	m, squares := pipeline.Intensity{Min: slices.Min(values), Max: slices.Max(values)}, 0.0
	for _, v := range values {
		m.Sum += v
	}
	m.Mean = m.Sum / float64(len(values))
	for _, v := range values {
		squares += (v - m.Mean) * (v - m.Mean)
	}
	m.Std = math.Sqrt(squares / float64(len(values)))
	return m
}

func definedSelection(labels *imageops.Image, least, most int, dropEdge bool) []uint32 {
	pixels, next := pixelsByLabel(labels), uint32(1)
	onEdge := func(i int) bool {
		p := placeIn(labels.Shape, i)
		return p[0] == 0 || p[0] == labels.Width-1 || p[1] == 0 || p[1] == labels.Height-1 || labels.IsVolume() && (p[2] == 0 || p[2] == labels.Slices-1)
	}
	want := make([]uint32, labels.NumPixels())
	for i, label := range dtype.Cast[uint32](labels.Pix) {
		own := pixels[label]
		if label == 0 || own[0] != i || len(own) < least || len(own) > most || dropEdge && slices.ContainsFunc(own, onEdge) {
			continue
		}
		for _, k := range own {
			want[k] = next
		}
		next++
	}
	return want
}
