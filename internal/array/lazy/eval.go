package lazy

import (
	"context"
	"errors"
)

func (n *node) expands() bool { return false }

// Eval computes arrays of one device.
func Eval(ctx context.Context, arrays ...Array) error { return errors.ErrUnsupported }

// Explain describes the kernels that would compute the arrays.
func Explain(ctx context.Context, source bool, arrays ...Array) (string, error) {
	return "", errors.ErrUnsupported
}
