package lab

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
)

// Submission is a student's kernel.
type Submission struct {
	File   string // what messages call it
	Source string
}

// student is a submission, compiled.
type student struct {
	label   string
	program *cl.Program
	kernel  string
	shape   launchShape
	// fault is its first wrong result. It is not run after one, since a stray
	// write that a guard band caught on a small array may be fatal on a large one.
	fault error
}

//go:embed launch_probe.cl
var launchProbe string

const probeKernel = "clkit_launch_probe"

// admit compiles a submission, and tries it on the lab's tiny problems. Their odd
// sizes find a missing check of bounds, which round ones would let pass.
func (r *Runner) admit(ctx context.Context, l Lab, yours Submission) (*student, error) {
	if l.Starter == nil {
		return nil, fmt.Errorf("the lab %s has no kernel to improve", l.Name)
	}
	entry := &student{label: "yours: " + filepath.Base(yours.File)}
	if err := attempt(func() { entry.compile(ctx, r.Device, l.Starter, yours) }); err != nil {
		return nil, err
	}
	if r.Scale != Tiny {
		trial := &Runner{Device: r.Device, Scale: Tiny, Emulated: r.Emulated, onlyStudent: true}
		for _, e := range l.Experiments {
			trial.newSession(ctx, l, &Result{}, entry).run(e)
		}
		if entry.fault != nil {
			entry.fault = fmt.Errorf("on a small problem of odd size, %w", entry.fault)
		}
	}
	return entry, ctx.Err()
}

func (e *student) compile(ctx context.Context, dev *cl.Device, starter *Starter, yours Submission) {
	var err error
	e.program, err = dev.Build(ctx, yours.Source+"\n\n#line 1 \"launch_probe.cl\"\n"+launchProbe, cl.WithFileName(yours.File))
	if errors.As(err, new(*cl.BuildError)) {
		// Alone, an unclosed brace is reported in their file and not in the probe.
		Must(dev.Build(ctx, yours.Source, cl.WithFileName(yours.File)))
	}
	Must(0, err)

	kernels := slices.DeleteFunc(e.program.Kernels(), func(name string) bool { return name == probeKernel })
	switch {
	case slices.Contains(kernels, studentKernel):
		e.kernel = studentKernel
	case len(kernels) == 1:
		e.kernel = kernels[0]
	default:
		Must(0, fmt.Errorf("%s has %d kernels, and none is called %q", yours.File, len(kernels), studentKernel))
	}
	if e.shape, err = readShape(e.probe(ctx, dev), Must(e.program.Kernel(e.kernel)).RequiredGroup, starter.Group); err != nil {
		Must(0, fmt.Errorf("%s: %w", yours.File, err))
	}
}

// launchMacros are in the order in which launch_probe.cl reports them.
var launchMacros = [...]string{"GROUP_X", "GROUP_Y", "PER_ITEM_X", "PER_ITEM_Y", "MAX_GROUPS"}

func (e *student) probe(ctx context.Context, dev *cl.Device) (values [len(launchMacros)]int64) {
	buffer := Must(cl.Alloc[int64](ctx, dev, len(values)))
	defer buffer.Close()
	Must(e.program.Launch(dev.Queue(), probeKernel, cl.Range1D(1), buffer))
	Must(0, buffer.Download(ctx, dev.Queue(), values[:]))
	return values
}

// readShape lays the macros, and then the kernel's attribute, over the starter's work-group.
func readShape(values [len(launchMacros)]int64, required [3]int, group Size) (launchShape, error) {
	const undefined, limit = math.MinInt64, 1 << 24
	shape := launchShape{group: group}
	for i, field := range []*int{&shape.group[0], &shape.group[1], &shape.perItem[0], &shape.perItem[1], &shape.maxGroups} {
		switch value := values[i]; {
		case value == undefined:
		case value < 1 || value > limit:
			return shape, fmt.Errorf("%s is %d, and must be from 1 to %d", launchMacros[i], value, limit)
		default:
			*field = int(value)
		}
	}
	if required[0] != 0 {
		shape.group = Size{required[0], required[1]}
	}
	if group[1] == 0 {
		if shape.group[1] > 1 || shape.perItem[1] > 1 {
			return shape, errors.New("this lab launches along x alone, so a work-group and a work-item's share cannot extend along y")
		}
		shape.group[1] = 0
	}
	return shape, nil
}

// measureStudent measures their kernel in the place of a variant's.
func (p *Problem) measureStudent(v Variant) *Row {
	s, e := p.s, p.s.student
	row := &Row{Variant: e.label, At: p.work.At, Origin: Student, Status: OK}
	if v.Racy { // the starter may race, but the answer to it may not
		v.Racy, v.Check = false, nil
	}
	if warnings := strings.TrimSpace(e.program.Log()); strings.Contains(warnings, "warning") {
		s.Note("The compiler warns of your kernel:\n%s", warnings)
	}
	p.settle(row, attempt(func() {
		s.Must(e.fault)
		p.measure(row, v, &Kernel{s: s, program: e.program, name: e.kernel, items: v.Items, shape: e.shape})
	}))
	p.each(array.upload) // nothing but trust keeps it from writing to the inputs
	return row
}
