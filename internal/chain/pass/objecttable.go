package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// This file fills hash tables with a row for each label, for measurements and for select.

var (
	//go:embed objecttable.cl
	objectTableSource string
	//go:embed objectwalk.cl
	objectWalkSource string
)

var (
	objectsOperation = schedule.Register(schedule.Operation{Name: "objects", Help: "the measurements of objects, and select"})

	objectsItems = objectsOperation.Declare(schedule.Setting{Name: "objects.items", Help: "GPU: work-items in a group",
		Default: 128, Min: 32, Max: 1024, PowerOfTwo: true})
	objectsRows = objectsOperation.Declare(schedule.Setting{Name: "objects.rows", Help: "GPU: rows that a work-item sums in registers",
		Default: 32, Min: 4, Max: 64, PowerOfTwo: true})
	objectsSlots = objectsOperation.Declare(schedule.Setting{Name: "objects.slots", Help: "labels that a work-group gathers in local memory, if so many fit",
		Default: 64, Min: 1, Max: 1024, PowerOfTwo: true})
)

const (
	// A table starts with a slot for so many pixels, and grows 4 or 16 times whenever it overflows.
	pixelsPerSlot = 1024
	leastSlots    = 64
	// Past these sizes an image is cut into pieces, each with its own table.
	mostTableBytes  = 256 << 20
	mostPiecePixels = 1 << 30
)

// tabulator is a program with the kernel of objectwalk.cl.
type tabulator struct {
	program
	tile image.Point
}

// init assembles the source around sums, whose rows in local memory have so many words.
func (p *tabulator) init(t target.Target, method, sums string, words int, defines ...launch.Define) {
	region, regions, items := image.Pt(32, 8), image.Pt(16, 8), 1
	if t.Kind == schedule.GPU {
		items = t.GroupSize(t.Settings.Get(objectsItems))
		region, regions = image.Pt(4, t.Settings.Get(objectsRows)), image.Pt(32, items/32)
	}
	slots := arith.PowerOfTwo(int(t.Info.LocalMemory)/2/(4*words+4), 1, t.Settings.Get(objectsSlots))
	common := launch.Lines(launch.Int("ITEMS", items), launch.Int("REGION_WIDTH", region.X), launch.Int("REGION_HEIGHT", region.Y),
		launch.Int("REGIONS_ACROSS", regions.X), launch.Int("REGIONS_DOWN", regions.Y), launch.Int("LOCAL_SLOTS", slots), launch.Int("LOCAL_WORDS", words))
	p.target, p.method, p.items, p.tile = t, method, items, image.Pt(region.X*regions.X, region.Y*regions.Y)
	p.code = launch.Program{Source: t.Prelude() + common + launch.Lines(defines...) + "\n" + objectTableSource + "\n" + sums + "\n" + objectWalkSource, FewBuiltins: true}
}

// enqueue adds the labels of the table's piece to it. task is the kernel's TASK_PARAMETERS.
func (p *tabulator) enqueue(ctx context.Context, job Job, t *ObjectTable, task ...any) error {
	b := t.piece
	tiles := arith.CeilDiv(b.Dx(), p.tile.X) * arith.CeilDiv(b.Dy(), p.tile.Y)
	t.groups = tiles * b.Slices.Len()
	cost := launch.Each(b.Pixels(), 400, 4*launch.Line) // any pixel may be an object
	args := []any{t.buffer, uint32(t.slots), t.words, job.Src[0], t.skipped, b.Dx(), b.Dy(), [4]int32{int32(b.Min.X), int32(b.Min.Y), int32(b.Slices.From)}}
	_, err := p.launch(ctx, job.Queue, "tabulate", groups{tiles, b.Slices.Len(), cost}, append(args, task...)...)
	return err
}

// An ObjectTable is the hash table on the device of one piece of an image.
type ObjectTable struct {
	buffer       *cl.Buffer[uint32]
	slots, words int
	piece        Box
	skipped      int // the job's pixels before the piece
	groups       int // in a launch on the piece
}

// Close frees the table.
func (t *ObjectTable) Close() { _ = t.buffer.Close() }

// Read downloads the rows, free ones too, a few at a time and in the order of their slots.
func (t *ObjectTable) Read(ctx context.Context, q *cl.Queue, visit func(rows []uint32) error) error {
	rows := make([]uint32, min(t.slots, 1<<14)*t.words)
	for at := 0; at < t.slots*t.words; at += len(rows) {
		if err := t.buffer.DownloadAt(ctx, q, at, rows); err != nil {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}

// tabulation finds, by trying, how large a job's tables must be and how small its pieces.
// A launch gives up as soon as its table is full, so a try that fails costs little.
type tabulation struct {
	job   Job
	words int // in a row
	fill  func(*ObjectTable) error
	keep  func(*ObjectTable) error // takes over a table that is complete

	slots, mostSlots, mostPixels, done int
}

func (b tabulation) run(ctx context.Context, t target.Target) error {
	bytes := min(t.LargestBuffer(), mostTableBytes, int(t.Info.GlobalMemory/16))
	if budget := int(t.Device.Budget()); budget > 0 {
		bytes = min(bytes, budget/16)
	}
	b.mostSlots, b.mostPixels = arith.PowerOfTwo((bytes/4-1)/b.words, leastSlots, mostTableBytes), mostPiecePixels
	b.slots = arith.PowerOfTwo(b.job.In.Pixels()/pixelsPerSlot, leastSlots, b.mostSlots)
	return b.cover(ctx, b.job.In)
}

func (b *tabulation) cover(ctx context.Context, piece Box) error {
	for piece.Pixels() <= b.mostPixels {
		t := &ObjectTable{slots: b.slots, words: b.words, piece: piece, skipped: b.done}
		overflowed, begun, err := b.try(ctx, t)
		if err == nil && !overflowed {
			b.done += piece.Pixels()
			return b.keep(t)
		}
		if t.Close(); err != nil {
			return err
		}
		// The groups that began had filled the table.
		if b.slots == b.mostSlots {
			b.mostPixels = max(piece.Pixels()*min(begun, t.groups)/t.groups*3/4, 1)
		} else if 4*begun < t.groups {
			b.slots *= 4
		}
		b.slots = min(4*b.slots, b.mostSlots)
	}
	for _, half := range halvesInMemory(piece) {
		if err := b.cover(ctx, half); err != nil {
			return err
		}
	}
	return nil
}

func (b *tabulation) try(ctx context.Context, t *ObjectTable) (overflowed bool, begun int, err error) {
	if t.buffer, err = cl.Get[uint32](ctx, b.job.Pool, b.job.Queue, t.slots*t.words+2); err != nil {
		return false, 0, err
	}
	if _, err := t.buffer.Fill(b.job.Queue, 0); err != nil {
		return false, 0, err
	}
	if err := b.fill(t); err != nil {
		return false, 0, err
	}
	ending := make([]uint32, 2)
	err = t.buffer.DownloadAt(ctx, b.job.Queue, t.slots*t.words, ending)
	return ending[0] != 0, int(ending[1]), err
}

// halvesInMemory cuts a box along its slowest axis, so that one half follows the other in memory.
func halvesInMemory(b Box) [2]Box {
	first, second := b, b
	switch {
	case b.Slices.Len() > 1:
		first.Slices.To -= b.Slices.Len() / 2
		second.Slices.From = first.Slices.To
	case b.Dy() > 1:
		first.Max.Y -= b.Dy() / 2
		second.Min.Y = first.Max.Y
	default:
		first.Max.X -= b.Dx() / 2
		second.Min.X = first.Max.X
	}
	return [2]Box{first, second}
}
