package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	geometryOperation = schedule.Register(schedule.Operation{Name: "geometry", Help: "crops, pads, flips and warps in passes of their own"})

	moveRows = geometryOperation.Declare(schedule.Setting{Name: "move.rows", Help: "GPU: rows of which a work-item copies 16 bytes each",
		Default: 4, Min: 1, Max: 8})
	moveWidth = geometryOperation.Declare(schedule.Setting{Name: "move.width", Help: "GPU: work-items of a group that lie side by side",
		Default: 128, Min: 8, Max: 128, PowerOfTwo: true})
)

//go:embed move.cl
var moveSource string

type move struct {
	gridded
	view        graph.View
	in          imageops.Shape
	rows, pixel int
}

// moveRun is the most pixels that a work-item owns on a CPU.
const moveRun = 4096

func init() { registerPass("move", newMove) }

// newMove returns the pass for a view that has nothing to fuse with.
func newMove(w Work, v graph.View) Pass {
	in := w.In[0]
	p := &move{view: v, in: in, rows: bySchedule(w.Target, w.Settings.Get(moveRows), 1), pixel: in.Channels * in.Depth.Size()}
	p.init(w.Target, "a copy of the stored samples", moveSource, in, w.Out, w.Settings.Get(moveWidth),
		launch.Int("ROWS", p.rows), launch.Int("RUN", moveRun), launch.Bool("MIRRORS", v.Step.X < 0), launch.Bool("FILLS", v.Blank))
	return p
}

func (p *move) Cover(want image.Rectangle) (in, out image.Rectangle) {
	return p.view.Reads(want, BoxOf(p.in).Rectangle), want
}

func (p *move) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	width, height, origin := job.Out.Dx(), job.Out.Dy(), p.view.At(job.Out.Min).Sub(job.In.Min)
	columns, bytes := arith.CeilDiv(width, moveRun), min(width, moveRun)*p.pixel
	if p.target.Kind == schedule.GPU {
		columns, bytes = arith.CeilDiv(width*p.pixel+15, 16), 16*p.rows // a row may start at any byte
	}
	return p.launch(ctx, job.Queue, "move", p.grid(columns, arith.CeilDiv(height, p.rows), job.Out.Slices.Len(), launch.Each(bytes, 16, 2)),
		job.Dst, job.Src[0], columns, width, height, job.In.Dx(), job.In.Dy(), origin.X, origin.Y, p.view.Step.Y, bitsOfFill(p.view.Fill))
}

// bitsOfFill returns a fill as a kernel's uint4, in which a NaN keeps its bits.
func bitsOfFill(fill []float32) (bits [4]uint32) {
	copy(bits[:], dtype.Cast[uint32](fill))
	return bits
}
