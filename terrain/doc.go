// Package terrain makes fractal heightmaps by diamond-square or triangle-edge
// subdivision, into a slice or into a buffer on an OpenCL device.
//
// A map has 2ⁿ + 1 points a side. Starting from the corners, each level puts a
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
package terrain
