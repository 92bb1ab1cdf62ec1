package pass

import (
	"cmp"
	"context"
	_ "embed"
	"image"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed flood.cl
var floodSource string

// flood is the pass of a watershed. Its inputs are the values and the seeds.
//
// A flood can wind through the image any number of times, so it cannot be cut into bands,
// and a tile can only pass it on to the next. Where the image is too large for the device, or
// the paths prove very long, the host's queue does the work. The result is the same.
type flood struct {
	itemized
	region.Flood
	in          imageops.Shape
	side, depth int // of a tile
}

func init() { register("flood", newFlood) }

func newFlood(w Work, f region.Flood) ([]Part, error) {
	p := &flood{Flood: f, in: w.In[0], side: bySchedule(w.Target, 32, 64), depth: 1}
	if f.Slices > 1 {
		p.side = bySchedule(w.Target, 8, 16)
		p.depth = p.side
	}
	p.init(w.Target, "tiles that settle in turn; in Go if it does not fit", floodSource,
		launch.Int("SIDE", p.side), launch.Int("DEPTH", p.depth), launch.Bool("CORNERS", f.Corners), launch.Int("ROW_ITEMS", bySchedule(w.Target, 8, 1)))
	return []Part{{Pass: p, Scratch: 12 * f.Pixels()}}, nil
}

// Cover serves only a rehearsal.
func (p *flood) Cover(want image.Rectangle) (in, out image.Rectangle) { return want, want }

func (p *flood) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	size, s := sizeOf(job.In), p.begin(ctx, job)
	pixels, extent, lengths := size.Pixels(), extentOf(size), p.Lengths()
	if pixels >= math.MaxUint32 {
		return p.onHost(ctx, job)
	}
	keys, err := cl.Get[uint64](ctx, job.Pool, job.Queue, pixels)
	if err != nil {
		return nil, err
	}
	defer keys.Close()
	tiles := region.Size{Width: arith.CeilDiv(size.Width, p.side), Height: arith.CeilDiv(size.Height, p.side), Slices: arith.CeilDiv(size.Slices, p.depth)}
	floors, awake, seeds := s.scratch(pixels), s.fill(s.scratch(tiles.Pixels()), 1), s.asWords(job.Src[1])
	s.over("start_flood", pixels, launch.Each(1, 32, 20), keys, floors, job.Src[0], target.FormatNumber(p.in.Depth), p.Gap, seeds, pixels)

	// A round takes the flood across a tile or two, so these take it around the image.
	rounds := 16 + 2*(tiles.Width+tiles.Height+tiles.Slices)
	settled := s.untilSettled(rounds, func(changed *cl.Buffer[uint32]) {
		for colour := range 8 {
			if n := (tiles.Width - colour%2 + 1) / 2 * ((tiles.Height - colour/2%2 + 1) / 2) * ((tiles.Slices - colour/4 + 1) / 2); n > 0 {
				cost := launch.Each(n*p.side*p.side*p.depth, 4096, 32)
				s.inGroups("flood_tiles", n, cost, keys, awake, changed, floors, extent, extentOf(tiles), colour, lengths)
			}
		}
	})
	if !settled {
		_, _ = s.end()
		return p.onHost(ctx, job)
	}
	s.over("point_back", pixels, launch.Each(1, 256, 32), floors, keys, seeds, extent, lengths)
	dst := s.asWords(job.Dst)
	s.untilSettled(math.MaxInt, func(changed *cl.Buffer[uint32]) {
		s.over("follow_back", pixels, launch.Each(8, 16, launch.Line), dst, floors, changed, keys, seeds, pixels)
	})
	return s.end()
}

// onHost does a job on whole images in Go.
func (p *flood) onHost(ctx context.Context, job Job) (*cl.Event, error) {
	if err := hostmem.Check(float64(p.HostScratch() + job.Src[0].Len() + job.Src[1].Len())); err != nil {
		return nil, err
	}
	values, labels := make([]byte, job.Src[0].Len()), make([]uint32, job.In.Pixels())
	err := cmp.Or(job.Src[0].Download(ctx, job.Queue, values), job.Src[1].Download(ctx, job.Queue, dtype.Bytes(labels)))
	if err == nil {
		err = p.inGo(ctx, labels, values)
	}
	if err != nil {
		return nil, err
	}
	return job.Dst.WriteAsync(job.Queue, 0, dtype.Bytes(labels))
}

func (p *flood) InBands(ctx context.Context, _ Bands, dst *imageops.Image, src []*imageops.Image) error {
	copy(dst.Pix, src[1].Pix)
	return p.inGo(ctx, labelsIn(dst), src[0].Pix)
}

func (p *flood) HostScratch() int { return p.Scratch() * p.Pixels() }

func (p *flood) inGo(ctx context.Context, labels []uint32, stored []byte) error {
	values := make([]float32, len(labels))
	dtype.Load(values, stored, dtype.ForImages[p.in.Depth], 0, 1)
	floors := dtype.Cast[uint32](values)
	for i, v := range values {
		floors[i] = p.Floor(v)
	}
	return p.Run(ctx, labels, floors)
}
