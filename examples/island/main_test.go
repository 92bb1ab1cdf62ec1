package main

import (
	"path/filepath"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

func TestTheFileIsTheIslandBlurred(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "island.png")
	check(run(t.Context(), path))
	got, err := imageio.Load(t.Context(), path)
	check(err)

	land, err := island()
	check(err)
	heights := make([]float32, 513*513)
	check(land.GenerateOnHost(t.Context(), heights))
	input, err := imageops.FromSamples(heights, 513, 513, 1)
	check(err)
	p, err := pipeline.Parse("gauss:1,normalize")
	check(err)
	check(p.WithDepth(imageops.Uint16).Verify(t.Context(), input, got))

	levels, err := imageops.Samples[uint16](got)
	check(err)
	if corner, peak := levels[0], levels[256*513+256]; corner > 20000 || peak < 60000 {
		t.Errorf("the corner is at level %d and the middle at %d: that is no island", corner, peak)
	}
}
