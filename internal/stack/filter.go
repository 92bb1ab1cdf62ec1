package stack

import (
	"context"
	"errors"
	"iter"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// A filter runs the pipeline on a page, with the levels of the page's channel.
type filter struct {
	*plan
	runner    *pipeline.Runner
	byChannel map[int]*pipeline.Runner // none if each page has its own levels
	owned     []*pipeline.Runner
}

func newFilter(ctx context.Context, p *plan) (_ *filter, err error) {
	f := &filter{plan: p, runner: p.Runner}
	if p.Project != None {
		unrounded := p.Pipeline.WithDepth(imageops.Float32)
		if p.Device == nil {
			f.runner = unrounded.OnHost()
		} else if f.runner, err = unrounded.On(p.Device); err != nil {
			return nil, err
		}
		f.owned = append(f.owned, f.runner)
	}
	if p.Pipeline.Measures() && !p.LevelsByPage {
		if err := f.measure(ctx); err != nil {
			f.close()
			return nil, err
		}
	}
	return f, nil
}

func (f *filter) close() {
	for _, runner := range f.owned {
		_ = runner.Close() // its work is done or lost
	}
}

// measure fixes the levels of each channel. Channels are different dyes or
// detectors, and shared levels would leave the faint ones dark.
func (f *filter) measure(ctx context.Context) error {
	pagesOf := map[int][]int{}
	for page, channel := range f.channels {
		pagesOf[channel] = append(pagesOf[channel], page)
	}
	f.byChannel = map[int]*pipeline.Runner{}
	for channel := range len(pagesOf) {
		if len(pagesOf[channel]) == 1 {
			continue // the page's own levels are the channel's
		}
		runner, err := f.runner.Measure(ctx, f.images(ctx, pagesOf[channel]))
		if err != nil {
			return err
		}
		f.byChannel[channel], f.owned = runner, append(f.owned, runner)
	}
	return nil
}

var errEnough = errors.New("no more pages are wanted")

// images decodes pages ahead of the loop that ranges over them.
func (f *filter) images(ctx context.Context, pages []int) iter.Seq2[*imageops.Image, error] {
	return func(yield func(*imageops.Image, error) bool) {
		err := stream(ctx, f.plan, pages, func(context.Context, *slot) error { return nil }, func(s *slot) error {
			if !yield(&s.in, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

func (f *filter) apply(ctx context.Context, s *slot) error {
	runner, measured := f.byChannel[f.channels[s.index]]
	if !measured {
		runner = f.runner
	}
	shape := f.changes[s.index].To
	if f.Project != None {
		shape.Depth = imageops.Float32
	}
	reshape(&s.out, shape)
	err := trace.Do(ctx, "filter", func() error { return runner.ApplyInto(ctx, &s.out, &s.in) })
	if err != nil || !f.Verify {
		return err
	}
	defer trace.Span(ctx, "verify")()
	return runner.Pipeline().Verify(ctx, &s.in, &s.out)
}
