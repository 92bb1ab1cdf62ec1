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
	byMember bool // each member of a struct has the usual one for its type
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

// usualTolerance allows for the rounding of a short computation in a type, which is
// none for a struct of several.
func usualTolerance(s dtype.Type) Tolerance {
	return Tolerance{byMember: s == 0, relative: map[dtype.Type]float64{dtype.Half: 2e-3, dtype.Float32: 1e-5, dtype.Float64: 1e-12}[s]}
}

func (t Tolerance) String() string {
	switch {
	case t.byMember:
		return "within the usual tolerance of each member"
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
	if n := len(got.shape); got.isImage && got.lastSide() == 4 && slices.Equal(got.shape[:n-1], want.shape) {
		// A kernel that is meant for images of one channel leaves anything in the others.
		got.shape, got.data = want.shape, gather(got.data, got.scalar.Size(), 1)
	}
	if got.record != nil && want.record != nil { // without any padding that an argument gave
		got = got.asStructs(got.record, got.record.Columns(), got.shape[:len(got.shape)-1])
		want = want.asStructs(want.record, want.record.Columns(), want.shape[:len(want.shape)-1])
	}
	if got.len() != want.len() {
		return fmt.Errorf("%s has %d elements (%s), and %d (%s) were expected", name, got.len(), phrase.Shape(got.shape), want.len(), phrase.Shape(want.shape))
	}
	// Members of several types are quantities of several sizes, so each has a mean of its own.
	tolerances := []Tolerance{tolerance}
	if got.scalar == 0 {
		tolerances = slices.Repeat(tolerances, len(got.columns))
	}
	n := len(tolerances)
	for j := 0; j < n && tolerance.byMember; j++ {
		tolerances[j] = usualTolerance(got.typeAt(j))
	}
	means := make([]float64, n)
	for i := 0; i < want.len() && (tolerance.relative > 0 || tolerance.byMember); i++ {
		means[i%n] += finiteSize(want.at(i)) / float64(want.len()/n)
	}
	first, wrong := 0, 0
	for i := want.len() - 1; i >= 0; i-- {
		wanted, t := want.at(i), tolerances[i%n]
		if !(got.at(i).distance(wanted) <= t.absolute+t.relative*max(finiteSize(wanted), means[i%n])) {
			first, wrong = i, wrong+1
		}
	}
	if wrong == 0 {
		return nil
	}
	place := name + got.index(first)
	if len(got.shape) > 1 && got.record == nil {
		place += fmt.Sprintf(" (element %d)", first)
	}
	return fmt.Errorf("%s is %s, not %s; %d of %d elements do not match %v",
		place, formatNumber(got.typeAt(first), got.at(first)), formatNumber(want.typeAt(first), want.at(first)), wrong, want.len(), tolerance)
}

func finiteSize(n number) float64 {
	if math.IsNaN(n.float) || math.IsInf(n.float, 0) {
		return 0
	}
	return math.Abs(n.float)
}
