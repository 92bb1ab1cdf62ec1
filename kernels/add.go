package kernels

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Add computes
//
//	dst[i] = a[i] + b[i]
//
// for vectors or matrices of one length. dst may be the very same memory as a or
// b. Integers wrap round. It has only the [Tuned] variant.
func Add[T Number](ctx context.Context, q *cl.Queue, dst, a, b *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	event, err := mapElements(ctx, q, dst, addExpression[T]("b"), []*cl.Buffer[T]{a, b}, nil, options)
	if err != nil {
		return nil, fmt.Errorf("add: %w", err)
	}
	return event, nil
}

// AddConstant computes
//
//	dst[i] = a[i] + c
//
// by the rules of [Add].
func AddConstant[T Number](ctx context.Context, q *cl.Queue, dst, a *cl.Buffer[T], c T, options ...Option) (*cl.Event, error) {
	event, err := mapElements(ctx, q, dst, addExpression[T]("k0"), []*cl.Buffer[T]{a}, []T{c}, options)
	if err != nil {
		return nil, fmt.Errorf("add: %w", err)
	}
	return event, nil
}

// addExpression adds signed integers as unsigned ones, whose overflow C defines.
func addExpression[T Number](term string) string {
	if t := dtype.Of[T](); t.Class() == dtype.Signed {
		return fmt.Sprintf("as_%[1]s(as_u%[1]s(a) + as_u%[1]s(%[2]s))", t.OpenCL(), term)
	}
	return "a + " + term
}
