package sortnet

import (
	"fmt"
	"math/bits"
)

// A Window is Width × Height values, of which a filter keeps the one at Place
// in sorted order: 0 for the smallest.
type Window struct{ Width, Height, Place int }

// keeps returns the places from…to-1, in the sorted order of some of the
// window's rows, that may yet hold the result. A value before them has too
// many above it, whatever the other rows hold; one after them, too many below.
func (w Window) keeps(rows int) (from, to int) {
	return max(0, w.Place-(w.Height-rows)*w.Width), min(rows*w.Width, w.Place+1)
}

// A Step makes the sorted list of what matters in the rows Top…Bottom-1. It
// sorts one row, or merges the lists of two earlier steps.
type Step struct {
	Top, Bottom int
	A, B        *Step // nil for one row
	Network     *Network
	name        string // the same for steps with the same network
}

// A Plan filters a column of windows, each one row below the last. Row 0 is the
// top row of the first.
type Plan struct {
	Window  Window
	Steps   []*Step // each after those it merges
	Results []*Step // for each window, a list of one value

	lists    map[[2]int]*Step
	networks map[string]*Network
}

// NewPlan returns the cheapest plan it knows for a column of count windows.
//
// A run of windows has some rows in common, which are merged once. Each half of
// the run has more rows in common, and merges them into a copy of that list;
// and so on down to single windows. The lists shrink on the way, as more and
// more values are ruled out.
func NewPlan(w Window, count int) *Plan {
	var best *Plan
	networks := map[string]*Network{}
	for run := 1; run <= min(w.Height, count); run *= 2 {
		p := &Plan{Window: w, lists: map[[2]int]*Step{}, networks: networks}
		for first := 0; first < count; first += run {
			p.halve(p.rows(first+run-1, first+w.Height), first, run, count)
		}
		if best == nil || p.Gates() < best.Gates() {
			best = p
		}
	}
	return best
}

// Gates returns the number of minima and maxima that the whole column takes.
func (p *Plan) Gates() (n int) {
	for _, s := range p.Steps {
		n += len(s.Network.Gates)
	}
	return n
}

// halve finishes the windows first…first+run-1, given their common rows.
func (p *Plan) halve(common *Step, first, run, count int) {
	if run == 1 {
		p.Results = append(p.Results, common)
		return
	}
	half := run / 2
	p.halve(p.merge(p.rows(common.Top-half, common.Top), common), first, half, count)
	if first+half < count {
		p.halve(p.merge(common, p.rows(common.Bottom, common.Bottom+half)), first+half, half, count)
	}
}

// rows returns the list for the rows top…bottom-1. It splits them where halve
// would, one row before a multiple of the highest power of two, so that the
// same parts come up again and again.
func (p *Plan) rows(top, bottom int) *Step {
	if s := p.lists[[2]int{top, bottom}]; s != nil {
		return s
	}
	if bottom-top > 1 {
		power := 1 << (bits.Len(uint((top+1)^bottom)) - 1)
		split := bottom/power*power - 1
		return p.merge(p.rows(top, split), p.rows(split, bottom))
	}
	from, to := p.Window.keeps(1)
	return p.add(&Step{Top: top, Bottom: bottom, name: "sort_row"},
		func() *Network { return Sort(p.Window.Width, from, to) })
}

// merge returns the list for a's rows and those of b, which lie just below.
func (p *Plan) merge(a, b *Step) *Step {
	s := &Step{Top: a.Top, Bottom: b.Bottom, A: a, B: b}
	if known := p.lists[[2]int{s.Top, s.Bottom}]; known != nil {
		return known
	}
	if a.height() < b.height() {
		s.A, s.B = b, a // so that adding rows above and below takes one network
	}
	s.name = fmt.Sprintf("merge_%d_rows_and_%d", s.A.height(), s.B.height())
	fromA, toA := p.Window.keeps(s.A.height())
	fromB, toB := p.Window.keeps(s.B.height())
	from, to := p.Window.keeps(s.height())
	dropped := fromA + fromB
	return p.add(s, func() *Network { return Merge(toA-fromA, toB-fromB, from-dropped, to-dropped) })
}

func (p *Plan) add(s *Step, build func() *Network) *Step {
	if p.networks[s.name] == nil {
		p.networks[s.name] = build()
	}
	s.Network = p.networks[s.name]
	p.lists[[2]int{s.Top, s.Bottom}] = s
	p.Steps = append(p.Steps, s)
	return s
}

func (s *Step) height() int { return s.Bottom - s.Top }
