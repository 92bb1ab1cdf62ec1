// Package random has the generators of random numbers that fuse into nd's kernels. An element is a
// function of its place, a seed and a stream. philox.cl describes the method.
package random

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

var (
	//go:embed philox.cl
	source32 string
	//go:embed philox64.cl
	source64 string
)

// Uniform and Normal hold the generators of float32 and of float64.
var (
	Uniform = map[dtype.Type]*expr.Generator{
		dtype.Float32: {Name: "uniform32", Type: dtype.Float32, Ops: 30, Source: source32, Go: inGo(4, uniform32)},
		dtype.Float64: {Name: "uniform64", Type: dtype.Float64, Ops: 60, Source: source32 + source64, Go: inGo(2, uniform64)},
	}
	Normal = map[dtype.Type]*expr.Generator{
		dtype.Float32: {Name: "normal32", Type: dtype.Float32, Ops: 60, Source: source32, Go: inGo(4, normal32)},
		dtype.Float64: {Name: "normal64", Type: dtype.Float64, Ops: 200, Source: source32 + source64, Go: inGo(2, normal64)},
	}
)

// words are the four of a block. They are fields, which Go keeps in registers.
type words struct{ a, b, c, d uint32 }

func philox(block, seed, stream uint64) words {
	w := words{uint32(block), uint32(block >> 32), uint32(stream), uint32(stream >> 32)}
	low, high := uint32(seed), uint32(seed>>32)
	for range 10 {
		p, q := uint64(w.a)*0xd2511f53, uint64(w.c)*0xcd9e8d57
		w = words{uint32(q>>32) ^ w.b ^ low, uint32(q), uint32(p>>32) ^ w.d ^ high, uint32(p)}
		low, high = low+0x9e3779b9, high+0xbb67ae85
	}
	return w
}

// inGo returns the Go form of a generator that makes so many values of a block.
func inGo[T float32 | float64](perBlock int, values func(words) [4]T) func(any, int, int, uint64, uint64) {
	return func(out any, place, step int, seed, stream uint64) {
		var made [4]T
		slice, last := out.([]T), 0
		for i := range slice {
			if block := place >> (perBlock / 2); i == 0 || block != last {
				made, last = values(philox(uint64(block), seed, stream)), block
			}
			slice[i] = made[place&(perBlock-1)]
			place += step
		}
	}
}

func uniform32(w words) [4]float32 {
	return [4]float32{float32(w.a>>8) * 0x1p-24, float32(w.b>>8) * 0x1p-24, float32(w.c>>8) * 0x1p-24, float32(w.d>>8) * 0x1p-24}
}

func uniform64(w words) [4]float64 {
	return [4]float64{float64(w.a>>6)*0x1p-26 + float64(w.b>>5)*0x1p-53, float64(w.c>>6)*0x1p-26 + float64(w.d>>5)*0x1p-53}
}

// boxMuller returns the point at that angle whose radius is √(−2 ln u).
func boxMuller(u, angle float64) (x, y float64) {
	radius := math.Sqrt(-2 * math.Log(u))
	sin, cos := math.Sincos(angle)
	return radius * cos, radius * sin
}

func normal32(w words) (values [4]float32) {
	for i, pair := range [2][2]uint32{{w.a, w.b}, {w.c, w.d}} {
		u := float32(float32(pair[0]>>1)+0.5) * 0x1p-31
		x, y := boxMuller(float64(u), float64(int32(pair[1]<<2))*(math.Pi/4*0x1p-31))
		sign, exchanged := float64(int32(pair[1])>>31|1), int(pair[1]>>30&1)
		values[2*i+exchanged], values[2*i+1-exchanged] = float32(sign*x), float32(sign*y)
	}
	return values
}

func normal64(w words) [4]float64 {
	u := uniform64(w)
	x, y := boxMuller(1-u[0], 2*math.Pi*u[1])
	return [4]float64{x, y}
}
