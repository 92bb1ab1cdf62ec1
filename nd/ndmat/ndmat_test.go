package ndmat_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/nd/ndmat"
)

func Example() {
	x := ndmat.From[float32](nd.On(nil), mat.NewDense(2, 2, []float64{1, 10, 3, 30}))
	centred, err := ndmat.Dense(context.Background(), x.Sub(x.Mean(0)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(centred.RawRowView(1))
	// Output: [1 10]
}

func TestMatricesComeBackEqual(t *testing.T) {
	on, whole := nd.On(nil), mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 0.1})
	for _, m := range []mat.Matrix{whole, whole.Slice(1, 3, 1, 3), whole.T(), whole.ColView(1), mat.NewDiagDense(2, []float64{1, 2})} {
		if back, err := ndmat.Dense(t.Context(), ndmat.From[float64](on, m)); err != nil || !mat.Equal(back, m) {
			t.Errorf("%v came back as %v, %v", m, back, err)
		}
	}
	if column, err := ndmat.Dense(t.Context(), nd.Arange[float32](on, 2)); err != nil || !mat.Equal(column, mat.NewVecDense(2, []float64{0, 1})) {
		t.Errorf("a vector gave %v, %v", column, err)
	}
	for _, a := range []nd.Array[float32]{ndmat.From[float32](on, new(mat.Dense)), nd.Ones[float32](on), nd.Ones[float32](on, 1, 1, 1), {}} {
		if _, err := ndmat.Dense(t.Context(), a); !errors.Is(err, cl.ErrArgument) {
			t.Errorf("the shape %v gave %v", a.Shape(), err)
		}
	}
}
