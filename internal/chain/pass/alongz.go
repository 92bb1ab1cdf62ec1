package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/fuse"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// alongZ filters a volume across its slices. In memory a volume is also a grey picture whose
// rows are its slices, so any filter of columns can do that.
type alongZ struct {
	Pass
	windowed
	columns  Filter
	channels int
}

func init() { registerPass("along z", newWeightedAlongZ) }

// slicesAsRows returns the shape of that picture.
func slicesAsRows(s imageops.Shape) imageops.Shape {
	return imageops.Shape{Width: s.Width * s.Height * s.Channels, Height: s.Slices, Channels: 1, Depth: s.Depth}
}

// newAlongZ returns the pass that runs a filter made for [slicesAsRows], which reads so many rows on each side.
func newAlongZ(w Work, columns Filter, radius int) Pass {
	return alongZ{columns, newWindowed(w.Target, w.Out, image.Point{}).reaching(radius), columns, w.Out.Channels}
}

// newWeightedAlongZ takes a generated kernel, unless the window is too long for one.
func newWeightedAlongZ(w Work, sum *graph.Op) Pass {
	flat := Work{Target: w.Target, In: []imageops.Shape{slicesAsRows(w.In[0])}, Out: slicesAsRows(w.Out)}
	var circuit fuse.Circuit
	circuit.Store(circuit.Load(graph.Value{Channels: 1}, w.In[0].Depth, nil, nil).MapColour(sum), w.Out.Depth)
	if kernel := fuse.New(w.Target, &circuit); kernel.Fits() {
		return newAlongZ(w, Fused(w.Target, kernel, flat.Out), sum.RadiusY)
	}
	if w.Kind == schedule.GPU && !sum.Rounding.Exact {
		// Direct sums round alike wherever a slab starts.
		if p := newDirectAxis(w.Target, flat.In[0], flat.Out, sum.Args, true, false); p != nil {
			return newAlongZ(w, p, sum.RadiusY)
		}
	}
	long := graph.Convolution{Width: 1, Height: len(sum.Args), Weights: sum.Args, Exact: sum.Rounding.Exact}
	return newAlongZ(w, newConvolve(flat, long).(Filter), sum.RadiusY)
}

func (p alongZ) Method() string { return "along z; " + p.columns.Method() }

func (p alongZ) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	job.In = Box{image.Rect(0, 0, job.In.Dx()*job.In.Dy()*p.channels, job.In.Slices.Len()), Span{0, 1}}
	job.Out = job.In
	return p.columns.Launch(ctx, job)
}
