package objects

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Geometry and Intensity are the measurements that package pipeline describes.
type (
	Geometry struct {
		Label        uint32
		Pixels       int
		Centroid     [3]float64
		Min, Max     [3]int
		Major, Minor float64
	}
	Intensity struct{ Mean, Std, Min, Max, Sum float64 }
)

// Geometry returns that of object i of a finished table.
func (t *Table) Geometry(i int) Geometry {
	row := t.row(t.index[i])
	n := wide(row[t.pixels():])
	g := Geometry{Label: row[0], Pixels: int(n)}
	var covariance [3][3]float64
	steps := [3]float64{1, 1, t.Spacing}
	for a := range t.Axes {
		g.Min[a], g.Max[a] = int(^row[t.bounds(a)]), int(row[t.bounds(a)+1])
		g.Centroid[a] = float64(wide(row[t.first(a):])) / float64(n)
		for b := range a + 1 {
			c := covarianceOf(n, row[t.first(a):][:firstWords], row[t.first(b):][:firstWords], row[t.second(a, b):][:secondWords])
			covariance[a][b], covariance[b][a] = c*steps[a]*steps[b], c*steps[a]*steps[b]
		}
	}
	// Along an axis of length L, a filled ellipse has a variance of L²/16, and an ellipsoid of L²/20.
	variances, scale := eigenvalues(covariance), float64(4*(t.Axes+2))
	g.Major = math.Sqrt(scale * slices.Max(variances[:t.Axes]))
	g.Minor = math.Sqrt(scale * max(slices.Min(variances[:t.Axes]), 0))
	return g
}

// Intensity returns that of object i in channel c.
func (t *Table) Intensity(i, c int) Intensity {
	channel := t.Channels[c]
	section := t.row(t.index[i])[t.Section(c):][:channel.Words()]
	n, sum, squares := wide(section[channelMaxima:]), section[channelSum:][:channel.SumWords()], section[channel.Squares():]
	if nan := math.NaN(); n == 0 {
		return Intensity{Mean: nan, Std: nan, Min: nan, Max: nan}
	}
	var m Intensity
	if channel.Type.IsFloat() {
		const unit = math.SmallestNonzeroFloat32
		total := bigOf(sum)
		total.Sub(total, bigOf(section[channelSum+len(sum):channel.Squares()]))
		m.Min, m.Max = float64(dtype.FromKey(^section[0])), float64(dtype.FromKey(section[1]))
		m.Sum, m.Std = floatOf(total)*unit, math.Sqrt(bigCovariance(n, total, total, bigOf(squares)))*unit
		if math.IsInf(m.Min, 0) || math.IsInf(m.Max, 0) {
			m.Sum, m.Std = m.Min+m.Max, math.NaN()
		}
	} else {
		bias := uint64(channel.Bias())
		m.Min, m.Max, m.Std = float64(^section[0])-float64(bias), float64(section[1])-float64(bias), math.Sqrt(covarianceOf(n, sum, sum, squares))
		if m.Sum = float64(int64(wide(sum) - n*bias)); n >= 1<<31 {
			m.Sum = floatOf(new(big.Int).Sub(bigOf(sum), times(new(big.Int).SetUint64(bias), n)))
		}
	}
	m.Mean = m.Sum / float64(n)
	return m
}

// covarianceOf returns (n Σab − Σa Σb) / n².
func covarianceOf(n uint64, a, b, ab []uint32) float64 {
	isLong := func(sum []uint32) bool { return slices.ContainsFunc(sum[2:], func(w uint32) bool { return w != 0 }) }
	over, products := bits.Mul64(n, wide(ab))
	overToo, sums := bits.Mul64(wide(a), wide(b))
	if isLong(a) || isLong(b) || isLong(ab) || over|overToo != 0 || (products|sums)>>63 != 0 {
		return bigCovariance(n, bigOf(a), bigOf(b), bigOf(ab))
	}
	return float64(int64(products-sums)) / float64(n) / float64(n)
}

func bigCovariance(n uint64, a, b, ab *big.Int) float64 {
	difference := times(ab, n)
	return floatOf(difference.Sub(difference, new(big.Int).Mul(a, b))) / float64(n) / float64(n)
}

func times(a *big.Int, n uint64) *big.Int { return new(big.Int).Mul(a, new(big.Int).SetUint64(n)) }

func wide(words []uint32) uint64 { return uint64(words[0]) | uint64(words[1])<<32 }

func bigOf(words []uint32) *big.Int {
	digits := make([]big.Word, (len(words)+1)/2)
	for k, w := range words {
		digits[k/2] |= big.Word(w) << (k % 2 * 32)
	}
	return new(big.Int).SetBits(digits)
}

func floatOf(n *big.Int) float64 {
	f, _ := n.Float64()
	return f
}

// eigenvalues returns those of a symmetric matrix, by Jacobi's rotations. Unlike the
// cubic's formula, they stay accurate for flat and for round objects.
func eigenvalues(m [3][3]float64) [3]float64 {
	const sweeps = 8 // each about doubles the digits that are right
	for k := range 3 * sweeps {
		p, q, r := k%3, (k+1)%3, (k+2)%3
		if m[p][q] == 0 {
			continue
		}
		cotangent := (m[q][q] - m[p][p]) / (2 * m[p][q]) // of twice the angle
		tan := math.Copysign(1, cotangent) / (math.Abs(cotangent) + math.Hypot(cotangent, 1))
		cos := 1 / math.Hypot(tan, 1)
		m[p][p], m[q][q] = m[p][p]-tan*m[p][q], m[q][q]+tan*m[p][q]
		m[r][p], m[r][q] = cos*(m[r][p]-tan*m[r][q]), cos*(m[r][q]+tan*m[r][p])
		m[p][r], m[q][r], m[p][q], m[q][p] = m[r][p], m[r][q], 0, 0
	}
	return [3]float64{m[0][0], m[1][1], m[2][2]}
}
