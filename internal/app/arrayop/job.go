// Package arrayop does the work of the array commands on files. [Job.Read] reads
// the operands, and [Job.Plan] checks them and picks the kernel and the Go form for
// their type. The [Task] that it returns computes on a device or on the host.
package arrayop

import (
	"errors"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/kernels"
)

// A Job is an operation with its parameters and the names of its inputs.
type Job struct {
	Command string // its name, for messages
	Takes   Elements
	// The operation and its parameters. Type, Rows and Cols describe random data.
	bench.WorkloadSpec
	Weights []float64

	Inputs   []string // paths
	Constant string   // what add has in place of a second input
	Format   string   // of the output
	Reading  table.Options

	Options     []kernels.Option
	KernelFlags string // which of --variant and --group were given
	DeviceNamed bool
	Verify      bool
	Warn        func(message string)
}

// Elements says which types a command takes.
type Elements int

// The sets of types.
const (
	numbers        Elements = iota // all but half
	AnyType                        // it only moves them
	Floats                         // float32 and float64
	FloatsOrHalves                 // those, and half
)

// Takes reports whether t is in the set.
func (e Elements) Takes(t dtype.Type) bool {
	if t == dtype.Half {
		return e == AnyType || e == FloatsOrHalves
	}
	return t.IsFloat() || e == numbers || e == AnyType
}

func (e Elements) String() string {
	var names []string
	for _, t := range arrayfile.Types {
		if e.Takes(t) {
			names = append(names, t.String())
		}
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Draws reports whether the output is a picture.
func (job *Job) Draws() bool {
	return job.Command == "heat" && (job.Format == "png" || job.Format == "gif")
}

// CheckAlpha refuses a rate at which heat's steps are not stable in that many dimensions.
func (job *Job) CheckAlpha(dimensions int) error {
	if job.Alpha >= 0 && job.Alpha <= arrays.HeatLimit(dimensions) {
		return nil
	}
	return work.WrongCall("--alpha %v is not stable: it may be from 0 to the limit of %v for a matrix, or %v for a vector", job.Alpha, arrays.HeatLimit(2), arrays.HeatLimit(1))
}

// FitDevice returns the device on which the job runs for elements of type t.
func (job *Job) FitDevice(dev work.Device, t dtype.Type) (work.Device, error) {
	if dev.CL != nil {
		usable, err := job.canCompute(dev.CL.Info(), t)
		if err != nil || usable {
			return dev, err
		}
		if err := dev.Close(); err != nil {
			return dev, err
		}
		dev = work.Device{}
	}
	if job.KernelFlags != "" {
		job.Warn(job.KernelFlags + ": no effect on host")
	}
	return dev, nil
}

// canCompute reports false, and warns, if the host has to stand in for the device.
func (job *Job) canCompute(info cl.Info, t dtype.Type) (bool, error) {
	switch {
	case t != dtype.Float64 || info.Float64 || job.Takes == AnyType:
		return true, nil
	case job.DeviceNamed:
		return false, fmt.Errorf("%s has no float64: give --type float32, or --device host", info.Name)
	}
	job.Warn(fmt.Sprintf("%s has no float64, so host does the work; --type float32 would run on it", info.Name))
	return false, nil
}

// Blame makes a kernel's refusal of --variant or --group a wrong call. All its
// other arguments have been checked by then.
func (job *Job) Blame(err error) error {
	if errors.Is(err, cl.ErrArgument) && job.KernelFlags != "" {
		return work.WrongCall("%s: %w", job.KernelFlags, err)
	}
	return err
}

// SecondsInGo returns about how much longer one core would take over these operands than
// their trip to a device and back.
func (job *Job) SecondsInGo(in []Operand) float64 {
	var each float64 // nanoseconds for an element of the first
	switch job.Op {
	case "matmul":
		each = 0.5 * float64(in[1].Shape[len(in[1].Shape)-1])
	case "sort":
		each = 60
	case "heat":
		each = 2 * float64(job.Steps)
	case "stencil":
		each = float64(len(job.Weights))
	}
	return each * 1e-9 * float64(in[0].Len())
}
