package labs

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

// trip takes words from the host through a kernel and back, in several ways.
type trip struct {
	s                   *lab.Session
	program             *cl.Program
	items               cl.Range
	in, out             []uint32
	pinnedIn, pinnedOut *cl.Pinned[uint32]
	src, dst            *cl.Buffer[uint32]
}

func bandwidthTrip(s *lab.Session) {
	n := s.Fit(lab.Pick(s, 1<<10, 1<<20, 1<<24, 1<<24), 16)
	p := s.Problem(lab.Work{Bytes: 8 * n, Transfers: true})
	t := trip{s: s, program: s.Program(), items: rangeOf(s, "invert", n/4), in: generate(s, n, noiseAt), out: make([]uint32, n)}
	t.src, t.dst = lab.Scratch[uint32](p, n).Buffer, lab.Scratch[uint32](p, n).Buffer
	t.pinnedIn, t.pinnedOut = pinnedWords(s, n), pinnedWords(s, n)
	s.Must(t.pinnedIn.Use(s.Ctx, copyFrom(t.in)))
	s.Must(t.pinnedOut.Use(s.Ctx, clearWords))
	want := make([]uint32, n)
	host := p.Go(func() {
		for i, word := range t.in {
			want[i] = ^word
		}
	})

	measure := func(name string, travel, check func() error) *lab.Row {
		clear(t.out)
		return p.Measure(lab.Variant{Name: name, HostClock: true, Check: check, Run: func() (*cl.Event, error) { return nil, travel() }})
	}
	checkOut := func() error { return sameWords(t.out, want) }
	ordinary := measure("ordinary", t.ordinary, checkOut)
	pinned := measure("pinned", t.pinned, func() error { return t.pinnedOut.Use(s.Ctx, compareWith(want)) })
	measure("mapped", t.mapped, checkOut)
	borrowed := measure("borrowed (zero-copy)", t.borrowed, checkOut)

	s.Bars("Time from the host's memory back to the host's memory", lab.Time)
	if s.Info.UnifiedMemory {
		s.Expect(borrowed, ordinary, "this device shares the host's memory, and can work on the slices where they are")
	} else {
		s.Expect(pinned, ordinary, pinnedGain)
		s.Note("This device has memory of its own, so borrowed data must still cross the bus.")
	}
	s.ConcludeBest()
	if _, clear := lab.Compare(host, ordinary); clear && host.Get(lab.Time) < ordinary.Get(lab.Time) {
		s.Conclude("One Go core does the whole job in %s, while the trip with ordinary copies takes %s: so little work is not worth sending.",
			lab.Time.Format(host.Get(lab.Time)), lab.Time.Format(ordinary.Get(lab.Time)))
	}
}

func (t *trip) invert(dst, src *cl.Buffer[uint32]) {
	lab.Must(t.program.Launch(t.s.Queue, "invert", t.items, dst, src))
}

func (t *trip) ordinary() error {
	t.s.Must(t.src.Write(t.s.Ctx, t.s.Queue, t.in))
	t.invert(t.dst, t.src)
	return t.dst.Download(t.s.Ctx, t.s.Queue, t.out)
}

func (t *trip) pinned() error {
	lab.Must(t.src.WritePinned(t.s.Queue, 0, t.pinnedIn, len(t.in)))
	t.invert(t.dst, t.src)
	return lab.Must(t.dst.DownloadPinned(t.s.Queue, 0, t.pinnedOut, len(t.in))).Wait(t.s.Ctx)
}

func (t *trip) mapped() error {
	t.s.Must(t.src.Map(t.s.Ctx, t.s.Queue, cl.WriteOnly, copyFrom(t.in)))
	t.invert(t.dst, t.src)
	return t.dst.Map(t.s.Ctx, t.s.Queue, cl.ReadOnly, copyTo(t.out))
}

// borrowed borrows anew each time, or a driver could keep its copy of the input.
func (t *trip) borrowed() error {
	src := lab.Must(cl.Borrow(t.s.Device, t.in))
	defer src.Close()
	dst := lab.Must(cl.Borrow(t.s.Device, t.out))
	defer dst.Close()
	t.invert(dst, src)
	return dst.Sync(t.s.Ctx, t.s.Queue)
}
