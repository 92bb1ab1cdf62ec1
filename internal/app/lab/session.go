package lab

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/compute/guard"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// Session is one run of an experiment. Its methods return no errors: they end
// the experiment as [Must] does.
type Session struct {
	Ctx    context.Context
	Device *cl.Device
	Queue  *cl.Queue
	Info   cl.Info
	Scale  Scale

	runner  *Runner
	lab     Lab
	result  *Result
	outcome *Outcome
	student *student // nil without one
	seed    uint64
	closers []io.Closer
	styled  []string // the variants that have been drawn as lines
}

func (r *Runner) newSession(ctx context.Context, l Lab, result *Result, entry *student) *Session {
	return &Session{
		Ctx: ctx, Device: r.Device, Info: r.Device.Info(), Scale: r.Scale,
		runner: r, lab: l, result: result, outcome: &Outcome{}, student: entry,
	}
}

// leastBuffer is the limit of the smallest conforming device. With it, [Session.Fit]
// leaves every sweep some sizes, and every array whole work-groups.
const leastBuffer = 1 << 20

func (s *Session) run(e Experiment) {
	err := attempt(func() {
		if s.Info.MaxBuffer < leastBuffer {
			s.Must(lacks("its largest buffer has %d bytes, and the labs need the 1 MiB that OpenCL promises", s.Info.MaxBuffer))
		}
		// A failed command spoils its queue, so no two experiments share one.
		s.Queue = Must(s.Device.NewQueue())
		s.Defer(s.Queue)
		e.Run(s)
	})
	if s.Ctx.Err() != nil {
		return // closing a queue would wait for its kernels; the device's Close frees all
	}
	for _, closer := range slices.Backward(s.closers) {
		_ = closer.Close() // what it held is no longer needed
	}
	for _, row := range s.outcome.Rows {
		if row.Status == Skipped {
			s.Note("“%s” was skipped: %s.", row.Variant, row.Detail)
		}
	}
	s.judgeNoise()
	switch {
	case isLack(err):
		s.Note("The experiment ends here on this device: %v.", err)
	case err != nil:
		s.Fail("The experiment broke off: %v", err)
	}
}

// Must ends the experiment if there is an error, as the function [Must] does.
func (s *Session) Must(err error) { Must(0, err) }

// Defer closes something when the experiment ends.
func (s *Session) Defer(closer io.Closer) { s.closers = append(s.closers, closer) }

// Note tells the reader what the device lacks, or how to read a figure.
func (s *Session) Note(format string, args ...any) { addOnce(&s.outcome.Notes, format, args...) }

// Fail records a failed check. The experiment goes on.
func (s *Session) Fail(format string, args ...any) { addOnce(&s.outcome.Failures, format, args...) }

func addOnce(list *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// IsCPU reports whether the library runs its kernels for CPUs here.
func (s *Session) IsCPU() bool {
	return schedule.From(s.Ctx).Kind(s.Info.Kind == cl.CPU) == schedule.CPU
}

// Pick returns the value for the session's scale and kind of device. A slow GPU gets a CPU's,
// since the labs' own kernels are plain ones whose launches are not cut.
func Pick[T any](s *Session, tiny, quick, cpu, gpu T) T {
	switch {
	case s.Scale == Tiny:
		return tiny
	case s.Scale == Quick:
		return quick
	case s.isFastGPU():
		return gpu
	}
	return cpu
}

// isFastGPU reports whether the device could take the longest of the labs' launches uncut.
func (s *Session) isFastGPU() bool {
	return s.Info.Kind == cl.GPU && launch.Share(s.Info, 2, launch.Cost{Ops: 1e11}) == 2
}

// Fit halves n until n things of bytesEach bytes, counting all their arrays, fit
// the device with room to spare, and the host too, which holds copies.
func (s *Session) Fit(n, bytesEach int) int {
	limit := min(s.Info.MaxBuffer-2*guard.BandBytes, s.Info.GlobalMemory/2)
	if host := hostmem.Total(); host > 0 {
		limit = min(limit, host/6)
	}
	for n > 1 && int64(n)*int64(bytesEach) > limit {
		n /= 2
	}
	return n
}

// Random returns n values from 0 to 1. They differ from call to call, but not
// from run to run.
func (s *Session) Random(n int) []float32 {
	values := make([]float32, n)
	s.seed++
	s.Must(arrays.RandomFloats(s.Ctx, values, s.seed))
	return values
}

// Define defines a macro as a whole number.
func Define(name string, value int) cl.BuildOption { return cl.WithDefine(name, strconv.Itoa(value)) }

// Program builds the lab's program. That costs little after the first time.
func (s *Session) Program(options ...cl.BuildOption) *cl.Program {
	return s.Build(s.lab.Files, options...)
}

// Build makes a program of some of the lab's sources, and has the page show them.
func (s *Session) Build(files []string, options ...cl.BuildOption) *cl.Program {
	var source strings.Builder
	for _, file := range files {
		text := string(Must(fs.ReadFile(s.lab.Sources, file)))
		s.result.show(file, text, Teaching)
		fmt.Fprintf(&source, "#line 1 %q\n%s\n", file, text)
	}
	return Must(s.Device.Build(s.Ctx, source.String(), append(slices.Clip(options), Define(inspect.Exempt, 1))...))
}

// Show has the page show source that the library generated.
func (s *Session) Show(name, source string) { s.result.show(name, source, Library) }

// Sweep names the parameter that the experiment varies. The unit may be empty.
func (s *Session) Sweep(name, unit string) { s.outcome.Swept = Column{name, unit} }

// Add appends an empty row, for figures that the lab finds by its own means.
func (s *Session) Add(variant string, at Parameter) *Row {
	row := &Row{Variant: variant, At: at, Status: OK}
	s.outcome.Rows = append(s.outcome.Rows, row)
	return row
}

// Rows returns the rows so far of the variants named, or else of all.
func (s *Session) Rows(variants ...string) []*Row {
	return slices.DeleteFunc(slices.Clone(s.outcome.Rows), func(r *Row) bool {
		return len(variants) > 0 && !slices.Contains(variants, r.Variant)
	})
}

// orAll stands in all the rows for none.
func (s *Session) orAll(rows []*Row) []*Row {
	if len(rows) == 0 {
		return s.Rows()
	}
	return rows
}
