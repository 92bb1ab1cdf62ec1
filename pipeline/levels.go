package pipeline

import "context"

// Level is the threshold that a stage has found.
type Level struct {
	Stage string  // such as "otsu"
	Value float64 // the mask has the samples above it; in the stored values of the stage's input
}

type levelReportKey struct{}

// WithLevelReport returns a context under which a runner tells the levels of otsu and triangle,
// also within other stages, and those that [Runner.Measure] has fixed. Each call that runs the
// chain and succeeds calls report for each level, in the chain's order, before it returns.
// That costs no work on the device.
func WithLevelReport(ctx context.Context, report func(Level)) context.Context {
	return context.WithValue(ctx, levelReportKey{}, report)
}
