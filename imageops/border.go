package imageops

import (
	"github.com/clkit-go/clkit/internal/base/border"
)

// Border is the rule by which each stage extends its own input past the edges.
type Border int

// The rules, shown on the row abcd.
const (
	BorderClamp      = Border(border.Clamp)      // aa|abcd|dd, the default
	BorderMirror     = Border(border.Mirror)     // ba|abcd|dc
	BorderReflect101 = Border(border.Reflect101) // cb|abcd|cb
	BorderWrap       = Border(border.Wrap)       // cd|abcd|ab
	BorderZero       = Border(border.Zero)       // 00|abcd|00, alpha too
)

// String returns the name that [ParseBorder] reads.
func (b Border) String() string { return border.ForImages.Name(int(b)) }

// ParseBorder reads "clamp", "mirror", "reflect101", "wrap" or "zero".
func ParseBorder(name string) (Border, error) {
	i, err := border.ForImages.Parse(name)
	return Border(i), err
}
