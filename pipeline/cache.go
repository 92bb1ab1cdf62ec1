package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// Making a plan again takes about a millisecond, since its programs are in the device's own cache.
// That is long only beside a small picture, whose plan has small tables too. So a runner keeps
// the latest few plans, and more for as long as their inputs add up to a few large photographs.
const keptPlans, keptPixels = 16, 100_000_000

var mostPlans = schedule.Register(schedule.Operation{Name: "runner", Help: "what a runner keeps"}).Declare(
	schedule.Setting{Name: "runner.plans", Help: "the most sizes of small pictures whose plans are kept", Default: 512, Min: keptPlans})

// cache holds what a runner reuses: plans, and second pictures on the device.
type cache struct {
	mu       sync.Mutex
	closed   bool
	plans    []*cachedPlan // the most recently used last
	pictures map[*imageops.Image]*cl.Buffer[byte]
	// labeller runs the chain with its result taken as labels.
	labeller *Runner
}

type planKey struct {
	shape    imageops.Shape
	opaque   bool
	meaning  meaning
	settings schedule.Settings
	limits   launch.Limits
}

type cachedPlan struct {
	*execute.Executor
	graph *build.Graph
	key   planKey
	meter *pass.Meter
	// holders counts the cache and the calls that use the plan. The last closes it.
	holders int
}

// withPlan calls use with the plan for an input.
func (r *Runner) withPlan(ctx context.Context, in imageops.Shape, opaque bool, m meaning, use func(*cachedPlan) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	known := *r.limits.Load()
	_, err := launch.Fit(known, func(within launch.Limits) (any, error) {
		err := r.withCachedPlan(ctx, planKey{in, opaque, m, schedule.For(ctx, r.dev), within}, use)
		if err == nil && within != known {
			r.limits.Store(new(within))
		}
		return nil, err
	})
	return err
}

func (r *Runner) withCachedPlan(ctx context.Context, key planKey, use func(*cachedPlan) error) error {
	held, err := r.cache.hold(key, nil)
	if err == nil && held == nil {
		var made *cachedPlan
		if made, err = r.newPlan(ctx, key); err == nil {
			held, err = r.cache.hold(key, made)
		}
	}
	if err != nil {
		return err
	}
	defer r.cache.release(held)
	return use(held)
}

func (r *Runner) newPlan(ctx context.Context, key planKey) (*cachedPlan, error) {
	g, err := r.pipeline.withMeaning(key.meaning).graph(key.shape)
	if err != nil {
		return nil, err
	}
	planned, err := plan.New(target.New(ctx, r.dev, key.limits, key.settings), plan.Request{
		Root: g.Root, Depth: g.Output.Depth, Opaque: key.opaque, Unfused: r.pipeline.unfused,
	})
	if err != nil {
		return nil, err
	}
	return &cachedPlan{Executor: execute.New(planned), graph: g, key: key, meter: &pass.Meter{Target: planned.Target}, holders: 1}, nil
}

var errClosed = fmt.Errorf("the runner: %w", cl.ErrClosed)

// hold returns the plan for key, to be released. If there is none it adds
// made, or returns nil if that is nil.
func (c *cache) hold(key planKey, made *cachedPlan) (*cachedPlan, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	held := made
	if i := slices.IndexFunc(c.plans, func(p *cachedPlan) bool { return p.key == key }); i >= 0 {
		held = c.plans[i]
		c.plans = slices.Delete(c.plans, i, i+1)
	} else if made == nil {
		return nil, nil
	}
	c.plans = append(c.plans, held)
	for held == made && c.isFull(key.settings.Get(mostPlans)) {
		c.plans[0].drop()
		c.plans = slices.Delete(c.plans, 0, 1)
	}
	held.holders++
	return held, nil
}

func (c *cache) isFull(most int) bool {
	pixels := 0
	for _, p := range c.plans {
		pixels += max(p.key.shape.NumPixels(), p.graph.Output.NumPixels())
	}
	// Under a budget, what plans keep is missing from every call's share.
	return len(c.plans) > keptPlans && (len(c.plans) > most || pixels > keptPixels || c.plans[0].Target.Device.Budget() > 0)
}

func (c *cache) release(p *cachedPlan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.drop()
}

func (p *cachedPlan) drop() {
	if p.holders--; p.holders == 0 {
		p.Close()
	}
}

// picture returns img's copy on the device, which is made once.
func (c *cache) picture(ctx context.Context, q *cl.Queue, img *imageops.Image) (*cl.Buffer[byte], error) {
	c.mu.Lock()
	kept := c.pictures[img]
	c.mu.Unlock()
	if kept != nil {
		return kept, nil
	}
	uploaded, err := cl.Upload(budget.Lasting(ctx), q, img.Pix)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch kept = c.pictures[img]; {
	case c.closed:
		_ = uploaded.Close()
		return nil, errClosed
	case kept != nil: // another goroutine was quicker
		return kept, uploaded.Close()
	case c.pictures == nil:
		c.pictures = map[*imageops.Image]*cl.Buffer[byte]{}
	}
	c.pictures[img] = uploaded
	return uploaded, nil
}

func (c *cache) checkOpen() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errClosed
	}
	return nil
}

func (c *cache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.plans {
		p.drop()
	}
	for _, b := range c.pictures {
		_ = b.Close()
	}
	_ = c.labeller.Close()
	c.closed, c.plans, c.pictures = true, nil, nil
}
