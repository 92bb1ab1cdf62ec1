package terrain

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// cellsAhead is how many cells' steps are queued between waits for the device, which
// keep the progress true and let a cancellation end the work soon.
const cellsAhead = 1 << 26

// deviceCells are cells in a device's memory.
type deviceCells struct{ height, water *cl.Buffer[int32] }

func (c deviceCells) clear(q *cl.Queue) error {
	if _, err := c.height.Fill(q, gap); err != nil {
		return err
	}
	_, err := c.water.Fill(q, gone)
	return err
}

// A deviceErosion is an erosion under way.
type deviceErosion struct {
	*erosion
	q          *cl.Queue
	program    launch.Program
	vectors    bool
	land, flow *cl.Buffer[float32]
	now, next  deviceCells
}

// onDevice is onHost on a device. It returns the event of the last launch.
func (e *erosion) onDevice(ctx context.Context, q *cl.Queue, land, flow *cl.Buffer[float32], report func(float64)) (event *cl.Event, err error) {
	d := deviceErosion{erosion: e, q: q, land: land, flow: flow, program: erodeProgram.With(launch.Int("LANES", 1))}
	if d.vectors = schedule.For(ctx, q.Device()).Kind(q.Device().Info().Kind == cl.CPU) == schedule.CPU; d.vectors {
		d.program = erodeProgram.With(launch.Int("LANES", 16))
	}
	last := &e.stages[len(e.stages)-1]
	for _, buffer := range []**cl.Buffer[int32]{&d.now.height, &d.now.water, &d.next.height, &d.next.water} {
		if *buffer, err = cl.Get[int32](ctx, q.Device().Pool(), q, last.cells()); err != nil {
			return nil, err
		}
		defer (*buffer).Close()
	}
	queued := 0
	for i := range e.stages {
		s := &e.stages[i]
		if err := d.begin(ctx, i); err != nil {
			return nil, err
		}
		for n := range s.steps {
			if event, err = d.step(ctx, s, n); err != nil {
				return nil, err
			}
			if queued += s.cells(); queued >= cellsAhead {
				if queued, err = 0, q.Finish(ctx); err != nil {
					return nil, err
				}
				report(e.progress(i, n+1))
			}
		}
	}
	if report(1); !e.wears {
		return event, nil
	}
	return eachPoint(ctx, q, d.program, "store_heights", e.width, e.height, launch.Each(1, 24, 12),
		d.now.height, last.width, last.height, last.pitch(), land, e.width, e.height, e.origin, e.scale, e.unit, e.share, e.low, e.high)
}

// begin makes stage i's first cells, and gives the other buffers its margins.
func (d *deviceErosion) begin(ctx context.Context, i int) (err error) {
	if i == 0 {
		if err = d.next.height.WriteAt(ctx, d.q, 0, d.start.height); err == nil {
			err = d.next.water.WriteAt(ctx, d.q, 0, d.start.water)
		}
	} else if err = d.next.clear(d.q); err == nil {
		s, coarse := &d.stages[i], &d.stages[i-1]
		_, err = eachPoint(ctx, d.q, d.program, "refine", s.width, s.height, launch.Each(1, 400, 16+launch.Line),
			d.now.height, d.now.water, coarse.width, coarse.height, coarse.pitch(), d.next.height, d.next.water, s.width, s.height, s.pitch(),
			d.land, d.width, s.shift, d.origin, d.scale, arith.OneIf(s.wrap), s.key, s.shore, s.jitter, s.detail)
	}
	if err != nil {
		return err
	}
	d.now, d.next = d.next, d.now
	return d.next.clear(d.q)
}

// step queues step n of a stage. It returns an event only if it adds to the flow.
func (d *deviceErosion) step(ctx context.Context, s *stage, n int) (*cl.Event, error) {
	dev := d.q.Device()
	program, err := d.program.Build(ctx, dev)
	if err != nil {
		return nil, err
	}
	rate, settling := s.ratesAt(n)
	if _, err := launch.Fit(launch.LimitsOf(dev.Info()), func(within launch.Limits) (*cl.Event, error) {
		g, across := launch.Exactly(1, 1), 1
		if !d.vectors {
			g = pointGroup(ctx, dev).Within(within)
			across = arith.CeilDiv(s.width, g.X)
		}
		return nil, launch.CutUntimed(ctx, d.q, program, "erode", g, across, arith.CeilDiv(s.height, g.Y), launch.Each(s.cells(), 320, 16),
			d.now.height, d.now.water, d.next.height, d.next.water, s.width, s.height, s.pitch(), arith.OneIf(s.wrap), s.key, s.shore, s.base,
			s.rimDrop, rate, s.fastest, s.rest, s.restDiagonal, s.crumble, s.creep, s.grade, s.steepestFan, settling)
	}); err != nil {
		return nil, err
	}
	if d.now, d.next = d.next, d.now; d.flow == nil || s.shift > 0 || n < s.steps-flowSteps {
		return nil, nil
	}
	return eachPoint(ctx, d.q, d.program, "add_flow", d.width, d.height, launch.Each(1, 16, 12),
		d.now.water, s.width, s.height, s.pitch(), d.flow, d.width, d.height, arith.OneIf(n == s.steps-flowSteps))
}
