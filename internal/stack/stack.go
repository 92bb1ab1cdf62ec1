// Package stack filters the pages of a stack as they stream from one file to
// another, and carries a file's metadata across a pipeline.
package stack

import (
	"context"
	"errors"
	"io"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/pipeline"
)

// Projection is a way to flatten pages into one.
type Projection int

// The projections.
const (
	None Projection = iota
	Max
	Mean
)

// A Job is a file to filter page by page.
type Job struct {
	In       *imageio.Reader
	Pipeline *pipeline.Pipeline
	// Runner runs Pipeline on Device, which is nil for the host. Both stay open.
	// A projection makes a runner of its own there, to keep its pages unrounded.
	Runner *pipeline.Runner
	Device *cl.Device

	Format  imageio.Format
	Options []imageio.Option // all but the metadata and the warnings
	Project Projection
	// LevelsByPage has normalize and equalize measure each page on its own.
	LevelsByPage bool
	Strip        bool // write no metadata
	Verify       bool // check each filtered page against the Go form

	// OnPage is called once for each page of In, when it has been filtered, and
	// Warn for each thing that cannot be kept. Either may be nil. They are called
	// on the goroutine that calls Process.
	OnPage func()
	Warn   func(string)
}

// Result says what was written.
type Result struct {
	Shape imageops.Shape // of the first page
	Pages int
}

// Process filters job.In and writes the result to w.
func Process(ctx context.Context, w io.Writer, job Job) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Check refuses a job whose result its format cannot hold, without decoding a page.
func Check(job Job) error { return nil }
