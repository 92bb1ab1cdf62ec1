package imageops

import (
	"fmt"
	"slices"
	"strings"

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
func (b Border) String() string { return border.Rule(b).String() }

// ParseBorder reads "clamp", "mirror", "reflect101", "wrap" or "zero".
func ParseBorder(name string) (Border, error) {
	i := slices.Index(border.Names[:], strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown border %q: the borders are %s", name, strings.Join(border.Names[:], ", "))
	}
	return Border(i), nil
}
