package profile

import "math"

// primaries has x and y of white, red, green and blue, in the order of PNG's cHRM.
type primaries [8]float64

var (
	srgbPrimaries  = primaries{0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06}
	adobePrimaries = primaries{0.3127, 0.3290, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06}
)

// A vector is a colour, and a matrix is three columns.
type (
	vector [3]float64
	matrix [3]vector
)

// d50 is the white that all profiles are adapted to.
var d50 = vector{0.9642, 1, 0.8249}

// bradford takes XYZ to the responses that the eye scales when it adapts to a white.
var bradford = matrix{{0.8951, -0.7502, 0.0389}, {0.2664, 1.7135, -0.0685}, {-0.1614, 0.0367, 1.0296}}

// colorants returns XYZ of full red, green and blue, adapted so that their sum is D50.
func (p primaries) colorants() (m matrix) {
	xyz := func(i int) vector { return vector{p[2*i], p[2*i+1], 1 - p[2*i] - p[2*i+1]} }
	shares := matrix{xyz(1), xyz(2), xyz(3)}.solve(xyz(0))
	from, to := bradford.times(xyz(0)), bradford.times(d50)
	for i := range m {
		responses := bradford.times(xyz(i + 1))
		for j := range responses {
			responses[j] *= shares[i] * to[j] / from[j]
		}
		m[i] = bradford.solve(responses)
	}
	return m
}

// valid reports whether white lies among the primaries, and a profile's numbers can hold them.
func (p primaries) valid() bool {
	for _, colorant := range p.colorants() {
		if size := math.Abs(colorant[0]) + math.Abs(colorant[1]) + math.Abs(colorant[2]); !(size < 8 && colorant[0]+colorant[1]+colorant[2] > 0) {
			return false
		}
	}
	return true
}

func (p primaries) isSRGB() bool {
	for i := range p {
		if math.Abs(p[i]-srgbPrimaries[i]) > 0.001 {
			return false
		}
	}
	return true
}

func (m matrix) times(v vector) (product vector) {
	for i := range product {
		product[i] = m[0][i]*v[0] + m[1][i]*v[1] + m[2][i]*v[2]
	}
	return product
}

// solve returns the x for which m x = v, by Cramer's rule.
func (m matrix) solve(v vector) (x vector) {
	for i := range x {
		replaced := m
		replaced[i] = v
		x[i] = replaced.determinant() / m.determinant()
	}
	return x
}

func (m matrix) determinant() (sum float64) {
	for i := range 3 {
		j, k := (i+1)%3, (i+2)%3
		sum += m[0][i] * (m[1][j]*m[2][k] - m[1][k]*m[2][j])
	}
	return sum
}
