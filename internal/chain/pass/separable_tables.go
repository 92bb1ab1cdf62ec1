package pass

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
)

// windowSums is one way for separable.cl to sum the windows of a work-item's results.
type windowSums struct {
	outputs int // of a work-item
	halo    int // the radius, rounded up to whole cells
	terms   int // of the polynomial; 0 for direct sums
	// table has the weights, after halo − radius zeros. With a polynomial it has only those for
	// the ends. Then come the basis's values at the first half of the results, and the share
	// in every term of each sample in the first half of the core.
	table []float32
}

func directSums(weights []float32, outputs int) windowSums {
	radius := len(weights) / 2
	s := windowSums{outputs: outputs, halo: arith.RoundUp(radius, 4)}
	s.table = make([]float32, arith.RoundUp(s.halo+radius+1, 4))
	copy(s.table[s.halo-radius:], weights)
	return s
}

const (
	mostTerms = 12
	// weightError is how far, as a share of itself, a polynomial and its rounding may move any one
	// weight. A bound on each keeps sums positive, and colour right where alpha is faint.
	weightError = 2e-6
)

// polynomialSums returns the polynomial of the fewest terms that is close enough, if one is.
func polynomialSums(weights []float32, outputs int) (windowSums, bool) {
	s, ends := directSums(weights, outputs), outputs+4
	mirrored := slices.Clone(weights)
	if slices.Reverse(mirrored); !slices.Equal(weights, mirrored) || s.halo < ends {
		return s, false
	}
	basis, middle := gramPolynomials(outputs), (outputs+2*s.halo)/8*4
	for s.terms = 2; s.terms <= min(mostTerms, outputs); s.terms += 2 {
		table, isClose := slices.Clone(s.table[:ends]), true
		for j := range outputs / 2 {
			for _, p := range basis[:s.terms] {
				table = append(table, float32(p[j]))
			}
		}
		for i := ends; i < middle+4 && isClose; i++ {
			var shares []float64
			shares, isClose = fit(basis[:s.terms], func(j int) float64 { return float64(s.table[i-j]) })
			for _, share := range shares {
				if i >= middle { // the middle cell is paired with itself, and so is summed twice
					share /= 2
				}
				table = append(table, float32(share))
			}
		}
		if isClose {
			s.table = table
			return s, true
		}
	}
	return s, false
}

// fit returns the least-squares coefficients of a function, and whether they meet [weightError].
func fit(basis [][]float64, f func(int) float64) (coefficients []float64, isClose bool) {
	coefficients = make([]float64, len(basis))
	for t, p := range basis {
		for j, v := range p {
			coefficients[t] += v * f(j)
		}
	}
	for j := range basis[0] {
		var sum, magnitudes float64
		for t, p := range basis {
			sum += coefficients[t] * p[j]
			magnitudes += math.Abs(coefficients[t] * p[j])
		}
		if math.Abs(sum-f(j))+0x1p-23*magnitudes > weightError*math.Abs(f(j)) {
			return nil, false
		}
	}
	return coefficients, true
}

// gramPolynomials returns the values of the first polynomials that are orthonormal on n evenly
// spaced points. They are even and odd in turn.
func gramPolynomials(n int) [][]float64 {
	basis := [][]float64{slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n)}
	before, previous := make([]float64, n), 0.0
	for t := 1; t < min(mostTerms, n); t++ {
		next, norm := make([]float64, n), math.Sqrt(float64(t*t*(n*n-t*t))/float64(4*(4*t*t-1)))
		for j, v := range basis[t-1] {
			next[j] = ((float64(j)-float64(n-1)/2)*v - previous*before[j]) / norm
		}
		basis, before, previous = append(basis, next), basis[t-1], norm
	}
	return basis
}
