package cl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Range is the work-items of a launch: exactly as many as asked for, never
// rounded up. A range with a side of 0 runs nothing.
type Range struct {
	dimensions  int
	global      [3]int
	grouped     bool
	groupSides  int
	group       [3]int
	offsetSides int
	offset      [3]int
}

// Range1D is n work-items in a row.
func Range1D(n int) Range { return Range{dimensions: 1, global: [3]int{n, 1, 1}} }

// Range2D is width × height work-items; get_global_id(0) runs along the width.
func Range2D(width, height int) Range {
	return Range{dimensions: 2, global: [3]int{width, height, 1}}
}

// Range3D is width × height × depth work-items.
func Range3D(width, height, depth int) Range {
	return Range{dimensions: 3, global: [3]int{width, height, depth}}
}

// Group returns the range cut into work-groups of the given size, whose sides
// must divide those of the range. Sides left out are 1. Without Group, the size
// is the one that the kernel requires, or else the driver's choice.
func (r Range) Group(sides ...int) Range {
	r.grouped, r.groupSides, r.group = true, len(sides), [3]int{1, 1, 1}
	copy(r.group[:], sides)
	return r
}

// Offset returns the range with get_global_id counting from the given place, and not
// from 0. Sides left out are 0. The number of work-items stays the same.
func (r Range) Offset(start ...int) Range {
	r.offsetSides, r.offset = len(start), [3]int{}
	copy(r.offset[:], start)
	return r
}

// String returns a text such as "640x480 in groups of 16x16".
func (r Range) String() string {
	text := r.sides(r.global)
	if r.offset != [3]int{} {
		text += " from " + r.sides(r.offset)
	}
	if r.grouped {
		text += " in groups of " + r.sides(r.group)
	}
	return text
}

func (r Range) sides(size [3]int) string {
	texts := make([]string, r.dimensions)
	for i := range texts {
		texts[i] = strconv.Itoa(size[i])
	}
	return strings.Join(texts, "x")
}

func (r Range) isEmpty() bool { return r.global[0] == 0 || r.global[1] == 0 || r.global[2] == 0 }

func (r Range) groupSize() int { return r.group[0] * r.group[1] * r.group[2] }

// fit returns the range as a kernel will run it, or else what is wrong with it.
func (r Range) fit(k *KernelInfo, dev *Info, forced limits) (fitted Range, problem string) {
	if r.dimensions == 0 {
		return r, "the range is the zero Range"
	}
	items := 1
	for i, side := range r.global {
		if side < 0 || r.offset[i] < 0 || r.offset[i] > math.MaxInt-side || side > 0 && items > math.MaxInt/side {
			return r, fmt.Sprintf("the range %v is negative or too large", r)
		}
		items *= side
	}
	if r.offsetSides > r.dimensions {
		return r, fmt.Sprintf("the offset has %d dimensions and the range %d", r.offsetSides, r.dimensions)
	}
	if r.grouped && (r.groupSides == 0 || r.groupSides > r.dimensions) {
		return r, fmt.Sprintf("the work-group has %d dimensions and the range %d", r.groupSides, r.dimensions)
	}
	if required := k.RequiredGroup; required[0] != 0 {
		if r.grouped && r.group != required {
			return r, fmt.Sprintf("the kernel requires work-groups of %dx%dx%d, not %s", required[0], required[1], required[2], r.sides(r.group))
		}
		r.grouped, r.group = true, required
	}
	if r = forced.choose(r); !r.grouped {
		return r, ""
	}
	for i, side := range r.group {
		switch {
		case side < 1:
			return r, fmt.Sprintf("the work-group %s has a side under 1", r.sides(r.group))
		case side > dev.MaxGroupShape[i]:
			return r, fmt.Sprintf("the work-group %s is too large: the device allows %d along dimension %d", r.sides(r.group), dev.MaxGroupShape[i], i)
		case r.global[i]%side != 0:
			return r, fmt.Sprintf("the work-group %s does not divide the range %s", r.sides(r.group), r.sides(r.global))
		}
	}
	if r.groupSize() > dev.MaxGroupSize || r.groupSize() > k.MaxGroupSize && (hasExactKernelLimits(*dev) || forced.kernelGroup != 0) {
		return r, r.tooLarge(k, dev)
	}
	return r, ""
}

func (r Range) tooLarge(k *KernelInfo, dev *Info) string {
	return fmt.Sprintf("the work-group %s is too large: it has %d work-items, and the limit is %d for this kernel and %d for the device",
		r.sides(r.group), r.groupSize(), k.MaxGroupSize, dev.MaxGroupSize)
}
