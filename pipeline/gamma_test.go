package pipeline_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageops"
)

// Each sample is judged against its own size here, and not against the image's largest.
func TestGammaOverTheRangeOfFloats(t *testing.T) {
	samples := []float32{0, -1, 1, math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1))}
	for exponent := -126.0; exponent < 128; exponent += 0.173 {
		samples = append(samples, float32(math.Exp2(exponent)), float32(math.Exp2(exponent/1000)))
	}
	in := must(imageops.FromSamples(samples, len(samples), 1, 1))(t)
	eachForm(t, func(t *testing.T, apply form) {
		for _, value := range []float64{0.001, 0.5, 1, 2.2, 1000} {
			out := apply(t, parse(t, fmt.Sprint("gamma:", value), 0, 0), in)
			for x, v := range samples {
				got, want := stored(out, x, 0, 0), math.Pow(max(float64(v), 0), float64(float32(1/value)))
				const smallestNormal, unit = 0x1p-126, 0x1p-24
				allowed := smallestNormal + want*unit*4*(2+math.Abs(math.Log2(want+smallestNormal)))
				if overflows := want+allowed > math.MaxFloat32; !(math.Abs(got-want) <= allowed && !math.IsInf(want, 0) || overflows && math.IsInf(got, 1)) {
					t.Errorf("gamma:%v of %g is %g, want %g", value, v, got, want)
				}
			}
		}
	})
}
