package host

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// strips divides an image for a program that reads only near each pixel. A core
// takes a strip through the whole program, so the planes are small and stay in
// its cache.
//
// The ops need to know nothing of that. Run on a strip with its halo, as if that
// were the whole image, they are wrong only within the halo.
type strips struct {
	rows   int // of the result, in each strip
	halo   int
	height int
	rule   border.Rule
}

// stripsFor returns false if the program, or the image's size, does not suit strips.
func stripsFor(p program, out imageops.Shape) (strips, bool) {
	const (
		stripPixels = 1 << 16
		rowsPerHalo = 16 // so that an eighth of the work is done twice, at most
	)
	reach, halo := map[*graph.Plane]int{}, 0
	for _, plane := range p.order() {
		if plane.Op == nil {
			continue
		}
		if plane.Op.Whole != nil && !plane.Op.Local {
			return strips{}, false
		}
		for _, in := range plane.In {
			reach[plane] = max(reach[plane], reach[in]+plane.Op.RadiusY)
		}
		halo = max(halo, reach[plane])
	}
	s := strips{rows: max(stripPixels/out.Width, rowsPerHalo*halo, 1), halo: halo, height: out.Height, rule: p.Border}
	return s, s.rows*runtime.GOMAXPROCS(0) < s.height
}

// share returns the part of whole planes that the strips under way amount to.
func (s strips) share() float64 {
	return float64((s.rows+2*s.halo)*runtime.GOMAXPROCS(0)) / float64(s.height)
}

// withHalo returns the rows that those of want depend on. At a true edge there is
// no halo and the ops apply the border rule, unless it reaches round to the far side.
func (s strips) withHalo(want span) span {
	if s.rule == border.Wrap {
		return span{want.top - s.halo, want.bottom + s.halo}
	}
	return span{max(want.top-s.halo, 0), min(want.bottom+s.halo, s.height)}
}

// runStrip computes the rows want of out from the rows have of the inputs.
func (m *machine) runStrip(p program, have, want span, out *imageops.Image) error {
	load := func(c channel) (graph.Field, error) { return m.loadRows(c, have) }
	return evaluate(p, m.evaluator(load, func(channel int, f graph.Field) error {
		return m.store(out, channel, want, f.Pix[(want.top-have.top)*f.Width:])
	}))
}

func (s strips) run(ctx context.Context, p program, out *imageops.Image) error {
	machines := make(chan *machine, runtime.GOMAXPROCS(0)) // each keeps its planes for the next strip
	for range cap(machines) {
		m := newMachine(ctx, p.Scope)
		m.env.Serial = true
		machines <- m
	}
	var failure atomic.Pointer[error]
	err := parallel.For(ctx, s.height, s.rows, func(top, bottom int) {
		m, want := <-machines, span{top, bottom}
		defer func() { machines <- m }()
		if err := m.runStrip(p, s.withHalo(want), want, out); err != nil {
			failure.Store(&err)
		}
	})
	return *cmp.Or(failure.Load(), &err)
}
