package pipeline_test

import (
	"image"
	"testing"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// The device refuses whatever ignores its limits. That on a kernel's groups shows
// only once it is compiled, so the chain has to be planned a second time.
func TestSmallDevice(t *testing.T) {
	t.Setenv("CLKIT_LIMITS", "group=64,kernel=32,local=16384,float64=0,images=0")
	ctx := schedule.Force(t.Context(), schedule.GPU)
	trial{"box:3,median:3", 1, u8, u8, clamp, false}.check(ctx, t, ownDevice(t), []image.Point{{1, 1}, {701, 37}}, nil)
	trial{"median:5", 1, u8, u8, clamp, false}.check(ctx, t, ownDevice(t), []image.Point{{701, 37}}, nil)
}
