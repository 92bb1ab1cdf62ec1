package engine

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/pipeline"
)

// Findings is what was taken from a file, and not given by the user. A report tells it.
type Findings struct {
	Units   []UnitsTaken `json:"units,omitempty"`
	Spacing float64      `json:"spacing,omitempty"` // of the first volume, in pixels
	Levels  []Level      `json:"levels,omitempty"`
}

// A Level is a threshold that a stage has found, and the first page on which it was used.
type Level struct {
	Stage string  `json:"stage"`
	Level float64 `json:"level"`
	Page  int     `json:"page"`
}

// A LevelLog collects a file's levels, from any goroutine.
type LevelLog struct {
	mutex  sync.Mutex
	levels []Level
	index  map[pipeline.Level]int
}

// For returns the context in which to run the chain on a page.
func (l *LevelLog) For(ctx context.Context, page int) context.Context {
	return pipeline.WithLevelReport(ctx, func(found pipeline.Level) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if math.IsNaN(found.Value) || math.IsInf(found.Value, 0) { // JSON has no NaN or infinity
			return
		}
		if i, known := l.index[found]; known {
			l.levels[i].Page = min(l.levels[i].Page, page)
			return
		}
		if l.index == nil {
			l.index = map[pipeline.Level]int{}
		}
		l.index[found], l.levels = len(l.levels), append(l.levels, Level{found.Stage, found.Value, page})
	})
}

// Levels returns each level once, in the order of the pages.
func (l *LevelLog) Levels() []Level {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.SortedStableFunc(slices.Values(l.levels), func(a, b Level) int { return a.Page - b.Page })
}
