package bench

import (
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestAnExactTrialAllowsNoLevel(t *testing.T) {
	trial, err := newChainTrial(t.Context(), cltest.Device(t), "erode:3", "grey8/noise", 32, true)
	must(t, err)
	defer func() { must(t, trial.free()) }()
	for range 2 {
		_, err = trial.checked(t.Context())
		must(t, err)
	}
	trial.first.Pix[500] ^= 1
	if _, err := trial.checked(t.Context()); err == nil {
		t.Error("a result that is one level off passed")
	}
}
