package describe

import "slices"

// An Axis is a direction along which pages lie.
type Axis struct {
	Name byte // 'C' for channels, 'Z' for depth, 'T' for time, or another letter
	Size int
}

// A Series is an array of pages.
type Series struct {
	Axes  []Axis // the last varies fastest
	Pages []int  // the file's page at each place in the array
}

// Layout returns series that hold each of a file's pages once. Pages that the
// first one's description does not account for make a last series, with no axes.
func Layout(text string, pages int) []Series {
	var layout []Series
	if d, err := parse(text); err == nil && d != nil {
		layout, _ = d.series(pages) // a description that is false says nothing
	}
	placed := make([]bool, pages)
	for _, s := range layout {
		for _, page := range s.Pages {
			placed[page] = true
		}
	}
	var rest Series
	for page := range pages {
		if !placed[page] {
			rest.Pages = append(rest.Pages, page)
		}
	}
	if rest.Pages != nil {
		layout = append(layout, rest)
	}
	return layout
}

// inOrder returns the series of a file's first pages.
func inOrder(axes []Axis) Series {
	s := Series{Axes: axes, Pages: make([]int, product(axes))}
	for i := range s.Pages {
		s.Pages[i] = i
	}
	return s
}

func product(axes []Axis) int {
	n := 1
	for _, axis := range axes {
		n = min(n*axis.Size, maxCount)
	}
	return n
}

// index returns the place of the named axis if it is longer than 1, and otherwise -1.
func index(axes []Axis, name byte) int {
	return slices.IndexFunc(axes, func(a Axis) bool { return a.Name == name && a.Size > 1 })
}

// along returns the place of the axis that a projection flattens, or -1 for all.
func along(axes []Axis) int {
	if z := index(axes, 'Z'); z >= 0 {
		return z
	}
	return index(axes, 'T')
}

// projected returns the axes after a projection.
func projected(axes []Axis) []Axis {
	after, flattened := slices.Clone(axes), along(axes)
	for i := range after {
		if i == flattened || flattened < 0 {
			after[i].Size = 1
		}
	}
	return after
}

// recounted returns the axes for another number of pages. That is possible for
// a single page, and where at most one axis is longer than 1.
func recounted(axes []Axis, pages int) (after []Axis, ok bool) {
	name, long := byte('Z'), 0
	for _, axis := range axes {
		if axis.Size > 1 {
			name, long = axis.Name, long+1
		}
	}
	for _, axis := range axes {
		if axis.Size = 1; axis.Name == name {
			axis.Size = pages
		}
		after = append(after, axis)
	}
	return after, pages == 1 || long <= 1
}

// Groups returns the pages that a projection flattens into each of its own:
// along z, or along time if there is no z, or else all of them.
func (s Series) Groups() [][]int {
	axis := along(s.Axes)
	if axis < 0 {
		return [][]int{s.Pages}
	}
	size, stride := s.Axes[axis].Size, product(s.Axes[axis+1:])
	groups := make([][]int, len(s.Pages)/size)
	for i, page := range s.Pages {
		group := i/(stride*size)*stride + i%stride
		groups[group] = append(groups[group], page)
	}
	return groups
}

// Channel returns the channel of s.Pages[i].
func (s Series) Channel(i int) int {
	axis := index(s.Axes, 'C')
	if axis < 0 {
		return 0
	}
	return i / product(s.Axes[axis+1:]) % s.Axes[axis].Size
}
