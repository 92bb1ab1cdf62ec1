package engine

import (
	"runtime"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/pipeline"
)

func TestAutoFollowsTheSizeOfTheJob(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	one := []string{"../../../testdata/sample.png"}
	for _, job := range []struct {
		chain  string
		paths  []string
		onHost bool
	}{
		{"gauss,sobel,lum", one, true},
		{"gauss,sobel,lum", []string{"absent.png"}, true},
		{"gauss,sobel,lum", slices.Repeat(one, 500), false},
		{"resize:scale=10,median:15", one, false},
		{"invert", []string{work.StandardStream}, false},
	} {
		chain, err := pipeline.Parse(job.chain)
		if err != nil {
			t.Fatal(err)
		}
		seconds := (&Settings{Chain: chain}).SecondsInGo(job.paths)
		if got := work.Sooner(seconds) == work.Host; got != job.onHost {
			t.Errorf("%s on %d files is put at %.2g s, and so on the host: %v", job.chain, len(job.paths), seconds, got)
		}
	}
}
