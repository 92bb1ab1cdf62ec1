package stack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// A plan is all that a job's headers decide.
type plan struct {
	Job
	description string             // the first page's, which may speak for the file
	changes     []*describe.Change // for each page of the input; those of one shape share theirs
	apart       []bool             // for each page of the input: see [Apart]
	encoded     []imageops.Shape   // for each page of the input: what the encoder is given
	packed      []bool             // for each page of the input: it is written with a palette or few bits
	volumes     []*imageio.Volume  // for each page of the input, or nil without volumes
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
	if job.Volumes != nil {
		p.volumes = make([]*imageio.Volume, job.In.Pages())
	}
	for i, volume := range job.Volumes {
		for _, page := range volume.Pages {
			p.volumes[page] = &job.Volumes[i]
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
	if job.In.Shape().Channels == 1 && slices.Max(p.channels) > 0 && hasStage(job.Pipeline, "channel") {
		return nil, fmt.Errorf("%w: the stage channel takes one of a page's channels, and this file keeps each channel in pages of its own", imageio.ErrUnsupported)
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
		if first.From.Channels == 1 && first.To.Channels > 1 && p.Format == imageio.TIFF && describe.ChannelOf(p.description, job.In.Pages(), group[0]) > 0 {
			return nil, fmt.Errorf("%w: this file's pages are ImageJ's channels, which are grey, and the chain gives them colours: end its brackets with lum", imageio.ErrUnsupported)
		}
		p.outputs, p.order = append(p.outputs, p.encoded[group[0]]), append(p.order, group...)
	}
	return p, cmp.Or(p.checkArray(), p.checkMemory())
}

func (p *plan) checkFormat() error {
	switch pages := len(p.groups); {
	case pages == 1 || p.Format == imageio.TIFF || p.Format == imageio.NPY || p.In.InRow() && HoldsRow(p.Format):
		return nil
	case p.Project == None && HoldsRow(p.Format):
		return fmt.Errorf("%w: a stack of %d pages as %v, which is written with one picture: write TIFF, or flatten it with --project max|mean; --stream writes one file after another",
			imageio.ErrUnsupported, pages, p.Format)
	case p.Project == None:
		return fmt.Errorf("%w: a stack of %d pages as %v, which is written with one picture: write TIFF, or flatten it with --project max|mean",
			imageio.ErrUnsupported, pages, p.Format)
	default:
		return fmt.Errorf("%w: a projection with %d pages, one for each channel, frame or series, as %v, which is written with one picture: write TIFF",
			imageio.ErrUnsupported, pages, p.Format)
	}
}

// readShapes keeps no more of a header than its shape, since there may be very many.
func (p *plan) readShapes() error {
	type kind struct {
		shape imageops.Shape
		apart bool
	}
	known := map[kind]*describe.Change{}
	for index := range p.In.Pages() {
		page, err := p.In.Page(index)
		if err != nil {
			return p.onPage(index, err)
		}
		k, find := kind{p.whole(page, index), Apart(page, p.Pipeline)}, changeBy
		if k.apart {
			find = changeApart
		}
		if known[k] == nil {
			change, err := find(p.Pipeline, k.shape)
			if err != nil {
				return p.onPage(index, err)
			}
			known[k] = &change
		}
		route, err := p.Route(page, k.shape)
		if err == nil {
			err = route.Check(known[k].To, p.Format)
		}
		if err != nil {
			return p.onPage(index, err)
		}
		p.encoded, p.packed = append(p.encoded, route.encoded(known[k].To)), append(p.packed, !route.packing.IsZero())
		p.changes, p.apart = append(p.changes, known[k]), append(p.apart, k.apart)
	}
	return nil
}

// whole returns the shape of a page, or of the volume that it is a slice of.
func (p *plan) whole(page *imageio.Reader, index int) imageops.Shape {
	if p.volumes != nil {
		return p.volumes[index].Shape
	}
	return page.Shape()
}

// parts lists what the pipeline is run on for a page: each of its channels, or all at once.
func (p *plan) parts(page int) []int {
	if !p.apart[page] {
		return []int{allChannels}
	}
	return []int{0, 1, 2, 3}[:p.changes[page].From.Channels]
}

// checkMemory refuses pages that are too large for the host, a few at a time.
func (p *plan) checkMemory() error {
	var largest, projection float64
	for page, change := range p.changes {
		bytes := float64(change.From.NumBytes() + change.To.NumBytes())
		if samples := float64(change.To.NumBytes() / change.To.Depth.Size()); p.Project != None {
			bytes = float64(change.From.NumBytes()) + 4*samples
			projection = max(projection, 8*samples+float64(change.To.NumBytes()))
		}
		if p.apart[page] {
			bytes += bytes / float64(change.From.Channels)
		}
		largest = max(largest, bytes)
	}
	slots := p.slots(p.order)
	if err := hostmem.Check(float64(slots)*largest + projection); err != nil {
		return fmt.Errorf("%d pages at a time: %w", slots, err)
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
