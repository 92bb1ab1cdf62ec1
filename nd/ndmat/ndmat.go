// Package ndmat copies between arrays and gonum's matrices. It is apart from package nd,
// so that only programs that use gonum link it.
package ndmat

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/nd"
)

// From returns an array of a copy of m, with two axes. A vector of gonum's is a column,
// which Reshape(-1) turns into one axis. For float32 the elements are rounded.
func From[T nd.Float](on *nd.Device, m mat.Matrix) nd.Array[T] {
	rows, cols := m.Dims()
	dense, isDense := m.(*mat.Dense)
	if !isDense && rows*cols > 0 {
		dense = mat.DenseCopyOf(m)
	}
	values := make([]T, 0, rows*cols)
	for i := 0; len(values) < rows*cols; i++ {
		for _, v := range dense.RawRowView(i) {
			values = append(values, T(v))
		}
	}
	return nd.From(on, values, rows, cols)
}

// Dense computes an array of two axes, or of one for a column, and returns a copy of it.
// It must not be empty, since gonum has no such matrices.
func Dense[T nd.Float](ctx context.Context, a nd.Array[T]) (*mat.Dense, error) {
	if a.Err() == nil && (a.Rank() < 1 || a.Rank() > 2 || a.Size() == 0) {
		return nil, fmt.Errorf("%w: an array of shape %v is no matrix of gonum's", cl.ErrArgument, a.Shape())
	}
	values, err := a.Values(ctx)
	if err != nil {
		return nil, err
	}
	wide, isWide := any(values).([]float64)
	if !isWide { // here, since the device may have no float64
		wide = make([]float64, len(values))
		for i, v := range values {
			wide[i] = float64(v)
		}
	}
	rows := a.Shape()[0]
	return mat.NewDense(rows, len(wide)/rows, wide), nil
}
