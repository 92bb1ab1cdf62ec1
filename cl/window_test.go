package cl_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// The slices overlap, end anywhere, and are closed while commands on the whole are queued.
func TestSlicesComeAndGoWhileTheWholeIsInUse(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	q, step := dev.Queue(), dev.Info().Alignment
	before := faults.Held()
	whole, want := must(cl.Get[byte](t.Context(), dev.Pool(), q, 8*step))(t), make([]byte, 8*step)
	must(whole.Fill(q, 0))(t)
	got := make([]byte, len(want))
	var reader sync.WaitGroup
	reader.Go(func() {
		for range 200 {
			if err := whole.Download(t.Context(), q, got); err != nil {
				t.Error(err)
			}
		}
	})
	random := rand.New(rand.NewPCG(1, 2))
	for value := range byte(200) {
		offset := random.IntN(8) * step
		part := want[offset : offset+1+random.IntN(len(want)-offset)]
		slice := must(whole.Slice(offset, len(part)))(t)
		must(slice.Fill(q, value))(t)
		check(t, slice.Close())
		copy(part, slices.Repeat([]byte{value}, len(part)))
	}
	reader.Wait()
	wantValues(t, download(t, q, whole), want...)
	check(t, steps(whole.Close, dev.Pool().Close))
	faults.WantHeld(t, "once all is closed", before)
}
