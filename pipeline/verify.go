package pipeline

import (
	"context"
	"fmt"
	"image"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/host"
)

// Verify checks that output is the pipeline's result for input, by running the
// Go form. It returns a [*MismatchError] if it is not.
//
// Integers may be one level off, and floats and 32-bit integers 1e-5 of the largest
// finite magnitude among the input, the intermediates and the output. A chain
// that only moves, selects, counts, compares or subtracts samples must be exact.
// After a stage that magnifies rounding, such as a threshold, a sample may also
// be what that stage's input, off by 1e-5, would give. For chains that find objects
// after such a stage, use [Runner.Verify].
func (p *Pipeline) Verify(ctx context.Context, input, output image.Image) error {
	return p.verify(ctx, input, output, func(*build.Graph, *imageops.Image) error { return nil })
}

// verify lets amend change the graph before the output is compared with it.
func (p *Pipeline) verify(ctx context.Context, input, output image.Image, amend func(*build.Graph, *imageops.Image) error) error {
	in, err := imageops.FromImage(input)
	if err != nil {
		return err
	}
	got, err := imageops.FromImage(output)
	if err != nil {
		return err
	}
	units, err := p.unitsFor(in)
	if err != nil {
		return err
	}
	g, err := p.withMeaning(meaning{units, in.Profile}).hostGraph(in.Shape)
	if err != nil {
		return err
	}
	if got.Layout() != g.Output.Layout() {
		return fmt.Errorf("%w: the result is %v and should be %v", imageops.ErrShape, got.Shape, g.Output)
	}
	if err := amend(g, in); err != nil {
		return err
	}
	return compare(ctx, g.Root, in, got)
}

func compare(ctx context.Context, root *graph.Node, in, got *imageops.Image) error {
	mismatch, err := host.Compare(ctx, root, in, got)
	if err != nil || mismatch.Count == 0 {
		return err
	}
	return (*MismatchError)(&mismatch)
}

// MismatchError says how many samples of a result are too far from the Go
// form's, and which is the first.
type MismatchError struct {
	Count            int
	X, Y, Z, Channel int
	Got, Want        float64 // as stored: levels, or floats
}

func (e *MismatchError) Error() string {
	place := fmt.Sprintf("(%d, %d)", e.X, e.Y)
	if e.Z > 0 {
		place += fmt.Sprint(" of slice ", e.Z)
	}
	return fmt.Sprintf("%d samples differ from the Go form; the first is channel %d at %s, which is %.8g and should be %.8g",
		e.Count, e.Channel, place, e.Got, e.Want)
}
