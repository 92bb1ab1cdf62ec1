package stack

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// A filter runs the pipeline on a page, with the levels of the page's channel.
type filter struct {
	*plan
	runner    *pipeline.Runner
	byChannel map[channel]*pipeline.Runner // none if each page has its own levels
	owned     []*pipeline.Runner
}

// A channel is one of the stack's, and the part of its pages that is filtered at a time.
type channel struct{ ofStack, ofPage int }

func newFilter(ctx context.Context, p *plan) (_ *filter, err error) {
	f := &filter{plan: p, runner: p.Runner}
	if p.Project != None {
		depth, err := p.unrounded()
		if err != nil {
			return nil, err
		}
		unrounded := p.Pipeline.WithDepth(depth)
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
	var channels []channel
	pagesOf := map[channel][]int{}
	for page := range f.channels {
		if f.volumes != nil && f.volumes[page].Pages[0] != page {
			continue // a volume goes by its first page
		}
		for _, part := range f.parts(page) {
			c := channel{f.channels[page], part}
			if pagesOf[c] = append(pagesOf[c], page); len(pagesOf[c]) == 2 { // a lone image's own levels are the channel's
				channels = append(channels, c)
			}
		}
	}
	f.byChannel = map[channel]*pipeline.Runner{}
	for _, c := range channels {
		images := f.images
		if f.volumes != nil {
			images = f.wholeVolumes
		}
		runner, err := f.runner.Measure(ctx, images(ctx, pagesOf[c], c.ofPage))
		if err != nil {
			return err
		}
		f.byChannel[c], f.owned = runner, append(f.owned, runner)
	}
	return nil
}

var errEnough = errors.New("no more pages are wanted")

// images decodes pages ahead of the loop that ranges over them.
func (f *filter) images(ctx context.Context, pages []int, part int) iter.Seq2[*imageops.Image, error] {
	return func(yield func(*imageops.Image, error) bool) {
		err := stream(ctx, f.plan, pages, func(context.Context, *slot) error { return nil }, func(s *slot) error {
			if !yield(s.part(part), nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

// runnerFor returns the runner that has the levels for a part of a page.
func (f *filter) runnerFor(page, part int) *pipeline.Runner {
	return cmp.Or(f.byChannel[channel{f.channels[page], part}], f.runner)
}

func (f *filter) contextFor(ctx context.Context, page int) context.Context {
	if f.ForPage == nil {
		return ctx
	}
	return f.ForPage(ctx, page)
}

// fill has filterPart make each part of a slot's result.
func (f *filter) fill(s *slot, filterPart func(part int, out *imageops.Image) error) error {
	shape := s.route.Out(f.changes[s.index].To)
	if f.Project != None {
		unrounded, err := f.runner.Pipeline().Output(s.route.Filtered())
		if err != nil {
			return err
		}
		shape.Depth, shape.NoData, shape.Labels = unrounded.Depth, unrounded.NoData, false
	}
	if reshape(&s.out, shape); !f.apart[s.index] {
		return filterPart(allChannels, &s.out)
	}
	reshape(&s.greyOut, grey(shape))
	for _, part := range f.parts(s.index) {
		if err := filterPart(part, &s.greyOut); err != nil {
			return err
		}
		CopyChannel(&s.out, part, &s.greyOut, 0)
	}
	return nil
}

// apply filters a page on its own.
func (f *filter) apply(ctx context.Context, s *slot) error {
	return f.fill(s, func(part int, out *imageops.Image) error {
		runner, in := f.runnerFor(s.index, part), s.part(part)
		err := trace.Do(ctx, "filter", func() error { return runner.ApplyInto(f.contextFor(ctx, s.index), out, in) })
		if err != nil || !f.Verify {
			return err
		}
		defer trace.Span(ctx, "verify")()
		return runner.Verify(ctx, in, out)
	})
}
