package pass

import (
	"context"
	_ "embed"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/objects"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed select.cl
var selectSource string

// selectWords is the length of a row in select.cl.
const selectWords = 4

// selector finds each object's size and first pixel on the device, and has the host number them.
type selector struct {
	tabulator
	selection objects.Selection
	whole     Box
	run       int
}

func init() { registerPass("select", newSelector) }

func newSelector(w Work, s objects.Selection) Pass {
	p := &selector{selection: s, whole: BoxOf(w.Out), run: bySchedule(w.Target, 8, 1<<16)}
	p.init(w.Target, "a hash table of the labels", selectSource, selectWords, launch.Int("RUN", p.run))
	return p
}

func (p *selector) Cover(want image.Rectangle) (in, out image.Rectangle) { return want, want }

// HostScratch is 0, since it depends on the number of objects. A census checks as it grows.
func (p *selector) HostScratch() int { return 0 }

// survey adds the job's objects to the census, and hands each table to keep with its slots' labels.
func (p *selector) survey(ctx context.Context, job Job, census *objects.Census, keep func(t *ObjectTable, labels []uint32)) error {
	last := [4]int32{int32(p.whole.Dx() - 1), int32(p.whole.Dy() - 1), int32(p.whole.Slices.Len() - 1)}
	var memory hostmem.Allowance
	return tabulation{
		job: job, words: selectWords,
		fill: func(t *ObjectTable) error { return p.enqueue(ctx, job, t, last) },
		keep: func(t *ObjectTable) error {
			if err := memory.Take(4 * t.slots); err != nil {
				t.Close()
				return err
			}
			labels := make([]uint32, 0, t.slots)
			var found []objects.Entry
			err := t.Read(ctx, job.Queue, func(rows []uint32) error {
				found = found[:0]
				for row := range slices.Chunk(rows, selectWords) {
					if labels = append(labels, row[0]); row[0] != 0 {
						found = append(found, objects.Entry{Label: row[0], First: p.indexOf(t.piece, int(^row[1])), OnEdge: row[2] != 0, Pixels: int(row[3])})
					}
				}
				return census.Add(found)
			})
			keep(t, labels)
			return err
		},
	}.run(ctx, p.target)
}

// indexOf returns the index in the whole image of a piece's pixel.
func (p *selector) indexOf(piece Box, i int) int {
	x, y, z := i%piece.Dx(), i/piece.Dx()%piece.Dy(), i/piece.Dx()/piece.Dy()
	return ((piece.Slices.From+z)*p.whole.Dy()+piece.Min.Y+y)*p.whole.Dx() + piece.Min.X + x
}

func (p *selector) Launch(ctx context.Context, job Job) (done *cl.Event, err error) {
	var (
		census objects.Census
		tables []*ObjectTable
		labels [][]uint32
	)
	defer func() {
		for _, t := range tables {
			t.Close()
		}
	}()
	if err := p.survey(ctx, job, &census, func(t *ObjectTable, bySlot []uint32) { tables, labels = append(tables, t), append(labels, bySlot) }); err != nil {
		return nil, err
	}
	numbering, err := census.Number(p.selection)
	if err != nil {
		return nil, err
	}
	for i, t := range tables {
		if err := numbering.Apply(ctx, labels[i], labels[i]); err != nil {
			return nil, err
		}
		if done, err = p.renumber(ctx, job, t, labels[i]); err != nil {
			return nil, err
		}
	}
	return done, nil
}

// renumber writes the table's piece of the result, given each slot's new number.
func (p *selector) renumber(ctx context.Context, job Job, t *ObjectTable, bySlot []uint32) (*cl.Event, error) {
	numbers, err := cl.Get[uint32](ctx, job.Pool, job.Queue, len(bySlot))
	if err != nil {
		return nil, err
	}
	defer numbers.Close()
	if err := numbers.Write(ctx, job.Queue, bySlot); err != nil {
		return nil, err
	}
	pixels := t.piece.Pixels()
	g := groups{arith.CeilDiv(pixels, p.items*p.run), 1, launch.Each(pixels, 32, 2*launch.Line)}
	return p.launch(ctx, job.Queue, "renumber", g, job.Dst, job.Src[0], t.skipped, pixels, t.buffer, uint32(t.slots), numbers)
}

// InBands renumbers on the host, where the labels are: a second trip through the device takes longer.
func (p *selector) InBands(ctx context.Context, b Bands, dst *imageops.Image, src []*imageops.Image) error {
	var census objects.Census
	err := b.Sweep(ctx, src[0])(func(job Job) error {
		return p.survey(ctx, job, &census, func(t *ObjectTable, _ []uint32) { t.Close() })
	})
	if err != nil {
		return err
	}
	return census.Renumber(ctx, p.selection, dtype.Cast[uint32](dst.Pix), dtype.Cast[uint32](src[0].Pix))
}
