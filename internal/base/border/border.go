// Package border says which pixel stands in for one outside an image, in Go
// and in OpenCL C.
package border

import (
	_ "embed"
	"fmt"
)

// Rule is a way to extend a row or column past its ends. The values are those
// of imageops.Border and of the BORDER_ macros in border.cl.
type Rule int

// The rules, shown on the row abcd.
const (
	Clamp      Rule = iota // aa|abcd|dd
	Mirror                 // ba|abcd|dc
	Reflect101             // cb|abcd|cb
	Wrap                   // cd|abcd|ab
	Zero                   // 00|abcd|00
)

// Names holds each rule's name on the command line, indexed by the rule.
var Names = [...]string{"clamp", "mirror", "reflect101", "wrap", "zero"}

func (r Rule) String() string {
	if r < 0 || int(r) >= len(Names) {
		return fmt.Sprintf("Border(%d)", int(r))
	}
	return Names[r]
}

// Index returns the position in 0…n-1 whose value stands at position i, which
// may lie any distance outside. It returns -1 where the value is zero.
func (r Rule) Index(i, n int) int {
	if uint(i) < uint(n) {
		return i
	}
	switch r {
	case Clamp:
		return min(max(i, 0), n-1)
	case Mirror:
		i = modulo(i, 2*n)
		return min(i, 2*n-1-i)
	case Reflect101:
		i = modulo(i, max(2*n-2, 1))
		return min(i, 2*n-2-i)
	case Wrap:
		return modulo(i, n)
	default:
		return -1
	}
}

func modulo(i, n int) int { return (i%n + n) % n }

//go:embed border.cl
var source string

// Source returns OpenCL C that defines BORDER and border_index for this rule.
func (r Rule) Source() string {
	return fmt.Sprintf("#define BORDER %d // %s\n%s", int(r), r, source)
}
