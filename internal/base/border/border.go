// Package border says which value stands in for one outside an image or an array,
// in Go and in OpenCL C.
package border

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Rule is a way to extend a row or column past its ends. Kernels know the same
// numbers as BORDER_CLAMP and so on: see [Set.Macros].
type Rule int

// The rules, shown on the row abcd.
const (
	Clamp      Rule = iota // aa|abcd|dd
	Mirror                 // ba|abcd|dc
	Reflect101             // cb|abcd|cb
	Wrap                   // cd|abcd|ab
	Zero                   // 00|abcd|00
	Fixed                  // no extension: an element that would need one keeps its value
)

func (r Rule) String() string {
	return [...]string{Clamp: "clamp", Mirror: "mirror", Reflect101: "reflect101", Wrap: "wrap", Zero: "zero", Fixed: "fixed"}[r]
}

// A Set is the rules that a public package offers. That package's Border is an index into it.
type Set []Rule

// The rules of imageops.Border, whose indexes are the rules' own numbers, and of kernels.Border.
var (
	ForImages = Set{Clamp, Mirror, Reflect101, Wrap, Zero}
	ForArrays = Set{Clamp, Wrap, Zero, Fixed}
)

// Has reports whether i is the index of a rule.
func (s Set) Has(i int) bool { return i >= 0 && i < len(s) }

// Name returns the name of the rule at index i, which may be out of range.
func (s Set) Name(i int) string {
	if !s.Has(i) {
		return fmt.Sprintf("Border(%d)", i)
	}
	return s[i].String()
}

// Parse returns the index of the rule with that name.
func (s Set) Parse(name string) (int, error) {
	var names []string
	for _, r := range s {
		names = append(names, r.String())
	}
	i := slices.Index(names, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown border %q: the borders are %s", name, strings.Join(names, ", "))
	}
	return i, nil
}

// Macros returns OpenCL C that gives each rule's number a name.
func (s Set) Macros() (text string) {
	for _, r := range s {
		text += fmt.Sprintf("#define BORDER_%s %d\n", strings.ToUpper(r.String()), int(r))
	}
	return text
}

// Index returns the position in 0…n-1 whose value stands at position i, which
// may lie any distance outside. It returns -1 where no position does: under Zero and Fixed.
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

// Widen returns the positions that those from `from` to just before `to` depend on, through
// windows of that radius, in a row of n. Only under Wrap do they pass the row's ends.
func (r Rule) Widen(from, to, radius, n int) (first, end int) {
	switch {
	case r != Wrap:
		return max(from-radius, 0), min(to+radius, n)
	case to-from+2*radius < n:
		return from - radius, to + radius
	}
	return 0, n
}

func modulo(i, n int) int { return (i%n + n) % n }

//go:embed border.cl
var source string

// Source returns OpenCL C that defines BORDER and border_index for this rule.
func (r Rule) Source() string {
	return fmt.Sprintf("#define BORDER %d // %s\n%s%s", int(r), r, ForImages.Macros(), source)
}
