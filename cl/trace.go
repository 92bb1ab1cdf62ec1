package cl

import (
	"context"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// traceCommand tells the process's trace, if it has one, of a command that is
// about to be enqueued. Retiring the command adds its times.
func (q *Queue) traceCommand(e *Event) {
	if !trace.On() {
		return
	}
	c := trace.Command{Device: q.dev.traced, Queue: q.number, Bytes: e.bytes}
	c.Name, c.Kernel = strings.CutPrefix(e.op, launchPrefix)
	if r := e.launched; r != nil {
		c.Global = slices.Clone(r.global[:r.dimensions])
		if r.group[0] != 0 {
			c.Group = slices.Clone(r.group[:r.dimensions])
		}
	}
	e.traced = trace.Enqueue(c)
}

// traceBuild begins a span for a step in making a program.
func traceBuild(step string, r recipe) (end func()) {
	_, end = trace.Apart(context.Background(), "compiler", step+" "+r.file)
	return end
}
