package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

// This file has what the passes on masks and labels share.

//go:embed items.cl
var itemsSource string

// itemized is a program whose kernels share out a list of things, such as pixels or words (items.cl).
// Formats and sizes are arguments, so one program serves every image.
type itemized struct {
	program
	run int
}

func (p *itemized) init(t target.Target, method, body string, defines ...launch.Define) {
	t.Border, t.Bits = border.Clamp, false
	p.target, p.method, p.items, p.run = t, method, bySchedule(t, t.GroupSize(128), 1), bySchedule(t, 1, 1024)
	common := launch.Lines(launch.Int("GROUP", p.items), launch.Int("RUN", p.run), launch.Bool("STRICT", t.Info.Kind == cl.Emulator))
	p.code = launch.Program{Source: t.Prelude() + common + launch.Lines(defines...) + "\n" + itemsSource + "\n" + body, FewBuiltins: true}
}

// groupsFor returns the work-groups that own n things.
func (p *itemized) groupsFor(n int) int { return arith.CeilDiv(n, p.items*p.run) }

// A sequence is some launches of a program, and their scratch memory. After an error it does nothing.
type sequence struct {
	*itemized
	ctx     context.Context
	job     Job
	buffers []*cl.Buffer[uint32]
	last    *cl.Event
	err     error
}

func (p *itemized) begin(ctx context.Context, job Job) *sequence {
	return &sequence{itemized: p, ctx: ctx, job: job}
}

// scratch returns so many words, which last until the end.
func (s *sequence) scratch(words int) (b *cl.Buffer[uint32]) {
	if s.err == nil {
		if b, s.err = cl.Get[uint32](s.ctx, s.job.Pool, s.job.Queue, words); s.err == nil {
			s.buffers = append(s.buffers, b)
		}
	}
	return b
}

// asWords returns an image of 32-bit samples as a kernel takes it.
func (s *sequence) asWords(pix *cl.Buffer[byte]) (b *cl.Buffer[uint32]) {
	if s.err == nil {
		if b, s.err = cl.Reinterpret[uint32](pix); s.err == nil {
			s.buffers = append(s.buffers, b)
		}
	}
	return b
}

func (s *sequence) fill(b *cl.Buffer[uint32], value uint32) *cl.Buffer[uint32] {
	if s.err == nil {
		_, s.err = b.Fill(s.job.Queue, value)
	}
	return b
}

// read waits for the launches so far, and returns some words.
func (s *sequence) read(b *cl.Buffer[uint32], count int) []uint32 {
	words := make([]uint32, count)
	if s.err == nil {
		s.err = b.DownloadAt(s.ctx, s.job.Queue, 0, words)
	}
	return words
}

// over launches a kernel on n things, each of which has that cost.
func (s *sequence) over(kernel string, n int, each launch.Cost, args ...any) {
	s.inGroups(kernel, s.groupsFor(n), each.Times(n), args...)
}

func (s *sequence) inGroups(kernel string, count int, cost launch.Cost, args ...any) {
	if s.err == nil {
		s.last, s.err = s.launch(s.ctx, s.job.Queue, kernel, groups{count, 1, cost}, args...)
	}
}

// untilSettled calls round, whose kernels set the flag that it is given if they change anything,
// until none does. It returns false if that has not happened after so many rounds.
func (s *sequence) untilSettled(most int, round func(changed *cl.Buffer[uint32])) bool {
	changed := s.scratch(1)
	for range most {
		if round(s.fill(changed, 0)); s.read(changed, 1)[0] == 0 {
			return true
		}
	}
	return false
}

// end gives the scratch memory back, and returns the last launch's event.
func (s *sequence) end() (*cl.Event, error) {
	for _, b := range s.buffers {
		_ = b.Close()
	}
	return s.last, s.err
}

func sizeOf(b Box) region.Size {
	return region.Size{Width: b.Dx(), Height: b.Dy(), Slices: b.Slices.Len()}
}

// extentOf returns a size as a kernel's int4.
func extentOf(s region.Size) [4]int32 {
	return [4]int32{int32(s.Width), int32(s.Height), int32(s.Slices)}
}

// wordsOf returns how many words hold a bit for each pixel, if every row begins a new one.
func wordsOf(s region.Size) int { return arith.CeilDiv(s.Width, 32) * s.Rows() }

func labelsIn(img *imageops.Image) []uint32 { return dtype.Cast[uint32](img.Pix) }

// wholeRows is the Cover of a pass that needs each row whole, and no other. It is their width.
type wholeRows int

func (width wholeRows) Cover(want image.Rectangle) (in, out image.Rectangle) {
	want.Min.X, want.Max.X = 0, int(width)
	return want, want
}
