package terrain

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"
)

// The maps are promised for good. If this test fails, the code is wrong: never
// store new checksums.
func TestStoredChecksums(t *testing.T) {
	stored := map[string]string{
		"seed 7":          "b124c95895437c1e53d41a6e",
		"roughness":       "f865af841d0d0f14324eb4ae",
		"smallest":        "f928c7ffd570bbdce004ac7b",
		"one point":       "f139e1b7d34fcebd0bfb51bd",
		"plain":           "3d033a88f6b3b182e0ec2fbb",
		"corners":         "e9ab02590d31dfd55ee19faa",
		"no amplitude":    "a475875de7962e70a8a68c56",
		"extreme heights": "e751fdbe4dab41bc6233fbd2",
		"wrap":            "b1f49271cca2d82cc34eae3c",
		"thin crop":       "daaa402685596adc39350061",
		"odd tile":        "dab2a3c7afa160a05471499c",
		"small features":  "6406823a4092d52ba195e91a",
	}
	for _, v := range append([]variant{{"seed 7", 10, []Option{WithSeed(7)}}, {"roughness", 6, []Option{WithRoughness(0.637), WithAmplitude(123.4)}}}, variants...) {
		hash := sha256.New()
		for _, algorithm := range []Option{{}, WithAlgorithm(TriangleEdge)} {
			land := describe(t, v.n, append([]Option{algorithm}, v.options...)...)
			must(t, binary.Write(hash, binary.LittleEndian, onHost(t, land).heights))
			must(t, binary.Write(hash, binary.LittleEndian, land.bounds))
		}
		if got := fmt.Sprintf("%x", hash.Sum(nil)[:12]); got != stored[v.name] {
			t.Errorf("%q: %q, want %q", v.name, got, stored[v.name])
		}
	}
}

func TestWorkedByHand(t *testing.T) {
	options := []Option{WithCorners(0, 144, 288, 720), WithAmplitude(0)}
	// The centre is 288, and the top edge's midpoint (0 + 144 + 288) ÷ 3.
	for _, c := range []struct {
		n         int
		algorithm Option
		want      []float32
	}{
		{1, WithAlgorithm(TriangleEdge), []float32{0, 72, 144, 144, 288, 432, 288, 504, 720}},
		{1, Option{}, []float32{0, 144, 144, 192, 288, 384, 288, 432, 720}},
		{2, Option{}, []float32{
			0, 100, 144, 176, 144,
			116, 156, 207, 240, 256,
			192, 234, 288, 342, 384,
			260, 300, 369, 456, 520,
			288, 340, 432, 536, 720,
		}},
	} {
		if got := onHost(t, describe(t, c.n, append(options, c.algorithm)...)).heights; !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

// textbook follows the rules as they are stated, in place and in float64. It
// shares only the draws with the real code.
func textbook(r rules, n int, amplitude, hurst float64) [][]float64 {
	side := 1 << n
	m := make([][]float64, side+1)
	for y := range m {
		m[y] = make([]float64, side+1)
	}
	for number := range n + 1 {
		l, d := r.level(number), side>>number
		set := func(x, y int, distance float64, neighbours ...[2]int) {
			sum, count := 0.0, 0.0
			for _, offset := range neighbours {
				nx, ny := x+offset[0], y+offset[1]
				if r.topology == wrapped {
					nx, ny = (nx+side)%side, (ny+side)%side
				}
				if min(nx, ny) >= 0 && max(nx, ny) <= side {
					sum, count = sum+m[ny][nx], count+1
				}
			}
			m[y][x] = sum/max(count, 1) + float64(l.draw(uint32(x/d), uint32(y/d)))/drawLimit*amplitude*math.Pow(distance/float64(side), hurst)
		}
		for _, centres := range []bool{true, false} {
			for y := 0; y <= side; y += d {
				for x := 0; x <= side; x += d {
					across, down := x/d%2*d, y/d%2*d
					switch ends := [][2]int{{-across, -down}, {across, down}}; {
					case number == 0:
						set(x, y, float64(d))
					case centres && across+down == 2*d:
						set(x, y, math.Sqrt2*float64(d), append(ends, [2]int{d, -d}, [2]int{-d, d})...)
					case !centres && across+down == d && r.triangleEdge:
						set(x, y, float64(d), ends...)
					case !centres && across+down == d:
						set(x, y, float64(d), append(ends, [2]int{-down, -across}, [2]int{down, across})...)
					}
				}
			}
		}
	}
	return m
}

func TestAgreesWithTheTextbook(t *testing.T) {
	for _, options := range [][]Option{nil, {WithAlgorithm(TriangleEdge)}, {WithWrap()}, {WithWrap(), WithAlgorithm(TriangleEdge)}} {
		for _, roughness := range []float64{0, 0.37, 1} {
			land := describe(t, 8, append(options, WithSeed(3), WithAmplitude(5), WithRoughness(roughness))...)
			got := onHost(t, land)
			for y, row := range textbook(land.rules, 8, 5, 1-roughness) {
				for x, want := range row {
					if !(math.Abs(float64(got.at(x, y))-want) < 2e-5) {
						t.Fatalf("%+v: the point %d,%d is %v, want %v", land.rules, x, y, got.at(x, y), want)
					}
				}
			}
		}
	}
}

func TestEqualCornersGiveAFlatMap(t *testing.T) {
	for _, h := range []float64{0, 0.1, -7.3, 1e30} {
		same(t, "flat", onHost(t, describe(t, 6, WithCorners(h, h, h, h), WithAmplitude(0))), func(int, int) float32 { return float32(h) })
	}
}

func TestFinerMapHoldsTheCoarser(t *testing.T) {
	for name, options := range map[string]func(scale int) []Option{
		"plain":         func(int) []Option { return nil },
		"triangle-edge": func(int) []Option { return []Option{WithAlgorithm(TriangleEdge), WithCorners(1, 2, 3, 4)} },
		"wrap and pins": func(s int) []Option {
			return []Option{WithWrap(), WithPin(s, 31*s, 2), WithPinRadius(5*s, 3*s, -1, 9.3*float64(s))}
		},
		"tile": func(s int) []Option {
			return []Option{WithTile(-2, 1), WithFeatureSize(128 * s), WithPin(-33*s, 31*s, 2)}
		},
	} {
		fine := onHost(t, describe(t, 6, options(2)...))
		same(t, name, onHost(t, describe(t, 5, options(1)...)), func(x, y int) float32 { return fine.at(2*x, 2*y) })
	}
}

func TestMeanOfManyMapsIsFlat(t *testing.T) {
	const maps = 2000
	for _, algorithm := range []Option{{}, WithAlgorithm(TriangleEdge)} {
		var sums, squares [17 * 17]float64
		for seed := range uint64(maps) {
			// Around 10, so that weights which do not sum to 1 would show.
			for i, h := range onHost(t, describe(t, 4, algorithm, WithSeed(seed), WithCorners(10, 10, 10, 10))).heights {
				sums[i] += float64(h - 10)
				squares[i] += float64((h - 10) * (h - 10))
			}
		}
		for i, sum := range sums {
			if math.Abs(sum) > 4.5*math.Sqrt(squares[i]) {
				t.Errorf("the mean at %d,%d is off by %v", i%17, i/17, sum/maps)
			}
		}
	}
}

// bend returns the root mean square of the second differences over a distance,
// in the columns from…to−1. Unlike first differences, they scale as distance^H
// up to H = 1.
func bend(g grid, distance, from, to int) float64 {
	var sum float64
	for y := range g.height {
		for x := from; x < to; x++ {
			sum += math.Pow(float64(g.at(x-distance, y)-2*g.at(x, y)+g.at(x+distance, y)), 2)
		}
	}
	return math.Sqrt(sum / float64(g.height*(to-from)))
}

func TestRoughnessFollowsH(t *testing.T) {
	for _, algorithm := range []Option{{}, WithAlgorithm(TriangleEdge)} {
		for _, hurst := range []float64{0.3, 0.5, 0.8, 1} {
			g := onHost(t, describe(t, 10, algorithm, WithRoughness(1-hurst)))
			if got := math.Log2(bend(g, 32, 32, 992)/bend(g, 8, 32, 992)) / 2; math.Abs(got-hurst) > 0.07 {
				t.Errorf("measured H = %.3f, want %v", got, hurst)
			}
		}
	}
}

func TestDrawsShowNoPattern(t *testing.T) {
	const side = 256
	levelOf := func(seed uint64, number int) *level { return describe(t, 1, WithSeed(seed)).level(number) }
	l := levelOf(0, 9)
	correlate := func(name string, other *level, dx, dy uint32) {
		var plain, magnitudes float64
		for i := range uint32(side * side) {
			a, b := float64(l.draw(i%side, i/side))/drawLimit, float64(other.draw(i%side+dx, i/side+dy))/drawLimit
			plain += 3 * a * b
			magnitudes += 12 * (math.Abs(a) - 0.5) * (math.Abs(b) - 0.5)
		}
		if sigmas := max(math.Abs(plain), math.Abs(magnitudes)) / side; sigmas > 4.5 {
			t.Errorf("%s, %d,%d away: a correlation of %.1f standard deviations", name, dx, dy, sigmas)
		}
	}
	for _, dy := range []uint32{0, 1, 2, 3, 4, 16, 1024} {
		for _, dx := range []uint32{0, 1, 2, 3, 4, 16, 1024, math.MaxUint32} {
			if dx|dy != 0 {
				correlate("the same level", l, dx, dy)
			}
		}
	}
	correlate("the next level", levelOf(0, 10), 0, 0)
	for bit := range 64 {
		correlate("another seed", levelOf(1<<bit, 9), 0, 0)
	}

	var bins [64]float64
	for i := range uint32(side * side) {
		bins[(int(l.draw(i%side, i/side))+drawLimit)*len(bins)/(2*drawLimit)]++
	}
	if want := float64(side * side / len(bins)); slices.Min(bins[:]) < want-4.5*math.Sqrt(want) || slices.Max(bins[:]) > want+4.5*math.Sqrt(want) {
		t.Errorf("the draws are not uniform: %v", bins)
	}
}
