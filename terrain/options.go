package terrain

import (
	"errors"
	"fmt"
)

// ErrParameter is wrapped by every error of [New].
var ErrParameter = errors.New("bad terrain parameter")

func badParameter(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrParameter, fmt.Sprintf(format, args...))
}

// An Option is a parameter of a map. Of two of a kind the later one counts,
// except that pins add up.
type Option func(*config)

type config struct {
	seed                 uint64
	roughness, amplitude float64
	triangleEdge, wrap   bool
	corners              *[4]float64
	crop, tile           *[2]int
	featureSize          *int
	pins                 []pinOption
}

type pinOption struct {
	x, y   int
	height float64
	radius *float64
}

// Seed chooses the map. The default is 0.
func Seed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// Roughness, from 0 to 1, sets how slowly the displacements shrink from level
// to level. The Hurst exponent H is 1 − roughness. The default is 0.2.
func Roughness(roughness float64) Option { return func(c *config) { c.roughness = roughness } }

// Amplitude scales the displacements and the drawn corners. It is 0, which
// leaves the pure subdivision, or from 1e-9 to 1e30. The default is 1.
func Amplitude(amplitude float64) Option { return func(c *config) { c.amplitude = amplitude } }

// TriangleEdge makes an edge's midpoint the mean of its two ends alone. The
// default, diamond-square, also counts the centres on both sides.
func TriangleEdge() Option { return func(c *config) { c.triangleEdge = true } }

// Corners gives the corners' heights, which are otherwise drawn from the seed.
func Corners(topLeft, topRight, bottomLeft, bottomRight float64) Option {
	return func(c *config) { c.corners = &[4]float64{topLeft, topRight, bottomLeft, bottomRight} }
}

// Wrap makes a map that tiles with itself: its last row and column repeat the
// first. Its four corners are one point.
func Wrap() Option { return func(c *config) { c.wrap = true } }

// Crop keeps only the top left width × height points of the map.
func Crop(width, height int) Option { return func(c *config) { c.crop = &[2]int{width, height} } }

// Tile makes the map a window on an endless world. Its top left point is the
// world's (x × (width − 1), y × (height − 1)), so neighbours share an edge.
// Both numbers must fit an int32, and may be negative.
func Tile(x, y int) Option { return func(c *config) { c.tile = &[2]int{x, y} } }

// FeatureSize sets the width in points of the endless world's largest squares,
// a power of two from 2 to 2³⁰. The default is 2ⁿ. Without [Tile], the map is
// tile (0, 0).
func FeatureSize(points int) Option { return func(c *config) { c.featureSize = &points } }

// Pin is [PinWithin] with a radius of 2ⁿ ÷ 8, and at least 2.
func Pin(x, y int, height float64) Option {
	return func(c *config) { c.pins = append(c.pins, pinOption{x, y, height, nil}) }
}

// PinWithin gives the point in column x and row y exactly that height, and
// raises or sinks the land to it smoothly, from radius points away. With
// [Tile], x and y count from the world's origin: give every tile the same pins.
func PinWithin(x, y int, height, radius float64) Option {
	return func(c *config) { c.pins = append(c.pins, pinOption{x, y, height, &radius}) }
}
