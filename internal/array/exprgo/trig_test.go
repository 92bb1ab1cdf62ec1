package exprgo

import (
	"math"
	"testing"
)

func TestLargeAnglesNearAZero(t *testing.T) {
	for _, c := range [][2]float64{
		{cosine64(696436115), 0.00021566637871971571},
		{cosine64(-696436115), 0.00021566637871971571},
		{sine64(1068966896), 1.0446332790737633e-09},
		{sine64(-1068966896), -1.0446332790737633e-09},
		{cosine64(math.Ldexp(6381956970095103, 797)), -4.687165924254628e-19}, // the float64 that is nearest to a zero
	} {
		if got, want := c[0], c[1]; !(math.Abs(got-want) <= 1e-15*math.Abs(want)) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
