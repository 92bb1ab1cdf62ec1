package describe

import (
	"cmp"
	"slices"
	"strings"
)

// A Place says where a page lies in a stack. All count from 0.
type Place struct {
	Channel, Slice int
	// Frame counts along time and any further axes, and on through the images of an OME file.
	Frame  int
	series int
}

// A Stack is what a description says of each of a file's pages.
type Stack struct {
	Places []Place
	text   string
	ome    *ome // nil unless text is OME's
}

// ReadStack places a file's pages. Those of which text says nothing are slices.
func ReadStack(text string, pages int) Stack {
	stack, frames := Stack{Places: make([]Place, pages), text: text}, 0
	if isOME(text) {
		if d, err := parseOME(text); err == nil {
			stack.ome = d.(*ome)
			_, _ = d.series(pages) // leaves out the images of other files, as Layout does
		}
	}
	for number, series := range Layout(text, pages) {
		first := frames
		for i, page := range series.Pages {
			place := series.place(i)
			place.Frame, place.series = first+place.Frame, number
			stack.Places[page], frames = place, max(frames, place.Frame+1)
		}
	}
	return stack
}

// place returns that of s.Pages[i]. Without z, the last axis that has no meaning stands for it.
func (s Series) place(i int) (p Place) {
	if s.Axes == nil {
		return Place{Slice: i}
	}
	z := index(s.Axes, 'Z')
	for axis := len(s.Axes) - 1; axis >= 0 && z < 0; axis-- {
		if strings.IndexByte("QI", s.Axes[axis].Name) >= 0 && s.Axes[axis].Size > 1 {
			z = axis
		}
	}
	for axis, a := range s.Axes {
		switch at := i / product(s.Axes[axis+1:]) % a.Size; axis {
		case z:
			p.Slice = at
		case index(s.Axes, 'C'):
			p.Channel = at
		default:
			p.Frame = p.Frame*a.Size + at
		}
	}
	return p
}

// Volumes returns the pages of each frame's channels in turn, in the order of their slices.
func (s Stack) Volumes() (volumes [][]int) {
	pages := make([]int, len(s.Places))
	for i := range pages {
		pages[i] = i
	}
	slices.SortFunc(pages, func(i, j int) int {
		a, b := s.Places[i], s.Places[j]
		return cmp.Or(a.Frame-b.Frame, a.Channel-b.Channel, a.Slice-b.Slice)
	})
	for _, page := range pages {
		if s.Places[page].Slice == 0 {
			volumes = append(volumes, nil)
		}
		volumes[len(volumes)-1] = append(volumes[len(volumes)-1], page)
	}
	return volumes
}
