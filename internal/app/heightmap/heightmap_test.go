package heightmap

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/terrain"
)

func TestVerifySeesOneBit(t *testing.T) {
	land, err := terrain.New(2, terrain.WithSeed(7))
	if err != nil {
		t.Fatal(err)
	}
	heights := make([]float32, 5*5)
	if err := land.GenerateOnHost(t.Context(), heights); err != nil {
		t.Fatal(err)
	}
	heights[8] = math.Nextafter32(heights[8], 9)
	job := Job{Land: land, Width: 5, Height: 5}
	if _, err := job.Verify(t.Context(), Maps{Heights: heights}); err == nil || !strings.Contains(err.Error(), "the point 3,1") {
		t.Errorf("got %v", err)
	}
}

func TestTooLarge(t *testing.T) {
	job := Job{Width: 32769, Height: 32769}
	err := job.CheckMemory(&cl.Info{MaxBuffer: 1 << 30, GlobalMemory: 4 << 30}, false, true)
	if !errors.Is(err, cl.ErrOutOfMemory) || !strings.Contains(err.Error(), "4097 MiB") {
		t.Errorf("on a small device: %v", err)
	}
	job = Job{Width: 1 << 22, Height: 1 << 22}
	if err := job.CheckMemory(nil, false, true); err == nil || !strings.Contains(err.Error(), "GiB") {
		t.Errorf("on the host: %v", err)
	}
}
