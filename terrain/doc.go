// Package terrain makes fractal heightmaps and erodes them, into a slice or into a buffer
// on an OpenCL device. [New] describes new land, and [From] starts from given heights.
// Heights, flow and normals are the same to the bit on every device and in Go.
//
// Unless it has one of the shapes below, land is made by diamond-square or triangle-edge
// subdivision. A map has 2ⁿ + 1 points a side. Starting from the corners, each level puts a
// point at the centre of every square and at the middle of every edge: the mean
// of its neighbours, displaced by a uniform draw from
//
//	± amplitude × (d ÷ 2ⁿ)^(1 − roughness)
//
// where d is the new spacing for a midpoint, and √2 times that for a centre.
//
// The draw is a hash of the seed and the point's position. So the map for n + 1
// holds the map for n at its even points, and the same options give the same map,
// to the bit, on every device and in Go, in this release and all later ones.
//
// Heights are unscaled floats, which TIFF and .npy keep. To make a PNG with
// package pipeline, end the chain with normalize, or with a gain that all tiles
// share, and ask for 16 bits.
//
// # Shapes
//
// [WithRidges], [WithWarp] and [WithIsland] make the land of octaves of gradient noise
// instead. Each octave is 0.4 + 0.35 × roughness times as high as the one before, and lower
// still on low ground. A higher n adds finer octaves. Wrapping, tiles and pins work as below.
//
// # Erosion
//
// [WithErosion] fills the land's basins, and then applies the stream power law: a channel
// sinks in proportion to its slope and to the root of the area that it drains. Sediment settles
// where a bed is too flat, soil creeps, and slopes crumble to an angle of rest. This is done on
// a grid of at most 65 × 65 points, and then on grids of half the spacing in turn, so a small
// map has the valleys of a large one. All slopes are relative to the land's own relief.
//
// Water leaves at the rim, into the sea and into gaps. A map that wraps and has no sea drains
// into the lowest sixteenth of its range. From an amount of 0.1, or of 0.3 on jagged land, under 1 %
// of the land is left in closed pits. Smaller amounts fade towards the uneroded land.
// Pins are applied before erosion and again after it, so they keep their heights.
//
// The rest of this page states the rules of subdivision in full. They are a stored format:
// rules.go and pins.go are their definition, and checksums in the tests hold
// them fixed.
//
// # Subdivision
//
// The corners are drawn within ± amplitude, unless they are given. A square's
// centre is the mean of its four corners. An edge's midpoint is the mean of its
// two ends under [TriangleEdge], and of its ends and the centres on both sides
// under [DiamondSquare].
//
// On the rim of a plain map there is only one such centre, so the mean has three
// values. With [WithWrap] the second centre comes from the opposite side, and
// the last row and column repeat the first. The four corners are then one point,
// so given corners must be equal. The only crop that still wraps is 2ⁿ × 2ⁿ,
// and others are refused.
//
// # Tiles
//
// The world of [WithTile] is an endless grid of squares, each the feature size
// wide, whose corners are drawn within ± amplitude. They are subdivided by the
// same rules, with the feature size in place of 2ⁿ. There is no rim, since the
// centres outside a tile are computed too, and corners cannot be given.
//
// Tile (X, Y) of W × H points is the window that starts at (X × (W − 1),
// Y × (H − 1)), where X grows to the right and Y downwards. Its last row and
// column are the next tile's first. Nothing in the land depends on where the
// tiles are cut.
//
// # Pins
//
// A pinned point gets exactly its height. The land around it keeps its detail,
// and is lifted or sunk by
//
//	(height − the unpinned height at the pin) × w,  with w = (1 − t²)²
//
// where t is the distance in radii. Nothing changes from the radius outwards.
// Because the detail stays, a point close to a peak may be slightly higher than
// the pin. Where pins overlap, the lift is a weighted mean: 0 has weight 1, and
// each pin's lift has weight w ÷ (1 − w). That grows without limit at the pin,
// so every pin keeps its height.
//
// On a map that wraps, a pin reaches across the rim, and its radius is at most
// 2ⁿ ÷ 2. In an endless world, its position counts from the top left point of
// tile (0, 0), may be negative, and may lie in any tile.
//
// The map for n + 1 holds the map for n with wrapping, tiles and pins too, when
// the feature size and the pins' positions and radii are doubled.
//
// # Arithmetic
//
// Heights are float32. Every operation rounds to nearest, in the order written,
// and none is fused. Kernels never divide.
//
//	mean of two    m = (a + b) × ½
//	mean of three  m + (centre − m) × float32(⅓)
//	mean of four   ((a + b) + (c + d)) × ¼
//	a new point    ((mean + draw × step) + 2⁻⁶⁴) − 2⁻⁶⁴
//
// The mean of four takes the top corners and then the bottom ones, or the ends
// and then the centres. The form of the mean of three makes a map exactly flat
// if its corners are equal and its amplitude is 0. Adding and subtracting 2⁻⁶⁴
// changes no height above 2⁻³⁸, and keeps denormal numbers, which some devices
// flush, out of all later means.
//
// With H = 1 − roughness, the step is float32(amplitude) ÷ 2²³ at level 0, and
// is multiplied by float32(1 ÷ 2^H) at each level. For a centre it is then
// multiplied by float32(√(2^H)). The host computes 2^H in float64, as the
// product of the repeated square roots of 2 that the bits of H select, because
// [math.Pow] differs between platforms. Pins count in the order given, and the
// reciprocals in their weights come from a guess in the bits and three steps of
// Newton's method.
//
// The draw for a point that is new at level L, at (x, y) in that level's
// spacings, is computed modulo 2³²:
//
//	k0, k1 = the low and high halves of SplitMix64(seed)
//	h = x × 0xc13fa9a9 + y × 0x91e10da5 + k0 + L × 0x9e3779b9
//	h = (h xor h >> 16 xor (k1 + L × 0x85ebca6b)) × 0x7feb352d + y
//	h = (h xor h >> 15) × 0x846ca68b
//	draw = int32(h) >> 8
//
// On a map that wraps, x and y are first taken modulo 2^L.
package terrain
