package terrain

import (
	"fmt"

	"github.com/clkit-go/clkit/cl"
)

func badParameter(format string, args ...any) error {
	return fmt.Errorf("%w: %s", cl.ErrArgument, fmt.Sprintf(format, args...))
}

// Algorithm is the rule for the middle of an edge.
type Algorithm int

// The algorithms.
const (
	DiamondSquare Algorithm = iota // the mean of its ends and of the centres on both sides
	TriangleEdge                   // the mean of its ends alone, which leaves creases along the grid
)

// String returns "diamond-square" or "triangle-edge".
func (a Algorithm) String() string {
	if a != DiamondSquare && a != TriangleEdge {
		return fmt.Sprintf("Algorithm(%d)", int(a))
	}
	return [...]string{DiamondSquare: "diamond-square", TriangleEdge: "triangle-edge"}[a]
}

// An Option is a parameter of a map. Of two of a kind the later one counts,
// except that pins add up. The zero Option changes nothing.
type Option struct{ apply func(*config) }

type config struct {
	seed                 uint64
	roughness, amplitude float64
	algorithm            Algorithm
	wrap                 bool
	corners              *[4]float64
	crop, tile           *[2]int
	featureSize          *int
	pins                 []pinOption
	ridged, island       bool
	warp, erode          float64
	sea                  *float64
	progress             func(done float64)
}

// shaped reports whether the land is made of gradient noise.
func (c config) shaped() bool { return c.ridged || c.island || c.warp != 0 }

type pinOption struct {
	x, y   int
	height float64
	radius *float64
}

// WithSeed chooses the map. The default is 0.
func WithSeed(seed uint64) Option {
	return Option{func(c *config) { c.seed = seed }}
}

// WithRoughness, from 0 to 1, sets how slowly the displacements shrink from level
// to level. The Hurst exponent H is 1 − roughness. The default is 0.2.
func WithRoughness(roughness float64) Option {
	return Option{func(c *config) { c.roughness = roughness }}
}

// WithAmplitude scales the displacements and the drawn corners. It is 0, which
// leaves the pure subdivision, or from 1e-9 to 1e30. The default is 1.
func WithAmplitude(amplitude float64) Option {
	return Option{func(c *config) { c.amplitude = amplitude }}
}

// WithAlgorithm sets the rule for the middle of an edge. The default is [DiamondSquare].
func WithAlgorithm(algorithm Algorithm) Option {
	return Option{func(c *config) { c.algorithm = algorithm }}
}

// WithCorners gives the corners' heights, which are otherwise drawn from the seed.
func WithCorners(topLeft, topRight, bottomLeft, bottomRight float64) Option {
	return Option{func(c *config) { c.corners = &[4]float64{topLeft, topRight, bottomLeft, bottomRight} }}
}

// WithWrap makes a map that tiles with itself: its last row and column repeat the
// first. Its four corners are one point.
func WithWrap() Option {
	return Option{func(c *config) { c.wrap = true }}
}

// WithCrop keeps only the top left width × height points of the map.
func WithCrop(width, height int) Option {
	return Option{func(c *config) { c.crop = &[2]int{width, height} }}
}

// WithTile makes the map a window on an endless world. Its top left point is the
// world's (x × (width − 1), y × (height − 1)), so neighbours share an edge.
// Both numbers must fit an int32, and may be negative.
func WithTile(x, y int) Option {
	return Option{func(c *config) { c.tile = &[2]int{x, y} }}
}

// WithFeatureSize sets the width in points of the endless world's largest squares,
// a power of two from 2 to 2³⁰. The default is 2ⁿ. Without [WithTile], the map is
// tile (0, 0).
func WithFeatureSize(points int) Option {
	return Option{func(c *config) { c.featureSize = &points }}
}

// WithPin is [WithPinRadius] with a radius of 2ⁿ ÷ 8, and at least 2.
func WithPin(x, y int, height float64) Option {
	return Option{func(c *config) { c.pins = append(c.pins, pinOption{x, y, height, nil}) }}
}

// WithPinRadius gives the point in column x and row y exactly that height, and
// raises or sinks the land to it smoothly, from radius points away. With
// [WithTile], x and y count from the world's origin: give every tile the same pins.
func WithPinRadius(x, y int, height, radius float64) Option {
	return Option{func(c *config) { c.pins = append(c.pins, pinOption{x, y, height, &radius}) }}
}

// WithRidges gives the land sharp crests. Like [WithWarp] and [WithIsland], it makes the
// land of gradient noise, which has no corners and no [Algorithm].
func WithRidges() Option {
	return Option{func(c *config) { c.ridged = true }}
}

// WithWarp bends the land sideways, by an amount from 0 to 1.
func WithWarp(amount float64) Option {
	return Option{func(c *config) { c.warp = amount }}
}

// IslandSea is the level of an island's sea, unless [WithSea] gives another.
const IslandSea = 0.3

// WithIsland sinks the land towards the rim, and puts a sea around it.
func WithIsland() Option {
	return Option{func(c *config) { c.island = true }}
}

// WithSea puts a sea at a fraction of the land's range, from 0 to 1. Rivers end there,
// and its bed is not eroded. [Terrain.SeaLevel] returns its height.
func WithSea(level float64) Option {
	return Option{func(c *config) { c.sea = &level }}
}

// WithErosion lets water wear the land down, by an amount from 0 to 1. It cannot be
// combined with [WithTile], since a river depends on all the land above it.
func WithErosion(amount float64) Option {
	return Option{func(c *config) { c.erode = amount }}
}

// WithProgress has erosion call report now and then, from the goroutine that asked
// for the map, with the share of its work that is done.
func WithProgress(report func(done float64)) Option {
	return Option{func(c *config) { c.progress = report }}
}
