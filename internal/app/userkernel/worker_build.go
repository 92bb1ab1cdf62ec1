package userkernel

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

func (w *worker) build(ctx context.Context, r *buildRequest) (err error) {
	if w.dev, err = cl.Open(r.Device); err != nil {
		return err
	}
	w.Device, w.checked = w.dev.Info(), r.Checked
	how := r.Recipe
	if how.followsGroup() {
		if w.Group = r.Group; w.Group == nil {
			w.Group = groupLimits{w.Device.MaxGroupSize, w.Device.MaxGroupShape}.usual(r.Global, how)
		}
		if how, err = how.forGroup(w.Group); err != nil {
			return err
		}
	}
	options := []cl.BuildOption{cl.WithFileName(r.File), cl.WithFlags(how.Flags)}
	for _, define := range how.Defines {
		options = append(options, cl.WithDefine(define.Name, define.Value))
	}
	if w.program, err = w.dev.Build(ctx, r.Text, options...); err != nil {
		return err
	}
	w.Log, w.Kernels = w.program.Log(), w.program.Kernels()
	names := r.Kernels
	if names == nil && len(w.Kernels) == 1 {
		names = w.Kernels
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(w.Kernels, name) }) {
		return nil
	}
	inspection := inspect.Program{Source: r.Text, Flags: how.Flags, HasMacros: how.Defines != nil, Run: func(source string) ([]byte, error) {
		return w.runProbe(ctx, source, append(slices.Clip(options), cl.WithFlags("-w")))
	}}
	for _, name := range names {
		if err := w.addKernel(name, inspection); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) addKernel(name string, inspection inspect.Program) error {
	kernel, err := w.program.Kernel(name)
	if err != nil {
		return err
	}
	if slices.Contains(kernel.Params, cl.Param{}) {
		return errors.New(w.Device.Name + " does not tell the names and types of a kernel's parameters")
	}
	elements, err := elementsOf(kernel, inspection)
	if err != nil {
		return fmt.Errorf("cannot find out what the types in %v are: %w", kernel, err)
	}
	return w.add(kernel, elements)
}

// runProbe builds as package cl does for its own checks, which then find the program compiled.
func (w *worker) runProbe(ctx context.Context, source string, options []cl.BuildOption) ([]byte, error) {
	probe, err := w.dev.Build(ctx, source, options...)
	if err != nil {
		return nil, err
	}
	out, q := make([]byte, inspect.OutputBytes), w.dev.Queue()
	answers, err := cl.Upload(ctx, q, out)
	if err != nil {
		return nil, err
	}
	defer answers.Close()
	if _, err := probe.Launch(q, inspect.Kernel, cl.Range1D(1).Group(1), answers); err != nil {
		return nil, err
	}
	return out, answers.Download(ctx, q, out)
}
