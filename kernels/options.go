package kernels

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/compute/launch"
)

// Variant picks one of an operation's kernels. All give the same result, but for
// rounding: the slower ones are there to be read and to be compared with.
type Variant int

// The variants.
const (
	Tuned Variant = iota // the fastest kernel for the device; the default
	Naive                // one work-item an element, in global memory alone
	Local                // the textbook use of local memory
)

var variantNames = []string{Tuned: "tuned", Naive: "naive", Local: "local"}

// String returns the name that [ParseVariant] reads.
func (v Variant) String() string {
	if !v.valid() {
		return fmt.Sprintf("Variant(%d)", int(v))
	}
	return variantNames[v]
}

func (v Variant) valid() bool { return v >= 0 && int(v) < len(variantNames) }

// ParseVariant reads "tuned", "naive" or "local".
func ParseVariant(name string) (Variant, error) {
	i := slices.Index(variantNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown variant %q: the variants are %s", name, strings.Join(variantNames, ", "))
	}
	return Variant(i), nil
}

// An Option changes how an operation runs, never what it computes. The zero
// Option changes nothing.
type Option struct{ apply func(config) config }

// WithVariant picks the kernel.
func WithVariant(v Variant) Option {
	return Option{func(c config) config { return config{v, c.group} }}
}

// WithGroup sets the work-group size to x × y work-items. It need not divide
// the array's size. A size past the device's or the kernel's limit is an error,
// whereas the default size shrinks to fit.
func WithGroup(x, y int) Option {
	return Option{func(c config) config { return config{c.variant, launch.Exactly(x, y)} }}
}

type config struct {
	variant Variant
	group   launch.Group // exact if it is the caller's
}
