package pipeline

import (
	"context"

	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/levels"
)

// Level is the threshold that a stage has found.
type Level struct {
	Stage string  // such as "otsu"
	Value float64 // the mask has the samples above it; in the stored values of the stage's input
}

type levelReportKey struct{}

// WithLevelReport returns a context under which a runner tells the levels of otsu and triangle,
// also within other stages, and those that [Runner.Measure] has fixed. Each call that runs the
// chain and succeeds calls report for each level, in the chain's order, before it returns.
// That costs no work on the device. An image without a finite sample has no level.
func WithLevelReport(ctx context.Context, report func(Level)) context.Context {
	return context.WithValue(ctx, levelReportKey{}, report)
}

// reportingLevels calls run, which computes g, and then reports the levels if ctx asks for them.
func reportingLevels(ctx context.Context, g *build.Graph, run func(context.Context) error) error {
	report, _ := ctx.Value(levelReportKey{}).(func(Level))
	if report == nil {
		return run(ctx)
	}
	found := levels.Found{}
	if err := run(levels.Noting(ctx, found)); err != nil {
		return err
	}
	for _, n := range g.Root.Nodes() {
		if n.Kernel == nil {
			continue
		}
		if t, isThreshold := n.Kernel.Params.(*levels.Threshold); isThreshold {
			if n.Fixed != nil {
				found[t] = n.Fixed
			}
			if value, exists := t.StoredValue(found[t]); exists {
				report(Level{t.Stage, value})
			}
		}
	}
	return nil
}
