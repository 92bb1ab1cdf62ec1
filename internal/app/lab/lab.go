// Package lab runs teaching experiments on a device.
//
// A [Lab] is a list of experiments. Each is a function that states a [Problem],
// measures each [Variant] of its solution, and draws plots and conclusions from
// the rows that result. The package does the rest: it checks a variant before it
// times it, compares it with the device's ceilings and with Go, and runs a
// student's kernel beside it. The labs themselves are in package labs, and
// package report presents a [Result].
package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// Lab is one topic.
type Lab struct {
	Name    string // as typed on the command line
	Title   string
	Summary string // one line, for the list of labs
	// Sources holds the kernels, and NAME.md: paragraphs on the topic, and then on
	// each experiment under the heading "## EXPERIMENT".
	Sources     fs.FS
	Files       []string // those of the Sources that make the lab's program
	Experiments []Experiment
	Starter     *Starter // nil if there is no kernel to improve
}

// Experiment makes one table.
type Experiment struct {
	Name  string // a word, used in the names of files
	Title string
	Run   func(s *Session)
}

// Scale chooses the sizes of the problems, and the time spent on measuring.
type Scale int

// The scales.
const (
	Full  Scale = iota
	Quick       // a few seconds a lab on a CPU
	Tiny        // small and odd, to check the kernels rather than to time them
)

// Runner runs labs on one device, whose ceilings it keeps. It serves one goroutine.
type Runner struct {
	Device *cl.Device
	Scale  Scale
	// Emulated is for a device that itself reports races and stray accesses.
	// Deliberate races are left out, as are guard bands, which would hide the latter.
	Emulated bool
	// Finished, if not nil, is called after each experiment.
	Finished func(*Result, *Outcome)

	ceilings    *Ceilings
	clock       *deviceClock
	onlyStudent bool // the lab's own variants are skipped
}

// Run runs a lab's experiments, with the student's kernel unless that is nil.
// Wrong results and failed experiments are part of the Result. An error means
// that ctx has ended, or that the student's kernel cannot be run at all.
func (r *Runner) Run(ctx context.Context, l Lab, yours *Submission) (*Result, error) {
	explanation, err := fs.ReadFile(l.Sources, l.Name+".md")
	if err != nil {
		return nil, err
	}
	about := sections(string(explanation))
	result := &Result{Name: l.Name, Title: l.Title, Summary: l.Summary, About: about[""], Device: r.Device.Info(), Scale: r.Scale}
	var entry *student
	if yours != nil {
		if entry, err = r.admit(ctx, l, *yours); err != nil {
			return nil, err
		}
		result.show(yours.File, yours.Source, Student)
	}
	for _, e := range l.Experiments {
		traced, end := trace.Nest(ctx, e.Name)
		s := r.newSession(traced, l, result, entry)
		s.outcome.Name, s.outcome.Title, s.outcome.About = e.Name, e.Title, about[e.Name]
		s.run(e)
		end()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		result.Outcomes, result.Ceilings = append(result.Outcomes, s.outcome), r.ceilings
		if r.Finished != nil {
			r.Finished(result, s.outcome)
		}
	}
	return result, nil
}

// sections cuts an explanation at its headings. The part before them has the name "".
func sections(text string) map[string]string {
	parts := strings.Split("\n"+strings.ReplaceAll(text, "\r\n", "\n"), "\n## ")
	named := map[string]string{"": strings.TrimSpace(parts[0])}
	for _, part := range parts[1:] {
		name, body, _ := strings.Cut(part, "\n")
		named[strings.TrimSpace(name)] = strings.TrimSpace(body)
	}
	return named
}

// halt carries an error from [Must] up to the start of the experiment, so that
// the code of a lab is the experiment and not the handling of its errors.
type halt struct{ err error }

// Must returns value, or ends the experiment if there is an error. Lack of a
// feature or of memory is then noted, and all else is a failure. It must be
// called on the experiment's goroutine.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(halt{err})
	}
	return value
}

// attempt returns the error with which work halted, if it did.
func attempt(work func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case halt:
			err = fault.err
		default:
			panic(fault)
		}
	}()
	work()
	return nil
}

// lack is a limit of the device, as against a fault.
type lack string

func (l lack) Error() string { return string(l) }

func lacks(format string, args ...any) error { return lack(fmt.Sprintf(format, args...)) }

func isLack(err error) bool {
	refusal, refused := errors.AsType[*launch.Refusal](err)
	return errors.As(err, new(lack)) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, cl.ErrOutOfMemory) ||
		refused && refusal.Items == 0
}
