package kernels

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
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
type Option struct{ apply func(*config) }

// WithVariant picks the kernel.
func WithVariant(v Variant) Option { return Option{func(c *config) { c.variant = v }} }

// WithGroup sets the work-group size to x × y work-items. It need not divide
// the array's size. A size past the device's or the kernel's limit is an error,
// whereas the default size shrinks to fit.
func WithGroup(x, y int) Option { return Option{func(c *config) { c.group = &group{x, y} }} }

type config struct {
	variant Variant
	group   *group // nil leaves the choice to the operation
}

// configure applies the options and checks them against the device.
func configure(info cl.Info, options []Option) (config, error) {
	var c config
	for _, option := range options {
		if option.apply != nil {
			option.apply(&c)
		}
	}
	switch g := c.group; {
	case !c.variant.valid():
		return c, fmt.Errorf("%w: unknown %v", cl.ErrArgument, c.variant)
	case g != nil && (g.x < 1 || g.y < 1):
		return c, fmt.Errorf("%w: a work-group of %v: each side must be at least 1", cl.ErrArgument, g)
	case g != nil && !g.fits(info, info.MaxGroupSize):
		return c, fmt.Errorf("%w: a work-group of %v is past the limit of %s: %d work-items, and %d × %d along the sides",
			cl.ErrArgument, g, info.Name, info.MaxGroupSize, info.MaxGroupShape[0], info.MaxGroupShape[1])
	}
	return c, nil
}
