package jpegwrite

import (
	"context"
	"io"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// A scan is the coding of one image. Its units are cut into bands by restart markers, and
// each band into tiles. The last band may be short, and so may each band's last tile.
type scan struct {
	kernels
	*jpeg.Recipe
	q     *cl.Queue
	pix   *cl.Buffer[byte]
	shape imageops.Shape

	bands, bandTiles, tileUnits int
}

func newScan(k kernels, q *cl.Queue, pix *cl.Buffer[byte], shape imageops.Shape, r *jpeg.Recipe) *scan {
	tileUnits := k.blocks/r.BlocksPerUnit - 1
	return &scan{
		kernels: k, Recipe: r, q: q, pix: pix, shape: shape,
		bands: arith.CeilDiv(r.Units, r.BandUnits), bandTiles: arith.CeilDiv(r.BandUnits, tileUnits), tileUnits: tileUnits,
	}
}

// arrivals keeps the host's memory for coded bytes, so that the next image pays for no page faults.
var arrivals = sync.Pool{New: func() any { return new([]byte) }}

// write codes as many bands at a time as its scratch memory holds, which for a photograph is all.
func (s *scan) write(ctx context.Context, w io.Writer) (transparent bool, err error) {
	dev := s.q.Device()
	room := min(int64(schedule.For(ctx, dev).Get(scratchSetting))<<10, dev.Info().MaxBuffer/2) // stuffing can double the bytes
	if limit := dev.Budget(); limit > 0 {
		room = min(room, limit/16)
	}
	atOnce := max(int(room)/(4*s.slotWords()*s.bandTiles), 1)
	coded := arrivals.Get().(*[]byte)
	defer arrivals.Put(coded)
	for first := 0; first < s.bands; first += atOnce {
		found, err := budget.Whole(ctx, dev, func(ctx context.Context) (bool, error) {
			return s.code(ctx, coded, first, min(atOnce, s.bands-first))
		})
		if err == nil {
			_, err = w.Write(*coded)
		}
		if err != nil {
			return false, err
		}
		transparent = transparent || found
	}
	return transparent, nil
}

// code leaves the bytes of some bands in coded.
func (s *scan) code(ctx context.Context, coded *[]byte, first, bands int) (transparent bool, err error) {
	lastUnits := min(s.BandUnits, s.Units-(first+bands-1)*s.BandUnits)
	tiles := (bands-1)*s.bandTiles + arith.CeilDiv(lastUnits, s.tileUnits)
	tableWords := unsafe.Slice((*uint32)(unsafe.Pointer(&s.Tables)), unsafe.Sizeof(s.Tables)/4)

	var tables, slots, tileBits, tileBytes, totals *cl.Buffer[uint32]
	for _, each := range []struct {
		buffer **cl.Buffer[uint32]
		words  int
	}{{&slots, tiles * s.slotWords()}, {&tables, len(tableWords)}, {&tileBits, tiles}, {&tileBytes, tiles}, {&totals, 1 + bands}} {
		if *each.buffer, err = cl.Get[uint32](ctx, s.q.Device().Pool(), s.q, each.words); err != nil {
			return false, err
		}
		defer (*each.buffer).Close()
	}
	_, err = tables.WriteAsync(s.q, 0, tableWords)
	if err == nil {
		_, err = totals.Fill(s.q, 0)
	}
	// The costs are a block's at its worst.
	run := func(kernel string, ops, bytes int, args ...any) {
		if err == nil {
			err = launch.CutUntimed(ctx, s.q, s.Program, kernel, s.group, tiles, 1, launch.Each(tiles*s.blocks, ops, bytes), args...)
		}
	}
	run("code_tiles", 10_000, 1000, slots, tileBits, totals, tables, s.pix, uint32(s.shape.Width), uint32(s.shape.Height), uint32(s.shape.Channels),
		uint32(s.BlocksPerUnit), uint32(s.UnitsAcross), uint32(first), uint32(s.BandUnits), uint32(s.Units), uint32(s.bandTiles), uint32(s.tileUnits))
	run("count_bytes", 2000, 200, tileBytes, totals, slots, tileBits, uint32(s.bandTiles))
	counts := make([]uint32, 1+bands)
	if err != nil {
		return false, err
	}
	if err := totals.Download(ctx, s.q, counts); err != nil {
		return false, err
	}

	size := 0
	for _, bytes := range counts[1:] {
		size += int(bytes)
	}
	// Few files have the same size, and allocating is slow, so they share the next power of two.
	file, err := cl.Get[byte](ctx, s.q.Device().Pool(), s.q, min(1<<bits.Len(uint(size)), 8*slots.Len()))
	if err != nil {
		return false, err
	}
	defer file.Close()
	run("join_tiles", 5000, 600, file, tileBytes, totals, slots, tileBits, uint32(s.bandTiles), uint32(first), uint32(s.bands))
	if err != nil {
		return false, err
	}
	*coded = slices.Grow((*coded)[:0], size)[:size]
	return counts[0] != 0, file.DownloadAt(ctx, s.q, 0, *coded)
}
