package lab

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// GoName is the variant of the row that [Problem.Go] adds.
const GoName = "Go, one core"

// Work is what solving a problem takes at the least.
type Work struct {
	Bytes int // read from global memory and written to it
	Flops int // a multiplication with an addition counts as two
	At    Parameter
	// NoCeiling is for work that is bound neither by the device's memory nor by its
	// float32 arithmetic.
	NoCeiling bool
	// Effective is for bytes that need not all be moved. The lab says why a share can pass 100 %.
	Effective bool
	// Transfers is for work whose time includes its transfers. It has no ceiling either.
	Transfers bool
}

// Problem is data with a known answer, on which variants are measured.
type Problem struct {
	s         *Session
	work      Work
	arrays    []array
	goTime    time.Duration // 0 without a Go form
	transfers time.Duration // 0 until measured
	entered   bool          // the student's kernel has had its turn
}

// Problem starts a problem, to which [Input] and [Output] add the arrays.
func (s *Session) Problem(work Work) *Problem {
	if !s.runner.onlyStudent {
		s.ceilings() // while the device's memory is free; it also wakes a GPU from its idle clock rate
	}
	return &Problem{s: s, work: work}
}

// Close frees the problem's arrays ahead of the experiment's end.
func (p *Problem) Close() error {
	var err error
	for _, a := range p.arrays {
		err = errors.Join(err, a.Close())
	}
	p.arrays = nil
	return err
}

// Go runs and times the Go form, which must use one core and be repeatable.
// The speed-ups of later rows refer to it.
func (p *Problem) Go(solve func()) *Row {
	t := p.s.timeHost(solve)
	p.goTime = t.Median
	row := p.s.Add(GoName, p.work.At)
	row.Origin = Host
	p.record(row, p.work, t)
	return row
}

// Measure checks a variant, times it if it is right, and adds its row. The first
// variant with the starter's kernel is measured with the student's too.
func (p *Problem) Measure(v Variant) *Row {
	s := p.s
	if s.student != nil && !p.entered && v.Kernel == s.lab.Starter.Kernel && v.Lacks == "" {
		p.entered = true
		// Theirs goes first, since the lab may look at what its own variant leaves.
		yours := p.measureStudent(v)
		defer func() { s.outcome.Rows = append(s.outcome.Rows, yours) }()
	}
	row := s.Add(v.Name, cmp.Or(v.At, p.work.At))
	p.settle(row, attempt(func() {
		switch {
		case v.Lacks != "":
			s.Must(lacks("the device lacks %s", v.Lacks))
		case s.runner.onlyStudent:
			s.Must(lacks("only the student's kernel is being checked"))
		case v.Racy && (s.runner.Emulated || s.student != nil && s.Info.Kind == cl.Emulator):
			// Oclgrind stops at 1000 findings, which would leave none for the student's kernel.
			s.Must(lacks("an emulator may report its race, and little else"))
		}
		for _, file := range v.Library {
			row.Origin = Library
			s.Show(file, string(Must(fs.ReadFile(kerneltext.Files, file))))
		}
		if row.Origin == Library {
			s.Show("internal/compute/kerneltext/dialect.cl", kerneltext.Dialect)
		}
		p.measure(row, v, s.kernel(v))
	}))
	return row
}

// kernel returns nil for a variant without one.
func (s *Session) kernel(v Variant) *Kernel {
	if v.Kernel == "" {
		return nil
	}
	if v.Program == nil {
		v.Program = s.Program(v.Options...)
	}
	return &Kernel{s: s, program: v.Program, name: v.Kernel, items: v.Items, shape: launchShape{group: v.Group}}
}

// settle records why a row has no figures, if err says that it has none.
func (p *Problem) settle(row *Row, err error) {
	s := p.s
	s.Must(s.Ctx.Err())
	if err == nil {
		return
	}
	row.Detail, row.figures = err.Error(), nil
	if isLack(err) && row.Origin != Student {
		row.Status = Skipped
		return
	}
	row.Status = Wrong
	if row.Origin == Student {
		s.student.fault = err
		s.Fail("“%s” is wrong: %v", row.Variant, err)
	} else {
		s.Fail("%s is wrong: %v", s.name(row), err)
	}
	p.each(array.upload) // it may have written to the inputs too
}

func (p *Problem) measure(row *Row, v Variant, k *Kernel) {
	s, run := p.s, p.s.trial(v, k)
	p.each(array.prepare)
	s.Must(s.Queue.Finish(s.Ctx))
	first := run() // also the warm-up, in which the driver may compile
	s.Must(p.check(v))
	if s.runner.onlyStudent {
		return
	}

	work := *cmp.Or(v.Work, &p.work)
	hasTransfers := !work.Transfers && slices.ContainsFunc(p.arrays, array.travels)
	if hasTransfers && p.transfers == 0 {
		p.timeTransfers()
	}
	took := p.timeRow(row, work, first, func() time.Duration {
		p.each(array.restore)
		return run()
	})
	if row.Origin == Student {
		s.Must(p.check(v)) // a race may have been lucky the first time
	}
	if hasTransfers {
		row.Set(WithTransfers, (took + p.transfers).Seconds())
	}
}

// timeRow times a variant whose last run took so long, records its figures, and returns its time.
func (p *Problem) timeRow(row *Row, work Work, last time.Duration, run trial) time.Duration {
	t, ceiling := p.s.sampleBeside(run, last, work)
	p.record(row, work, t)
	row.Slowdown = ceiling.slowdown()
	if !work.NoCeiling && !work.Transfers {
		p.recordShare(row, ceiling, work.Effective)
	}
	return t.Median
}

func (p *Problem) check(v Variant) (err error) {
	for _, a := range p.arrays {
		a.download()
		err = cmp.Or(err, a.stray())
	}
	if err != nil {
		return err
	}
	if err = p.checkValues(v); err != nil && v.Rough {
		return lacks("OpenCL promises it no accuracy, and here %v", err)
	}
	return err
}

func (p *Problem) checkValues(v Variant) (err error) {
	switch {
	case v.Check != nil:
		return v.Check()
	case v.Racy:
		return nil
	}
	for _, a := range p.arrays {
		err = cmp.Or(err, a.wrong())
	}
	return err
}

func (p *Problem) record(row *Row, work Work, t timing.Summary) {
	seconds := t.Median.Seconds()
	row.Spread, row.timedOnce = t.Spread, t.Runs == 1
	row.Set(Time, seconds)
	if work.Bytes > 0 {
		row.Set(Bandwidth, float64(work.Bytes)/seconds/1e9)
	}
	if work.Flops > 0 {
		row.Set(Arithmetic, float64(work.Flops)/seconds/1e9)
	}
	if p.goTime > 0 {
		row.Set(SpeedUp, p.goTime.Seconds()/seconds)
	}
}

// timeTransfers finds what a program adds to a kernel's time when its data is on
// the host: the downloads, the uploads and the delay of a launch. That is the same
// for all variants, so it is measured once.
func (p *Problem) timeTransfers() {
	s, clock := p.s, p.s.deviceClock()
	down := s.sample(func() time.Duration {
		return s.onHostClock(func() {
			clock.spin(s, 0)
			p.each(array.download)
		})
	})
	// Uploads come second, or the downloads would fetch an InOut's initial values.
	up := s.sample(func() time.Duration { return s.onHostClock(func() { p.each(array.upload) }) })
	p.transfers = down.Median + up.Median
}

func (p *Problem) each(do func(array)) {
	for _, a := range p.arrays {
		do(a)
	}
}
