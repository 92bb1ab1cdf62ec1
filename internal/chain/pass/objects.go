package pass

import (
	"context"
	_ "embed"
	"sync"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/objects"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed objects.cl
var objectsSource string

// A Meter measures labelled objects on a device. It is safe for many goroutines.
type Meter struct {
	Target   target.Target
	programs sync.Map // of *tabulator, by meterKey
}

type meterKey struct {
	axes, sampleSize int
	isFloat          bool
}

// Measure fills tables for the job, whose inputs are the labels and then the images that the
// layout's channels name. It hands each to keep, which must close it. Each channel is one
// launch, and the first also takes the geometry.
func (m *Meter) Measure(ctx context.Context, job Job, l objects.Layout, keep func(*ObjectTable) error) error {
	fill := func(t *ObjectTable) error {
		if len(l.Channels) == 0 {
			return m.program(l.Axes).enqueue(ctx, job, t, 1, job.Src[0], 0, 1, 0, uint32(0), uint32(0), 0)
		}
		for i, c := range l.Channels {
			err := m.program(l.Axes, c).enqueue(ctx, job, t,
				arith.OneIf(i == 0), job.Src[1+c.Image], c.Index, c.Channels, l.Section(i), c.Bias(), c.Mark, arith.OneIf(c.HasMark))
			if err != nil {
				return err
			}
		}
		return nil
	}
	return tabulation{job: job, words: l.Words(), fill: fill, keep: keep}.run(ctx, m.Target)
}

// program returns the one for the geometry, and for a channel if one is given.
func (m *Meter) program(axes int, channel ...objects.Channel) *tabulator {
	key, sumWords, squares := meterKey{axes: axes}, 0, 0
	for _, c := range channel {
		key.sampleSize, key.isFloat, sumWords, squares = c.Type.Size(), c.Type.IsFloat(), c.SumWords(), c.Squares()
	}
	p, known := m.programs.Load(key)
	if !known {
		made := &tabulator{}
		made.init(m.Target, "exact sums in a hash table", objectsSource, objects.Layout{Axes: axes, Channels: channel}.Words(),
			launch.Int("AXES", axes), launch.Int("SAMPLE_SIZE", key.sampleSize), launch.Bool("IS_FLOAT", key.isFloat),
			launch.Int("SUM_WORDS", sumWords), launch.Int("SQUARES", squares))
		p, _ = m.programs.LoadOrStore(key, made)
	}
	return p.(*tabulator)
}
