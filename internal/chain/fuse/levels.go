package fuse

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// foldScales lets a load that only means read give its stored levels. Their scale goes
// into the weights, and so costs no instruction.
func (l *layout) foldScales(t target.Target) {
	for _, ld := range l.loads {
		loaded := func(v *value) bool { return v.load == ld }
		readers := l.where(func(v *value) bool { return slices.ContainsFunc(v.in, loaded) })
		scale := t.LevelScale(ld.depth)
		ld.unscaled = scale != 1 && !slices.ContainsFunc(l.results, loaded) &&
			!slices.ContainsFunc(readers, func(v *value) bool { return !v.op.Mean || v.in[0].channel == ld.channels })
		if !ld.unscaled {
			continue
		}
		scaled := map[*graph.Op]*graph.Op{} // so that the channels still share their weights
		for _, v := range readers {
			if scaled[v.op] == nil {
				op := *v.op
				op.Args = make([]float32, len(op.Args))
				for k, w := range v.op.Args {
					op.Args[k] = float32(float64(w) * scale)
				}
				scaled[v.op] = &op
			}
			v.op = scaled[v.op]
		}
	}
}

// raster returns the expression for the image that the load unpacks.
func (ld *load) raster() string {
	if ld.unscaled {
		return fmt.Sprintf("unscaled(src%d)", ld.index)
	}
	return fmt.Sprintf("src%d", ld.index)
}
