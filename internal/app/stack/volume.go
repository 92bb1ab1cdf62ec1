package stack

// A pipeline gives a volume's slices in turn, but the file wants its pages in their old order,
// in which channels are often interleaved. So each volume's stream is a coroutine that is
// resumed when one of its pages is due, and a slice that comes early waits in a temporary file.

import (
	"context"
	"io"
	"iter"
	"os"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// slabBytes is what the streams that are under way hold between them. Tests make it small.
var slabBytes = 128 << 20

// A piece is a page, or one of the channels that it has apart.
type piece struct{ page, part int }

// A flow is the stream of one volume.
type flow struct {
	volume     *imageio.Volume
	part       int
	next       func() (*imageops.Image, error, bool)
	stop       func()
	read, done int // slices
}

// A weaver interleaves the results of the volumes.
type weaver struct {
	*filter
	slab  int             // each flow's share of slabBytes
	flows map[piece]*flow // those under way, by their first slices

	early  map[piece]int64 // where in file
	file   *os.File
	end    int64
	remove func()
}

// streamVolumes calls use with the result for each page, in the plan's order.
func (f *filter) streamVolumes(ctx context.Context, use func(*slot) error) error {
	w := &weaver{filter: f, slab: max(slabBytes/f.mostFlows(), 1), flows: map[piece]*flow{}, early: map[piece]int64{}}
	defer w.close()
	var s slot
	for _, page := range f.order {
		err := s.turnTo(f.plan, page)
		if err == nil {
			err = f.fill(&s, func(part int, out *imageops.Image) error { return w.fetch(ctx, piece{page, part}, out) })
		}
		if err == nil {
			err = use(&s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mostFlows returns how many streams are under way at a time.
func (p *plan) mostFlows() (most int) {
	open, seen := 0, map[*imageio.Volume]int{}
	for _, page := range p.order {
		volume := p.volumes[page]
		if seen[volume]++; seen[volume] == 1 {
			open += len(p.parts(page))
		}
		if most = max(most, open); seen[volume] == len(volume.Pages) {
			open -= len(p.parts(page))
		}
	}
	return most
}

// fetch fills out with the result for a piece.
func (w *weaver) fetch(ctx context.Context, wanted piece, out *imageops.Image) error {
	if offset, waits := w.early[wanted]; waits {
		delete(w.early, wanted)
		_, err := w.file.ReadAt(out.Pix, offset)
		return err
	}
	first := piece{w.volumes[wanted.page].Pages[0], wanted.part}
	if w.flows[first] == nil {
		if err := w.makeRoom(ctx); err != nil {
			return err
		}
		w.flows[first] = w.start(ctx, first)
	}
	for {
		got, slice, err := w.advance(w.flows[first])
		if err == nil && got == wanted {
			copy(out.Pix, slice.Pix)
			return nil
		} else if err == nil {
			err = w.setAside(ctx, got, slice)
		}
		if err != nil {
			return err
		}
	}
}

// makeRoom ends the flows that hold a large volume whole, so that no two do at a time.
func (w *weaver) makeRoom(ctx context.Context) error {
	for _, fl := range w.flows {
		slices, change := len(fl.volume.Pages), w.changes[fl.volume.Pages[0]]
		if fl.read < slices || slices*(change.From.NumBytes()+change.To.NumBytes())/len(w.parts(fl.volume.Pages[0])) <= w.slab {
			continue
		}
		for fl.done < slices {
			got, slice, err := w.advance(fl)
			if err == nil {
				err = w.setAside(ctx, got, slice)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *weaver) start(ctx context.Context, first piece) *flow {
	fl, s := &flow{volume: w.volumes[first.page], part: first.part}, new(slot)
	fl.next, fl.stop = iter.Pull2(func(yield func(*imageops.Image, error) bool) {
		err := w.runnerFor(first.page, first.part).ApplyStream(w.contextFor(ctx, first.page), pipeline.Stream{
			Shape: partOf(fl.volume.Shape, fl.part), SlabBytes: w.slab, Verify: w.Verify,
			Read: func(z int, dst *imageops.Image) error {
				fl.read++
				return s.decode(ctx, w.plan, piece{fl.volume.Pages[z], fl.part}, dst)
			},
			Write: func(_ int, slice *imageops.Image) error {
				if !yield(slice, nil) {
					return io.ErrClosedPipe
				}
				return nil
			},
		})
		if err != nil {
			yield(nil, err)
		}
	})
	return fl
}

// advance returns a flow's next slice, which is valid until the one after it.
func (w *weaver) advance(fl *flow) (piece, *imageops.Image, error) {
	slice, err, _ := fl.next()
	got := piece{fl.volume.Pages[fl.done], fl.part}
	if fl.done++; fl.done == len(fl.volume.Pages) {
		fl.stop()
		delete(w.flows, piece{fl.volume.Pages[0], fl.part})
	}
	return got, slice, err
}

func (w *weaver) setAside(ctx context.Context, p piece, slice *imageops.Image) (err error) {
	if w.file == nil {
		if w.file, w.remove, err = work.Temporary(ctx); err != nil {
			return err
		}
	}
	if len(w.early) == 0 {
		w.end = 0
	}
	w.early[p], w.end = w.end, w.end+int64(len(slice.Pix))
	_, err = w.file.WriteAt(slice.Pix, w.early[p])
	return err
}

func (w *weaver) close() {
	for _, fl := range w.flows {
		fl.stop()
	}
	if w.file != nil {
		w.remove()
	}
}

func partOf(shape imageops.Shape, part int) imageops.Shape {
	if part == allChannels {
		return shape
	}
	return grey(shape)
}

// decode fills dst with a piece. The slot's memory holds a page of which that is one channel.
func (s *slot) decode(ctx context.Context, p *plan, from piece, dst *imageops.Image) error {
	defer trace.Span(ctx, "read")()
	page, err := p.In.Page(from.page)
	if err == nil && from.part == allChannels {
		err = page.DecodeInto(ctx, dst)
	} else if err == nil {
		reshape(&s.in, page.Shape())
		err = page.DecodeInto(ctx, &s.in)
		CopyChannel(dst, 0, &s.in, from.part)
	}
	return p.onPage(from.page, err)
}

// wholeVolumes is [filter.images] for the volumes that begin at these pages.
func (f *filter) wholeVolumes(ctx context.Context, firsts []int, part int) iter.Seq2[*imageops.Image, error] {
	return func(yield func(*imageops.Image, error) bool) {
		var s slot
		var whole *imageops.Image
		for _, first := range firsts {
			var err error
			volume := f.volumes[first]
			if shape := partOf(volume.Shape, part); whole == nil || whole.Shape != shape {
				whole, err = imageops.NewImage(shape)
			}
			for z := 0; err == nil && z < len(volume.Pages); z++ {
				slice := whole.Slice(z)
				if err = s.decode(ctx, f.plan, piece{volume.Pages[z], part}, slice); z == 0 {
					whole.Profile = slice.Profile
				}
			}
			if !yield(whole, err) || err != nil {
				return
			}
		}
	}
}
