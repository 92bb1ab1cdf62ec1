// Package stack filters the pages of a stack as they stream from one file to
// another, and carries a file's metadata across a pipeline.
package stack

import (
	"cmp"
	"context"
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
	In *imageio.Reader
	// Volumes, unless it is nil, parts all the pages into the images that the pipeline is run on.
	Volumes  []imageio.Volume
	Pipeline *pipeline.Pipeline
	// Runner runs Pipeline on Device, which is nil for the host. Both stay open.
	// A projection makes a runner of its own there, to keep its pages unrounded.
	Runner *pipeline.Runner
	Device *cl.Device

	Format  imageio.Format
	Options []imageio.WriteOption // all but the metadata and the warnings
	Project Projection
	// Extension is the one that Options give, which chooses among the kinds of PNM.
	Extension string
	// OwnDepth is that of the chain's result before Pipeline converts it. With 0 it is the input's.
	OwnDepth imageops.Depth
	OneBit   bool // part the results into black and white
	Unpack   bool // keep no palette, few bits or maxval
	// LevelsByPage has normalize and equalize measure each page, or each volume, on its own.
	LevelsByPage bool
	Strip        bool // write only the metadata that decides how the pages look
	Verify       bool // check each filtered page against the Go form

	// OnPage is called once for each page of In, when it has been filtered, and
	// Warn for each thing that cannot be kept. Either may be nil. They are called
	// on the goroutine that calls Process.
	OnPage func()
	Warn   func(string)
	// ForPage, unless it is nil, gives the context for filtering a page, or the volume that it begins.
	ForPage func(ctx context.Context, page int) context.Context
}

// Result says what was written.
type Result struct {
	Written // the first page
	Pages   int
}

// Check refuses a job that cannot be done, such as a stack for a format that
// holds one picture. It reads the pages' headers, and decodes none.
func Check(job Job) error {
	_, err := newPlan(job)
	return err
}

// Process filters job.In and writes the result to w, with a few pages in memory
// at a time. Its errors count pages from 1, as viewers do.
func Process(ctx context.Context, w io.Writer, job Job) (Result, error) {
	p, err := newPlan(job)
	if err != nil {
		return Result{}, err
	}
	out, err := newOutput(w, p)
	if err != nil {
		return Result{}, err
	}
	filter, err := newFilter(ctx, p)
	if err != nil {
		return Result{}, err
	}
	defer filter.close()

	write := out.add
	if job.Project != None {
		write = (&projector{plan: p, out: out}).add
	}
	use := func(s *slot) error {
		if job.OnPage != nil {
			job.OnPage()
		}
		return write(ctx, &s.out, s.route)
	}
	if job.Volumes != nil {
		err = filter.streamVolumes(ctx, use)
	} else {
		err = stream(ctx, p, p.order, filter.apply, use)
	}
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	return Result{Written: out.first, Pages: len(p.outputs)}, out.close()
}
