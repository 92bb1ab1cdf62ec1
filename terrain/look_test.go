package terrain

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

// pitShare returns the share of the land that lies below the level at which its water would spill.
func pitShare(g grid, sea float32) float64 {
	spill, land, sunk := grid{g.window, slices.Clone(g.heights)}, 0, 0
	var inland []int
	for i, h := range g.heights {
		if x, y := i%g.width, i/g.width; h > sea && x > 0 && y > 0 && x < g.width-1 && y < g.height-1 {
			spill.heights[i], inland = math.MaxFloat32, append(inland, i)
		}
	}
	slices.SortFunc(inland, func(a, b int) int { return cmp.Compare(g.heights[a], g.heights[b]) })
	for changed := true; changed; {
		changed = false
		for _, i := range inland {
			for k := range 8 {
				if level := max(g.heights[i], spill.heights[i+southward[k]*g.width+eastward[k]]); level < spill.heights[i] {
					spill.heights[i], changed = level, true
				}
			}
		}
	}
	for _, i := range inland {
		if land++; spill.heights[i] > g.heights[i] {
			sunk++
		}
	}
	return float64(sunk) / float64(land)
}

// channelSlopes returns the mean slope of the points that drain 1 to 7 points, 8 to 63, and so on.
// It finds the areas from the heights alone, by the steepest descent.
func channelSlopes(g grid, sea float32) (slopes [4]float64) {
	order, area := make([]int, len(g.heights)), make([]float64, len(g.heights))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(g.heights[b], g.heights[a]) })
	var counts [len(slopes)]float64
	for _, i := range order {
		if x, y := i%g.width, i/g.width; g.heights[i] <= sea || x == 0 || y == 0 || x == g.width-1 || y == g.height-1 {
			continue
		}
		steepest, receiver := 0.0, i
		for k := range 8 {
			j := i + southward[k]*g.width + eastward[k]
			if slope := float64(g.heights[i]-g.heights[j]) / math.Hypot(float64(eastward[k]), float64(southward[k])); slope > steepest {
				steepest, receiver = slope, j
			}
		}
		class := min(int(math.Log2(area[i]+1)/3), len(slopes)-1)
		slopes[class], counts[class], area[receiver] = slopes[class]+steepest, counts[class]+1, area[receiver]+area[i]+1
	}
	for class := range slopes {
		slopes[class] /= counts[class]
	}
	return slopes
}

// harmonic returns the mean of cos(order × the direction of the slope). For order 4, it is 1 if
// all slopes face along the axes, and −1 along the diagonals. For order 8, it is 1 for both.
func harmonic(g grid, sea float32, order float64) float64 {
	var sum, count float64
	for y := 1; y < g.height-1; y++ {
		for x := 1; x < g.width-1; x++ {
			if g.at(x, y) > sea {
				sum, count = sum+math.Cos(order*math.Atan2(float64(g.at(x, y+1)-g.at(x, y-1)), float64(g.at(x+1, y)-g.at(x-1, y)))), count+1
			}
		}
	}
	return sum / count
}

func seaOf(land *Terrain) float32 {
	if sea, ok := land.SeaLevel(); ok {
		return sea
	}
	return -math.MaxFloat32
}

func TestErodedLandLooksReal(t *testing.T) {
	if share := pitShare(onHost(t, describe(t, 7, WithSeed(7))), -9); share < 0.05 {
		t.Errorf("uneroded land has only %.3f in pits, so the measure is blind", share)
	}
	for _, v := range []variant{
		{"plain", 8, []Option{WithSeed(7), WithErosion(0.5)}},
		{"ridges", 8, []Option{WithSeed(2), WithRidges(), WithSea(0.2), WithErosion(1)}},
		{"island", 8, []Option{WithSeed(3), WithRidges(), WithIsland(), WithWarp(0.4), WithErosion(0.3)}},
		{"jagged", 8, []Option{WithSeed(1), WithRoughness(0.8), WithErosion(0.3)}},
		{"light", 8, []Option{WithSeed(2), WithRidges(), WithErosion(0.1)}},
	} {
		land := describe(t, v.n, v.options...)
		g, sea := onHost(t, land), seaOf(land)
		if share := pitShare(g, sea); !(share < 0.01) {
			t.Errorf("%s: %.2f %% of the land lies in pits", v.name, 100*share)
		}
		if s := channelSlopes(g, sea); !(s[0] > s[1] && s[1] > s[2] && s[2] > s[3] && s[0] > 4*s[3]) {
			t.Errorf("%s: as the area grows, the slopes are %.5f", v.name, s)
		}
		if four, eight := harmonic(g, sea, 4), harmonic(g, sea, 8); !(max(math.Abs(four), math.Abs(eight)) < 0.04) {
			t.Errorf("%s: the slopes' directions have the harmonics %.3f and %.3f", v.name, four, eight)
		}
	}
}

func TestSmallMapsPreviewLargeOnes(t *testing.T) {
	for name, shape := range map[string]Option{"plain": {}, "ridges": WithRidges()} {
		uneroded := onHost(t, describe(t, 7, shape))
		small, large := onHost(t, describe(t, 7, shape, WithErosion(0.6))), onHost(t, describe(t, 8, shape, WithErosion(0.6)))
		// The larger map also has finer valleys, so it is the pattern of the wear that must agree.
		var a, b, aa, bb, ab float64
		for i, h := range uneroded.heights {
			x, y := float64(small.heights[i]-h), float64(large.at(i%small.width*2, i/small.width*2)-h)
			a, b, aa, bb, ab = a+x, b+y, aa+x*x, bb+y*y, ab+x*y
		}
		n := float64(len(small.heights))
		if correlation := (n*ab - a*b) / math.Sqrt((n*aa-a*a)*(n*bb-b*b)); !(correlation > 0.9) {
			t.Errorf("%s: the wear has a correlation of %.2f", name, correlation)
		}
	}
}

func TestErosionKeepsPinsGapsAndTheSeaBed(t *testing.T) {
	g := onHost(t, describe(t, 7, WithWrap(), WithErosion(0.7), WithPin(128, 9, 2), WithPin(60, 60, -2)))
	if g.at(0, 9) != 2 || g.at(60, 60) != -2 || !(g.at(1, 9) > 1.5) {
		t.Errorf("the pins have %v and %v, and the point beside the first %v", g.at(0, 9), g.at(60, 60), g.at(1, 9))
	}

	given := withGaps(t, 150, 47)
	land := from(t, given, 150, WithErosion(0.5), WithSea(0.2))
	moved := 0
	for i, h := range onHost(t, land).heights {
		switch before := given[i]; {
		case !isFinite(before) || before < seaOf(land):
			if math.Float32bits(h) != math.Float32bits(before) {
				t.Fatalf("point %d has gone from %v to %v", i, before, h)
			}
		case !(h > seaOf(land)-0.01):
			t.Fatalf("point %d has gone from %v to %v, and the sea is at %v", i, before, h, seaOf(land))
		case h != before:
			moved++
		}
	}
	if moved < len(given)/2 {
		t.Errorf("only %d points have moved", moved)
	}
	same(t, "only the flow", mapsOnHost(t, from(t, given, 150)).heights, grid{land.window, given}.at)
}

func TestGapsLeaveNoWall(t *testing.T) {
	given := onHost(t, describe(t, 8, WithCrop(257, 64), WithRidges())).heights
	for i := range given {
		if i%257 > 131 {
			given[i] = float32(math.NaN())
		}
	}
	g := onHost(t, from(t, given, 257, WithErosion(0.8)))
	wear := func(x int) (sum float32) {
		for y := range g.height {
			sum += given[y*257+x] - g.at(x, y)
		}
		return sum
	}
	if !(wear(131) > wear(124)/2 && wear(124) > 0) {
		t.Errorf("the land is worn by %v beside a gap, and by %v further in", wear(131), wear(124))
	}
}

func TestIslandsLieInTheSea(t *testing.T) {
	for seed := range uint64(100) {
		for _, shape := range []Option{{}, WithRidges()} {
			land := describe(t, 5, WithSeed(seed), WithIsland(), shape)
			g := onHost(t, land)
			for i := range g.width {
				if rim := max(g.at(i, 0), g.at(0, i), g.at(i, g.height-1), g.at(g.width-1, i)); rim >= seaOf(land) {
					t.Fatalf("seed %d: the rim rises to %v, and the sea to %v", seed, rim, seaOf(land))
				}
			}
		}
	}
}

func TestMapsAreSeamless(t *testing.T) {
	m := mapsOnHost(t, describe(t, 7, WithWrap(), WithRidges(), WithWarp(0.5), WithErosion(0.5)))
	same(t, "heights", m.heights, func(x, y int) float32 { return m.heights.at(x%128, y%128) })
	same(t, "flow", m.flow, func(x, y int) float32 { return m.flow.at(x%128, y%128) })
	same(t, "normals", m.normals, func(x, y int) float32 { return m.normals.at(x%512, y%128) })
	steps := func(line int) (sum float64) { // from the row and the column before
		for i := range 128 {
			sum += math.Abs(float64(m.heights.at(i, line)-m.heights.at(i, line-1))) + math.Abs(float64(m.heights.at(line, i)-m.heights.at(line-1, i)))
		}
		return sum
	}
	if steps(128) > 1.5*max(steps(127), steps(1)) {
		t.Errorf("the steps are %v across the seam, and %v and %v beside it", steps(128), steps(127), steps(1))
	}

	for _, shape := range []Option{{}, WithRidges()} {
		world := []Option{shape, WithFeatureSize(256), WithPinRadius(10, 20, 3, 6)} // the pin ends just beyond the tile
		whole, tile := mapsOnHost(t, describe(t, 6, append(world, WithTile(0, 0))...)), mapsOnHost(t, describe(t, 4, append(world, WithTile(1, 1))...))
		same(t, "a tile's normals", tile.normals, func(x, y int) float32 { return whole.normals.at(x+4*16, y+16) })
	}
}

func TestNormalsOfAPlane(t *testing.T) {
	var heights []float32
	for i := range 12 {
		heights = append(heights, float32(i%4)*2*testSpacing+float32(i/4)*testSpacing)
	}
	heights[3] = float32(math.NaN())
	want := []float64{-2 / math.Sqrt(6), 1 / math.Sqrt(6), 1 / math.Sqrt(6), math.Sqrt(5)}
	for i, got := range mapsOnHost(t, from(t, heights, 4)).normals.heights {
		if expected := want[i%4]; i/4 != 3 && !(math.Abs(float64(got)-expected) < 1e-5) {
			t.Errorf("point %d has %v for %v", i/4, got, expected)
		}
	}
}
