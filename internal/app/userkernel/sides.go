package userkernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Sides is a size in one to three dimensions, the width first. Nil is none.
type Sides []int

// ParseSides reads N, WxH or WxHxD.
func ParseSides(text string) (Sides, error) {
	var sides Sides
	for field := range strings.SplitSeq(strings.ToLower(strings.ReplaceAll(text, "×", "x")), "x") {
		side, err := strconv.Atoi(strings.TrimSpace(field))
		if errors.Is(err, strconv.ErrRange) && side > 0 || side > math.MaxInt>>16/sides.items() {
			return nil, fmt.Errorf("the size %s is too large", text)
		}
		if err != nil || side < 1 || len(sides) == 3 {
			return nil, fmt.Errorf("a size is N, WxH or WxHxD, in whole numbers from 1, not %q", text)
		}
		sides = append(sides, side)
	}
	return sides, nil
}

// ParseOffset reads X, XxY or XxYxZ, or the same with commas.
func ParseOffset(text string) (Sides, error) {
	var offset Sides
	for field := range strings.SplitSeq(strings.NewReplacer("×", ",", "x", ",", "X", ",").Replace(text), ",") {
		start, err := strconv.ParseUint(strings.TrimSpace(field), 10, 62)
		if err != nil || len(offset) == 3 {
			return nil, fmt.Errorf("an offset is up to three whole numbers from 0, as in 100 or 16x8, not %q", text)
		}
		offset = append(offset, int(start))
	}
	return offset, nil
}

func (s Sides) String() string { return phrase.Join(s, "x") }

func (s Sides) items() int {
	n := 1
	for _, side := range s {
		n *= side
	}
	return n
}

// shape is the array with an element for each work-item: the width varies fastest.
func (s Sides) shape() []int {
	shape := slices.Clone(s)
	slices.Reverse(shape)
	return shape
}

// padded returns s in n dimensions, with 1 for the sides that it lacks.
func (s Sides) padded(n int) Sides { return slices.Concat(s, Sides{1, 1, 1})[:n] }

func (s Sides) divides(global Sides) bool {
	for i, side := range s {
		if global.padded(3)[i]%side != 0 {
			return false
		}
	}
	return true
}

func (s Sides) asRange(group, offset Sides) cl.Range {
	full := s.padded(3)
	r := [...]cl.Range{cl.Range1D(full[0]), cl.Range2D(full[0], full[1]), cl.Range3D(full[0], full[1], full[2])}[len(s)-1]
	if group != nil {
		r = r.Group(group...)
	}
	return r.Offset(offset...)
}

// groupLimits are the work-groups that a kernel can have on a device.
type groupLimits struct {
	items int
	shape [3]int
}

// dividing lists the work-groups that divide a global size, the smallest first.
func (l groupLimits) dividing(global Sides) []Sides {
	groups := []Sides{nil}
	for dimension, length := range global {
		var longer []Sides
		for _, group := range groups {
			for side := 1; side <= min(length, l.shape[dimension], l.items/group.items()); side++ {
				if length%side == 0 {
					longer = append(longer, slices.Concat(group, Sides{side}))
				}
			}
		}
		groups = longer
	}
	slices.SortFunc(groups, bySize)
	return groups
}

func bySize(a, b Sides) int { return cmp.Or(cmp.Compare(a.items(), b.items()), slices.Compare(a, b)) }

// oddness ranks the groups of one size. Squares come first, then wide ones, whose
// rows are neighbours in memory, and last tall ones.
func (s Sides) oddness() float64 {
	full := s.padded(3)
	ratio := math.Log2(float64(full[0]) / float64(full[1]))
	return max(ratio, -3*ratio) + float64(full[2]-1)
}

// usual returns the group that a person would try first: the largest of up to 256 work-items.
func (l groupLimits) usual(global Sides, r recipe) Sides {
	l.items = min(l.items, 256)
	return slices.MinFunc(r.keepSuitable(l.dividing(global), global), func(a, b Sides) int {
		return cmp.Or(cmp.Compare(b.items(), a.items()), cmp.Compare(a.oddness(), b.oddness()))
	})
}

// sample picks up to n groups from every range of sizes. Each round takes the
// best that is left between two powers of two, from the largest range down.
func sample(groups []Sides, n int) []Sides {
	var octaves [64][]Sides
	for _, group := range groups {
		octave := bits.Len(uint(group.items()))
		octaves[octave] = append(octaves[octave], group)
	}
	for _, octave := range octaves {
		slices.SortStableFunc(octave, func(a, b Sides) int {
			roundness := cmp.Compare(bits.TrailingZeros(uint(b.items())), bits.TrailingZeros(uint(a.items())))
			return cmp.Or(roundness, cmp.Compare(a.oddness(), b.oddness()))
		})
	}
	var picked []Sides
	for round := 0; len(picked) < min(n, len(groups)); round++ {
		for _, octave := range slices.Backward(octaves[:]) {
			if round < len(octave) && len(picked) < n {
				picked = append(picked, octave[round])
			}
		}
	}
	slices.SortFunc(picked, bySize)
	return picked
}

// suggestGroups says which work-groups would do.
func (l groupLimits) suggestGroups(global Sides) string {
	const most = 12
	all := l.dividing(global)
	var names []string
	for _, group := range sample(all, most) {
		names = append(names, group.String())
	}
	if len(all) > most {
		return fmt.Sprintf("sizes that do include %s", strings.Join(names, ", "))
	}
	return "the sizes that do are " + strings.Join(names, ", ")
}
