package nd_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/clkit-go/clkit/internal/format/arraytext"
	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
)

func TestPrintingReadsOnlyWhatItShows(t *testing.T) {
	ndtest.Everywhere(t, func(t *testing.T, on *nd.Device) {
		const rows, cols = 500, 700
		values, turned := make([]int32, rows*cols), make([]int32, rows*cols)
		for i := range values {
			values[i], turned[(cols-1-i%cols)*rows+i/cols] = int32(i), int32(i)
		}
		if got, want := nd.From(on, values, rows, cols).T().Step(0, -1).String(), arraytext.Format([]int{cols, rows}, turned); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		tooLargeToCopy := nd.From(on, []int32{1, 2}).Broadcast(min(1<<40, math.MaxInt>>6), 2).T()
		if got := tooLargeToCopy.String(); got != "[[1 1 1 ... 1 1 1]\n [2 2 2 ... 2 2 2]]" {
			t.Errorf("got %s", got)
		}
	})
}

func TestVerbsWriteEachElement(t *testing.T) {
	x := nd.From(nd.On(nil), []float32{1.25, -20, 3, 4}, 2, 2)
	got := fmt.Sprintf("%.1f %.2v %x %v %s %d", x, x.At(0, 0), nd.Cast[uint8](x.At(1).Mul(4)), x.At(1), x.At(1), x.Sum(2))
	if want := "[[  1.2 -20.0]\n [  3.0   4.0]] 1.2 [ c 10] [3. 4.] [3. 4.] <sum: bad argument: there is no axis 2 in shape (2, 2)>"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
