package kernels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var mapProgram, mapWithFunctions = programOf("vectors.cl", "map.cl"), programOf("vectors.cl", "map.cl", "map_functions.cl")

var (
	mapOp = schedule.Register(schedule.Operation{
		Name: "add", Help: "add, and every other element-wise map", Turn: 11, Weight: 1, Kernels: []string{"kernels/map.cl", "kernels/vectors.cl"},
	})

	mapGroup = mapOp.Declare(schedule.Setting{Name: "map.group", Help: "GPU: work-items in a group",
		Default: 256, Min: 1, GPU: []int{128, 512, 64}})
	mapStream = mapOp.Declare(schedule.Setting{Name: "map.stream_bytes", Help: "CPU: the size of a result from which writes bypass the cache, except in place",
		Default: 16 << 20, CPU: []int{1 << 22, 1 << 26, 1 << 30}})
	mapBlock = mapOp.Declare(schedule.Setting{Name: "map.block_bytes", Help: "CPU: a work-item's share of the result",
		Default: 1 << 18, Min: 128, Max: 1 << 30, PowerOfTwo: true, CPU: []int{1 << 16, 1 << 20}})
)

const (
	mapSourceNames  = "abcdefgh" // the next letter is the index
	mapMaxConstants = 64         // with the buffers, well within the 1 KB of arguments that any device takes
)

// Map computes
//
//	dst[i] = expression
//
// where the expression is OpenCL C, such as "a > k0 ? sqrt(a) : b". In it a, b, …
// h are the elements of the sources at i, k0, k1, … k63 are the constants, and i
// is the index, a long. All are scalars, and the result is converted to T as by
// an assignment in C. There may be no sources, and dst may be the very same
// memory as any of them. abs takes floats too, and min, max and clamp take
// arguments of different types, as in "max(a, 0)".
//
// Each new expression is compiled, whereas new constants cost nothing. Text that
// is not a single expression gives [cl.ErrArgument], and one that the compiler
// refuses a [*cl.BuildError]. The expression is code that the device runs: it
// must not come from someone whom you do not trust.
//
// Map has only the [Tuned] variant.
func Map[T Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], expression string, src []*cl.Buffer[T], constants []T, options ...Option) (*cl.Event, error) {
	if problem := mapExpressionProblem(expression); problem != "" {
		return nil, fmt.Errorf("map: %w: %q is not a single expression: %s", cl.ErrArgument, expression, problem)
	}
	event, err := mapElements(ctx, q, dst, expression, src, constants, options)
	if refusal, ok := errors.AsType[*cl.BuildError](err); ok {
		shown := *refusal // other callers may hold the same one
		shown.Log = "in the expression " + expression + "\n" + refusal.Log
		err = &shown
	}
	if err != nil {
		return nil, fmt.Errorf("map: %w", err)
	}
	return event, nil
}

var (
	mapCharacter = regexp.MustCompile(`'([ -&(-\[\]-~]|\\[ -~]|\\[0-7]{2,3}|\\x[[:xdigit:]]{1,2})'`)
	// Statements, directives, strings and comments, in each of C's spellings.
	mapForbidden = regexp.MustCompile(`[;{}#\\"']|//|/\*|\?\?|<%|%>|%:|<:|:>|\b_Pragma\b|[^ -~\t\r\n]`)
	mapFunction  = regexp.MustCompile(`\b(abs|min|max|clamp)\s*\(`)
)

// mapCapitalise makes an expression call the functions of map_functions.cl.
func mapCapitalise(expression string) string {
	return mapFunction.ReplaceAllStringFunc(expression, func(call string) string { return strings.ToUpper(call[:1]) + call[1:] })
}

// mapExpressionProblem says why text could not stand between parentheses as one
// expression, or returns "". The rest of the grammar is left to the compiler.
func mapExpressionProblem(text string) string {
	if strings.TrimSpace(text) == "" {
		return "it is empty"
	}
	text = mapCharacter.ReplaceAllString(text, " 0 ")
	if found := mapForbidden.FindString(text); found != "" {
		return fmt.Sprintf("it contains %q", found)
	}
	var open []rune
	for _, r := range text {
		switch last := len(open) - 1; {
		case r == '(' || r == '[':
			open = append(open, r)
		case last >= 0 && (r == ')' && open[last] == '(' || r == ']' && open[last] == '['):
			open = open[:last]
		case r == ')' || r == ']':
			return fmt.Sprintf("a %q closes nothing", r)
		case r == ',' && last < 0:
			return "it has a comma outside parentheses"
		}
	}
	if len(open) > 0 {
		return fmt.Sprintf("a %q is never closed", open[len(open)-1])
	}
	return ""
}

// A mapForm is all that shapes the program of a map.
type mapForm struct {
	expression         string
	element            dtype.Type
	sources, constants int
}

// mapPrograms keeps recent programs, since their text takes as long to put together as a launch.
var mapPrograms = struct {
	sync.Mutex
	recent map[mapForm]launch.Program
}{recent: map[mapForm]launch.Program{}}

func (f mapForm) program() launch.Program {
	const most = 256
	mapPrograms.Lock()
	defer mapPrograms.Unlock()
	if program, known := mapPrograms.recent[f]; known {
		return program
	}
	if len(mapPrograms.recent) == most {
		clear(mapPrograms.recent)
	}
	source, sources, constants := mapProgram.Source, "", ""
	if mapFunction.MatchString(f.expression) {
		source = mapWithFunctions.Source
	}
	for _, name := range mapSourceNames[:f.sources] {
		sources += fmt.Sprintf(" X(%c)", name)
	}
	for i := range f.constants {
		constants += fmt.Sprintf(" X(k%d)", i)
	}
	mapPrograms.recent[f] = launch.Program{
		File: "expression", Source: source + "EVALUATE { return (\n" + sourcePart("expression", mapCapitalise(f.expression)) + "); }",
		Defines: []launch.Define{
			launch.Text("ELEMENT", f.element.OpenCL()), launch.Text("EACH_SOURCE(X)", sources), launch.Text("EACH_CONSTANT(X)", constants),
		},
	}
	return mapPrograms.recent[f]
}

func mapElements[T Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], expression string, src []*cl.Buffer[T], constants []T, options []Option) (*cl.Event, error) {
	if len(src) > len(mapSourceNames) || len(constants) > mapMaxConstants {
		return nil, fmt.Errorf("%w: %d sources and %d constants: the limits are %d and %d",
			cl.ErrArgument, len(src), len(constants), len(mapSourceNames), mapMaxConstants)
	}
	n := dst.Len()
	if len(src) > 0 && src[0] != nil {
		n = src[0].Len()
	}
	args := append(make([]any, 0, 8), dst)
	for i, b := range src {
		if err := checkVector(q, mapSourceNames[i:i+1], b, n); err != nil {
			return nil, err
		}
		args = append(args, b)
	}
	for _, k := range constants {
		args = append(args, k)
	}
	args = append(args, n)
	if err := checkVector(q, "dst", dst, n); err != nil {
		return nil, err
	}
	if err := checkApart(dst, true, src...); err != nil {
		return nil, err
	}
	c, err := newCall(ctx, q, options, Tuned)
	if err = cmp.Or(checkType[T](c.info), err); err != nil {
		return nil, err
	}

	// An empty array still gets its program, so that a wrong expression always fails.
	program := mapForm{expression, dtype.Of[T](), len(src), len(constants)}.program()
	size := dtype.SizeOf[T]()
	cost := costOf(n, size, 8+4*len(expression), 1+len(src)) // a call of pow is few letters and many operations
	if !c.forCPU {
		return c.run(ctx, c.Get(mapGroup), 1, func(g launch.Group, _ int) launch.Call {
			return program.With(launch.Int("PACKETS", 1)).Call("map_packets", arith.CeilDiv(n, 16/size*g.Size()), args...).Cut(cost)
		})
	}
	block := c.Get(mapBlock) / size
	// In place, the lines of dst are in the cache already.
	stream := n*size >= c.Get(mapStream) && !slices.ContainsFunc(src, func(b *cl.Buffer[T]) bool { return dst.Same(b) })
	return c.run(ctx, 1, 1, func(g launch.Group, _ int) launch.Call {
		return program.With(launch.Int("BLOCKS", 1), launch.Bool("STREAM", stream)).
			Call("map_blocks", arith.CeilDiv(n, block*g.Size()), append(args, block)...).Cut(cost)
	})
}
