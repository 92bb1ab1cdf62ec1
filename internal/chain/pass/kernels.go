package pass

import (
	"fmt"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// Work is what the planner asks of a node's own kernel.
type Work struct {
	target.Target
	In     []imageops.Shape // the node's inputs that are images
	Out    imageops.Shape
	Opaque bool // alpha is known to be 1
	// Tally asks for a [Counter] in place of the pass that measures a table.
	Tally bool
}

// A Part is one of the passes that do some work. The first reads the work's inputs, each
// of the others reads what the one before it wrote, and the last writes the result.
type Part struct {
	Pass    Pass
	Out     imageops.Shape // of any but the last
	Scratch int            // bytes that the pass takes from the pool, for whole images
}

var kernels = map[string]func(Work, any) ([]Part, error){}

// register adds the kernel that stages ask for by that name, with parameters of the type P.
func register[P any](name string, parts func(Work, P) ([]Part, error)) {
	kernels[name] = func(w Work, params any) ([]Part, error) { return parts(w, params.(P)) }
}

// registerPass is register for a kernel of one pass.
func registerPass[P any](name string, pass func(Work, P) Pass) {
	register(name, func(w Work, params P) ([]Part, error) { return []Part{{Pass: pass(w, params)}}, nil })
}

// For returns the passes of a kernel.
func For(k *graph.Kernel, w Work) ([]Part, error) {
	parts, known := kernels[k.Name]
	if !known {
		return nil, fmt.Errorf("no pass runs the kernel %q", k.Name)
	}
	return parts(w, k.Params)
}
