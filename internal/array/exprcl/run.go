// Package exprcl runs a fused kernel on an OpenCL device.
package exprcl

import (
	"context"
	"errors"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
)

func Run(ctx context.Context, q *cl.Queue, k *expr.Kernel) error { return errors.ErrUnsupported }

func Source(ctx context.Context, q *cl.Queue, k *expr.Kernel) string { return "" }
