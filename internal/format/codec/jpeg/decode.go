package jpeg

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// minSharedPixels is the size below which a picture is not worth a second core.
const minSharedPixels = 1 << 17

// A decoder is one decoding of a picture.
type decoder struct {
	*survey
	source   *codec.Source
	dst      *imageops.Image
	convert  converter
	rows     int        // of units, as far as dst needs them
	factor   int        // by which dst is reduced
	reducers []*reducer // for each component, unless the factor is 1
	// seams[i] is what the first to be painted of rows i−1 and i left for the other.
	seams []atomic.Pointer[samples]
	idle  chan *painter
}

// decode fills dst with the top left of the picture, at 1/factor of its size.
func (h *header) decode(ctx context.Context, dst *imageops.Image, convert converter, factor int) error {
	v, err := h.survey(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	cores := runtime.GOMAXPROCS(0)
	d := &decoder{survey: v, source: h.source, dst: dst, convert: convert, factor: factor, idle: make(chan *painter, cores)}
	d.rows = min(h.unitsDown, dst.Height*factor/h.unitHeight+1)
	if factor > 1 {
		d.reduce(factor, func() bool { return v.scans[len(v.scans)-1].endsFile(ctx, h.source) })
	}
	d.seams = make([]atomic.Pointer[samples], d.rows+1)
	if len(v.scans[0].entries) >= max(2, cores/2) {
		return d.decodeApart(ctx, v.scans[0])
	}
	return d.decodeInRelay(ctx)
}

// share runs n tasks on all cores, starting them in order, and returns the first one's error.
func (d *decoder) share(ctx context.Context, n int, task func(p *painter, i int) error) error {
	grain := 1
	if d.width*d.height < minSharedPixels {
		grain = n
	}
	errs := make([]error, n)
	running, stop := context.WithCancel(ctx)
	defer stop()
	_ = parallel.For(running, n, grain, func(from, to int) {
		p := d.borrowPainter()
		defer d.returnPainter(p)
		for i := from; i < to; i++ {
			if errs[i] = task(p, i); errs[i] != nil {
				stop()
				return
			}
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}

func (d *decoder) borrowPainter() *painter {
	select {
	case p := <-d.idle:
		return p
	default:
		return newPainter(d)
	}
}

func (d *decoder) returnPainter(p *painter) {
	select {
	case d.idle <- p:
	default:
	}
}

// decodeApart gives each core the rows from one of a scan's entries to the next.
func (d *decoder) decodeApart(ctx context.Context, s *scan) error {
	return d.share(ctx, len(s.entries), func(p *painter, i int) error {
		end := d.rows
		if i+1 < len(s.entries) {
			end = min(end, s.entries[i+1].row)
		}
		c := newCursor(ctx, d.source, s, s.entries[i])
		for row := s.entries[i].row; row < end; row++ {
			if err := cmp.Or(ctx.Err(), c.decodeRow(p.blocks, row)); err != nil {
				return err
			}
			p.paint(row)
		}
		return nil
	})
}

// decodeInRelay gives each core a row. A scan can only be decoded in order, so
// its cursor is handed from each row to the next. While one core has it, the
// others are in other scans or painting, and no coefficient leaves its core's cache.
func (d *decoder) decodeInRelay(ctx context.Context) error {
	cursors := make([]chan *cursor, d.rows+1)
	for row := range cursors {
		cursors[row] = make(chan *cursor, len(d.scans))
	}
	for _, s := range d.scans {
		cursors[0] <- newCursor(ctx, d.source, s, s.entries[0])
	}
	return d.share(ctx, d.rows, func(p *painter, row int) error {
		defer close(cursors[row+1])
		for range d.scans {
			c, ok := <-cursors[row]
			if !ok {
				return nil // an earlier row has failed, and gives the error
			}
			if err := c.decodeRow(p.blocks, row); err != nil {
				return err
			}
			cursors[row+1] <- c
		}
		p.paint(row)
		return nil
	})
}
