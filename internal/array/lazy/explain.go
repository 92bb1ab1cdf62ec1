package lazy

import (
	"context"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// An explanation is the text of an evaluation that changes no node.
type explanation struct {
	strings.Builder
	source bool
	lines  int
	stored map[*node]bool
	uses   map[*work]int
}

// Explain describes the kernels that would compute the arrays, a line for each. With source,
// the OpenCL C that is generated for a kernel follows its line.
func Explain(ctx context.Context, source bool, arrays ...Array) (string, error) {
	x := &explanation{source: source, stored: map[*node]bool{}, uses: map[*work]int{}}
	if err := evaluate(ctx, arrays, x); err != nil {
		return "", err
	}
	return x.String(), nil
}

func (x *explanation) line(what string, outputs []*node) {
	x.lines++
	fmt.Fprintf(x, "%d. %s → %s\n", x.lines, what, describe(outputs))
}

func describe(nodes []*node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.typ.String()+" "+Spell(n.shape))
	}
	return strings.Join(all, ", ")
}

func (x *explanation) kernel(ctx context.Context, on *Device, f *fusion) {
	var names []string
	for _, s := range f.Steps {
		switch s.Op {
		case expr.Load, expr.Constant:
		case expr.Generate:
			names = append(names, s.Generator.Name)
		default:
			names = append(names, s.Op.String())
		}
	}
	what := strings.Join(names, ", ")
	if what == "" {
		what = "copy"
	}
	if len(f.inputs) > 0 {
		what += " of " + describe(f.inputs)
	}
	x.line(what, f.outputs)
	for _, w := range f.fused {
		x.uses[w]++
	}
	if x.source && on.queue != nil {
		x.WriteString(on.runner.Source(ctx, &f.Kernel))
	}
}
