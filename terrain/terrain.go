package terrain

import (
	"math"
	"math/bits"
	"sync"
)

// The limits of the parameters. Those of heights keep every intermediate
// result clear of overflow and of denormal numbers.
const (
	maxN           = 15
	maxFeatureSize = 1 << 30
	minAmplitude   = 1e-9
	maxHeight      = 1e30
)

// Terrain describes one heightmap. It never changes, so it is safe for many goroutines.
type Terrain struct {
	rules
	window window // the map's points, on the finest lattice
	pins   []pin  // those that reach into the window
	bounds [2]float32

	shape     *shape    // if the land is gradient noise
	given     []float32 // or if it comes from From
	isTile    bool
	worldPins []pin // all of them

	erode    float64
	sea      *float64
	progress func(done float64)
	survey   func() survey   // computed once
	erosion  func() *erosion // likewise
}

// A window is a rectangle of points on the lattice of one level. Level 0 holds
// the corners, and each further level halves the spacing.
type window struct {
	level         int
	left, top     int64
	width, height int
}

func (w window) points() int { return w.width * w.height }

// parent returns the points of the level before that w depends on: the corners
// of the squares that it touches, and of those to their left and above them.
func (w window) parent() window {
	left, right := w.left>>1-1, (w.left+int64(w.width)-1)>>1+1
	top, bottom := w.top>>1-1, (w.top+int64(w.height)-1)>>1+1
	return window{w.level - 1, left, top, int(right-left) + 1, int(bottom-top) + 1}
}

// New describes a map of 2ⁿ + 1 points a side, for n from 1 to 15.
// Its errors wrap [cl.ErrArgument].
func New(n int, options ...Option) (*Terrain, error) {
	c := configOf(options)
	if n < 1 || n > maxN {
		return nil, badParameter("n must be from 1 to %d, not %d", maxN, n)
	}
	if c.algorithm != DiamondSquare && c.algorithm != TriangleEdge {
		return nil, badParameter("unknown algorithm %d", c.algorithm)
	}
	if err := c.checkShapes(); err != nil {
		return nil, err
	}
	isTile := c.tile != nil
	if c.featureSize != nil && c.tile == nil {
		c.tile = new([2]int)
	}
	if err := c.checkHeights(); err != nil {
		return nil, err
	}
	w, err := c.window(n)
	if err != nil {
		return nil, err
	}
	t := &Terrain{rules: newRules(c), window: w, shape: newShape(c, w), isTile: isTile}
	pins, err := c.checkPins(n, w)
	if err != nil {
		return nil, err
	}
	// The land under a pin is a window of one point, so every tile finds the same lift.
	for i, p := range pins {
		pins[i].lift = p.height - t.unpinned(p.x, p.y)
	}
	t.bounds = t.boundsWith(pins)
	t.pins, t.worldPins = t.reaching(pins), pins
	t.addWater(c)
	return t, nil
}

// From describes a map that starts from the given heights, with width points in a row.
// They may be in any unit, and must not change while the Terrain is in use. Those that are
// NaN or infinite are gaps, which stay as they are, and into which water drains.
//
// It takes [WithErosion], [WithSea], [WithWrap], [WithSeed] and [WithProgress].
func From(heights []float32, width int, options ...Option) (*Terrain, error) {
	c := configOf(options)
	switch {
	case width < 1 || len(heights) == 0 || len(heights)%width != 0:
		return nil, badParameter("%d heights do not make rows of %d", len(heights), width)
	case max(width, len(heights)/width) > 1<<maxN+1:
		return nil, badParameter("a map of %d × %d is past the limit of %d a side", width, len(heights)/width, 1<<maxN+1)
	case c.shaped() || c.corners != nil || c.crop != nil || c.tile != nil || c.featureSize != nil || c.pins != nil ||
		c.algorithm != DiamondSquare || c.roughness != defaults.roughness || c.amplitude != defaults.amplitude:
		return nil, badParameter("given heights take only erosion, a sea, wrapping and a seed")
	}
	if err := c.checkShapes(); err != nil {
		return nil, err
	}
	t := &Terrain{rules: newRules(c), window: window{width: width, height: len(heights) / width}, given: heights}
	t.bounds[0], t.bounds[1] = finiteRange(heights)
	if !within(float64(max(-t.bounds[0], t.bounds[1])), 0, maxHeight) {
		return nil, badParameter("heights must be within ± %v, not from %v to %v: is one of these a mark for no data?", maxHeight, t.bounds[0], t.bounds[1])
	}
	t.addWater(c)
	return t, nil
}

var defaults = config{roughness: 0.2, amplitude: 1}

func configOf(options []Option) config {
	c := defaults
	for _, option := range options {
		if option.apply != nil {
			option.apply(&c)
		}
	}
	if c.island && c.sea == nil {
		c.sea = new(IslandSea)
	}
	return c
}

func (t *Terrain) addWater(c config) {
	t.erode, t.sea, t.progress = c.erode, c.sea, c.progress
	if t.progress == nil {
		t.progress = func(float64) {}
	}
	t.survey, t.erosion = sync.OnceValue(t.takeSurvey), sync.OnceValue(t.planErosion)
}

func (c config) checkShapes() error {
	switch {
	case !within(c.erode, 0, 1):
		return badParameter("the erosion must be from 0 to 1, not %v", c.erode)
	case !within(c.warp, 0, 1):
		return badParameter("the warp must be from 0 to 1, not %v", c.warp)
	case c.sea != nil && !within(*c.sea, 0, 1):
		return badParameter("the sea's level must be from 0 to 1, not %v", *c.sea)
	case c.tile != nil && c.erode > 0:
		return badParameter("eroded tiles would not meet, since rivers cross them: erode one large map, and cut it")
	case c.island && (c.tile != nil || c.wrap):
		return badParameter("an island cannot be a tile, or wrap")
	case c.shaped() && (c.corners != nil || c.algorithm != DiamondSquare):
		return badParameter("ridges, warps and islands are not made by subdivision, so they take no corners and no algorithm: pins set heights")
	}
	return nil
}

// within is false for NaN.
func within(value, low, high float64) bool { return value >= low && value <= high }

func (c config) checkHeights() error {
	switch {
	case !within(c.roughness, 0, 1):
		return badParameter("the roughness must be from 0 to 1, not %v", c.roughness)
	case c.amplitude != 0 && !within(c.amplitude, minAmplitude, maxHeight):
		return badParameter("the amplitude must be 0, or from %v to %v, not %v", minAmplitude, maxHeight, c.amplitude)
	case c.corners == nil:
		return nil
	case c.tile != nil:
		return badParameter("an endless world has no corners: pins set the heights of tiles")
	}
	for _, corner := range c.corners {
		if !within(corner, -maxHeight, maxHeight) {
			return badParameter("a corner must be within ± %v, not %v", maxHeight, corner)
		}
		if c.wrap && corner != c.corners[0] {
			return badParameter("the corners of a map that wraps are one point, so they must be equal, not %v", *c.corners)
		}
	}
	return nil
}

// window checks the options that place the map.
func (c config) window(n int) (window, error) {
	side := 1<<n + 1
	w := window{level: n, width: side, height: side}
	if c.crop != nil {
		w.width, w.height = c.crop[0], c.crop[1]
	}
	switch shorter := min(w.width, w.height); {
	case shorter < 1 || max(w.width, w.height) > side:
		return w, badParameter("cannot crop a map of %d × %d to %d × %d", side, side, w.width, w.height)
	case c.wrap && c.tile != nil:
		return w, badParameter("a map that wraps cannot be a tile of an endless world, or have a feature size")
	case c.wrap && shorter < side-1:
		return w, badParameter("a crop of %d × %d would not wrap: each side must be %d or %d", w.width, w.height, side-1, side)
	case c.tile == nil:
		return w, nil
	case shorter < 2:
		return w, badParameter("a tile needs at least 2 × 2 points, not %d × %d", w.width, w.height)
	case min(c.tile[0], c.tile[1]) < math.MinInt32 || max(c.tile[0], c.tile[1]) > math.MaxInt32:
		return w, badParameter("a tile's numbers must be from %d to %d, not %d, %d", math.MinInt32, math.MaxInt32, c.tile[0], c.tile[1])
	}
	w.left, w.top = int64(c.tile[0])*int64(w.width-1), int64(c.tile[1])*int64(w.height-1)
	if size := c.featureSize; size != nil {
		if *size < 2 || *size > maxFeatureSize || *size&(*size-1) != 0 {
			return w, badParameter("the feature size must be a power of two from 2 to %d points, such as %d, not %d", maxFeatureSize, 4<<n, *size)
		}
		w.level = bits.TrailingZeros(uint(*size))
	}
	return w, nil
}

// Size returns the number of points in a row, and of rows.
func (t *Terrain) Size() (width, height int) { return t.window.width, t.window.height }

// Bounds returns limits that no height exceeds. They are the same for every tile
// of a world, so tiles that are scaled to them still meet.
func (t *Terrain) Bounds() (low, high float32) {
	low, high = t.bounds[0], t.bounds[1]
	if t.erode > 0 && len(t.pins) > 0 { // which lift the eroded land once more
		return low - (high - low), high + (high - low)
	}
	return low, high
}

// SeaLevel returns the height of the sea, if there is one. Its level counts in the range of
// the uneroded land on a grid of at most 65 × 65 points, which is the same at every n.
// For a tile it counts in the [Terrain.Bounds].
func (t *Terrain) SeaLevel() (height float32, ok bool) {
	if t.sea == nil {
		return 0, false
	}
	low, high := t.bounds[0], t.bounds[1]
	if isIsland := t.shape != nil && t.shape.island[0] != 0; t.topology != endless || t.erode > 0 || isIsland {
		low, high = t.survey().low, t.survey().high
	}
	return float32(float64(low) + float64(*t.sea*(float64(high)-float64(low)))), true
}

// boundsWith supposes that every displacement is as large as it can be. A mean
// never leaves the range of its terms, be they heights or the pins' lifts.
func (t *Terrain) boundsWith(pins []pin) [2]float32 {
	low, high := -t.level(0).edgeStep*drawLimit, t.level(0).edgeStep*drawLimit
	if c := t.corners; t.hasCorners {
		low, high = min(c[0], c[1], c[2], c[3]), max(c[0], c[1], c[2], c[3])
	}
	for number := 1; number <= t.window.level; number++ {
		l := t.level(number)
		step := l.centreStep
		if !t.triangleEdge {
			step = float32(l.centreStep*0.5) + l.edgeStep // centres are half of a midpoint's mean
		}
		low, high = low-float32(step*drawLimit), high+float32(step*drawLimit)
	}
	if t.shape != nil {
		low, high = -t.shape.bound(), t.shape.bound()
	}
	var sunk, raised float32
	for _, p := range pins {
		sunk, raised = min(sunk, p.lift), max(raised, p.lift)
	}
	low, high = low+sunk, high+raised
	rounding := float32(max(-low, high) * 0x1p-14)
	return [2]float32{settle(low - rounding), settle(high + rounding)}
}
