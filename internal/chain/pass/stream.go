package pass

import (
	_ "embed"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var streamRuns = stagesOperation.Declare(schedule.Setting{Name: "levels.runs", Help: "GPU: loads of 16 bytes that a work-item makes at once",
	Default: 4, Min: 1, Max: 8})

//go:embed stream.cl
var streamSource string

// streamed is a kernel that takes an image as one long row of samples (stream.cl).
type streamed struct {
	gridded
	chunk int // the samples that a group takes at once
}

func (s *streamed) initStream(t target.Target, method, body string, in, out imageops.Shape, defines ...launch.Define) {
	runs := bySchedule(t, t.Settings.Get(streamRuns), 4096)
	s.init(t, method, streamSource+"\n"+body, in, out, 128, append(defines, launch.Int("RUNS", runs))...)
	s.chunk = s.items * runs * 16 / max(in.Depth.Size(), out.Depth.Size())
}
