// Package units looks at an image's samples, to tell what its floats mean and whether
// another depth can hold them.
package units

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// LargestFraction is the magnitude past which a float is taken for a count.
const LargestFraction = 8

// A Survey sums up the stored values of colour samples. It leaves out alpha, cells
// without data, and values that are not finite. The zero Survey is that of no samples.
type Survey struct {
	Count     int64
	Low, High float64
	Faintest  float64 // the least value above 0, or +Inf
	Large     int64   // how many pass LargestFraction in magnitude
	Broken    int64   // how many are not whole numbers
	Zeros     int64
	Saturated int64 // how many lie at a limit of an integer depth, other than 0
}

// Of surveys an image, on all cores.
func Of(img *imageops.Image) Survey {
	switch img.Depth {
	case imageops.Uint8:
		return survey[uint8](img)
	case imageops.Uint16:
		return survey[uint16](img)
	case imageops.Int16:
		return survey[int16](img)
	case imageops.Int32:
		return survey[int32](img)
	case imageops.Uint32:
		return survey[uint32](img)
	default:
		return survey[float32](img)
	}
}

func survey[T imageops.Sample](img *imageops.Image) (whole Survey) {
	samples, colours := dtype.Cast[T](img.Pix), img.Channels
	if img.HasAlpha() {
		colours--
	}
	least, most := dtype.Of[T]().Range()
	noData, hasNoData := img.NoData.Value()
	if img.Depth == imageops.Float32 {
		noData = float64(float32(noData))
	}
	var mu sync.Mutex
	_ = parallel.For(context.Background(), img.NumPixels(), 1<<16, func(from, to int) { // only a context ends it early
		s := Survey{Low: math.Inf(1), High: math.Inf(-1), Faintest: math.Inf(1)}
		for i := from; i < to; i++ {
			for _, sample := range samples[i*img.Channels:][:colours] {
				if v := float64(sample); v-v == 0 && (!hasNoData || v != noData) {
					s.count(v, v == least || v == most)
				}
			}
		}
		mu.Lock()
		defer mu.Unlock()
		whole = whole.Add(s)
	})
	return whole
}

func (s *Survey) count(v float64, atLimit bool) {
	s.Count++
	if v < s.Low {
		s.Low = v
	}
	if v > s.High {
		s.High = v
	}
	if v > 0 && v < s.Faintest {
		s.Faintest = v
	}
	if math.Abs(v) > LargestFraction {
		s.Large++
	}
	switch {
	case v == 0:
		s.Zeros++
	case atLimit:
		s.Saturated++
	case v != math.Trunc(v):
		s.Broken++
	}
}

// Add returns the survey of the samples of both.
func (s Survey) Add(o Survey) Survey {
	switch {
	case o.Count == 0:
		return s
	case s.Count == 0:
		return o
	}
	return Survey{
		s.Count + o.Count, min(s.Low, o.Low), max(s.High, o.High), min(s.Faintest, o.Faintest),
		s.Large + o.Large, s.Broken + o.Broken, s.Zeros + o.Zeros, s.Saturated + o.Saturated,
	}
}

// Units says what floats mean: fractions if none passes [LargestFraction] in magnitude,
// and counts if their median does. Otherwise it is the zero Units.
func (s Survey) Units() imageops.Units {
	switch {
	case s.Large == 0:
		return imageops.Fraction
	case 2*s.Large > s.Count:
		return imageops.Counts
	}
	return 0
}

// Fits reports whether a depth holds the values as they are stored, but for rounding.
func (s Survey) Fits(depth imageops.Depth) bool {
	least, most := dtype.ForImages[depth].Range()
	return s.Low >= least && s.High <= most
}

// Smallest returns the smallest of 8 bits, 16 bits and float that is offered and that holds
// integers with this survey exactly. If none does, the error is a [Survey.Refusal].
func (s Survey) Smallest(offered func(imageops.Depth) bool) (imageops.Depth, error) {
	const exactInFloat = 1 << 24
	var deepest imageops.Depth
	for _, depth := range []imageops.Depth{imageops.Uint8, imageops.Uint16, imageops.Float32} {
		if !offered(depth) {
			continue
		}
		if deepest = depth; s.Fits(depth) && max(-s.Low, s.High) <= exactInFloat {
			return depth, nil
		}
	}
	return 0, s.Refusal(deepest)
}

// IsMask reports whether the samples are 0 and one value above it.
func (s Survey) IsMask() bool { return s.Low == 0 && s.Faintest == s.High }

// IsFlat reports whether an integer image has lost its picture to saturation: of the
// samples that are not 0, nine in ten lie at a limit.
func (s Survey) IsFlat() bool { return s.Saturated > 0 && 10*s.Saturated >= 9*(s.Count-s.Zeros) }

// IsMostlySaturated is like IsFlat for more than half of them, which is more than highlights.
func (s Survey) IsMostlySaturated() bool { return 2*s.Saturated > s.Count-s.Zeros }

// PassesOvershoot reports whether floats lie further outside 0…1 than a filter's overshoot takes fractions.
func (s Survey) PassesOvershoot() bool { return s.Low < -1 || s.High > 2 }

// Refusal returns the error for samples with this survey, which a depth would flatten.
func (s Survey) Refusal(depth imageops.Depth) error {
	return fmt.Errorf("%w: %v samples cannot hold what comes of values from %.10g to %.10g; "+
		"keep a deeper format, end the chain with normalize to stretch them or with clamp to cut them off at 0 and 1, "+
		"or scale them to 0…1 yourself, as with gain:1/255",
		imageops.ErrRange, depth, s.Low, s.High)
}
