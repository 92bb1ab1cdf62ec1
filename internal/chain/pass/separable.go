package pass

import (
	"context"
	_ "embed"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	stagesOperation = schedule.Register(schedule.Operation{Name: "stages", Help: "long blurs, resizes, quarter turns and levels"})

	separableAlone = stagesOperation.Declare(schedule.Setting{Name: "separable.alone", Help: "GPU: the fewest weights, along both axes together, that never fuse",
		Default: 64})
	separableItems = stagesOperation.Declare(schedule.Setting{Name: "separable.items", Help: "GPU: the most work-items in a group",
		Default: 128, Min: 32, Max: 512, PowerOfTwo: true})
	separableColumns = stagesOperation.Declare(schedule.Setting{Name: "separable.columns", Help: "GPU: the most samples of a row whose columns a group filters",
		Default: 16, Min: 4, Max: 64, PowerOfTwo: true})
	separableDirect = stagesOperation.Declare(schedule.Setting{Name: "separable.direct", Help: "GPU: a work-item makes 4 + 8 × this many direct sums",
		Default: 3, Min: 1, Max: 5})
	separableSmooth = stagesOperation.Declare(schedule.Setting{Name: "separable.smooth", Help: "GPU: the same for the most sums that share a polynomial",
		Default: 4, Min: 1, Max: 6})
	separableTaps = stagesOperation.Declare(schedule.Setting{Name: "separable.taps", Help: "GPU: the fewest weights that a polynomial is tried for",
		Default: 100})
	separableWords = stagesOperation.Declare(schedule.Setting{Name: "separable.words", Help: "GPU: words that a work-item loads at once",
		Default: 48, Min: 16, Max: 96})
)

//go:embed separable.cl
var separableSource string

type separable struct {
	gridded
	windowed
	down   bool
	radius int
	shared int // the results that share a polynomial
	tile   image.Point
	tables table[float32]
}

// IsFasterAlone reports whether a kernel's own passes are faster than a generated kernel, even
// one that fits. That would hold so many rows in registers that it had few left for columns.
func IsFasterAlone(t target.Target, k *graph.Kernel) bool {
	r, isSeparable := k.Params.(graph.Resample)
	if !isSeparable || t.Kind != schedule.GPU {
		return false
	}
	_, row := r.X.At(0)
	_, column := r.Y.At(0)
	return len(row)+len(column) >= t.Settings.Get(separableAlone)
}

// newSeparable returns the passes along the rows and down the columns, or nil if local memory is too small.
func newSeparable(w Work, r graph.Resample, weighted bool) []Part {
	between := w.Out
	between.Depth = imageops.Float32
	_, row := r.X.At(0)
	_, column := r.Y.At(0)
	across, down := newAxis(w.Target, w.In[0], between, row, false, weighted), newAxis(w.Target, between, w.Out, column, true, weighted)
	if across == nil || down == nil {
		return nil
	}
	return []Part{{Pass: across, Out: between}, {Pass: down}}
}

// newAxis returns one of them, by the quickest method that fits.
func newAxis(t target.Target, in, out imageops.Shape, weights []float32, down, weighted bool) *separable {
	for n := t.Settings.Get(separableSmooth); n > 0 && len(weights) >= t.Settings.Get(separableTaps); n-- {
		if sums, isClose := polynomialSums(weights, 4+8*n); isClose {
			if p := newTiledAxis(t, in, out, weights, sums, down, weighted); p != nil {
				return p
			}
		}
	}
	return newDirectAxis(t, in, out, weights, down, weighted)
}

func newDirectAxis(t target.Target, in, out imageops.Shape, weights []float32, down, weighted bool) *separable {
	return newTiledAxis(t, in, out, weights, directSums(weights, 4+8*t.Settings.Get(separableDirect)), down, weighted)
}

// newTiledAxis gives a group fewer and longer lines until they fit, and after that shorter ones.
func newTiledAxis(t target.Target, in, out imageops.Shape, weights []float32, sums windowSums, down, weighted bool) *separable {
	items, layers, cellWords := t.GroupSize(t.Settings.Get(separableItems)), in.Channels, in.Channels*in.Depth.Size()
	lanes := layers + arith.OneIf(layers == 3) // a power of two
	strips := max(items/16/lanes, 1)
	if down {
		layers, lanes, cellWords = 4, 4, 4*in.Depth.Size()
		strips = max(min(t.Settings.Get(separableColumns), items/8)/4, 1)
	}
	blocks := items / strips / lanes
	loaded := func() int { return (blocks*sums.outputs + 2*sums.halo) / 4 }
	// Eight neighbours that load a tile of columns write to different banks.
	pitch := func() int { return arith.RoundUp(loaded(), 8) + max(8/strips, 1)%8 }
	for 16*layers*strips*pitch()+4*len(sums.table) > t.Limits.LocalMemory-64 {
		switch {
		case strips > 2 && blocks < 16:
			strips, blocks = strips/2, 2*blocks
		case strips > 1:
			strips /= 2
		case blocks > 8:
			blocks /= 2
		default:
			return nil
		}
	}

	p := &separable{down: down, radius: len(weights) / 2, shared: 1, tile: image.Pt(blocks*sums.outputs, strips)}
	axis, method := image.Pt(1, 0), "rows"
	if down {
		axis, method, p.tile = image.Pt(0, 1), "columns", image.Pt(4*strips, blocks*sums.outputs)
	}
	if method += " summed in local memory"; sums.terms > 0 {
		p.shared, method = sums.outputs, fmt.Sprintf("%s, %d at a time by a polynomial of %d terms", method, sums.outputs, sums.terms)
	}
	p.windowed, p.tables.values = newWindowed(t, in, axis.Mul(arith.RoundUp(p.radius, p.shared))), slices.Concat(sums.table, weights)
	items = layers * strips * blocks
	cells := arith.CeilDiv(strips*loaded(), items) // of a work-item
	batch := arith.CeilDiv(cells, arith.CeilDiv(cells, min(t.Settings.Get(separableWords)/cellWords, 10)))
	p.init(t, method, separableSource, in, out, 32, launch.Bool("DOWN", down), launch.Bool("WEIGHTED", weighted),
		launch.Int("OUTPUTS", sums.outputs), launch.Int("HALO", sums.halo), launch.Int("TERMS", sums.terms),
		launch.Int("RADIUS", p.radius), launch.Int("TABLE", len(sums.table)/4),
		launch.Int("STRIPS", strips), launch.Int("BLOCKS", blocks), launch.Int("PITCH", pitch()), launch.Int("BATCH", batch))
	p.items = items
	return p
}

// Cover starts a part where the whole image starts a polynomial, so that both round alike.
func (p *separable) Cover(want image.Rectangle) (in, out image.Rectangle) {
	if p.down {
		want.Min.Y -= want.Min.Y % p.shared
	} else {
		want.Min.X -= want.Min.X % p.shared
	}
	return p.windowed.Cover(want)
}

func (p *separable) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	tables, err := p.tables.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	width, height, slices, channels := job.In.Dx(), job.In.Dy(), job.In.Slices.Len(), p.channels
	if p.down {
		width, channels = width*channels, 1
	}
	across := arith.CeilDiv(width, p.tile.X)
	tiles := across * arith.CeilDiv(height, p.tile.Y)
	each := launch.Each(p.tile.X*p.tile.Y*channels, 8*p.radius+32, 16) // any sum may have to be made again
	return p.launch(ctx, job.Queue, "separable", groups{tiles, slices, each.Times(tiles * slices)}, job.Dst, job.Src[0], tables, width, height, across)
}

func (p *separable) Close() { p.tables.close() }
