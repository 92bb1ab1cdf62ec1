package stack

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec/describe"
)

// A plan is all that a job's headers decide.
type plan struct {
	Job
	description string             // the first page's, which may speak for the file
	changes     []*describe.Change // for each page of the input; those of one shape share theirs
	channels    []int              // for each page of the input
	groups      [][]int            // for each page of the output, the pages that it is made of
	outputs     []imageops.Shape   // for each page of the output
	order       []int              // the groups, joined
}

func newPlan(job Job) (*plan, error) {
	p := &plan{Job: job, description: job.In.Metadata().Description, channels: make([]int, job.In.Pages())}
	for _, series := range describe.Layout(p.description, job.In.Pages()) {
		for i, page := range series.Pages {
			p.channels[page] = series.Channel(i)
		}
		if job.Project != None {
			p.groups = append(p.groups, series.Groups()...)
		}
	}
	if job.Project == None {
		for page := range job.In.Pages() {
			p.groups = append(p.groups, []int{page})
		}
	}
	if err := p.checkFormat(); err != nil {
		return nil, err
	}
	if err := p.readShapes(); err != nil {
		return nil, err
	}
	for _, group := range p.groups {
		first := p.changes[group[0]]
		if i := slices.IndexFunc(group, func(page int) bool { return p.changes[page] != first }); i >= 0 {
			return nil, fmt.Errorf("%w: a projection needs pages of one shape, but page %d is %v and page %d is %v",
				imageops.ErrShape, group[0]+1, first.From, group[i]+1, p.changes[group[i]].From)
		}
		p.outputs, p.order = append(p.outputs, first.To), append(p.order, group...)
	}
	return p, nil
}

func (p *plan) checkFormat() error {
	switch pages := len(p.groups); {
	case pages == 1 || p.Format == imageio.TIFF:
		return nil
	case p.Project == None:
		return fmt.Errorf("%w: a stack of %d pages as %v, which holds one picture: write TIFF, or flatten it with --project max|mean",
			imageio.ErrUnsupported, pages, p.Format)
	default:
		return fmt.Errorf("%w: a projection with %d pages, one for each channel, frame or series, as %v, which holds one picture: write TIFF",
			imageio.ErrUnsupported, pages, p.Format)
	}
}

// readShapes keeps no more of a header than its shape, since there may be very many.
func (p *plan) readShapes() error {
	known := map[imageops.Shape]*describe.Change{}
	for index := range p.In.Pages() {
		page, err := p.In.Page(index)
		if err != nil {
			return p.onPage(index, err)
		}
		if known[page.Shape()] == nil {
			change, err := changeBy(p.Pipeline, page.Shape())
			if err != nil {
				return p.onPage(index, err)
			}
			known[page.Shape()] = &change
		}
		p.changes = append(p.changes, known[page.Shape()])
	}
	return nil
}

// onPage says where in a stack an error arose.
func (p *plan) onPage(index int, err error) error {
	if err == nil || p.In.Pages() == 1 {
		return err
	}
	return fmt.Errorf("page %d of %d: %w", index+1, p.In.Pages(), err)
}
