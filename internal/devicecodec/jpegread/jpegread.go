// Package jpegread decodes baseline JPEG files on an OpenCL device, to the same pixels as package jpeg.
//
// The host only reads the header and drops the scan's stuffed bytes (upload.go). The device finds the
// blocks (locate.cl), decodes and transforms each (transform.cl), and makes upright pixels (paint.cl).
// It reports no errors of its own: whatever is irregular is left to the Go decoder, to decode or to name.
package jpegread

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

// The values of the setting decode.device.
const (
	never = iota
	whereFaster
	wherePossible
)

var (
	operation = schedule.Register(schedule.Operation{Name: "decode", Help: "JPEG's decoder on the device"})

	useDevice = operation.Declare(schedule.Setting{Name: "decode.device", Help: "the device decodes: 0 never, 1 where it is likely to be faster, 2 wherever it can",
		Default: whereFaster, Max: wherePossible})
	leastPixels = operation.Declare(schedule.Setting{Name: "decode.pixels", Help: "the fewest pixels in a file for which a GPU is taken to be faster",
		Default: 1 << 20})
	pieceBytes = operation.Declare(schedule.Setting{Name: "decode.piece", Help: "bytes of the scan for a work-item",
		Default: 64, Min: shortestPiece, Max: 1024})
	groupItems = operation.Declare(schedule.Setting{Name: "decode.group", Help: "work-items in a group",
		Default: 256, Min: 1, Max: 1024, PowerOfTwo: true})
	groupBlocks = operation.Declare(schedule.Setting{Name: "decode.blocks", Help: "blocks that a group transforms",
		Default: 128, Min: 1, Max: 256, PowerOfTwo: true})
	rounds = operation.Declare(schedule.Setting{Name: "decode.rounds", Help: "launches in which the work-groups must synchronise, or else Go decodes",
		Default: 4, Min: 1, Max: 64})
)

// The limits of the kernels, which count in 32 bits.
const (
	mostScanBytes  = 1 << 27
	mostSamples    = 1<<31 - 1
	mostUnitBlocks = 16
)

// Faster reports whether [Decode] will try the file, because the device is likely to beat Go at it.
func Faster(ctx context.Context, dev *cl.Device, file *imageio.Reader) bool {
	_, b := choose(ctx, dev, file)
	return b != nil
}

// choose returns the file's picture, with its description if it is for the device.
func choose(ctx context.Context, dev *cl.Device, file *imageio.Reader) (codec.Page, *jpeg.Baseline) {
	if dev == nil || file.Pages() > 1 {
		return codec.Page{}, nil
	}
	settings := schedule.For(ctx, dev)
	use := settings.Get(useDevice)
	if use == never || use == whereFaster && dev.Info().Kind != cl.GPU {
		return codec.Page{}, nil
	}
	page, _ := codec.PageOf(file)
	pixels := max(page.Shape.NumPixels(), page.Shape.Reduced.Width*page.Shape.Reduced.Height)
	if use == whereFaster && pixels < settings.Get(leastPixels) {
		return page, nil
	}
	b := jpeg.BaselineOf(page)
	if b == nil || !withinLimits(b) || use == whereFaster && !synchronises(b) {
		return page, nil
	}
	return page, b
}

func withinLimits(b *jpeg.Baseline) bool {
	p := &b.Planes[0]
	unitPixels := p.Across * len(p.Columns) * p.StretchX * p.Down * len(p.Rows) * p.StretchY
	return len(b.Members) <= mostUnitBlocks && b.Size() <= mostScanBytes &&
		int64(b.UnitsAcross*b.UnitsDown)*int64(unitPixels*len(b.Planes)) <= mostSamples
}

// synchronises reports whether a decoder that starts anywhere can be expected to fall into step. If
// all components have the same codes, only a restart marker tells it which block of a unit it is in.
func synchronises(b *jpeg.Baseline) bool {
	first := &b.Planes[0]
	differs := func(p jpeg.Plane) bool {
		return !slices.Equal(slices.Collect(p.AC), slices.Collect(first.AC)) || !slices.Equal(slices.Collect(p.DC), slices.Collect(first.DC))
	}
	return len(b.Planes) == 1 || b.Interval <= b.UnitsAcross || slices.ContainsFunc(b.Planes[1:], differs)
}

var uploads = sync.Pool{New: func() any { return new(upload) }}

// Decode fills dst, which has the bytes of the file's shape, and waits for that. If it is not done,
// and there is no error, the file is for the Go decoder, and dst is as it was.
func Decode(ctx context.Context, q *cl.Queue, dst *cl.Buffer[byte], file *imageio.Reader) (done bool, err error) {
	dev := q.Device()
	page, b := choose(ctx, dev, file)
	if b == nil {
		return false, nil
	}
	d := decoding{q: q, settings: schedule.For(ctx, dev), page: page, Baseline: b, upload: uploads.Get().(*upload)}
	if d.upload.fill(b, d.settings.Get(pieceBytes)) {
		// The caller holds dst, so it must not wait for more of a budget: it takes only what is to spare.
		err = dev.Reserve(ctx, 0, func(ctx context.Context) (err error) {
			d.ctx = ctx
			done, err = launch.Fit(launch.LimitsOf(dev.Info()), func(l launch.Limits) (bool, error) { return d.run(dst, l) })
			return err
		})
	}
	if err == nil { // or else the driver may still be reading it
		uploads.Put(d.upload)
	}
	if errors.Is(err, cl.ErrOutOfMemory) { // Go needs no scratch memory on the device
		return false, nil
	}
	return done, err
}
