package kernels

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var mapSource = sourceOf("vectors.cl", "map.cl")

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
// memory as any of them.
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
)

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

func mapElements[T Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], expression string, src []*cl.Buffer[T], constants []T, options []Option) (*cl.Event, error) {
	if len(src) > len(mapSourceNames) || len(constants) > mapMaxConstants {
		return nil, fmt.Errorf("%w: %d sources and %d constants: the limits are %d and %d",
			cl.ErrArgument, len(src), len(constants), len(mapSourceNames), mapMaxConstants)
	}
	n := dst.Len()
	if len(src) > 0 && src[0] != nil {
		n = src[0].Len()
	}
	args, sourceList, constantList := []any{dst}, "", ""
	for i, b := range src {
		if err := checkVector(q, mapSourceNames[i:i+1], b, n); err != nil {
			return nil, err
		}
		args, sourceList = append(args, b), sourceList+" X("+mapSourceNames[i:i+1]+")"
	}
	for i, k := range constants {
		args, constantList = append(args, k), constantList+fmt.Sprintf(" X(k%d)", i)
	}
	args = append(args, n)
	if err := checkVector(q, "dst", dst, n); err != nil {
		return nil, err
	}
	if err := checkApart(dst, true, src...); err != nil {
		return nil, err
	}
	info := q.Device().Info()
	if err := checkType[T](info); err != nil {
		return nil, err
	}
	c, err := mapConfigure(ctx, info, options, Tuned)
	if err != nil {
		return nil, err
	}

	// An empty array still gets its program, so that a wrong expression always fails.
	source := mapSource + "EVALUATE { return (\n" + sourcePart("expression", expression) + "); }"
	defines := []cl.BuildOption{
		cl.WithFileName("expression"), cl.WithDefine("ELEMENT", dtype.Of[T]().OpenCL()),
		cl.WithDefine("EACH_SOURCE(X)", sourceList), cl.WithDefine("EACH_CONSTANT(X)", constantList),
	}
	settings, size := schedule.For(ctx, q.Device()), dtype.SizeOf[T]()
	if settings.Kind(info.Kind == cl.CPU) == schedule.GPU {
		return launch(ctx, q, source, c, group{max(settings.Int("map.group", 256), 1), 1}, func(g group, _ int) plan {
			return plan{"map_packets", append(defines, define("PACKETS", 1)), arith.CeilDiv(n, 16/size*g.size()), args}
		})
	}
	block := powerOfTwo(settings.Int("map.block_bytes", 1<<18), 128, 1<<30) / size
	// In place, the lines of dst are in the cache already.
	stream := mapStreams(settings, "map.stream_bytes", n*size) && !slices.ContainsFunc(src, func(b *cl.Buffer[T]) bool { return dst.Same(b) })
	defines = append(defines, define("BLOCKS", 1), defineFlag("STREAM", stream))
	return launch(ctx, q, source, c, group{1, 1}, func(g group, _ int) plan {
		return plan{"map_blocks", defines, arith.CeilDiv(n, block*g.size()), append(args, block)}
	})
}

// mapStreams reports whether a CPU should write so many bytes past its cache.
func mapStreams(settings schedule.Settings, name string, bytes int) bool {
	return bytes >= settings.Int(name, 16<<20)
}

// mapConfigure is configure for an operation with the given variants. It also
// reports a context that has ended.
func mapConfigure(ctx context.Context, info cl.Info, options []Option, variants ...Variant) (config, error) {
	c, err := configure(info, options)
	if err != nil {
		return c, err
	}
	if !slices.Contains(variants, c.variant) {
		return c, fmt.Errorf("%w: there is no %v variant, only %s", cl.ErrArgument, c.variant, strings.Trim(fmt.Sprint(variants), "[]"))
	}
	return c, ctx.Err()
}
