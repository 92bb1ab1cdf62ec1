package userkernel

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/format/table"
)

// A Setting is NAME=VALUE.
type Setting struct{ Name, Value string }

// Source returns the value without the type that may stand before it, as in float:a.csv.
func (s Setting) Source() string {
	_, rest, _ := cutType(s.Value)
	return rest
}

// Job is a call of a kernel, as the user wrote it.
type Job struct {
	File       string
	Kernels    []string  // that each step launches in turn; may be nil if the file has one
	Defines    []Setting // whose values may hold @group
	Folders    []string  // with headers
	BuildFlags string    // for the compiler
	Device     string    // as for [cl.Open]

	Global Sides // may be nil for a kernel that has no memory to work on
	Group  Sides // nil leaves the choice to the driver
	Offset Sides // the first work-item's global id
	Steps  int
	Swaps  [][]string // between steps, each parameter takes the memory of the next

	Args      []Setting
	Stdin     []byte        // the array that the value [work.StandardStream] stands for
	Text      table.Options // how CSV is read: Decimal and SkipRows
	Seed      uint64
	Outputs   []Setting  // to paths, or [work.StandardStream]
	Expected  []Setting  // from paths or lists of numbers
	Tolerance *Tolerance // nil is the usual one for each type

	Runs  int  // to time; with 0, a few if the kernel is quick and prints nothing
	Check bool // under Oclgrind, in place of the device
	Sweep bool // also time other work-group sizes

	Printf io.Writer    // gets what the kernel prints in the first run
	Warn   func(string) // hears of what was assumed or lost
	// BeforeLaunch, unless it is nil, gets the kernel's name and the paths of its
	// source and headers once they are known. Its error ends the job.
	BeforeLaunch func(kernel string, sources []string) error
}

func (job *Job) recipe() recipe { return recipe{job.Defines, job.BuildFlags} }

// Report is what came of a job.
type Report struct {
	Device        cl.Info
	Kernel        cl.KernelInfo // of several, their names with commas between and the greatest needs
	Signatures    []string
	Global, Group Sides
	LocalMemory   int64 // bytes for a work-group, with the __local arguments

	Time time.Duration // on the device, for all the steps: the median of Runs
	Runs int

	Macros   []string  // sentences on those that follow the work-group
	Swapped  []string  // sentences on where the result lies
	Matches  []string  // sentences on what was as expected
	Findings []Finding // of Check
	Sweep    []Trial
	Outputs  []Output // empty after a failure
}

// An Output is a buffer after the first run, as the content of a file.
type Output struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Shape   []int  `json:"shape"`
	Type    string `json:"type"` // as the array commands name it, or "struct"
	Content []byte `json:"-"`

	description string
}

func (o Output) String() string { return o.description }

// CallError is a mistake in the call, as against one in the kernel or a file.
type CallError struct {
	Problem    string
	Signatures []string // of the kernels, where that helps
}

func (e *CallError) Error() string {
	return strings.Join(append([]string{e.Problem}, e.Signatures...), "\n  __kernel void ")
}

func callError(format string, args ...any) *CallError {
	return &CallError{Problem: fmt.Sprintf(format, args...)}
}
