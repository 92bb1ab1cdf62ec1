package userkernel

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/clkit-go/clkit/cl"
)

// stepsInFlight is how many launches are queued before their times are read.
const stepsInFlight = 256

// launch runs all the steps, from fresh inputs.
func (w *worker) launch(ctx context.Context, r *launchRequest) (done launched, err error) {
	if w.started = false; w.memories == nil {
		if err := w.allocate(ctx, r); err != nil {
			return done, err
		}
	}
	for i, m := range w.memories {
		if m != nil {
			if err := m.write(ctx, w.arguments[i].Data); err != nil {
				return done, err
			}
		}
	}
	bound := slices.Clone(w.memories)
	var before map[int][]byte
	var events []*cl.Event
	for step := range r.Steps {
		if step > 0 {
			exchange(bound, r.Swaps)
		}
		if step == r.Steps-1 {
			if before, err = download(ctx, bound, slices.Concat(r.Swaps...)); err != nil {
				return done, err
			}
		}
		for _, s := range w.Stages {
			event, err := w.program.Launch(w.dev.Queue(), s.Name, r.Global.asRange(r.Group, r.Offset), w.values(s, bound, r.Group, step)...)
			if err != nil {
				return done, err
			}
			w.started, events = true, append(events, event)
		}
		if len(events) >= stepsInFlight || step == r.Steps-1 {
			if err := done.addTimes(ctx, events); err != nil {
				return done, err
			}
			events = events[:0]
		}
	}
	err = done.collect(ctx, bound, r.Fetch, before)
	return done, err
}

// exchange gives each parameter of a swap the memory of the next, and the last that of the first.
func exchange(bound []*memory, swaps [][]int) {
	for _, swap := range swaps {
		for i, param := range swap[1:] {
			bound[swap[i]], bound[param] = bound[param], bound[swap[i]]
		}
	}
}

func (done *launched) addTimes(ctx context.Context, events []*cl.Event) error {
	for _, event := range events {
		times, err := event.Times(ctx)
		if err != nil {
			return err
		}
		if done.Time += times.End - times.Start; len(done.Steps) < stepsInFlight {
			done.Steps = append(done.Steps, times)
		}
	}
	return nil
}

// collect reads what the steps left. before is some memory as the last step found it.
func (done *launched) collect(ctx context.Context, bound []*memory, fetch []int, before map[int][]byte) (err error) {
	if done.Memory, err = download(ctx, bound, fetch); err != nil {
		return err
	}
	done.Changed = map[int]bool{}
	for param, m := range bound {
		if m == nil {
			continue
		}
		if at, found, err := m.findStray(ctx); err != nil {
			return err
		} else if found {
			done.Strays = append(done.Strays, stray{param, at})
		}
		if before[param] != nil {
			after, err := m.download(ctx)
			if err != nil {
				return err
			}
			done.Changed[param] = !bytes.Equal(before[param], after)
		}
	}
	return nil
}

func download(ctx context.Context, bound []*memory, params []int) (contents map[int][]byte, err error) {
	contents = map[int][]byte{}
	for _, param := range params {
		if contents[param], err = bound[param].download(ctx); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

func (w *worker) allocate(ctx context.Context, r *launchRequest) (err error) {
	arguments := r.Arguments
	memories, samplers := make([]*memory, len(arguments)), make([]*cl.Sampler, len(arguments))
	for i, p := range w.Kernel.Params {
		switch a := arguments[i]; {
		case a.IsNull:
		case isSampler(p):
			samplers[i], err = cl.NewSampler(w.dev, a.Sampling)
		case p.Space == cl.ImageSpace:
			memories[i], err = imageMakers[a.Scalar](ctx, w.dev, a)
		case p.Space == cl.GlobalSpace, p.Space == cl.ConstantSpace:
			memories[i], err = w.newBuffer(ctx, r, i)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	w.arguments, w.memories, w.samplers = arguments, memories, samplers
	return nil
}

// values returns the arguments of one launch, as package cl takes them.
func (w *worker) values(s stage, bound []*memory, group Sides, step int) []any {
	values := make([]any, len(s.Uses))
	for at, i := range s.Uses {
		switch p, a, e := w.Kernel.Params[i], w.arguments[i], w.Elements[i]; {
		case a.IsNull:
		case bound[i] != nil:
			values[at] = bound[i].value
		case isSampler(p):
			values[at] = w.samplers[i]
		case p.Space == cl.LocalSpace:
			values[at] = goTypes[e.Scalar].local(a.localElements(group) * e.Stored)
		default:
			if a.IsStep {
				store(a.Scalar, a.Data, fromSigned(int64(step)))
			}
			t := goTypes[e.Scalar].Type
			if e.Stored > 1 {
				t = reflect.ArrayOf(e.Stored, t)
			}
			values[at] = reflect.NewAt(t, reflect.ValueOf(a.Data).UnsafePointer()).Elem().Interface()
		}
	}
	return values
}
