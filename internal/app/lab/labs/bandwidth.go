package labs

import (
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/base/clock"
)

var bandwidthLab = lab.Lab{
	Name: "bandwidth", Title: "Moving data",
	Summary: "to the device, back, and within it; ordinary, staged, pinned, mapped and borrowed memory",
	Files:   []string{"bandwidth.cl"},
	Experiments: []lab.Experiment{
		{Name: "upload", Title: "From the host to the device", Run: bandwidthUpload},
		{Name: "download", Title: "From the device to the host", Run: bandwidthDownload},
		{Name: "device", Title: "Within the device", Run: bandwidthWithin},
		{Name: "trip", Title: "There and back, with and without copies", Run: bandwidthTrip},
	},
	Starter: &lab.Starter{
		Kernel: "copy_bytes", Group: lab.Size{256}, Items: "bytes",
		Contract: "dst[i] = src[i] for every i below bytes. That count and both addresses are multiples of 16.",
	},
}

const pinnedGain = "the device reaches pinned memory by itself, while ordinary memory is first copied to a pinned buffer of the driver's"

// bandwidthBySize measures a transfer at each size, and concludes from them all.
func bandwidthBySize(s *lab.Session, measure func(p *lab.Problem, words []uint32, pinned *cl.Pinned[uint32])) {
	s.Sweep("size", "B")
	largest := s.Fit(lab.Pick(s, 32<<10, 4<<20, 128<<20, 128<<20), 4)
	words := generate(s, largest/4, noiseAt)
	for bytes := 4 << 10; bytes <= largest; bytes *= lab.Pick(s, 8, 4, 8, 8) {
		pinned := pinnedWords(s, bytes/4)
		p := s.Problem(lab.Work{Bytes: bytes, At: lab.At(bytes), Transfers: true})
		measure(p, words[:bytes/4], pinned)
		s.Must(p.Close())
	}
	s.Lines("Bandwidth by size", lab.Bandwidth)

	ordinary, pinned := s.Rows("ordinary"), s.Rows("pinned")
	first, last := pinned[0], pinned[len(pinned)-1]
	s.Expect(last, ordinary[len(ordinary)-1], pinnedGain)
	if first.OK() && last.OK() {
		worth := first.Get(lab.Time) * last.Get(lab.Bandwidth) * 1e9
		s.Conclude("The smallest pinned transfer, of %s, takes %s. In that time the largest, at %s, moves %s.",
			plot.Format(first.At.Value, "B"), lab.Time.Format(first.Get(lab.Time)),
			lab.Bandwidth.Format(last.Get(lab.Bandwidth)), plot.Format(worth, "B"))
	}
	if s.Info.UnifiedMemory {
		s.Note("This device works in the host's memory, so no transfer crosses a bus: each is a copy within that memory.")
	}
}

func bandwidthUpload(s *lab.Session) {
	bandwidthBySize(s, func(p *lab.Problem, words []uint32, pinned *cl.Pinned[uint32]) {
		s.Must(pinned.Use(s.Ctx, copyFrom(words)))
		dst := lab.Output(p, "the buffer", words)
		p.Measure(lab.Variant{Name: "ordinary", HostClock: true, Run: func() (*cl.Event, error) {
			return dst.WriteAsync(s.Queue, 0, words) // which leaves the copying to the driver
		}})
		p.Measure(lab.Variant{Name: "staged", HostClock: true, Run: func() (*cl.Event, error) {
			return nil, dst.Write(s.Ctx, s.Queue, words)
		}})
		p.Measure(lab.Variant{Name: "pinned", HostClock: true, Run: func() (*cl.Event, error) {
			return dst.WritePinned(s.Queue, 0, pinned, len(words))
		}})
		p.Measure(lab.Variant{Name: "mapped", HostClock: true, Run: func() (*cl.Event, error) {
			return nil, dst.Map(s.Ctx, s.Queue, cl.WriteOnly, copyFrom(words))
		}})
	})
}

func bandwidthDownload(s *lab.Session) {
	bandwidthBySize(s, func(p *lab.Problem, words []uint32, pinned *cl.Pinned[uint32]) {
		original, src := lab.Input(p, words), lab.Scratch[uint32](p, len(words))
		got := make([]uint32, len(words))
		measure := func(name string, check, download func() error) {
			clear(got)
			p.Measure(lab.Variant{Name: name, Check: check, Timed: func() (time.Duration, error) {
				// Unless the device has written the buffer anew, a driver may reuse what it fetched last time.
				s.Must(lab.Must(cl.Copy(s.Queue, src.Buffer, original.Buffer)).Wait(s.Ctx))
				begun := clock.Now()
				err := download()
				return clock.Since(begun), err
			}})
		}
		checkGot := func() error { return sameWords(got, words) }
		measure("ordinary", checkGot, func() error { return lab.Must(src.DownloadAsync(s.Queue, 0, got)).Wait(s.Ctx) })
		measure("staged", checkGot, func() error { return src.Download(s.Ctx, s.Queue, got) })
		s.Must(pinned.Use(s.Ctx, clearWords))
		measure("pinned", func() error { return pinned.Use(s.Ctx, compareWith(words)) }, func() error {
			return lab.Must(src.DownloadPinned(s.Queue, 0, pinned, len(words))).Wait(s.Ctx)
		})
		measure("mapped", checkGot, func() error { return src.Map(s.Ctx, s.Queue, cl.ReadOnly, copyTo(got)) })
	})
}

func bandwidthWithin(s *lab.Session) {
	bytes := s.Fit(lab.Pick(s, 16*67, 4<<20, 64<<20, 256<<20), 2)
	p := s.Problem(lab.Work{Bytes: 2 * bytes})
	src := lab.Input(p, generate(s, bytes, func(i int) uint8 { return uint8(noiseAt(i)) }))
	want := make([]uint8, bytes)
	p.Go(func() { copy(want, src.Values) })
	dst := lab.Output(p, "dst", want)
	dstWords, srcWords := lab.Must(cl.Reinterpret[uint32](dst.Buffer)), lab.Must(cl.Reinterpret[uint32](src.Buffer))
	s.Defer(dstWords)
	s.Defer(srcWords)

	measure := func(name, kernel string, width int, args ...any) *lab.Row {
		return p.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{bytes / width}, Group: groupOf(s, kernel), Args: args})
	}
	narrow := measure("a byte each", "copy_bytes", 1, dst, src, bytes)
	measure("4 bytes each", "copy_words", 4, dstWords, srcWords, bytes)
	wide := measure("16 bytes each", "copy_vectors", 16, dstWords, srcWords, bytes)
	p.Measure(lab.Variant{Name: "the driver's copy", Run: func() (*cl.Event, error) { return cl.Copy(s.Queue, dst.Buffer, src.Buffer) }})

	s.Bars("Bandwidth of each copy, counting reads and writes", lab.Bandwidth)
	s.Expect(wide, narrow, "wide loads keep more bytes on their way at once")
	s.ConcludeBest()
}

// pinnedWords returns pinned memory that lasts until the experiment ends.
func pinnedWords(s *lab.Session, n int) *cl.Pinned[uint32] {
	pinned := lab.Must(cl.NewPinned[uint32](s.Ctx, s.Device, n))
	s.Defer(pinned)
	return pinned
}

// These make functions for [cl.Buffer.Map] and [cl.Pinned.Use].

func copyFrom(src []uint32) func([]uint32) error {
	return func(dst []uint32) error { copy(dst, src); return nil }
}

func copyTo(dst []uint32) func([]uint32) error {
	return func(src []uint32) error { copy(dst, src); return nil }
}

func compareWith(want []uint32) func([]uint32) error {
	return func(got []uint32) error { return sameWords(got, want) }
}

func clearWords(words []uint32) error { clear(words); return nil }
