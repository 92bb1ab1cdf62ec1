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
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed clahe.cl
var claheSource string

type clahe struct {
	gridded
	local.CLAHE
	run int // the pixels, or on a CPU the vectors, that a work-item blends
}

func init() {
	register("clahe", func(w Work, h local.CLAHE) ([]Part, error) {
		p := &clahe{CLAHE: h, run: bySchedule(w.Target, 4, 256)}
		w.Border = border.Clamp // no rule matters, so one program serves all
		p.init(w.Target, "a histogram and a table for each tile", claheSource, w.In[0], w.Out, 32, launch.Int("BINS", h.Bins), launch.Int("RUN", p.run))
		return []Part{{Pass: p, Scratch: p.HostScratch() + 4*p.pairs()}}, nil
	})
}

// pairs returns the number of words in the tables.
func (p *clahe) pairs() int { return p.Tiles * (p.Tiles + 1) * p.Bins }

func (p *clahe) HostScratch() int { return 4 * p.Tiles * p.Tiles * p.Bins }

func (p *clahe) Cover(want image.Rectangle) (in, out image.Rectangle) { return want, want }

func (p *clahe) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	s := (&itemized{}).begin(ctx, job)
	run := func(kernel string, g groups, args ...any) {
		if s.err == nil {
			s.last, s.err = p.launch(ctx, job.Queue, kernel, g, args...)
		}
	}
	pair := func(v image.Point) [2]int32 { return [2]int32{int32(v.X), int32(v.Y)} }
	width, height, tiles := job.In.Dx(), job.In.Dy(), p.Tiles*p.Tiles
	tile, block := p.Tile(job.In.Size()), image.Pt(bySchedule(p.target, 512, 4096), bySchedule(p.target, 32, 128))
	counts, pairs := s.fill(s.scratch(tiles*p.Bins), 0), s.scratch(p.pairs())
	blocks := arith.CeilDiv(tile.X, block.X) * arith.CeilDiv(tile.Y, block.Y)
	run("count_tiles", groups{blocks, tiles, launch.Each(tiles*tile.X*tile.Y, 16, launch.Line)}, counts, job.Src[0], width, height, p.Tiles, pair(tile), pair(block))
	run("make_tables", groups{tiles, 1, launch.Each(tiles*p.Bins, 256, 4*launch.Line)}, pairs, counts, p.Tiles, p.Share)
	owned := p.run * p.target.Lanes()
	columns := arith.CeilDiv(width, owned*p.group.X) * p.group.X
	run("blend_tables", p.grid(columns, height, 1, launch.Each(min(owned, width), 48, 2*launch.Line)),
		job.Dst, job.Src[0], pairs, width, height, p.Tiles, [2]float32{1 / float32(tile.X), 1 / float32(tile.Y)}, columns)
	return s.end()
}

// InBands works on the host. Each band would cross the bus three times, for a count and a look-up.
func (p *clahe) InBands(ctx context.Context, _ Bands, dst *imageops.Image, src []*imageops.Image) error {
	return p.Equalize(ctx, dst.Bounds().Size(),
		func(y int, row []float32) {
			dtype.Load(row, src[0].Pix[y*src[0].RowBytes():], dtype.ForImages[src[0].Depth], 0, 1)
		},
		func(y int, row []float32) {
			dtype.Store(dst.Pix[y*dst.RowBytes():], row, dtype.ForImages[dst.Depth], 0, 1)
		})
}
