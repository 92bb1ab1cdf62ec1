package userkernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Tolerance is how far an element may be from what is expected.
type Tolerance struct {
	absolute float64
	// relative is a share of the expected value, or of the mean magnitude of all of
	// them if that is larger: a sum that cancels keeps the error of its terms.
	relative float64
}

// ParseTolerance reads a distance, such as 0.01, or a share, such as 0.1%.
func ParseTolerance(text string) (*Tolerance, error) {
	digits, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	v, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || !(v >= 0) || math.IsInf(v, 0):
		return nil, fmt.Errorf("a tolerance is a distance from 0, as in 0.01, or a share, as in 0.1%%, not %q", text)
	case isShare:
		return &Tolerance{relative: v / 100}, nil
	}
	return &Tolerance{absolute: v}, nil
}

// usualTolerance allows for the rounding of a short computation in a type.
func usualTolerance(s dtype.Type) Tolerance {
	return Tolerance{relative: map[dtype.Type]float64{dtype.Half: 2e-3, dtype.Float32: 1e-5, dtype.Float64: 1e-12}[s]}
}

func (t Tolerance) String() string {
	switch {
	case t.absolute > 0:
		return fmt.Sprintf("within %.3g", t.absolute)
	case t.relative > 0:
		return fmt.Sprintf("within a relative %.3g", t.relative)
	}
	return "exactly"
}

// compare returns an error that names the first element of got that is not as
// wanted. The shapes need only have as many elements. NaN equals NaN.
func compare(name string, got, want array, tolerance Tolerance) error {
	if want.origin == fromPicture && got.channels() != 0 && got.channels() != want.channels() && slices.Equal(got.shape[:2], want.shape[:2]) {
		// Grey is the same colour as three equal channels, and no alpha the same as opaque.
		var gotErr, wantErr error
		got, gotErr = got.asRGBA()
		want, wantErr = want.asRGBA()
		if err := cmp.Or(gotErr, wantErr); err != nil {
			return err
		}
	}
	if got.len() != want.len() {
		return fmt.Errorf("%s has %d elements (%s), and %d (%s) were expected", name, got.len(), phrase.Shape(got.shape), want.len(), phrase.Shape(want.shape))
	}
	var mean float64
	if tolerance.relative > 0 {
		for i := range want.len() {
			mean += finiteSize(want.at(i)) / float64(want.len())
		}
	}
	first, wrong := 0, 0
	for i := want.len() - 1; i >= 0; i-- {
		wanted := want.at(i)
		if !(got.at(i).distance(wanted) <= tolerance.absolute+tolerance.relative*max(finiteSize(wanted), mean)) {
			first, wrong = i, wrong+1
		}
	}
	if wrong == 0 {
		return nil
	}
	place := name + got.index(first)
	if len(got.shape) > 1 {
		place += fmt.Sprintf(" (element %d)", first)
	}
	return fmt.Errorf("%s is %s, not %s; %d of %d elements do not match %v",
		place, formatNumber(got.scalar, got.at(first)), formatNumber(want.scalar, want.at(first)), wrong, want.len(), tolerance)
}

func finiteSize(n number) float64 {
	if math.IsNaN(n.float) || math.IsInf(n.float, 0) {
		return 0
	}
	return math.Abs(n.float)
}
